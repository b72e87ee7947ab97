// Pasted text gives what the clean text gives, or a message that names the cause.
#include "tests/support/command.h"

static const char clean[] = "# from tvm.script import ir as I\n"
                            "# from tvm.script import tirx as T\n"
                            "# from tvm.tirx.layout import Axis\n"
                            "\n"
                            "@I.ir_module\n"
                            "class Module:\n"
                            "    @T.prim_func\n"
                            "    def f(A: T.Buffer((8,), \"int32\")):\n"
                            "        for i in range(8):\n"
                            "            A[i] = i\n"
                            "\n"
                            "    @T.prim_func\n"
                            "    def g(A: T.Buffer((8,), \"int32\")):\n"
                            "        A[0] = 1\n"
                            "        T.call_extern(\"int32\", \"a b\")\n";

#define KERNEL(name) "@T.prim_func\ndef " name "(A: T.Buffer((8,), \"int32\")):\n    A[7] = 0\n"

Test(paste, damaged_text_gives_the_clean_result) {
    static const char *const damages[] = {
        "sed 's/[a-zA-Z@#]\\+/\\x1b[32;01m&\\x1b[39;00m/g; s/\"\\x1b[^m]*m/\"/'",
        "sed 's/    /\\xc2\\xa0\\xc2\\xa0 \\xc2\\xa0/g; s/^class /class\\xc2\\xa0/'",
        "sed 's/^/E       /; s/ *$//'",
        "sed 's/^/\\x1b[1m\\x1b[31mE   /; s/$/\\x1b[0m/'",
        "sed 's/^/> > /; s/$/\\r/'",
        "sed 's/^/+/'",
        "cat -n",
        "grep -n ''",
        "awk '{printf \"%2d %s\\n\", NR, $0}'",
        "awk '{printf \"2026-01-02T03:04:%02d.%dZ %s\\n\", NR, NR * 37, $0}'",
        "awk '{printf \"#12 %.1f %s\\n\", NR * 1.5, $0}'",
        "awk '{printf \"[%d:00 WARN] (pid=7) %s\\n\", NR, $0}'",
        "sed 's/def/^[[1m&^[[0m/'",
        "sed 's/    /\\xe3\\x80\\x80/g'",
        "sed '5a^^^^^^^^^^^^'",
        "sed '6a^^^^^^^^^^^^^'",
        "sed '10a\\            ~~~~~^^^'",
        "awk '{printf \"%3d | %s\\n\", NR, $0} NR == 10 {print \"    |     ^^^\"}'",
        "sed '10a\\            ^^^^'",
        "awk '{printf \"E %3d %s\\n\", NR, $0} NR == 10 {print \"E                 ^\"}'",
    };
    scratch_write("clean.tir", clean);
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        const Exit result = run(test_sprintf("%s <clean.tir | irc fmt", damages[i]), NULL);
        cr_expect_str_eq(result.out, clean, "%s\n%s%s", damages[i], result.out, result.err);
    }
}

static const char *kernels_in(const char *text) {
    const Exit result = run("irc hash 2>&1 | sed 's/^irc[^ ]*  //; s/  .*//'", text);
    return result.out;
}

Test(paste, a_kernel_is_found_wherever_a_log_has_put_it) {
    assert_text(kernels_in(KERNEL("a") "[12:00] it's a.cc:3: " KERNEL("b")), "a\nb\n");
    assert_text(kernels_in(KERNEL("a") "\xEF\xBB\xBF" KERNEL("b")), "a\nb\n");
    assert_text(kernels_in("saw \"\"\" here\n" KERNEL("a") "and \"\"\"\n" KERNEL("b")), "a\nb\n");
    assert_text(kernels_in("'''\n" KERNEL("a") "'''\n"), "a\n");
    assert_text(kernels_in("> @T.prim_func\n>\n> def a():\n>\n>     pass\n"), "a\n");
    assert_text(kernels_in("make \\\n" KERNEL("a")), "a\n");
    assert_text(kernels_in(">>> @T.prim_func\n... def a():\n...     T.evaluate(0)\n...\n"), "a\n");
    assert_text(kernels_in("In [1]: @T.prim_func\n   ...: def a():\n   ...:     pass\n"), "a\n");
    assert_text(kernels_in("Put @T.prim_func\nabove a def f(x).\n# @T.prim_func\n# def f():\n"
                           "#     pass\n" KERNEL("a")),
                "a\n");
}

Test(paste, a_line_that_interrupts_a_kernel_is_an_error) {
    const Exit cut = run("irc lower", KERNEL("a") "[12:00] warning:\n\n    A[8] = 0\n");
    cr_assert_eq(cut.status, 2);
    assert_text(cut.out, "");
    assert_contains(cut.err, "<stdin>:4:1: error: this line interrupts a kernel");
    assert_contains(run("sed '9a\\oops' | irc parse", clean).err, "10:1: error: this line interr");
    const char *const sequels[] = {
        "[12:00] a (b\n    A[8] = 0\n",
        "a \"\"\" b\n    A[8] = 0\n\"\"\"\n",
        "for target cuda:\n    A[8] /= 2\n",
        "lowering prim_func a\n    f(A)\n",
        "f(x\n    break\n",
        "Traceback:\n  File \"x\", line 1\n    y = f()\nValueError\n    A[8] = 0\n",
        "if you see this message, report it:\n    A[8] = 0\n",
        "with target cuda:\n    A[8] = 0\n",
        "def not found:\n    A[8] = 0\n",
        "warning\n    A[8,\n      0] = 0\n",
        "warning\n    if A[0] > 1: A[8] = 0\n",
        "warning\n    for (i, j) in T.grid(2, 2): pass\n",
        "warning\n    x: int = 0\n",
        "a warning with no line ending    A[8] = 0\n",
        ">   A[8] = 0\n",
        "@@ 3 of 4 @@\n    A[8] = 0\n",
        "File \"x\" saved\n    A[8] = 0\n",
        "parsing a @T.prim_func now\n    A[8] = 0\n",
    };
    for (size_t i = 0; i < COUNT_OF(sequels); i++)
        assert_contains(kernels_in(test_sprintf("%s%s", KERNEL("a"), sequels[i])), "interrupts");
    assert_text(kernels_in(KERNEL("a") "void a() {\n    A[7] = 0;\n}\n"), "a\n");
    assert_text(kernels_in(KERNEL("a") "Traceback:\n  File \"x\", line 1\n    y[0] = f()\n"),
                "a\n");
    scratch_write("a.tir", KERNEL("a"));
    assert_contains(run("{ cat a.tir; seq 500; echo '    A[8] = 0'; } | irc parse", NULL).err,
                    "4:1: error: this line int");
    cr_assert_eq(run("{ cat a.tir; seq 500; echo '    main()'; } | irc parse", NULL).status, 0);
    assert_text(kernels_in(KERNEL("a") "x = f(\n    y = 1)\nif x:\n    y = 2\n"), "a\n");
}

Test(paste, what_is_not_read_is_reported) {
    const char *const cases[][2] = {
        {"from common import T\n" KERNEL("a"), "2:1: error: this decorator comes from 'common.T'"},
        {"import tilelang.language as T\n" KERNEL("a"), "2:1: error: this is tilelang's Python"},
        {"@T.prim_func\ndef a():\n  with T.Kernel(1) as b: pass\n", "3:3: error: this is tilelang"},
        {"from common import T\n@T.jit\ndef a(): pass\n", "2:1: error: this decorator comes from"},
        {"@tilelang.jit\ndef a():\n  with T.Kernel(1): pass\n", "3:3: error: this is tilelang"},
        {"def a(x: T.handle): pass\na = T.prim_func(a)\n", "1:1: error: this looks like a kernel"},
        {"@I.ir_module\nclass M:\n  def a(x: T.handle): pass\n", "3:3: error: this looks like a"},
        {"@I.ir_module\nclass M:\n  if x:\n    @T.prim_func\n    def a(): pass\n",
         "4:5: error: this kernel is not read"},
        {"@tvm.script.tir\ndef a(): pass\n", "1:1: error: this is the script of TVM 0.7"},
        {"| @T.prim_func |\n| def a():     |\n|     pass     |\n", "<stdin>:1:"},
        {KERNEL("a") "(... 3 lines skipped ...)\n", "4:1: error: lines of the kernel are left out"},
        {"text = '''\n" KERNEL("a") "'''\n", "2:1: error: this kernel is inside a string"},
        {"{\"ir\": \"@T.prim_func\\ndef a():\\n  pass\"}", "error: this kernel is inside a string"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Exit result = run("irc check", cases[i][0]);
        cr_expect_eq(result.status, 2, "%s", cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_lacks(result.err, "no kernel");
    }
    assert_contains(run("irc hash --dialect=0.26", cases[0][0]).out, "  a  ");
}

Test(paste, a_function_with_the_parameters_of_a_kernel_is_noted_unless_it_is_a_macro) {
    const Exit alias = run("irc parse", KERNEL("a") "@kernel\ndef b(A: T.Buffer((8,))): pass\n");
    cr_assert_eq(alias.status, 0);
    assert_contains(alias.err, "5:1: note: this looks like a kernel");
    assert_text(run("irc parse", KERNEL("a") "@T.macro\ndef b(A: T.Buffer((8,))): pass\n").err, "");
}

Test(paste, quotes_in_the_prose_of_a_page_hide_no_kernel) {
    assert_text(kernels_in("from tvm.script import tirx as T\nOpen with `\"\"\"`:\n" KERNEL(
                    "a") "and close with `\"\"\"`.\n"),
                "a\n");
}

Test(paste, a_log_in_another_encoding_is_refused_as_that) {
    assert_contains(run("iconv -t utf-16 >a.log; irc bisect a.log", KERNEL("a") KERNEL("a")).err,
                    "in UTF-16");
}

Test(paste, a_statement_may_have_a_prompt_or_a_fence_round_it) {
    const char *const pastes[] = {
        ">>> print(f.body)\nT.evaluate(7)\n>>>\n",
        "```python\nT.evaluate(7)\n```\n",
        "In [2]: f.body\nOut[2]:\nT.evaluate(7)\n",
        "[12:00:01] a.cc:3: T.evaluate(7)\n",
    };
    for (size_t i = 0; i < COUNT_OF(pastes); i++)
        assert_contains(run("irc fmt", pastes[i]).out, "def main():\n    T.evaluate(7)\n");
}

Test(paste, a_statement_is_the_body_of_a_function) {
    assert_contains(
        run("irc fmt", "for i in range(4):\n    A = T.Buffer((4,))\n    A[i] = 1\n").out,
        "def main():\n    for i in range(4):\n        A = T.Buffer((4,)");
    assert_contains(run("irc parse", "for i in T.serial(4):\n    A[i] = 1\n").err, "<stdin>:2:5: ");
    assert_contains(run("irc parse", " 9 for i in T.serial(4):\n10     A[i] = 1\n").err, ":2:8: ");
    assert_contains(run("irc parse", "x = 1\n").err, "there is no kernel");
}

Test(paste, places_are_those_of_the_text_as_given) {
    assert_contains(run("sed 's/^/E   /; s/= i/= j/' | irc parse", clean).err, "<stdin>:10:24: ");
}

Test(paste, cleaned_text_is_never_written_back) {
    const char *text = "> @T.prim_func\n> def f( ):\n>     pass\n";
    scratch_write("mail.txt", text);
    assert_contains(run("irc fmt -w mail.txt", NULL).err, "without the prefix of its lines");
    assert_contains(run("irc lower -o mail.txt mail.txt", NULL).err, "-o would lose text");
    assert_text(scratch_read("mail.txt"), text);
}
