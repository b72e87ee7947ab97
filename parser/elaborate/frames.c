#include "parser/elaborate/frames.h"

#include "ir/fold.h"
#include "ir/rewrite.h"
#include "ir/support/limits.h"
#include "ir/visit.h"

Value value_of_opening(Elaborator *elaborator, Opening opening) {
    return (Value){.kind = VALUE_OPENING,
                   .opening = arena_copy(elaborator->arena, &opening, sizeof opening)};
}

Value value_of_header(Elaborator *elaborator, Stmt header, Value target) {
    const Stmt *headers = arena_copy(elaborator->arena, &header, sizeof header);
    return value_of_opening(elaborator, (Opening){FRAME_STATEMENT, headers, 1, target});
}

bool require_body(Elaborator *elaborator) {
    if (!elaborator->frame)
        refuse(elaborator, elaborator->context->span, "'%s' can stand only in a kernel's body",
               quote_source(elaborator, elaborator->context->span));
    return elaborator->frame;
}

static void append(Elaborator *elaborator, const Stmt *stmt) {
    VECTOR_PUSH(elaborator->arena, &elaborator->frame->body, stmt);
}

void emit(Elaborator *elaborator, Stmt fields) {
    fields.span = elaborator->statement;
    if (require_body(elaborator))
        append(elaborator, stmt_new(elaborator->context, fields));
}

static int lane_count(DType dtype) {
    return dtype.lanes < 0 ? -dtype.lanes : dtype.lanes;
}

void emit_store(Elaborator *elaborator, const Expr *target, Value value) {
    Context *context = elaborator->context;
    const Expr *stored = value_to_expr_like(elaborator, value, target->dtype);
    if (expr_is_invalid(target) || expr_is_invalid(stored))
        return;
    const DType wanted = target->dtype;
    const DType given = stored->dtype;
    if (!dtype_is_unknown(given) && given.lanes != wanted.lanes) {
        refuse(elaborator, value.span, "this store to '%.*s' takes %d lane%s, and is given %d: %s",
               TEXT_ARGS(target->access.buffer->name), lane_count(wanted),
               wanted.lanes == 1 ? "" : "s", lane_count(given), dtype_name(given).text);
        return;
    }
    if (!dtype_is_unknown(given))
        stored = fold_cast(context, wanted, stored);
    emit(elaborator, (Stmt){STMT_STORE, .store = {target, stored}});
}

Value emit_buffer(Elaborator *elaborator, Buffer *buffer, const Expr *annotations) {
    emit(elaborator, (Stmt){STMT_BUFFER, .definition = {buffer, annotations}});
    return value_of_new_buffer(buffer);
}

void emit_binding(Elaborator *elaborator, const Var *var, Value value) {
    const DType dtype = type_dtype(var->type);
    const Expr *bound = value_to_expr_like(elaborator, value, dtype);
    if (!expr_is_invalid(bound) && !dtype_is_unknown(bound->dtype) &&
        !dtype_equal(bound->dtype, dtype))
        refuse(elaborator, value.span, "this binding takes %s, not %s", dtype_name(dtype).text,
               dtype_name(bound->dtype).text);
    emit(elaborator, (Stmt){STMT_BIND, .bind = {var, bound}});
}

static Frame *push_frame(Elaborator *elaborator, FrameKind kind) {
    Frame *outer = elaborator->frame;
    Frame *frame = ARENA_ARRAY(elaborator->arena, Frame, 1);
    frame->outer = outer;
    frame->kind = kind;
    frame->entered = NULL;
    frame->header.span = elaborator->statement;
    frame->body = (StmtVector){0};
    frame->block = outer ? outer->block : NULL;
    frame->depth = outer ? outer->depth + 1 : 0;
    if (frame->depth > LIMIT_NESTED_SCOPES)
        abandon(elaborator, "loops and scopes are nested", LIMIT_NESTED_SCOPES);
    elaborator->frame = frame;
    return frame;
}

void frames_open(Elaborator *elaborator, const Opening *opening) {
    if (!require_body(elaborator))
        return;
    if (opening->kind != FRAME_STATEMENT)
        push_frame(elaborator, opening->kind);
    for (size_t i = 0; i < opening->count && !elaborator->abandoned; i++) {
        Frame *frame = push_frame(elaborator, FRAME_STATEMENT);
        frame->header = opening->headers[i];
        frame->header.span = elaborator->statement;
        if (frame->header.kind != STMT_BLOCK)
            continue;
        frame->block = ARENA_NEW(elaborator->arena, BlockDraft);
        frame->block->fields = *frame->header.block;
    }
}

static void finish_statement(Elaborator *elaborator, Frame *frame, StmtList body) {
    Stmt *stmt = &frame->header;
    switch (stmt->kind) {
    case STMT_WHILE:
        stmt->repeat.body = body;
        break;
    case STMT_FOR:
        stmt->loop.body = body;
        break;
    case STMT_LAUNCH:
        stmt->launch.body = body;
        break;
    case STMT_ATTR:
        stmt->attr.body = body;
        break;
    case STMT_WITH:
        stmt->with.body = body;
        break;
    case STMT_BLOCK:
        stmt->block = block_finish(elaborator, frame->block, body);
        break;
    case STMT_IF: // T.Then and T.Else have given it its bodies
    case STMT_EVALUATE:
    case STMT_RETURN:
    case STMT_STORE:
    case STMT_BIND:
    case STMT_BUFFER:
    case STMT_ASSERT:
    case STMT_SCOPE_IDS:
    case STMT_KIND_COUNT:
        break;
    }
    const uint32_t body_end = body.items[body.count - 1]->span.end;
    if (body_end > stmt->span.end)
        stmt->span.end = body_end;
    if (stmt->kind != STMT_IF || stmt->branch.then_body.count > 0)
        append(elaborator, stmt);
    else
        refuse(elaborator, stmt->span, "T.If needs a T.Then within it");
}

static void finish_branch(Elaborator *elaborator, const Frame *branch, StmtList body) {
    Frame *outer = elaborator->frame;
    StmtList *own = branch->kind == FRAME_THEN ? &outer->header.branch.then_body
                                               : &outer->header.branch.else_body;
    if (outer->kind == FRAME_STATEMENT && outer->header.kind == STMT_IF && own->count == 0)
        *own = body;
    else
        refuse(elaborator, branch->header.span, "a T.If takes one T.Then and one T.Else, directly");
}

static StmtList pop_frame(Elaborator *elaborator) {
    Frame *frame = elaborator->frame;
    Context *context = elaborator->context;
    elaborator->frame = frame->outer;
    const Span outer = context->span;
    context->span = (Span){0}; // no text stands behind the filling of an empty body
    const StmtList body = stmt_list_finish(context, &frame->body);
    context->span = outer;
    return body;
}

static void close_frame(Elaborator *elaborator) {
    Frame *frame = elaborator->frame;
    if (frame->kind == FRAME_STATEMENT && frame->header.kind == STMT_IF && frame->body.count > 0)
        refuse(elaborator, frame->body.items[0]->span,
               "within T.If, this needs a T.Then or a T.Else");
    const StmtList body = pop_frame(elaborator);
    switch (frame->kind) {
    case FRAME_STATEMENT:
        finish_statement(elaborator, frame, body);
        break;
    case FRAME_THEN:
    case FRAME_ELSE:
        finish_branch(elaborator, frame, body);
        break;
    case FRAME_INIT:
        if (frame->block) {
            frame->block->fields.init = body;
            frame->block->fields.init_span = frame->header.span;
        }
        break;
    case FRAME_BARE:
        break;
    }
}

void frames_close(Elaborator *elaborator, const Frame *outer) {
    while (outer && elaborator->frame->depth > outer->depth)
        close_frame(elaborator);
}

Value frames_enter(Elaborator *elaborator, const Opening *opening) {
    const Frame *outer = elaborator->frame;
    frames_open(elaborator, opening);
    if (elaborator->frame == outer || elaborator->abandoned)
        return outer ? opening->target : value_of_kind(VALUE_INVALID);
    elaborator->frame->entered = opening;
    return opening->target;
}

Value frames_exit(Elaborator *elaborator, const Opening *opening) {
    if (!elaborator->frame || elaborator->frame->entered != opening)
        return refuse(elaborator, elaborator->context->span,
                      "this is not the scope that was entered last");
    for (size_t count = opening->count + (opening->kind != FRAME_STATEMENT); count > 0; count--)
        close_frame(elaborator);
    return value_of_kind(VALUE_NONE);
}

Frame *frame_open_bare(Elaborator *elaborator) {
    return push_frame(elaborator, FRAME_BARE);
}

StmtList frame_close_bare(Elaborator *elaborator, Frame *frame) {
    frames_close(elaborator, frame);
    return pop_frame(elaborator);
}

// Blocks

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
