#include "ir/verify.h"
#include "tests/support/cases.h"

static const Function *with_body(const Function *function, const Stmt *first, const Stmt *second) {
    Arena *arena = &test_context()->arena;
    Function *changed = arena_copy(arena, function, sizeof *function);
    changed->body =
        (StmtList){arena_copy(arena, (const Stmt *[]){first, second}, 2 * sizeof first), 2};
    return changed;
}

static const Function *loop_and_buffer(void) {
    return test_parse("@T.prim_func\ndef f(A: T.Buffer((4,), 'int32')):\n"
                      "    for i in range(4):\n"
                      "        A[i] = 0\n"
                      "    B = T.alloc_buffer((4,), 'int32')\n"
                      "    B[0] = 1\n");
}

Test(verify, accepts_what_the_reader_makes) {
    cr_assert(verify_function(test_context(), loop_and_buffer()));
    assert_text(test_messages(), "");
}

Test(verify, finds_a_variable_after_and_before_its_scope) {
    const Function *function = loop_and_buffer();
    const Stmt *loop = function->body.items[0];
    const Stmt *store = loop->loop.body.items[0];
    cr_assert_not(verify_function(test_context(), with_body(function, loop, store)));
    assert_text(test_messages(), "error: 'i' is used outside the scope that defines it\n");
    cr_assert_not(verify_function(test_context(), with_body(function, store, loop)));
}

Test(verify, finds_a_buffer_used_early_or_defined_twice) {
    const Function *function = loop_and_buffer();
    const Stmt *definition = function->body.items[1];
    verify_function(test_context(), with_body(function, function->body.items[2], definition));
    verify_function(test_context(), with_body(function, definition, definition));
    assert_text(test_messages(), "error: 'B' is used outside the scope that defines it\n"
                                 "error: 'B' is defined again within its own scope\n");
}

Test(verify, finds_a_store_of_another_dtype) {
    const Function *function = loop_and_buffer();
    Stmt store = *function->body.items[2];
    store.store.value = expr_float(test_context(), FLOAT32_DTYPE, 1);
    verify_function(test_context(), with_body(function, function->body.items[1], &store));
    assert_text(test_messages(), "error: the stored value is float32, but must be int32\n");
}

Test(verify, only_warns_of_what_nothing_supplies) {
    const Function *function = test_parse("@T.prim_func\ndef f(A: T.Buffer(('n',), 'int32')):\n"
                                          "    n = T.int32()\n    k = T.int32()\n    A[k] = n\n");
    cr_assert(verify_function(test_context(), function));
    warn_if_ill_formed(test_context(), function);
    assert_text(test_messages(), "warning: 'k' is used, but neither a statement nor the signature "
                                 "gives it a value\n");
}

static const char *warnings_about(const char *body) {
    warn_if_ill_formed(test_context(), test_parse(kernel_of(
                                           "@T.prim_func(s_tir=True)\ndef f(p: T.handle):", body)));
    return test_messages();
}

Test(verify, asks_no_value_of_what_nothing_evaluates) {
    assert_text(warnings_about("n, i = T.int32(), T.int32()\n"
                               "early = T.Buffer((4,))\n"
                               "T.attr(early, 'storage_alignment', 64)\n"
                               "A = T.decl_buffer((n * 4, 8), data=p)\n"
                               "with T.sblock('b'):\n"
                               "    T.reads(A[i, 0])\n"
                               "    A[0, 0] = 0"),
                "");
    assert_text(
        warnings_about("n = T.int32()\nA = T.decl_buffer((8, n), data=p)"),
        "warning: 'n' is used, but neither a statement nor the signature gives it a value\n");
}
