// Runs every terminal session in the manual, and in the golden files of the commands.
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <glob.h>
#include <stdio.h>

#include "tests/support/fixture.h"
#include "tests/support/transcript.h"

enum { LONGEST_PATH = 128, MOST_PAGES = 128 };

// Criterion copies a parameter to another process, so it can hold no pointer.
typedef struct {
    char path[LONGEST_PATH];
} Page;

static size_t find_pages(Page pages[MOST_PAGES], size_t count, const char *pattern) {
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        return count;
    for (size_t i = 0; i < found.gl_pathc && count < MOST_PAGES; i++)
        (void)snprintf(pages[count++].path, LONGEST_PATH, "%s", found.gl_pathv[i]);
    globfree(&found);
    return count;
}

ParameterizedTestParameters(transcripts, manual) {
    static Page pages[MOST_PAGES];
    const size_t count = find_pages(pages, find_pages(pages, 0, "README.md"), "docs/*.md");
    return cr_make_param_array(Page, pages, count);
}

ParameterizedTest(Page *page, transcripts, manual) {
    const bool has_session = strstr(test_read_file(page->path), "```console") != NULL;
    cr_assert_eq(assert_transcript(page->path) > 0, has_session, "%s has no command", page->path);
}

// A parameterized test that is given no page passes, and so does a page of the manual with no
// command.
Test(transcripts, are_found) {
    static Page pages[MOST_PAGES];
    const char *const patterns[] = {"README.md", "docs/*.md", "tests/golden/*.md"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        size_t sessions = 0;
        for (size_t page = find_pages(pages, 0, patterns[i]); page-- > 0;)
            sessions += strstr(test_read_file(pages[page].path), "```console\n$ ") != NULL;
        cr_expect_gt(sessions, 0, "there is no terminal session in %s", patterns[i]);
    }
    cr_assert_lt(find_pages(pages, 0, "docs/*.md"), MOST_PAGES - 1);
    cr_assert_lt(find_pages(pages, 0, "tests/golden/*.md"), MOST_PAGES);
}

ParameterizedTestParameters(transcripts, golden) {
    static Page pages[MOST_PAGES];
    const size_t count = find_pages(pages, 0, "tests/golden/*.md");
    return cr_make_param_array(Page, pages, count);
}

ParameterizedTest(Page *page, transcripts, golden) {
    cr_assert_gt(assert_transcript(page->path), 0, "%s has no command", page->path);
}
