#include "parser/elaborate/heads.h"

#include "ir/rewrite.h"
#include "ir/visit.h"

BlockDraft *block_for_clause(Elaborator *elaborator, BlockDraft *otherwise) {
    const Frame *frame = elaborator->frame;
    BlockDraft *block = frame->block ? frame->block : otherwise;
    const bool is_outermost = !frame->outer || frame->outer->block != frame->block;
    if (block && (frame->body.count > 0 || !is_outermost))
        block->has_late_clause = true;
    return block;
}

typedef struct {
    Visitor visitor;
    Elaborator *elaborator;
    PointerMap pending; // the variables and buffers that are still to be defined
    Rewriter twins;     // from each of the body's to one like it, which nothing defines
} OrderCheck;

static void set_pending(OrderCheck *search, const void *thing, bool is_pending) {
    pointer_map_put(search->elaborator->arena, &search->pending, thing, is_pending ? thing : NULL);
}

static void note_var(Visitor *visitor, const Var *var) {
    OrderCheck *search = (OrderCheck *)visitor;
    Context *context = search->twins.context;
    if (var->thread.length > 0)
        return;
    set_pending(search, var, true);
    if (!dtype_is_unknown(var->type.dtype))
        rewriter_replace_var(&search->twins, var,
                             expr_var(context, var_new(context, var->name, var->type)));
}

static void note_buffer(Visitor *visitor, const Buffer *buffer) {
    OrderCheck *search = (OrderCheck *)visitor;
    Buffer fields = *rewrite_buffer_fields(&search->twins, buffer);
    fields.origin = BUFFER_FREE;
    if (search->elaborator->s_tir && fields.default_layout)
        fields.layout = NULL; // there only a scalar has that one, and a free buffer is no scalar
    set_pending(search, buffer, true);
    rewriter_replace_buffer(&search->twins, buffer, buffer_new(search->twins.context, &fields));
}

static bool refuse_early_use(Visitor *visitor, const Expr *expr) {
    OrderCheck *search = (OrderCheck *)visitor;
    const Buffer *buffer = expr_named_buffer(expr);
    const void *thing = expr->kind == EXPR_VAR ? (const void *)expr->var : buffer;
    if (!thing || !pointer_map_get(&search->pending, thing))
        return true;
    refuse(search->elaborator, expr->span,
           "a block evaluates this before it defines '%.*s'; define that above the block",
           TEXT_ARGS(buffer ? buffer->name : expr->var->name));
    return false;
}

static void mark_defined(Visitor *visitor, const Buffer *buffer) {
    set_pending((OrderCheck *)visitor, buffer, false);
}

static void check_order(Elaborator *elaborator, Block *block, bool has_late_clause) {
    OrderCheck search = {{.var = note_var, .buffer = note_buffer},
                         elaborator,
                         .twins = {.context = elaborator->context}};
    if (has_late_clause) {
        visit_body(&search.visitor, block->body);
        block->reads = rewrite_exprs(&search.twins, block->reads);
        block->writes = rewrite_exprs(&search.twins, block->writes);
    }
    const BufferList own[] = {block->allocated, block->matched};
    for (const BufferList *list = own; list < own + COUNT_OF(own); list++)
        for (size_t i = 0; i < list->count; i++)
            set_pending(&search, list->items[i], true);

    Block head = *block;
    head.body = (StmtList){0};
    search.visitor = (Visitor){.expr = refuse_early_use, .buffer = mark_defined};
    visit_stmt(&search.visitor, &(Stmt){STMT_BLOCK, .block = &head});
}

const Block *block_finish(Elaborator *elaborator, BlockDraft *draft, StmtList body) {
    Block *block = &draft->fields;
    block->axes = draft->axes.items;
    block->axis_count = draft->axes.count;
    block->allocated = LIST_OF(BufferList, draft->allocated);
    block->matched = LIST_OF(BufferList, draft->matched);
    block->body = body;
    if (draft->has_late_clause || block->matched.count > 0 ||
        (block->allocated.count > 0 && (block->axis_count > 0 || block->predicate)))
        check_order(elaborator, block, draft->has_late_clause);
    if (block->reads_inferred || block->writes_inferred)
        elaborator->infers_access = true;
    return block;
}
