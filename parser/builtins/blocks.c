// Blocks, and the clauses that fill in the innermost one.
#include "ir/fold.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/frames.h"

static BlockDraft *current_block(Elaborator *elaborator, const Call *call) {
    if (!require_body(elaborator))
        return NULL;
    if (!elaborator->frame->block)
        refuse(elaborator, call->callee, "%s can stand only in a block",
               quote_source(elaborator, call->callee));
    return block_for_clause(elaborator, NULL);
}

static Value refuse_second(Elaborator *elaborator, const Call *call, Span first) {
    refuse(elaborator, call->callee, "this block has %s already",
           quote_source(elaborator, call->callee));
    if (!elaborator->abandoned)
        report_note(elaborator->context, first, "the first is here");
    return value_of_kind(VALUE_INVALID);
}

static Value run_block(Elaborator *elaborator, const Arguments *arguments) {
    Block *block = ARENA_NEW(elaborator->arena, Block);
    block->reads_inferred = block->writes_inferred = true;
    if (!value_to_text(elaborator, arguments->values[0], &block->name) ||
        !value_to_bool(elaborator, arguments->values[1], &block->no_realize))
        return value_of_kind(VALUE_INVALID);
    if (block->name.length > 0 && elaborator->block_number > 0)
        block->name = arena_format(elaborator->arena, "%.*s_%zu", TEXT_ARGS(block->name),
                                   elaborator->block_number);
    return value_of_header(elaborator, (Stmt){STMT_BLOCK, .block = block},
                           value_of_kind(VALUE_NONE));
}

const Expr *value_to_range(Elaborator *elaborator, Value value) {
    Context *context = elaborator->context;
    if (value_is_expr(value, EXPR_RANGE))
        return value.expr;
    if (!value_is_sequence(value) || value.items.count != 2) {
        const Expr *extent = value_to_index(elaborator, value, "an extent");
        return expr_is_invalid(extent)
                   ? extent
                   : expr_range(context, fold_constant(context, extent->dtype, 0), extent);
    }
    const Expr *start = value_to_index(elaborator, value.items.items[0], "the start of a range");
    const Expr *stop = value_to_index(elaborator, value.items.items[1], "the end of a range");
    if (expr_is_invalid(start) || expr_is_invalid(stop))
        return expr_invalid(context);
    return expr_range(context, start, extent_between(elaborator, start, stop));
}

static Value add_axis(Elaborator *elaborator, BlockDraft *block, BlockAxis axis, DType dtype) {
    Var *var = var_new(elaborator->context, TEXT(""), type_of_dtype(dtype));
    axis.var = var;
    VECTOR_PUSH(elaborator->arena, &block->axes, axis);
    return value_of_new_var(elaborator, var);
}

// An axis is bound once for each run of the block, so it cannot follow the start of a statement.
static BlockDraft *block_for_axis(Elaborator *elaborator, const Call *call) {
    BlockDraft *block = current_block(elaborator, call);
    const Frame *frame = elaborator->frame;
    if (!block || (frame->kind == FRAME_STATEMENT && frame->header.kind == STMT_BLOCK))
        return block;
    refuse(elaborator, call->callee, "an axis must stand directly in its block");
    return NULL;
}

static Value run_axis(Elaborator *elaborator, const Arguments *arguments) {
    BlockDraft *block = block_for_axis(elaborator, arguments->call);
    const Expr *range = value_to_range(elaborator, arguments->values[0]);
    DType dtype = INT32_DTYPE;
    if (!block || expr_is_invalid(range) ||
        !value_to_dtype(elaborator, arguments->values[2], &dtype))
        return value_of_kind(VALUE_INVALID);
    BlockAxis axis = {(AxisKind)arguments->variant, NULL, range->range.min, range->range.extent,
                      NULL};
    if (value_is_given(arguments->values[1]))
        axis.value = value_to_index(elaborator, arguments->values[1], "the value of an axis");
    else if (!block->fields.no_realize)
        return refuse(elaborator, arguments->call->span, "an axis needs a value");
    for (size_t i = 0; i < 2; i++)
        if (dtype_is_integer(range->fixed[i]->dtype) && range->fixed[i]->dtype.bits > dtype.bits)
            dtype.bits = range->fixed[i]->dtype.bits;
    return add_axis(elaborator, block, axis, dtype);
}

static const Loop *loop_counted_by(const Frame *frame, Value value) {
    for (; frame && value_is_expr(value, EXPR_VAR); frame = frame->outer)
        if (frame->kind == FRAME_STATEMENT && frame->header.kind == STMT_FOR &&
            frame->header.loop.var == value.expr->var)
            return &frame->header.loop;
    return NULL;
}

static Value run_remap(Elaborator *elaborator, const Arguments *arguments) {
    BlockDraft *block = block_for_axis(elaborator, arguments->call);
    const ValueList counters = value_items(&arguments->values[1]);
    Text kinds = TEXT("");
    if (!block || !value_to_text(elaborator, arguments->values[0], &kinds))
        return value_of_kind(VALUE_INVALID);
    if (kinds.length != counters.count)
        return refuse(elaborator, arguments->values[0].span,
                      "there are %zu kinds of axis here, for %zu loops", kinds.length,
                      counters.count);
    Value *axes = ARENA_ARRAY(elaborator->arena, Value, counters.count);
    for (size_t i = 0; i < counters.count; i++) {
        const Loop *loop = loop_counted_by(elaborator->frame, counters.items[i]);
        if (kinds.bytes[i] != 'S' && kinds.bytes[i] != 'R')
            return refuse(elaborator, arguments->values[0].span, "the kind of an axis is S or R");
        if (!loop)
            return refuse(elaborator, counters.items[i].span,
                          "T.axis.remap takes the variables of loops; write T.axis.spatial");
        const BlockAxis axis = {kinds.bytes[i] == 'S' ? AXIS_SPATIAL : AXIS_REDUCE, NULL, loop->min,
                                loop->extent, counters.items[i].expr};
        axes[i] = add_axis(elaborator, block, axis, loop->var->type.dtype);
    }
    return counters.count == 1
               ? axes[0]
               : value_of_items(elaborator, VALUE_TUPLE, (ValueList){axes, counters.count});
}

static Value run_where(Elaborator *elaborator, const Arguments *arguments) {
    BlockDraft *block = current_block(elaborator, arguments->call);
    if (!block)
        return value_of_kind(VALUE_INVALID);
    if (block->fields.predicate)
        return refuse_second(elaborator, arguments->call, block->fields.predicate->span);
    const Expr *predicate = value_to_condition(elaborator, arguments->values[0]);
    block->fields.predicate = expr_is_int(predicate, 1) ? NULL : predicate;
    return value_of_kind(VALUE_NONE);
}

typedef enum { READS, WRITES } Direction;

static Value run_regions(Elaborator *elaborator, const Arguments *arguments) {
    BlockDraft *draft = current_block(elaborator, arguments->call);
    if (!draft)
        return value_of_kind(VALUE_INVALID);
    Block *block = &draft->fields;
    const bool is_reads = arguments->variant == READS;
    bool *inferred = is_reads ? &block->reads_inferred : &block->writes_inferred;
    Span *span = is_reads ? &block->reads_span : &block->writes_span;
    if (!*inferred)
        return refuse_second(elaborator, arguments->call, *span);
    const ValueList given =
        arguments->rest.count == 1 ? value_items(arguments->rest.items) : arguments->rest;
    const Expr **regions = ARENA_ARRAY(elaborator->arena, const Expr *, given.count);
    for (size_t i = 0; i < given.count; i++)
        regions[i] = value_to_region(elaborator, given.items[i]);
    *(is_reads ? &block->reads : &block->writes) = (ExprList){regions, given.count};
    *inferred = false;
    *span = elaborator->statement;
    return value_of_kind(VALUE_NONE);
}

static Value run_block_attr(Elaborator *elaborator, const Arguments *arguments) {
    BlockDraft *block = current_block(elaborator, arguments->call);
    if (block)
        merge_attributes(elaborator, &block->fields.annotations, arguments->values[0]);
    return value_of_kind(VALUE_NONE);
}

static Value run_init(Elaborator *elaborator, const Arguments *arguments) {
    const BlockDraft *block = current_block(elaborator, arguments->call);
    if (!block)
        return value_of_kind(VALUE_INVALID);
    if (block->fields.init.count > 0)
        return refuse_second(elaborator, arguments->call, block->fields.init_span);
    if (elaborator->frame->kind != FRAME_STATEMENT || elaborator->frame->header.kind != STMT_BLOCK)
        return refuse(elaborator, arguments->call->callee,
                      "T.init must stand directly in its block");
    return value_of_opening(elaborator, (Opening){FRAME_INIT, .target = value_of_kind(VALUE_NONE)});
}

#define AXIS_PARAMETERS "dom, binding=, dtype="

static const Builtin ROWS[] = {
    {"axis.opaque", AXIS_PARAMETERS, run_axis, AXIS_OPAQUE},
    {"axis.reduce", AXIS_PARAMETERS, run_axis, AXIS_REDUCE},
    {"axis.remap", "kinds, bindings, dtype=", run_remap, 0},
    {"axis.scan", AXIS_PARAMETERS, run_axis, AXIS_SCAN},
    {"axis.spatial", AXIS_PARAMETERS, run_axis, AXIS_SPATIAL},
    {"init", "", run_init, 0},
    {"reads", "*buffer_slices", run_regions, READS},
    {"sblock", "name=, no_realize=", run_block, 0},
    {"sblock_attr", "attrs", run_block_attr, 0},
    {"where", "predicate", run_where, 0},
    {"writes", "*buffer_slices", run_regions, WRITES},
};

BuiltinList block_builtins(void) {
    return TABLE_OF(ROWS);
}
