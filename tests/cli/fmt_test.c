// What `irc fmt` does to files on a disk.
#include "tests/support/command.h"

#define IMPORT "from tvm.script import tirx as T\n"
#define LOOSE "@T.prim_func\ndef f(A: T.Buffer(4)):\n    A[0] = 1\n"
#define CANONICAL                                                                                  \
    "@T.prim_func\ndef f(A: T.Buffer((4,), \"float32\")):\n    A[0] = T.float32(1.0)\n"

Test(fmt, check_and_diff_agree_with_write) {
    scratch_write("a.py", IMPORT LOOSE);
    cr_assert_eq(run("irc fmt --check a.py", NULL).status, 1);
    cr_assert_eq(run("irc fmt --diff a.py", NULL).status, 1);
    assert_text(scratch_read("a.py"), IMPORT LOOSE);
    cr_assert_eq(run("irc fmt -w a.py", NULL).status, 0);
    assert_text(scratch_read("a.py"), IMPORT CANONICAL);
    const Exit again = run("irc fmt --check a.py", NULL);
    cr_assert_eq(again.status, 0);
    assert_text(again.err, "0 kernels would be formatted, 1 unchanged, 0 left as written\n");
}

Test(fmt, a_file_that_does_not_change_is_not_written) {
    scratch_write("a.py", IMPORT CANONICAL);
    assert_text(run("touch -d @5 a.py && irc fmt -w a.py && stat -c %Y a.py", NULL).out, "5\n");
}

Test(fmt, write_keeps_links_modes_and_line_endings) {
    scratch_write("real/a.py", IMPORT LOOSE);
    const Exit result =
        run("sed -i 's/$/\\r/; 1s/^/\\xEF\\xBB\\xBF/' real/a.py && chmod 751 real/a.py && "
            "ln -s real/a.py link.py && irc fmt -w link.py && "
            "readlink link.py && stat -c %a real/a.py && ls -A real",
            NULL);
    assert_text(result.out, "real/a.py\n751\na.py\n");
    assert_text(scratch_read("real/a.py"),
                "\xEF\xBB\xBF"
                "from tvm.script import tirx as T\r\n@T.prim_func\r\n"
                "def f(A: T.Buffer((4,), \"float32\")):\r\n    A[0] = T.float32(1.0)\r\n");
}

Test(fmt, a_write_that_fails_half_way_leaves_the_old_text_and_nothing_else) {
    const char *text = test_sprintf(IMPORT "%s", test_repeat(LOOSE, 100));
    scratch_write("folder/a.py", text);
    const Exit result = run("ulimit -f 2; irc fmt -w folder", NULL);
    cr_assert_eq(result.status, 2);
    assert_contains(result.err, "folder/a.py: error: cannot write it, so it is unchanged");
    assert_text(scratch_read("folder/a.py"), text);
    assert_text(run("ls -A folder", NULL).out, "a.py\n");
}

Test(fmt, a_file_with_an_error_is_not_written_and_the_others_are) {
    scratch_write("a.py", IMPORT LOOSE "@T.prim_func\ndef g(: pass\n");
    scratch_write("b.py", IMPORT LOOSE);
    cr_assert_eq(run("irc fmt -w a.py b.py", NULL).status, 2);
    assert_contains(scratch_read("a.py"), LOOSE);
    assert_text(scratch_read("b.py"), IMPORT CANONICAL);
}

Test(fmt, a_folder_means_its_scripts_in_order) {
    const char *const names[] = {"d/b.py",  "d/a/z.tir", "d/a.tir",   "d/.hidden/a.py",
                                 "d/.a.py", "d/a.txt",   "other/a.py"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        scratch_write(names[i], LOOSE);
    scratch_write("d/plain.py", "print( 'caf\xE9' )\n");
    const Exit result = run("ln -s ../other d/link && irc fmt --check d", NULL);
    assert_text(result.out, "d/a/z.tir\nd/a.tir\nd/b.py\n");
    assert_text(result.err, "3 kernels would be formatted, 0 unchanged, 0 left as written\n");
}

Test(fmt, threads_keep_the_order_of_the_input) {
    for (size_t i = 0; i < 40; i++)
        scratch_write(test_sprintf("d/%02zu.tir", i),
                      test_sprintf("# %zu\n%s", i, test_repeat(LOOSE, i % 7 == 0 ? 300 : 1)));
    const Exit alone = run("irc fmt -j 1 d", NULL);
    assert_contains(alone.out, "# 39\n");
    assert_text(run("irc fmt -j 8 d", NULL).out, alone.out);
}

Test(fmt, a_file_as_people_save_it_is_the_same_program) {
    const char *const edits[] = {
        "sed 's/$/\\r/'", "tr '\\n' '\\r'", "sed 's/    /\\t/g'",         "sed 's/$/  /'",
        "sed 's/^/   /'", "head -c -1",     "sed '1s/^/\\xEF\\xBB\\xBF/'"};
    const char *const samples[] = {"examples/matmul.tir", "examples/swizzle.tir"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const Exit clean = run(test_sprintf("irc fmt %s", samples[i]), NULL);
        cr_assert_eq(clean.status, 0);
        for (size_t j = 0; j < COUNT_OF(edits); j++)
            assert_text(run(test_sprintf("%s <%s | irc fmt", edits[j], samples[i]), NULL).out,
                        clean.out);
    }
}

Test(fmt, write_keeps_hard_links) {
    scratch_write("a.py", IMPORT LOOSE);
    assert_contains(run("ln a.py b.py && irc fmt -w *.py", NULL).err, "1 kernel formatted");
    assert_text(scratch_read("b.py"), IMPORT CANONICAL);
    assert_text(run("stat -c %h a.py", NULL).out, "2\n");
}

Test(fmt, write_stays_out_of_environments_and_links_in_a_folder) {
    const char *const others[] = {"outside.py", "project/env/lib/a.py",
                                  "project/site-packages/a.py"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        scratch_write(others[i], IMPORT LOOSE);
    scratch_write("project/env/pyvenv.cfg", "");
    scratch_write("project/own.py", IMPORT LOOSE);
    cr_assert_eq(run("ln -s ../outside.py project && irc fmt -w project", NULL).status, 0);
    assert_text(scratch_read("project/own.py"), IMPORT CANONICAL);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_text(scratch_read(others[i]), IMPORT LOOSE);
}

Test(fmt, a_diff_names_any_file_as_patch_reads_it) {
    scratch_write("a b.py", IMPORT LOOSE);
    scratch_write("c\033.py", IMPORT LOOSE);
    assert_text(run("irc fmt --diff *.py | grep '^---'", NULL).out,
                "--- a b.py\t\n--- \"c\\033.py\"\n");
}

Test(fmt, escapes_in_a_diff_are_shown_unless_it_goes_to_a_file) {
    scratch_write("a.py", IMPORT "# \033[2J\n" LOOSE);
    assert_contains(run("irc fmt --diff a.py >a.patch; cat a.patch", NULL).out, "# \033[2J\n");
    assert_contains(run("irc fmt --diff a.py | cat", NULL).out, "# <U+001B>[2J\n");
    assert_contains(run("script -qc 'irc fmt --diff a.py' /dev/null", NULL).out, "# <U+001B>[2J");
}

Test(fmt, a_non_blocking_stdout_gets_all_of_the_result) {
    const char *text = test_sprintf("%s%s", IMPORT CANONICAL, test_repeat("x = 1\n", 50000));
    scratch_write("a.py", text);
    assert_text(
        run("(dd oflag=nonblock </dev/null 2>/dev/null; irc fmt a.py) | (sleep 0.2; cat)", NULL)
            .out,
        text);
}

Test(fmt, a_page_of_only_headings_and_code_is_no_dump) {
    const char *page = "# Title\n\n    @T.prim_func\n    def f():\n        T.evaluate(0)\n";
    scratch_write("a.md", page);
    cr_assert_eq(run("irc fmt -w a.md", NULL).status, 0);
    assert_text(scratch_read("a.md"), page);
}

Test(fmt, a_narrow_unsigned_bound_leaves_the_counter_signed) {
    scratch_write(
        "a.py", IMPORT
        "@T.prim_func\ndef f(m: T.uint8):\n    for i in range(m):\n        T.evaluate(i - 1)\n");
    cr_assert_eq(run("irc fmt -w a.py", NULL).status, 0);
    assert_contains(scratch_read("a.py"),
                    "range(T.Cast(\"int32\", m)):\n        T.evaluate(i - 1)");
}
