// The includes follow the architecture: a top-level folder may include only those below it, and
// the parts of any one folder include each other in no circle. A part is a subfolder or a file,
// whatever its suffix, so `expr.h` and `expr/` are one.
#include <ftw.h>

#include "tests/support/fixture.h"

enum { OPEN_FOLDERS = 16 };

// A folder, and the folders that it may include, between spaces.
static const struct {
    const char *folder, *allowed;
} layers[] = {
    {"ir", " ir "},
    {"parser", " ir parser "},
    {"printer", " ir printer "},
    {"lower", " ir lower "},
    {"analysis", " ir analysis "},
    {"run", " ir run "},
    {"source", " ir parser printer lower analysis run source "},
    {"api", " ir parser printer lower analysis run source api "},
    {"cli", " ir parser printer lower analysis run source api cli "},
};

// Parts that may include each other, because what they describe is recursive.
static const char *const circles[] = {
    // An expression loads from a buffer, whose layout is made of simplified expressions.
    " ir/arith ir/buffer ir/expr ir/fold ir/layout ir/op ir/rewrite ir/scalar ir/stmt ir/visit ",
    // bison's parser calls the lexer, which returns the parser's tokens.
    (" parser/syntax/grammar parser/syntax/lexer parser/syntax/scanner parser/syntax/syntax "
     "parser/syntax/tree "),
    // A name is a size of the signature or the outcome of a statement, which names and calls more.
    " parser/elaborate/closures parser/elaborate/given parser/elaborate/interpret "
    "parser/elaborate/names parser/elaborate/outer parser/elaborate/signature ",
    // A call evaluates a builtin, which evaluates its arguments and its body.
    " parser/builtins parser/elaborate parser/parser ",
};

// Whether a file in `folder` may have `#include TARGET`, where TARGET has its quotes or brackets.
static bool may_include(const char *folder, const char *target) {
    const Text path = {target + 1, strcspn(target + 1, "\">")};
    const char *first = test_sprintf(" %.*s ", (int)strcspn(path.bytes, "/\">"), path.bytes);
    if (strstr(test_sprintf("%.*s", TEXT_ARGS(path)), ".."))
        return false;
    if (target[0] == '<')
        return !strstr(" ir parser printer lower analysis run source api cli tests ", first);
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (strcmp(layers[i].folder, folder) == 0)
            return strstr(layers[i].allowed, first) != NULL;
    return false;
}

// One part of a folder includes another.
typedef struct {
    const char *from, *to;
    bool followed;
} Edge;

static VECTOR(Edge) edges;

// The part that `path` is in, of the folder that its first `length` bytes name.
static const char *part_of(const char *path, size_t length) {
    return test_sprintf("%.*s", (int)(length + strcspn(path + length, "/.")), path);
}

static void add_edge(const char *file, const char *header) {
    size_t folder = 0;
    for (size_t i = 0; file[i] && file[i] == header[i]; i++)
        folder = file[i] == '/' ? i + 1 : folder;
    const Edge edge = {part_of(file, folder), part_of(header, folder), false};
    if (strcmp(edge.from, edge.to) != 0)
        VECTOR_PUSH(&test_context()->arena, &edges, edge);
}

static bool reaches(const char *from, const char *goal) {
    if (strcmp(from, goal) == 0)
        return true;
    for (size_t i = 0; i < edges.count; i++) {
        Edge *edge = &edges.items[i];
        if (edge->followed || strcmp(edge->from, from) != 0)
            continue;
        edge->followed = true;
        if (reaches(edge->to, goal))
            return true;
    }
    return false;
}

static bool closes_a_circle(Edge edge) {
    for (size_t i = 0; i < COUNT_OF(circles); i++)
        if (strstr(circles[i], test_sprintf(" %s ", edge.from)) &&
            strstr(circles[i], test_sprintf(" %s ", edge.to)))
            return false;
    for (size_t i = 0; i < edges.count; i++)
        edges.items[i].followed = false;
    return reaches(edge.to, edge.from);
}

static size_t includes_seen;

static int read_includes(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)place;
    if (kind != FTW_F)
        return 0;
    for (const char *at = test_read_file(path); (at = strstr(at, "#include ")); includes_seen++) {
        at += strlen("#include ");
        cr_expect(may_include(part_of(path, 0), at), "%s may not include %.*s", path,
                  (int)strcspn(at, "\n"), at);
        if (at[0] == '"')
            add_edge(path, at + 1);
    }
    return 0;
}

Test(includes, follow_the_layers) {
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        includes_seen = 0;
        cr_assert_eq(nftw(layers[i].folder, read_includes, OPEN_FOLDERS, 0), 0);
        cr_assert_gt(includes_seen, 0, "no include was found in %s", layers[i].folder);
    }
    for (size_t i = 0; i < edges.count; i++)
        cr_expect_not(closes_a_circle(edges.items[i]), "%s includes %s, which leads back to it",
                      edges.items[i].from, edges.items[i].to);
}

Test(includes, against_the_layers_are_caught) {
    cr_assert(may_include("lower", "\"ir/stmt.h\""));
    cr_assert(may_include("ir", "<sys/types.h>"));
    cr_assert_not(may_include("lower", "\"printer/script.h\""));
    cr_assert_not(may_include("run", "\"lower/lower.h\""));
    cr_assert_not(may_include("ir", "<parser/parser.h>"));
    cr_assert_not(may_include("ir", "\"ir/../parser/parser.h\""));
    cr_assert_not(may_include("api", "\"cli/options.h\""));
    cr_assert_not(may_include("cli", "\"tests/support/fixture.h\""));
}

Test(includes, in_a_circle_are_caught) {
    add_edge("lower/a.c", "lower/a.h");
    add_edge("lower/a.c", "lower/b/one.h");
    add_edge("lower/b/two.c", "lower/c.h");
    cr_assert_eq(edges.count, 2);
    cr_assert_not(closes_a_circle(edges.items[0]));
    add_edge("lower/c.h", "lower/a.h");
    cr_assert(closes_a_circle(edges.items[0]));
}
