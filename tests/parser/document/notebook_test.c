// Notebooks are read as their code, and written back cell by cell.
#include "tests/support/command.h"

#define NOTEBOOK(cells) "{\n \"cells\": [" cells "],\n \"nbformat\": 4\n}\n"
#define CELL(type, source) "{\"cell_type\": \"" type "\", \"id\": \"]\", \"source\": " source "}"
#define IMPORTS CELL("code", "\"%matplotlib inline\\nfrom tvm.script import tirx as T\\nN = 4\"")
#define LINES(parameter, store)                                                                    \
    "[\n  \"@T.prim_func\\n\",\n  \"def f(A: " parameter "):\\n\",\n  \"    " store "\"\n ]"

Test(notebook, a_message_names_the_cell) {
    scratch_write("a.ipynb", NOTEBOOK(IMPORTS "," CELL("markdown", "[\"'''\"]") "," CELL(
                                 "code", LINES("T.Buffer(N)", "A[0] = B  # \\ud83d\\ude00"))));
    assert_contains(run("irc parse .", NULL).err, "a.ipynb:cell 3:3:12: error: ");
    assert_contains(run("irc parse a.ipynb", NULL).err, "# \xF0\x9F\x98\x80\n");
    assert_contains(run("irc parse --error-format=json a.ipynb", NULL).err,
                    "\"cell\": 3, \"line\": 3, \"column\": 12");
}

Test(notebook, only_the_cells_that_change_are_written) {
    scratch_write("a.ipynb", NOTEBOOK(IMPORTS "," CELL("code", LINES("T.Buffer(4)", "A[0] = 1"))));
    cr_assert_eq(run("irc fmt -w a.ipynb", NULL).status, 0);
    assert_text(scratch_read("a.ipynb"),
                NOTEBOOK(IMPORTS "," CELL(
                    "code", LINES("T.Buffer((4,), \\\"float32\\\")", "A[0] = T.float32(1.0)"))));
    cr_assert_eq(run("irc fmt --check a.ipynb", NULL).status, 0);
    cr_assert_eq(run("irc lower -o a.ipynb a.ipynb", NULL).status, 0);
    assert_contains(scratch_read("a.ipynb"), IMPORTS);
}

Test(notebook, outputs_are_read_if_the_code_has_no_kernel) {
    const char *text = NOTEBOOK("{\"cell_type\": \"code\", \"source\": \"print(f)\", \"outputs\": "
                                "[{\"text\": " LINES("T.Buffer(4)", "A[0] = 1") "}]}");
    assert_contains(run("irc hash", text).out, "  f  ");
    assert_text(run("irc fmt -w", text).out, text);
}

Test(notebook, a_broken_one_is_refused) {
    assert_contains(run("irc parse", "{\"cells\": [{\"source\": []}").err, "notebook is cut short");
    assert_contains(run("irc parse", "{\"cells\": [\n<<<<<<< HEAD\n]}").err,
                    "<stdin>:2:1: error: this notebook is not valid JSON");
}

Test(notebook, kernels_in_its_prose_are_noted_beside_those_in_its_code) {
    const Exit result =
        run("irc parse", NOTEBOOK(CELL("code", LINES("T.Buffer(4)", "A[0] = 1")) "," CELL(
                             "markdown", LINES("T.Buffer(4)", "A[0] = 2"))));
    cr_assert_eq(result.status, 0);
    assert_contains(result.err, "note: the kernels in its Markdown cells and outputs are not read");
}
