#include "api/irc.h"
#include "tests/support/fixture.h"

static IrcContext *c;
static const IrcType *integer, *row, *nested;

static const IrcType *pair_of(const IrcType *first, const IrcType *second) {
    return irc_tuple_type(c, (const IrcType *[]){first, second}, 2);
}

static void set_up(void) {
    c = irc_context_new();
    integer = irc_scalar_type(c, "int32");
    row = irc_buffer_type(c, irc_buffer(c, "row", "int32", IRC_LIST(irc_int(c, 4)), NULL));
    nested = pair_of(pair_of(row, irc_tuple_type(c, NULL, 0)), pair_of(integer, row));
}

static void tear_down(void) {
    irc_context_free(c);
}

TestSuite(tuples, .init = set_up, .fini = tear_down);

Test(tuples, flatten_to_their_leaves_depth_first) {
    assert_text(irc_type_name(c, nested), "((int32[4], ()), (int32, int32[4]))");
    const IrcType *flat = irc_flatten_type(c, nested);
    assert_text(irc_type_name(c, flat), "(int32[4], int32, int32[4])");
    cr_assert_eq(irc_field_count(flat), 3);
    cr_assert_eq(irc_field_type(flat, 1), integer);
    cr_assert_null(irc_field_type(flat, 3));
    assert_text(irc_type_name(c, irc_flatten_type(c, integer)), "(int32,)");
}

Test(tuples, split_into_leaves_that_a_body_can_use) {
    IrcBuilder *b = irc_builder_new(c, "f");
    const IrcList leaves = irc_split_value(c, nested, irc_parameter(b, "p", nested));
    cr_assert_eq(leaves.count, 3);
    const IrcList at = IRC_LIST(leaves.items[1]);
    irc_emit(b, irc_store(c, irc_value_buffer(c, leaves.items[2]), at,
                          irc_load(c, irc_value_buffer(c, leaves.items[0]), at)));
    const char *script = irc_print(c, irc_get(b), IRC_SCRIPT);
    assert_contains(script, "    p[1][1][p[1][0]] = p[0][0][p[1][0]]\n");

    const IrcFunction *again = irc_function(irc_parse(c, script, strlen(script), NULL), 0);
    cr_assert_eq(irc_parameter_count(again), 1, "%s", irc_error(c));
    assert_text(irc_type_name(c, irc_parameter_type(c, again, 0)), irc_type_name(c, nested));
    cr_assert_eq(irc_parameter_count(irc_run_pass(c, again, "flatten-tuples")), 3);
}

Test(tuples, are_rebuilt_from_their_leaves) {
    const IrcExpr *buffer =
        irc_buffer_value(c, irc_buffer(c, "A", "int32", IRC_LIST(irc_int(c, 4)), NULL));
    const IrcList leaves = IRC_LIST(buffer, irc_int(c, 7), buffer);
    const IrcExpr *value = irc_rebuild_value(c, nested, leaves);
    cr_assert_eq(irc_tuple_field(c, irc_tuple_field(c, value, 1), 0), leaves.items[1]);
    const IrcList again = irc_split_value(c, nested, value);
    cr_assert_eq(again.count, leaves.count);
    cr_assert_arr_eq(again.items, leaves.items, leaves.count * sizeof *leaves.items);
}

static void assert_refused(const void *result, const char *message) {
    cr_assert_null(result);
    assert_text(irc_error(c), message);
    irc_clear_messages(c);
}

Test(tuples, refuse_values_of_another_type) {
    const IrcExpr *one = irc_int(c, 1);
    const IrcExpr *longer =
        irc_buffer_value(c, irc_buffer(c, "A", "int32", IRC_LIST(irc_int(c, 5)), NULL));
    assert_refused(irc_rebuild_value(c, nested, IRC_LIST(one)),
                   "the type has 3 leaves, and is given 1");
    assert_refused(irc_rebuild_value(c, pair_of(integer, row), IRC_LIST(one, longer)),
                   "the value at leaf 1 does not have the type int32[4]");
    assert_refused(irc_split_value(c, pair_of(integer, integer), irc_tuple(c, IRC_LIST(one))).items,
                   "the value at leaf 0 does not have the type (int32, int32)");
    assert_refused(irc_tuple_field(c, one, 0), "this value has no field 0");
    assert_refused(irc_value_buffer(c, one), "this value is not a buffer");
}

Test(tuples, refuse_to_grow_without_bound) {
    const IrcType *type = integer;
    for (int level = 0; level < 64; level++)
        type = pair_of(type, type);
    assert_refused(type, "a tuple is past the limit of 100 levels and 1048576 fields");
}
