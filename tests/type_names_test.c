// No two types of the source have one name, so a search for a name finds one definition.
#include <ftw.h>
#include <regex.h>

#include "ir/support/map.h"
#include "tests/support/fixture.h"

enum { OPEN_FOLDERS = 16 };

static regex_t definition;
static TextMap defined_in;

static int note_types(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)place;
    Arena *arena = &test_context()->arena;
    regmatch_t parts[3] = {0};
    for (const char *at = kind == FTW_F ? test_read_file(path) : "";
         regexec(&definition, at, COUNT_OF(parts), parts, 0) == 0; at += parts[0].rm_eo) {
        const Text name =
            text_in(text_of(at), (Span){(uint32_t)parts[2].rm_so, (uint32_t)parts[2].rm_eo});
        const char *other = text_map_get(&defined_in, name);
        cr_expect(!other || strcmp(other, path) == 0, "%.*s is defined in %s and in %s",
                  TEXT_ARGS(name), other, path);
        text_map_put(arena, &defined_in, name, test_sprintf("%s", path));
    }
    return 0;
}

Test(type_names, are_defined_once) {
    // `typedef struct Name Name;` only declares, and `struct Name {` then defines.
    const char *pattern =
        "^(\\} |struct |typedef .*[)}] |typedef [A-Za-z0-9_]+ )([A-Z][A-Za-z0-9]*)(;| \\{)";
    cr_assert_eq(regcomp(&definition, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    const char *const folders[] = {"ir",  "parser", "printer", "lower", "analysis",
                                   "run", "source", "api",     "cli"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        cr_assert_eq(nftw(folders[i], note_types, OPEN_FOLDERS, 0), 0);
    assert_text(text_map_get(&defined_in, TEXT("Expr")), "ir/expr.h");
    assert_text(text_map_get(&defined_in, TEXT("Severity")), "ir/support/diagnostics.h");
    regfree(&definition);
}
