#include "parser/document/index.h"
#include "parser/document/scope.h"
#include "tests/support/fixture.h"

#define KERNEL "@T.prim_func\ndef f():\n    pass\n"

static const Document *index_of(const char *text) {
    const Document *document = document_index(test_context(), text_of(text), DIALECT_DETECT);
    cr_assert_not_null(document, "%s", test_messages());
    return document;
}

static const char *text_at(const Document *document, Span span) {
    return test_sprintf("%.*s", TEXT_ARGS(text_in(document->source, span)));
}

// The text of each definition, with a bar after it.
static const char *definitions_in(const char *text) {
    const Document *document = index_of(text);
    Writer out = {0};
    for (size_t i = 0; i < document->definitions.count; i++)
        write_format(&out, "%s|", text_at(document, document->definitions.items[i].span));
    return test_take(&out);
}

Test(document, a_kernel_takes_the_comments_indented_under_it) {
    assert_text(definitions_in("# above\n@T.prim_func\ndef f():\n    a\n# in\n    b\n    # under\n"
                               "# below\n    # not\nx = 1\n"),
                "@T.prim_func\ndef f():\n    a\n# in\n    b\n    # under|");
}

Test(document, kernels_are_found_at_any_depth_and_not_in_strings) {
    assert_text(definitions_in("s = '''\n" KERNEL "'''\nclass C:\n  def m(self):\n   @other\n"
                               "   @T.prim_func\n   def f(): pass\n   return f\n"),
                "   @T.prim_func\n   def f(): pass|");
}

Test(document, decorators_are_known_by_their_imports) {
    assert_text(definitions_in("import tilelang.language as T\n" KERNEL), "");
    assert_text(definitions_in("@tf.function\ndef f(): pass\n@R.function\ndef g(): pass\n"), "");
    assert_text(definitions_in("from tvm.script.tirx import prim_func as k\n@k\ndef f(): pass"),
                "@k\ndef f(): pass|");
}

Test(document, banners_cannot_hide_a_dump) {
    const Document *document =
        index_of("after pass (it's 1:\n# from tvm.script import tir as T\n\n" KERNEL
                 "[10:00] a.cc:3: # from tvm.script import tirx as T\n\n" KERNEL);
    cr_assert_eq(document->definitions.count, 2);
    cr_assert_eq(document->generated.count, 2);
    assert_text(text_at(document, document->generated.items[1].span),
                "# from tvm.script import tirx as T");
    cr_assert_eq(document->definitions.items[0].dialect, DIALECT_0_23);
    cr_assert_eq(document->definitions.items[1].dialect, DIALECT_0_24);
}

Test(document, members_have_kinds_and_are_found_by_name) {
    const Document *document = index_of(
        "@I.ir_module\nclass M:\n    'doc'\n    I.module_attrs({})\n    e = R.ExternFunc('e')\n"
        "    @R.function\n    def r(): pass\n    @T.prim_func\n    def k() -> T.int32: pass\n");
    const Definition *module = &document->definitions.items[0];
    const DefinitionKind kinds[] = {DEFINITION_OTHER, DEFINITION_ATTRIBUTE, DEFINITION_EXTERN,
                                    DEFINITION_RELAX, DEFINITION_KERNEL};
    cr_assert_eq(module->members.count, COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        cr_assert_eq(module->members.items[i].kind, kinds[i]);
    const Definition *kernel = document_member(module, TEXT("k"));
    cr_assert_eq(kernel->module, module);
    assert_text(text_at(document, kernel->returns), "T.int32");
    cr_assert_null(document_member(module, TEXT("z")));
    cr_assert_eq(document_resolve(document, kernel->scope, 0, TEXT("M")).module, module);
}

Test(document, a_module_may_not_define_a_name_twice) {
    index_of("@I.ir_module\nclass M:\n @T.prim_func\n def k(): pass\n @R.function\n def k(): pass");
    assert_text(test_messages(), "error: 'k' is defined twice in module 'M'\n"
                                 "note: the first definition is here\n");
}

static bool is_off(const char *text) {
    const DefinitionList definitions = index_of(text)->definitions;
    return definitions.items[definitions.count - 1].format_off;
}

Test(document, format_pragmas_last_to_the_end_of_their_block) {
    cr_assert(is_off("# fmt: off\n" KERNEL));
    cr_assert(is_off("@T.prim_func\ndef f():\n    pass  # fmt: skip\n"));
    cr_assert_not(is_off("# fmt: off\nx = 1\n# fmt: on\n" KERNEL));
    cr_assert_not(is_off("def g():\n    # fmt: off\n    x = 1\n" KERNEL));
    cr_assert_not(is_off("# fmt: offset\n" KERNEL));
}

static const char *dialect_of(const char *above, const char *body) {
    const char *text = test_sprintf("%s\n@T.prim_func\ndef f():\n    %s\n", above, body);
    const DefinitionList kernels = index_of(text)->definitions;
    return dialect_name(kernels.items[kernels.count - 1].dialect);
}

Test(document, dialects_are_weighed_from_their_signs) {
    const char *const cases[][3] = {
        {"", "pass", "0.26"},
        {"", "n = T.var('int32')", "0.11"},
        {"", "# body", "0.26"},
        {"# from tvm.script import tir as T", "# body", "0.11"},
        {"from tvm.script import tir as T", "T.Buffer[4]  \n    # body", "0.23"},
        {"from tvm.script import tir as T", "T.preflattened_buffer(A)", "0.11"},
        {"n = TypeVar('n')", "pass", "0.27"},
        {"@T.prim_func\ndef g[n](): pass", "pass", "0.27"},
        {"@T.prim_func\ndef g(): T.block('a')", "x = 0\n    if c:\n      x += 1", "0.26"},
        {"@T.prim_func\ndef g(): T.block('a')", "x = 0\n    x += 1", "0.23"},
        {"", "T.Buffer[4]\n    x: T.int32 = 0\n    for i in y:\n      x = x + 1", "0.26"},
        {"", "{'tir.noalias': 1}\n    if c:\n      x = 0\n    if d:\n      x = 1", "0.23"},
        {"", "{'tir.noalias': 1}\n    for i in y:\n      x = T.alloc_buffer(4)", "0.26"},
        {"from tvm.script import tir as T", "x = 0\n    if c:\n      x += 1", "0.23"},
        {"", "# body of the loop", "0.26"},
        {"", "T.block('a')", "0.23"},
        {"", "x = 'T.block(' # T.block(", "0.26"},
        {"", "T.block('a'); T.Buffer[4]", "0.11"},
        {"@T.prim_func(private=True)\ndef g(): pass", "T.var('int32')", "0.23"},
        {"", "T.sblock('a'); {'tir.noalias': 1}", "0.24"},
        {"", "x: T.let[T.int32] = T.sblock('a')", "0.26"},
        {"", "Ts.sblock('a')", "next"},
        {"from tvm.script import tir as T", "T.sblock('a')", "0.23"},
        {"from tvm.script import tirx as T", "{'tir.noalias': 1}", "0.26"},
        {"from tvm.script import tirx as T", "T.sblock('a')", "0.24"},
        {"# from tvm.script import tirx as T", "pass", "0.24"},
        {"# from tvm.script import tirx as T\n# from tvm.tirx.layout import Axis", "# body",
         "0.26"},
        {"from tvm.script import tirx as T\n# from tvm.script import tir as T", "pass", "0.26"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(dialect_of(cases[i][0], cases[i][1]), cases[i][2], "%s / %s", cases[i][0],
                         cases[i][1]);
}

Test(document, a_canonical_kernel_keeps_its_meaning_under_an_old_import) {
    const DefinitionList kernels = index_of("from tvm.script import tir as T\n" KERNEL
                                            "@T.prim_func(s_tir=True)\ndef g(): pass")
                                       ->definitions;
    cr_assert_eq(kernels.items[0].dialect, DIALECT_0_23);
    cr_assert_eq(kernels.items[1].dialect, DIALECT_0_26);
}

Test(document, text_that_is_not_utf8_is_refused) {
    cr_assert_null(document_index(test_context(), TEXT("# caf\xE9\n" KERNEL), DIALECT_DETECT));
    cr_assert_null(document_index(test_context(), TEXT("\xFF\xFE@\0"), DIALECT_DETECT));
    assert_text(test_messages(), "error: byte 0xE9 is not valid UTF-8; save the file as UTF-8\n"
                                 "error: the file is in UTF-16; save it as UTF-8\n");
}
