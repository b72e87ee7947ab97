// Loops. A nest of plain ones is a single T.grid, and a serial one with no annotations is a range.
#include "ir/visit.h"
#include "printer/script/printer.h"

static const Loop *only_inner_loop(const Loop *loop) {
    const StmtList body = loop->body;
    return body.count == 1 && body.items[0]->kind == STMT_FOR ? &body.items[0]->loop : NULL;
}

static bool has_step(const Loop *loop) {
    return loop->step && !expr_is_int(loop->step, 1);
}

static bool fits_grid(const Loop *outermost, const Loop *loop) {
    if (loop->kind != LOOP_SERIAL || !expr_is_int(loop->min, 0) || loop->annotations ||
        has_step(loop))
        return false;
    if (loop->extent->kind != EXPR_INT)
        for (const Loop *outer = outermost; outer != loop; outer = only_inner_loop(outer))
            if (expr_uses_var(loop->extent, outer->var))
                return false;
    return true;
}

// The last loop of the grid that starts at `outermost`, which is that loop itself if there is none.
static const Loop *innermost_of_grid(const Loop *outermost) {
    const Loop *innermost = outermost;
    for (const Loop *loop = outermost; loop && fits_grid(outermost, loop);
         loop = only_inner_loop(loop))
        innermost = loop;
    return innermost;
}

static void print_counter(Printer *printer, const Loop *loop) {
    Symbol *symbol = bind_var(printer, printer->frame, loop->var);
    symbol->loop = loop;
    write_text(printer->out, symbol->spelling);
}

static void print_grid(Printer *printer, const Loop *outermost, const Loop *innermost) {
    for (const Loop *loop = outermost; loop != innermost; loop = only_inner_loop(loop)) {
        print_counter(printer, loop);
        PUT(printer, ", ");
    }
    print_counter(printer, innermost);
    PUT(printer, " in T.grid(");
    for (const Loop *loop = outermost; loop != innermost; loop = only_inner_loop(loop)) {
        print_value(printer, loop->extent);
        PUT(printer, ", ");
    }
    print_value(printer, innermost->extent);
}

// The keyword takes only Python's own constants.
static bool is_positive_constant(const Expr *value) {
    return value && value->kind == EXPR_PLAIN && value->operand->kind == EXPR_INT &&
           value->operand->integer > 0;
}

static bool is_true(const Expr *value) {
    return is_positive_constant(value) && value->operand->dtype.code == DTYPE_BOOL;
}

// Two annotations, each when it is the only one, have the keyword `unroll` of T.serial.
static void print_annotations(Printer *printer, const Loop *loop) {
    const Expr *annotations = loop->annotations;
    const bool may_shorten = loop->kind == LOOP_SERIAL && annotations->items.count == 1;
    const Expr *factor = dict_get(annotations, TEXT("pragma_unroll"));
    if (may_shorten && has(printer, FEATURE_UNROLL_FLAG) &&
        is_true(dict_get(annotations, TEXT("disable_unroll")))) {
        PUT(printer, ", unroll=False");
    } else if (may_shorten && is_positive_constant(factor) &&
               has(printer, is_true(factor) ? FEATURE_UNROLL_FLAG : FEATURE_UNROLL_FACTOR)) {
        PUT(printer, ", unroll=");
        print_value(printer, factor);
    } else {
        PUT(printer, ", annotations=");
        print_value(printer, annotations);
    }
}

static void print_single_loop(Printer *printer, const Loop *loop, Span span) {
    static const char *const OPENINGS[] = {
        [LOOP_SERIAL] = " in T.serial(",         [LOOP_PARALLEL] = " in T.parallel(",
        [LOOP_VECTORIZED] = " in T.vectorized(", [LOOP_UNROLLED] = " in T.unroll(",
        [LOOP_THREAD] = " in T.thread_binding(",
    };
    const bool has_one_bound = expr_is_int(loop->min, 0) && !has_step(loop);
    // range(n) starts at an int32 zero. That would widen a narrower counter, and up to 0.26 it is
    // an error for an unsigned one.
    const DType dtype = loop->var->type.dtype;
    const uint32_t bound = loop->extent->span.start;
    const Span header = {span.start, bound > span.start && bound < span.end ? bound : span.end};
    const bool may_fail = is_strict(printer) || !dialect_reads_as_canonical(printer->dialect) ||
                          needs_care(printer, header, "range(");
    const bool would_change =
        has_one_bound && (dtype.bits < 32 || (dtype.code == DTYPE_UINT && may_fail));
    const bool takes_step = !has_step(loop) || has(printer, FEATURE_ANY_STEP) ||
                            (loop->step->kind == EXPR_INT && loop->step->integer > 0);
    const bool is_range =
        takes_step && loop->kind == LOOP_SERIAL && !loop->annotations && !would_change;
    print_counter(printer, loop);
    write_string(printer->out, is_range ? " in range(" : OPENINGS[loop->kind]);
    if (has_one_bound) {
        print_value(printer, loop->extent);
    } else {
        print_value(printer, loop->min);
        PUT(printer, ", ");
        print_range_end(printer, loop->min, loop->extent);
    }
    if (loop->kind == LOOP_THREAD) {
        require(printer, FEATURE_THREAD_LOOPS, loop->var->span);
        PUT(printer, ", thread=");
        print_string(printer, loop->thread);
    }
    if (loop->annotations)
        print_annotations(printer, loop);
    if (has_step(loop)) {
        write_string(printer->out, is_range ? ", " : ", step=");
        print_value(printer, loop->step);
    }
}

void print_loop(Printer *printer, const Stmt *stmt, bool hoisted) {
    const Loop *loop = &stmt->loop;
    const Loop *innermost = innermost_of_grid(loop);
    begin_statement(printer, span_head(stmt->span));
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    PUT(printer, "for ");
    if (innermost == loop)
        print_single_loop(printer, loop, stmt->span);
    else
        print_grid(printer, loop, innermost);
    PUT(printer, "):");
    finish_suite(printer, stmt->span, innermost->body, hoisted ? NULL : &loop->body);
}
