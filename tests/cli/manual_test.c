// docs/commands.md is the one place that lists the options.
#include "tests/support/command.h"

Test(manual, lists_every_option) {
    const char *page = test_read_file("docs/commands.md");
    const char *options = run("irc --completion | grep -o -e '--[a-z][a-z-]*' | sort -u", NULL).out;
    size_t count = 0;
    for (; *options; options += strcspn(options, "\n") + 1, count++)
        assert_contains(page, test_sprintf("%.*s", (int)strcspn(options, "\n"), options));
    cr_assert_gt(count, 20);
}
