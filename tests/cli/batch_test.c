// A run over many files, as a hook makes, is quiet about what it leaves alone.
#include "tests/support/command.h"

#define KERNEL "@T.prim_func\ndef f(A: T.Buffer(4)):\n    A[0] = 1\n"

static void write_repository(void) {
    scratch_write("r/plain.py", "import os\n");
    scratch_write("r/tiles.py", "import tilelang.language as T\n" KERNEL);
    scratch_write("r/docs.py", "import os\n'''\n" KERNEL "'''\n");
    scratch_write("r/factory.py", "from tvm.script import tirx as T\ndef make(n):\n"
                                  "  @T.prim_func\n  def f(A: T.Buffer(n)): pass\n");
}

Test(batch, kernels_that_are_left_alone_are_counted_in_one_line) {
    write_repository();
    const Exit formatted = run("irc fmt -w r/*.py", NULL);
    cr_assert_eq(formatted.status, 0);
    assert_text(formatted.err, "0 kernels formatted, 0 unchanged, 3 left as written\n");
    const char *const commands[] = {"irc check r/*.py", "irc check r"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Exit checked = run(commands[i], NULL);
        cr_assert_eq(checked.status, 0);
        assert_contains(checked.err, "3 kernels left alone: 1 needing a value from Python, 1 in "
                                     "tilelang's own language, 1 inside a string\n");
        assert_lacks(checked.err, ".py");
    }
}

Test(batch, one_file_is_explained_unless_the_run_is_quiet) {
    write_repository();
    cr_assert_eq(run("irc check r/factory.py", NULL).status, 2);
    cr_assert_eq(run("irc check -q r/factory.py", NULL).status, 0);
    cr_assert_eq(run("irc check r/plain.py", NULL).status, 0);
    cr_assert_eq(run("irc lower r/plain.py", NULL).status, 2);
    assert_contains(run("irc fmt -w r/tiles.py", NULL).err, "note: this is tilelang's");
    assert_lacks(run("irc fmt -wq r/factory.py", NULL).err, "note");
}

Test(batch, a_define_that_nothing_uses_is_an_error) {
    scratch_write("a.tir", KERNEL);
    const Exit one = run("irc lower -D m=1 a.tir", NULL);
    assert_text(one.out, "");
    assert_contains(one.err, "-D gives 'm'");
    assert_contains(run("irc lower -D m=1 a.tir a.tir", NULL).err, "-D gives 'm'");
}
