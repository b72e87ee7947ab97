#include <pthread.h>
#include <sys/resource.h>

#include "api/irc.h"
#include "tests/support/fixture.h"

static const char HEADER[] = "# from tvm.script import tirx as T\n"
                             "# from tvm.tirx.layout import Axis\n\n";

static const char COPY[] =
    "@T.prim_func\n"
    "def copy(A: T.Buffer((4, 8), \"int8\"), B: T.Buffer((4, 8), \"int8\")):\n"
    "    # element by element\n"
    "    for i, j in T.grid(4, 8):\n"
    "        B[i, j] = A[i, j]\n";

static IrcContext *c;

static void set_up(void) {
    c = irc_context_new();
}

static void tear_down(void) {
    irc_context_free(c);
}

TestSuite(library, .init = set_up, .fini = tear_down);

static const IrcFunction *parse(IrcContext *context, const char *text) {
    return irc_function(irc_parse(context, text, strlen(text), NULL), 0);
}

Test(library, prints_what_it_read_in_each_format) {
    const IrcFunction *function = parse(c, COPY);
    assert_text(irc_function_name(function), "copy");
    assert_text(irc_print(c, function, IRC_SCRIPT), test_sprintf("%s%s", HEADER, COPY));
    assert_contains(irc_print(c, function, IRC_TREE), "function copy\n");
    assert_contains(irc_print(c, function, IRC_JSON), "{\"format\":\"irc\",\"version\":1,");
    cr_assert_null(irc_error(c));
    cr_assert_null(irc_print(c, function, (IrcFormat)7));
    assert_text(irc_error(c), "there is no format 7");
}

Test(library, reads_only_the_given_length) {
    const char *text = test_sprintf("%s)))", COPY);
    cr_assert_eq(irc_function_count(irc_parse(c, text, strlen(COPY), "0.26")), 1);
    cr_assert_null(irc_parse(c, text, strlen(COPY), "0.1"));
    assert_text(irc_error(c), "there is no dialect '0.1'");
}

Test(library, gives_errors_with_their_places) {
    cr_assert_null(parse(c, "@T.prim_func\ndef f():\n    T.evaluate(\"é\" + missing)\n"));
    const IrcMessage *message = irc_message(c, 0);
    cr_assert_eq(message->severity, IRC_ERROR);
    assert_contains(message->text, "'missing'");
    cr_assert_eq(message->line, 3);
    cr_assert_eq(message->column, 22);
    cr_assert_null(irc_message(c, irc_message_count(c)));
    irc_clear_messages(c);
    cr_assert_not_null(parse(c, COPY));
    cr_assert_eq(irc_message_count(c), 0);
}

Test(library, finds_functions_by_name) {
    const char *text = "@I.ir_module\nclass Net:\n"
                       "    @T.prim_func\n    def first():\n        T.evaluate(1)\n"
                       "    @T.prim_func\n    def second():\n        T.evaluate(2)\n";
    const IrcModule *module = irc_parse(c, text, strlen(text), NULL);
    cr_assert_eq(irc_function_count(module), 2);
    cr_assert_null(irc_function(module, 2));
    cr_assert_eq(irc_find_function(c, module, "second"), irc_function(module, 1));
    cr_assert_eq(irc_find_function(c, module, "Net.first"), irc_function(module, 0));
    cr_assert_null(irc_find_function(c, module, "secnod"));
    assert_text(irc_error(c), "there is no kernel named 'secnod'; did you mean 'second'?");
}

Test(library, lowers_a_function_and_leaves_its_source_alone) {
    const IrcFunction *function = parse(c, COPY);
    const char *flat = irc_print(c, irc_lower(c, function), IRC_SCRIPT);
    assert_contains(flat, "B_1[i * 8 + j] = A_1[i * 8 + j]\n");
    assert_contains(irc_print(c, function, IRC_SCRIPT), COPY);
    assert_text(irc_lower_text(c, COPY, strlen(COPY), NULL), flat);
    assert_text(irc_hash(c, irc_run_pass(c, function, "lower-blocks")), irc_hash(c, function));
    cr_assert_str_neq(irc_hash(c, irc_run_pass(c, function, "flatten-buffers")),
                      irc_hash(c, function));
    cr_assert_null(irc_run_pass(c, function, "inline"));
    assert_text(irc_error(c), "there is no pass 'inline'");
}

Test(library, formats_a_file_and_carries_its_python) {
    const char *text = "import tvm\nfrom tvm.script import tirx as T\nx  =  1\n"
                       "@T.prim_func\ndef f( ):\n  T.evaluate( 1 )\n";
    assert_contains(irc_format_text(c, text, strlen(text), NULL),
                    "x  =  1\n@T.prim_func\ndef f():\n    T.evaluate(1)\n");
    cr_assert_null(irc_lower_text(c, "x = 1\n", 6, NULL));
    assert_contains(irc_error(c), "there is no kernel here");
}

Test(library, takes_a_missing_context_as_a_failure) {
    cr_assert_null(irc_print(NULL, irc_get(irc_builder_new(NULL, "f")), IRC_SCRIPT));
    assert_text(irc_error(NULL), "out of memory");
}

// Walking.

static IrcWalk list_kinds(void *state, IrcNode node, size_t depth) {
    const IrcField name = irc_node_field(c, node, "name");
    const char *kind = irc_node_kind(node);
    write_format(state, "%zu:%s%s%s ", depth, kind, name.text ? "=" : "",
                 name.text ? name.text : "");
    if (strcmp(kind, "store") == 0)
        return IRC_WALK_STOP;
    return depth == 0 || strcmp(kind, "for") == 0 ? IRC_WALK_INTO : IRC_WALK_OVER;
}

Test(library, walks_into_what_the_visitor_asks_for) {
    Writer seen = {0};
    cr_assert(irc_walk(c, irc_function_node(parse(c, COPY)), list_kinds, &seen));
    assert_text(test_take(&seen),
                "0:function=copy 1:buffer=A 1:buffer=B 1:scalar 1:for "
                "2:variable=i 2:int 2:int 2:for 3:variable=j 3:int 3:int 3:store ");
}

Test(library, reads_fields_by_name_and_by_number) {
    const IrcNode function = irc_function_node(parse(c, COPY));
    const IrcNode loop = irc_node_child(irc_node_child(function, "body", 0), "body", 0);
    cr_assert_eq(irc_node_field(c, irc_node_child(loop, "extent", 0), "value").integer, 8);
    assert_text(irc_node_field_at(c, loop, 0).name, "schedule");
    assert_text(irc_node_field_at(c, loop, 0).text, "serial");
    cr_assert_eq(irc_node_field(c, function, "parameters").count, 2);
    cr_assert_eq(irc_node_field(c, loop, "colour").kind, IRC_FIELD_NONE);
    assert_text(irc_node_kind(irc_node_child(loop, "step", 0)), "");

    const IrcNode target = irc_node_child(irc_node_child(loop, "body", 0), "target", 0);
    assert_text(irc_node_field(c, target, "dtype").text, "int8");
    cr_assert_eq(irc_node_child(target, "buffer", 0).address,
                 irc_node_child(function, "parameters", 1).address);
    size_t start = 0;
    size_t end = 0;
    cr_assert(irc_node_span(target, &start, &end));
    assert_text(test_sprintf("%.*s", (int)(end - start), COPY + start), "B[i, j]");
}

// Threads and memory.

static IrcWalk count_node(void *count, IrcNode node, size_t depth) {
    (void)node, (void)depth;
    ++*(size_t *)count;
    return IRC_WALK_INTO;
}

enum { LONG_SUM = 9000 };

static void *work_on_a_long_sum(void *node_count) {
    IrcBuilder *builder = irc_builder_new(c, "f");
    const IrcExpr *x = irc_parameter(builder, "x", irc_scalar_type(c, "int32"));
    const IrcExpr *sum = x;
    for (int i = 0; i < LONG_SUM; i++)
        sum = irc_add(c, sum, x);
    irc_let(builder, "y", sum);
    const char *script = irc_print(c, irc_lower(c, irc_get(builder)), IRC_SCRIPT);
    if (script)
        irc_walk(c, irc_function_node(parse(c, script)), count_node, node_count);
    return NULL;
}

Test(library, needs_little_of_the_callers_stack) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)128 << 10);
    pthread_t thread = 0;
    size_t node_count = 0;
    cr_assert_eq(pthread_create(&thread, &small, work_on_a_long_sum, &node_count), 0);
    pthread_join(thread, NULL);
    cr_assert_gt(node_count, (size_t)2 * LONG_SUM, "%s", irc_error(c));
}

typedef struct {
    const char *source, *expected;
    int agreements;
} Errand;

enum { ROUNDS = 100 };

static void *lower_again_and_again(void *argument) {
    Errand *errand = argument;
    for (int round = 0; round < ROUNDS; round++) {
        IrcContext *own = irc_context_new();
        const char *flat = irc_print(own, irc_lower(own, parse(own, errand->source)), IRC_SCRIPT);
        errand->agreements += strcmp(flat ? flat : irc_error(own), errand->expected) == 0;
        irc_context_free(own);
    }
    return NULL;
}

Test(library, serves_two_threads_with_a_context_each) {
    const char *broken = "@T.prim_func\ndef f():\n    T.evaluate(1 // 0)\n";
    Errand errands[] = {{COPY, irc_lower_text(c, COPY, strlen(COPY), NULL), 0},
                        {broken, "division by zero", 0}};
    pthread_t threads[COUNT_OF(errands)];
    for (size_t i = 0; i < COUNT_OF(errands); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, lower_again_and_again, &errands[i]), 0);
    for (size_t i = 0; i < COUNT_OF(errands); i++) {
        pthread_join(threads[i], NULL);
        cr_assert_eq(errands[i].agreements, ROUNDS);
    }
}

// The sanitizers reserve more addresses than any such limit allows.
#ifdef NDEBUG
Test(library, reports_running_out_of_memory) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    const char *text = test_repeat("x", 1 << 16);
    setrlimit(RLIMIT_AS, &(struct rlimit){256 << 20, limit.rlim_max});
    while (irc_string(c, text))
        continue;
    const IrcFunction *function = parse(c, COPY);
    setrlimit(RLIMIT_AS, &limit);
    cr_assert_null(function);
    assert_text(irc_error(c), "out of memory");
    cr_assert_not_null(parse(c, COPY));
}
#endif
