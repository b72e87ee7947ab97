// Blocks. Their clauses come in a fixed order: axes, T.where, T.reads, T.writes, attributes,
// allocations, matches and T.init. A root block that the reader would supply is only a comment.
#include "ir/regions.h"
#include "printer/script/printer.h"

static Span span_of(const Expr *expr) {
    return expr ? expr->span : (Span){0};
}

Span block_start(const Block *block) {
    Span first = span_earlier(block->reads_span, block->writes_span);
    first = span_earlier(first, span_earlier(block->init_span, body_start(block->body)));
    first = span_earlier(first, span_of(block->predicate));
    first = span_earlier(first, span_of(block->annotations));
    if (block->axis_count > 0)
        first = span_earlier(first, block->axes[0].var->span);
    if (block->allocated.count > 0)
        first = span_earlier(first, block->allocated.items[0]->span);
    if (block->matched.count > 0)
        first = span_earlier(first, block->matched.items[0]->span);
    return span_head(first);
}

// Whether the axis is just an open loop under another name.
static bool is_remapped(Printer *printer, const BlockAxis *axis) {
    if ((axis->kind != AXIS_SPATIAL && axis->kind != AXIS_REDUCE) || !axis->value ||
        axis->value->kind != EXPR_VAR)
        return false;
    const Loop *loop = printed_symbol_of(printer, axis->value->var)->loop;
    return loop && expr_same(loop->min, axis->min) && expr_same(loop->extent, axis->extent);
}

static void print_axis_name(Printer *printer, const BlockAxis *axis) {
    write_text(printer->out, bind_var(printer, printer->frame, axis->var)->spelling);
}

static void print_remap(Printer *printer, const BlockAxis *axes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        print_separator(printer, i);
        print_axis_name(printer, &axes[i]);
    }
    PUT(printer, " = T.axis.remap(\"");
    for (size_t i = 0; i < count; i++)
        write_char(printer->out, axes[i].kind == AXIS_SPATIAL ? 'S' : 'R');
    PUT(printer, "\", [");
    for (size_t i = 0; i < count; i++) {
        print_separator(printer, i);
        print_value(printer, axes[i].value);
    }
    PUT(printer, "])");
}

static void print_axis(Printer *printer, const BlockAxis *axis) {
    print_axis_name(printer, axis);
    PUT(printer, " = T.axis.");
    write_string(printer->out, axis_kind_name(axis->kind));
    PUT(printer, "(");
    if (expr_is_int(axis->min, 0)) {
        print_value(printer, axis->extent);
    } else {
        PUT(printer, "(");
        print_value(printer, axis->min);
        PUT(printer, ", ");
        print_range_end(printer, axis->min, axis->extent);
        PUT(printer, ")");
    }
    if (axis->value) {
        PUT(printer, ", ");
        print_value(printer, axis->value);
    }
    PUT(printer, ")");
}

static void print_axes(Printer *printer, const Block *block) {
    for (size_t first = 0; first < block->axis_count;) {
        const BlockAxis *axes = &block->axes[first];
        size_t count = 0;
        while (first + count < block->axis_count && is_remapped(printer, &axes[count]))
            count++;
        count += count == 0;
        const Span span = {axes[0].var->span.start, axes[count - 1].var->span.end};
        begin_clause(printer, span);
        if (count > 1)
            print_remap(printer, axes, count);
        else
            print_axis(printer, axes);
        print_trailing_comment(printer, span);
        first += count;
    }
}

static void print_clause(Printer *printer, const char *opening, ExprList arguments, Span span) {
    begin_clause(printer, span);
    write_string(printer->out, opening);
    print_values(printer, arguments);
    PUT(printer, ")");
    print_trailing_comment(printer, span);
}

static void print_optional_clause(Printer *printer, const char *opening, const Expr *argument) {
    if (argument)
        print_clause(printer, opening, (ExprList){&argument, 1}, argument->span);
}

static void print_buffers(Printer *printer, BufferList buffers) {
    for (size_t i = 0; i < buffers.count; i++) {
        begin_clause(printer, buffers.items[i]->span);
        print_block_buffer(printer, buffers.items[i]);
        print_trailing_comment(printer, buffers.items[i]->span);
    }
}

static void print_init(Printer *printer, const Block *block) {
    begin_clause(printer, span_head(block->init_span));
    PUT(printer, "with T.init():");
    print_header_comment(printer, block->init_span, block->init);
    print_branch(printer, block->init_span, &block->init);
}

void print_block(Printer *printer, const Stmt *stmt) {
    const Block *block = stmt->block;
    const bool as_source = printer->options->as_source;
    begin_statement(printer, span_head(stmt->span));
    require(printer, FEATURE_BLOCKS, span_head(stmt->span));
    const bool is_sblock = has(printer, FEATURE_SBLOCK);
    write_string(printer->out, is_sblock ? "with T.sblock(" : "with T.block(");
    print_string(printer, block->name);
    write_string(printer->out, block->no_realize ? ", no_realize=True):" : "):");
    print_trailing_comment(printer, span_head(stmt->span));

    ScriptFrame frame;
    frame_open(printer, &frame, true);
    frame.body = &block->body;
    if (printer->comments.count > 0)
        print_stray_comments(printer, block_start(block));
    print_axes(printer, block);
    print_optional_clause(printer, "T.where(", block->predicate);
    if (!as_source || !block->reads_inferred)
        print_clause(printer, "T.reads(", block->reads, block->reads_span);
    if (!as_source || !block->writes_inferred)
        print_clause(printer, "T.writes(", block->writes, block->writes_span);
    print_optional_clause(printer, is_sblock ? "T.sblock_attr(" : "T.block_attr(",
                          block->annotations);
    print_buffers(printer, block->allocated);
    print_buffers(printer, block->matched);
    if (block->init.count > 0)
        print_init(printer, block);
    print_statements(printer, block->body, false);
    print_closing_comments(printer, stmt->span);
    frame_close(printer);
}

static const Block *only_block(StmtList body) {
    return body.count == 1 && body.items[0]->kind == STMT_BLOCK ? body.items[0]->block : NULL;
}

static bool only_allocates(const Block *block) {
    return block->axis_count == 0 && !block->predicate && block->reads.count == 0 &&
           block->writes.count == 0 && !block->annotations && block->matched.count == 0 &&
           block->init.count == 0 && !block->no_realize;
}

const Block *implied_root_block(const Printer *printer) {
    const Block *root = only_block(printer->function->body);
    if (!root || !only_allocates(root) ||
        (printer->options->as_source && !text_is(root->name, "root")))
        return NULL;
    const bool is_implied = (printer->function->s_tir || !has(printer, FEATURE_S_TIR_FLAG)) &&
                            body_implies_root(root->body);
    return root->allocated.count > 0 || is_implied ? root : NULL;
}

void print_implied_root_block(Printer *printer, const Block *root) {
    print_stray_comments(printer, block_start(root));
    begin_clause(printer, (Span){0});
    require(printer, FEATURE_BLOCKS, block_start(root));
    write_string(printer->out, has(printer, FEATURE_SBLOCK) ? "# with T.sblock(\"root\"):"
                                                            : "# with T.block(\"root\"):");
    print_buffers(printer, root->allocated);
    print_statements(printer, root->body, false);
}
