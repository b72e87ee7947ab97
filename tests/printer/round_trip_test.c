// parse(print(x)) is structurally equal to x, for random x. A longer run is
//
//     IRC_SEEDS=1000000 make suites ONLY=tests/printer/round_trip_test.c
#include "analysis/equality/equal.h"
#include "ir/reflect.h"
#include "ir/support/map.h"
#include "ir/verify.h"
#include "printer/script.h"
#include "printer/tree.h"
#include "tests/support/random.h"
#include "tests/support/script.h"

enum { USUAL_ROUNDS = 5000, LARGEST_SIZE = 24 };

static const Function *function_number(uint64_t seed) {
    return random_function(test_context(), seed, 1 + (int)(seed % LARGEST_SIZE));
}

static const char *module_of(const Function *function) {
    Writer out = {0};
    write_string(&out, "# from tvm.script import ir as I\n"
                       "# from tvm.script import tirx as T\n"
                       "# from tvm.tirx.layout import Axis\n\n"
                       "@I.ir_module\nclass Module:\n");
    print_function(test_context(), &out, function,
                   &(ScriptOptions){.margin = TEXT("    "), .module = TEXT("Module")});
    write_string(&out, "\n\n    @T.prim_func\n    def callee():\n        T.evaluate(0)\n");
    return test_take(&out);
}

static const char *tree_of(const Function *function) {
    Writer out = {0};
    print_tree_function(test_context(), &out, function, TEXT(""));
    return test_take(&out);
}

Test(round_trip, gives_back_the_same_function) {
    const uint64_t rounds = seed_count(USUAL_ROUNDS);
    cr_assert_gt(rounds, 0);
    for (uint64_t seed = 0; seed < rounds; seed++, test_reset()) {
        const Function *function = function_number(seed);
        verify_function(test_context(), function);
        const char *script = module_of(function);
        if (error_count(test_context()) > 0)
            cr_assert_fail("seed %zu is ill-formed: %s%s", (size_t)seed, test_messages(), script);
        const Function *again = test_parse(script);
        if (!functions_equal(test_context(), function, again))
            cr_assert_fail("seed %zu:\n%s\nwas\n%s\nand reads as\n%s", (size_t)seed, script,
                           tree_of(function), tree_of(again));
    }
}

// Coverage is read off the same table of fields that equality uses, so a new field counts at once.

typedef struct {
    const char *name;
    bool seen_set, seen_default;
} Sighting;

typedef struct {
    Arena arena;
    bool exprs[EXPR_KIND_COUNT], stmts[STMT_KIND_COUNT], classes[NODE_TYPE + 1];
    TextMap words;
    TextMap by_name;
    VECTOR(Sighting *) fields;
    PointerMap symbols; // of one function
} Census;

static void note_field(Census *census, Node node, const Field *field) {
    const char *name = test_sprintf("%s.%s", node_kind(node), field->name);
    Sighting *sighting = text_map_get(&census->by_name, text_of(name));
    if (!sighting) {
        sighting = ARENA_NEW(&census->arena, Sighting);
        sighting->name = arena_text(&census->arena, text_of(name)).bytes;
        text_map_put(&census->arena, &census->by_name, text_of(sighting->name), sighting);
        VECTOR_PUSH(&census->arena, &census->fields, sighting);
    }
    *(field->is_default ? &sighting->seen_default : &sighting->seen_set) = true;
    if (field->kind == FIELD_WORD && !text_map_get(&census->words, field->text))
        text_map_put(&census->arena, &census->words, arena_text(&census->arena, field->text), "");
}

static void count_node(Census *census, Node node) {
    if (node_is_symbol(node) && pointer_map_get(&census->symbols, node.address))
        return;
    if (node_is_symbol(node))
        pointer_map_put(&test_context()->arena, &census->symbols, node.address, node.address);
    census->classes[node.class] = true;
    if (node.class == NODE_EXPR)
        census->exprs[((const Expr *)node.address)->kind] = true;
    if (node.class == NODE_STMT)
        census->stmts[((const Stmt *)node.address)->kind] = true;
    Field field;
    for (size_t i = 0; node_field(node, i, &field); i++) {
        if (field.kind != FIELD_DTYPE && strcmp(field.name, "type") != 0)
            note_field(census, node, &field);
        for (size_t j = 0; j < field_node_count(&field); j++)
            count_node(census, field_node(&field, j));
    }
}

static void expect_words(const Census *census, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        cr_expect(text_map_get(&census->words, text_of(words[i])), "nothing is '%s'", words[i]);
}

Test(round_trip, meets_every_kind_of_node_and_every_field) {
    static const char *const words[] = {
        "parameter",  "allocated", "declared", "matched",        "free",   "serial", "parallel",
        "vectorized", "unroll",    "spatial",  "thread_binding", "reduce", "scan",   "opaque"};
    static const char *const optional[] = {"strides",         "elem_offset",   "data",
                                           "region",          "scope",         "align",
                                           "layout",          "broadcasts",    "row_major",
                                           "axis_separators", "offset_factor", "allocated_addr"};
    Census census = {0};
    for (uint64_t seed = 0; seed < USUAL_ROUNDS / 10; seed++, test_reset()) {
        census.symbols = (PointerMap){0};
        count_node(&census, node_of(NODE_FUNCTION, function_number(seed)));
    }
    for (ExprKind kind = EXPR_INVALID + 1; kind < EXPR_KIND_COUNT; kind++)
        cr_expect(census.exprs[kind], "no expression is a '%s'", expr_kind_info(kind)->name);
    for (StmtKind kind = 0; kind < STMT_KIND_COUNT; kind++)
        cr_expect(census.stmts[kind], "no statement is a '%s'", stmt_kind_name(kind));
    for (size_t class = NODE_ABSENT + 1; class < COUNT_OF(census.classes); class ++)
        cr_expect(census.classes[class], "no node is of class %zu", class);
    expect_words(&census, words, COUNT_OF(words));
    for (size_t i = 0; i < census.fields.count; i++)
        cr_expect(census.fields.items[i]->seen_set, "%s is never set",
                  census.fields.items[i]->name);
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        const Sighting *field =
            text_map_get(&census.by_name, text_of(test_sprintf("buffer.%s", optional[i])));
        cr_expect(field && field->seen_default, "buffer.%s is never left out", optional[i]);
    }
    arena_free(&census.arena);
}
