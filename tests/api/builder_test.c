#include "api/irc.h"
#include "tests/support/fixture.h"

static IrcContext *c;
static IrcBuilder *b;

static void set_up(void) {
    c = irc_context_new();
    b = irc_builder_new(c, "f");
}

static void tear_down(void) {
    irc_context_free(c);
}

TestSuite(builder, .init = set_up, .fini = tear_down);

static const IrcExpr *number(int64_t value) {
    return irc_int(c, value);
}

static const IrcBuffer *vector(const char *name) {
    return irc_pointer(b, name, "int32", IRC_LIST(number(8)), NULL);
}

static bool set(const IrcBuffer *buffer, const IrcExpr *index, const IrcExpr *value) {
    return irc_emit(b, irc_store(c, buffer, IRC_LIST(index), value));
}

static const IrcExpr *loop(const char *name) {
    return irc_for_range(b, name, number(0), number(8), IRC_SERIAL);
}

// From `def` on. The text must read back as the function that was built.
static const char *built(void) {
    const IrcFunction *function = irc_get(b);
    const char *script = irc_print(c, function, IRC_SCRIPT);
    cr_assert_not_null(script, "%s", irc_error(c));
    const IrcFunction *again = irc_function(irc_parse(c, script, strlen(script), NULL), 0);
    cr_assert_not_null(again, "%s\n%s", irc_error(c), script);
    assert_text(irc_hash(c, again), irc_hash(c, function));
    return strstr(script, "def ");
}

static void assert_refused(bool succeeded, const char *message) {
    cr_assert_not(succeeded);
    cr_assert_eq(irc_message_count(c), 1);
    assert_text(irc_error(c), message);
    irc_clear_messages(c);
}

Test(builder, makes_an_empty_function) {
    assert_text(built(), "def f():\n    T.evaluate(0)\n");
}

Test(builder, makes_each_kind_of_loop_and_names_them_in_turn) {
    const IrcExpr *n = irc_var(c, "n", "int32");
    const IrcBuffer *a = irc_pointer(b, "A", "int32", IRC_LIST(n), NULL);
    const IrcExpr *i = irc_for_range(b, NULL, number(1), n, IRC_SERIAL);
    irc_for_range(b, NULL, number(0), number(2), IRC_PARALLEL);
    irc_for_range(b, NULL, number(2), number(6), IRC_UNROLLED);
    set(a, i, irc_for_range(b, NULL, number(0), number(4), IRC_VECTORIZED));
    for (int level = 0; level < 4; level++)
        cr_assert(irc_end(b));
    assert_text(built(), "def f(A: T.Buffer((\"n\",), \"int32\")):\n"
                         "    n = T.int32()\n"
                         "    for i in range(1, 1 + (n - 1)):\n"
                         "        for j in T.parallel(2):\n"
                         "            for k in T.unroll(2, 6):\n"
                         "                for i_0 in T.vectorized(4):\n"
                         "                    A[i] = i_0\n");
}

Test(builder, joins_an_else_to_its_if) {
    const IrcBuffer *a = vector("A");
    const IrcExpr *i = loop("i");
    irc_if_scope(b, irc_likely(c, irc_binary(c, IRC_LT, i, number(4))));
    set(a, i, number(1));
    irc_end(b);
    irc_else_scope(b);
    set(a, i, number(2));
    irc_end(b);
    irc_end(b);
    assert_contains(built(), "        if T.likely(i < 4):\n"
                             "            A[i] = 1\n"
                             "        else:\n"
                             "            A[i] = 2\n");
}

Test(builder, ends_an_attribute_with_its_scope) {
    const IrcBuffer *a = vector("A");
    irc_new_scope(b);
    irc_scope_attr(b, irc_data(c, a), "volatile_scope", number(1));
    set(a, number(0), number(1));
    irc_end(b);
    irc_scope_attr(b, NULL, "pragma_note", irc_string(c, "last"));
    set(a, number(1), irc_let(b, "x", irc_load(c, a, IRC_LIST(number(0)))));
    assert_contains(built(), "    with T.attr(A.data, \"volatile_scope\", 1):\n"
                             "        A[0] = 1\n"
                             "    with T.attr({\"pragma_note\": \"last\"}):\n"
                             "        x: T.let[T.int32] = A[0]\n"
                             "        A[1] = x\n");
}

Test(builder, takes_an_index_for_each_axis_and_a_ramp_for_a_vector) {
    const IrcBuffer *a = irc_allocate(b, "A", "float16", IRC_LIST(number(2), number(8)), "shared");
    const IrcExpr *one = irc_call(c, "exp", IRC_LIST(irc_float(c, "float16", 1)));
    const IrcList lanes = IRC_LIST(number(1), irc_ramp(c, number(4), number(1), 4));
    assert_text(irc_dtype(c, irc_load(c, a, lanes)), "float16x4");
    irc_emit(b, irc_store(c, a, lanes, irc_broadcast(c, one, 4)));
    irc_emit(b, irc_evaluate(c, irc_call(c, "call_extern",
                                         IRC_LIST(irc_string(c, "int32"), irc_string(c, "use"),
                                                  irc_data(c, a)))));
    assert_contains(built(), "    A = T.alloc_shared((2, 8), \"float16\")\n"
                             "    A[1, 4:8] = T.Broadcast(T.exp(T.float16(1.0)), 4)\n"
                             "    T.call_extern(\"int32\", \"use\", A.data)\n");
}

Test(builder, gives_buffers_strides_and_layouts_that_lowering_honours) {
    const IrcBuffer *plain = irc_buffer(c, "A", "int32", IRC_LIST(number(4), number(8)), NULL);
    const IrcBuffer *padded = irc_with_strides(c, plain, IRC_LIST(number(9), number(1)));
    cr_assert_eq(irc_buffer_ptr(b, padded), padded);
    cr_assert_eq(irc_buffer_ptr(b, padded), padded);
    const IrcBuffer *turned =
        irc_allocate_like(b, irc_with_layout(c, plain, "TileLayout(S[(4, 8):(1, 4)])"));
    const IrcList at = IRC_LIST(number(3), number(2));
    irc_emit(b, irc_store(c, turned, at, irc_load(c, padded, at)));
    assert_contains(built(), "def f(A: T.Buffer((4, 8), \"int32\", strides=(9, 1))):\n");
    const char *flat = irc_print(c, irc_lower(c, irc_get(b)), IRC_SCRIPT);
    assert_contains(flat, "[11] = ");
    assert_contains(flat, "[29]\n");
}

Test(builder, folds_and_promotes_as_script_does) {
    const IrcExpr *x = irc_parameter(b, "x", irc_scalar_type(c, "int64"));
    const IrcExpr *sum = irc_add(c, irc_mul(c, x, number(1)), irc_sub(c, number(5), number(2)));
    const IrcExpr *zero = irc_binary(c, IRC_EQ, x, number(0));
    irc_let(b, "y", irc_cast(c, "float32", irc_if_then_else(c, irc_not(c, zero), sum, x)));
    assert_contains(built(), "y: T.let[T.float32] = T.Cast(\"float32\", T.if_then_else(not x == "
                             "T.int64(0), x + T.int64(3), x))\n");
}

Test(builder, refuses_a_store_of_another_dtype) {
    assert_refused(set(vector("A"), number(0), irc_float(c, "float32", 1)),
                   "this store to 'A' takes int32, not float32");
    assert_refused(irc_get(b), "an earlier call on this builder failed");
}

Test(builder, refuses_an_else_with_no_if) {
    assert_refused(irc_else_scope(b), "an else scope must come right after an if scope");
}

Test(builder, refuses_an_else_that_a_statement_parts_from_its_if) {
    const IrcBuffer *a = vector("A");
    irc_if_scope(b, irc_var(c, "wanted", "bool"));
    irc_end(b);
    set(a, number(0), number(0));
    assert_refused(irc_else_scope(b), "an else scope must come right after an if scope");
}

Test(builder, refuses_a_second_else) {
    irc_if_scope(b, irc_var(c, "wanted", "bool"));
    irc_end(b);
    irc_else_scope(b);
    irc_end(b);
    assert_refused(irc_else_scope(b), "an else scope must come right after an if scope");
}

Test(builder, refuses_a_variable_outside_its_scope) {
    const IrcBuffer *a = vector("A");
    const IrcExpr *i = loop("i");
    irc_end(b);
    assert_refused(set(a, number(0), irc_add(c, i, number(1))), "'i' is used outside its scope");
}

Test(builder, refuses_an_allocation_outside_its_scope) {
    irc_new_scope(b);
    const IrcBuffer *t = irc_allocate(b, "t", "int32", IRC_LIST(number(8)), NULL);
    irc_end(b);
    assert_refused(set(t, number(0), number(0)), "'t' is used outside its scope");
}

Test(builder, refuses_a_parameter_whose_shape_is_made_in_the_body) {
    assert_refused(irc_pointer(b, "A", "int32", IRC_LIST(loop("i")), NULL),
                   "'i' is used outside its scope");
}

Test(builder, refuses_what_belongs_to_another_builder) {
    const IrcBuffer *a = vector("A");
    const IrcExpr *i = loop("i");
    b = irc_builder_new(c, "g");
    assert_refused(set(a, number(0), number(0)),
                   "'A' is neither a parameter of 'g' nor defined in it");
    b = irc_builder_new(c, "h");
    assert_refused(irc_let(b, "x", i), "'i' is neither a parameter of 'h' nor defined in it");
}

Test(builder, refuses_get_until_every_scope_is_closed) {
    loop("i");
    assert_refused(irc_get(b), "the function is not complete: a loop is still open");
    irc_end(b);
    assert_contains(built(), "for i in range(8):\n");
    assert_refused(irc_end(b), "there is no open scope to end");
}

Test(builder, refuses_scopes_too_deep_to_read_back) {
    int depth = 0;
    while (irc_for_range(b, NULL, number(0), number(2), IRC_UNROLLED))
        depth++;
    assert_refused(false, "scopes are nested deeper than the limit of 100");
    b = irc_builder_new(c, "f");
    for (int level = 0; level < 2 * depth; level++)
        cr_assert(level < depth ? irc_for_range(b, NULL, number(0), number(2), IRC_UNROLLED) != NULL
                                : irc_end(b));
    assert_contains(built(), "T.unroll(2)");
}

Test(builder, names_the_cause_of_each_bad_argument) {
    const IrcBuffer *a = vector("A");
    assert_refused(irc_var(c, "x", "flaot32"),
                   "there is no dtype 'flaot32'; did you mean 'float32'?");
    assert_refused(irc_var(c, "a b", "int32"), "'a b' is not a name in Python");
    assert_refused(irc_string(c, "\xFF"), "a string is not UTF-8");
    assert_refused(irc_builder_new(c, "for"), "'for' is a keyword of Python");
    assert_refused(irc_load(c, a, (IrcList){0}), "'A' has 1 axis, and is given 0 indices");
    assert_refused(irc_load(c, NULL, (IrcList){0}), "an argument is NULL");
    assert_refused(irc_call(c, "sqrtt", (IrcList){0}),
                   "there is no intrinsic 'sqrtt'; did you mean 'sqrt'?");
    assert_refused(irc_call(c, "pow", IRC_LIST(number(1))), "T.pow(x, y) cannot take 1 argument");
    assert_refused(irc_binary(c, (IrcOperator)99, number(1), number(1)), "there is no operator 99");
    assert_refused(irc_binary(c, IRC_FLOOR_DIV, number(1), number(0)), "division by zero");
    assert_refused(irc_broadcast(c, number(1), -4), "a vector cannot have -4 lanes");
    assert_refused(irc_buffer(c, "B", "int8", IRC_LIST(irc_float(c, "float32", 2)), NULL),
                   "an extent of a buffer must be an integer, not float32");
    assert_refused(irc_with_layout(c, a, "4"), "'4' is not a layout");
    assert_refused(irc_if_scope(b, number(1)), "a condition must be a bool, not int32");
}

Test(builder, reports_only_the_first_of_a_chain_of_failures) {
    const IrcExpr *wrong = irc_var(c, "x", "number");
    set(vector("A"), irc_add(c, wrong, number(1)), irc_cast(c, "int32", wrong));
    irc_end(b);
    assert_refused(irc_print(c, irc_lower(c, irc_get(b)), IRC_SCRIPT),
                   "there is no dtype 'number'");
}
