// Each folder may include only the folders below it in the architecture.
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
    {"source", " ir parser printer lower analysis run source "},
    {"api", " ir parser printer lower analysis run source api "},
    {"cli", " ir parser printer lower analysis run source api cli "},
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

static size_t includes_seen;

static int check_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)place;
    if (kind != FTW_F)
        return 0;
    const char *folder = test_sprintf("%.*s", (int)strcspn(path, "/"), path);
    for (const char *at = test_read_file(path); (at = strstr(at, "#include ")); includes_seen++) {
        at += strlen("#include ");
        cr_expect(may_include(folder, at), "%s may not include %.*s", path, (int)strcspn(at, "\n"),
                  at);
    }
    return 0;
}

Test(includes, follow_the_layers) {
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        includes_seen = 0;
        cr_assert_eq(nftw(layers[i].folder, check_file, OPEN_FOLDERS, 0), 0);
        cr_assert_gt(includes_seen, 0, "no include was found in %s", layers[i].folder);
    }
}

Test(includes, against_the_layers_are_caught) {
    cr_assert(may_include("lower", "\"ir/stmt.h\""));
    cr_assert(may_include("ir", "<sys/types.h>"));
    cr_assert_not(may_include("lower", "\"printer/script.h\""));
    cr_assert_not(may_include("ir", "<parser/parser.h>"));
    cr_assert_not(may_include("ir", "\"ir/../parser/parser.h\""));
    cr_assert_not(may_include("api", "\"cli/options.h\""));
    cr_assert_not(may_include("cli", "\"tests/support/fixture.h\""));
}
