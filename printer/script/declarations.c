// Uses of variables and buffers. One that nothing in scope binds is declared in the innermost body
// that holds all its uses, just above the first statement there that needs it.
#include "ir/visit.h"
#include "printer/script/printer.h"

// A body, with the header of its statement. The function's own is the one with no parent.
struct UseScope {
    const UseScope *parent;
    const StmtList *body;
    size_t depth;
};

typedef struct {
    Visitor visitor;
    Printer *printer;
    const UseScope *here;
    VECTOR(const Buffer *) loose_buffers;
    bool in_loose_buffer;
} UseWalk;

static const UseScope *common_frame(const UseScope *a, const UseScope *b) {
    while (a != b) {
        if (a->depth >= b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

static void note_use(UseWalk *walk, Symbol *symbol) {
    symbol->scope = symbol->scope ? common_frame(symbol->scope, walk->here) : walk->here;
}

// The first attempt did not print a loose buffer's fields, and so could not see that they use a
// variable outside the reach of another buffer that introduces it.
static void walk_var(Visitor *visitor, const Var *var) {
    UseWalk *walk = (UseWalk *)visitor;
    Symbol *symbol = printed_symbol_of(walk->printer, var);
    symbol->loose |= walk->in_loose_buffer && !symbol->launched;
    note_use(walk, symbol);
}

static void walk_buffer(Visitor *visitor, const Buffer *buffer) {
    UseWalk *walk = (UseWalk *)visitor;
    Symbol *symbol = printed_symbol_of(walk->printer, buffer);
    if (!symbol->scope && (symbol->loose || !symbol->was_bound))
        VECTOR_PUSH(&walk->printer->context->arena, &walk->loose_buffers, buffer);
    note_use(walk, symbol);
}

static bool walk_expr(Visitor *visitor, const Expr *expr) {
    const Buffer *buffer = expr_named_buffer(expr);
    if (buffer)
        walk_buffer(visitor, buffer);
    else if (expr->kind == EXPR_VAR)
        walk_var(visitor, expr->var);
    return true;
}

static void enter(UseWalk *walk, const StmtList *body) {
    UseScope *scope = ARENA_NEW(&walk->printer->context->arena, UseScope);
    *scope = (UseScope){walk->here, body, walk->here->depth + 1};
    walk->here = scope;
}

static void leave(UseWalk *walk) {
    walk->here = walk->here->parent;
}

static void walk_body(UseWalk *walk, const StmtList *body) {
    enter(walk, body);
    visit_body(&walk->visitor, *body);
    leave(walk);
}

static void walk_buffers(Visitor *visitor, BufferList buffers) {
    for (size_t i = 0; i < buffers.count; i++) {
        visit_buffer_fields(visitor, buffers.items[i]);
        walk_buffer(visitor, buffers.items[i]);
    }
}

// What binds the axes is written inside the block, but belongs to the code around it.
static void walk_block(UseWalk *walk, const Block *block) {
    Visitor *visitor = &walk->visitor;
    for (size_t i = 0; i < block->axis_count; i++)
        visit_expr(visitor, block->axes[i].value);
    visit_expr(visitor, block->predicate);
    enter(walk, &block->body);
    for (size_t i = 0; i < block->axis_count; i++) {
        walk_var(visitor, block->axes[i].var);
        visit_expr(visitor, block->axes[i].min);
        visit_expr(visitor, block->axes[i].extent);
    }
    visit_exprs(visitor, block->reads);
    visit_exprs(visitor, block->writes);
    visit_expr(visitor, block->annotations);
    walk_buffers(visitor, block->allocated);
    walk_buffers(visitor, block->matched);
    walk_body(walk, &block->init);
    visit_body(visitor, block->body);
    leave(walk);
}

static bool walk_compound(UseWalk *walk, const Stmt *stmt, const StmtList *body) {
    enter(walk, body);
    visit_stmt_parts(&walk->visitor, stmt);
    leave(walk);
    return false;
}

static bool walk_stmt(Visitor *visitor, const Stmt *stmt) {
    UseWalk *walk = (UseWalk *)visitor;
    switch (stmt->kind) {
    case STMT_IF:
        visit_expr(visitor, stmt->branch.condition);
        walk_body(walk, &stmt->branch.then_body);
        walk_body(walk, &stmt->branch.else_body);
        return false;
    case STMT_BLOCK:
        walk_block(walk, stmt->block);
        return false;
    case STMT_LAUNCH:
        printed_symbol_of(walk->printer, stmt->launch.var)->launched = true;
        return walk_compound(walk, stmt, &stmt->launch.body);
    case STMT_FOR:
        return walk_compound(walk, stmt, &stmt->loop.body);
    case STMT_WHILE:
        return walk_compound(walk, stmt, &stmt->repeat.body);
    case STMT_ATTR:
        return walk_compound(walk, stmt, &stmt->attr.body);
    case STMT_WITH:
        return walk_compound(walk, stmt, &stmt->with.body);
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
    return true;
}

void locate_uses(Printer *printer) {
    UseWalk walk = {
        .visitor = {walk_expr, walk_stmt, walk_buffer, walk_var},
        .printer = printer,
        .here = ARENA_NEW(&printer->context->arena, UseScope),
    };
    visit_function(&walk.visitor, printer->function);

    // The fields of such a buffer are used where it will be declared.
    walk.in_loose_buffer = true;
    for (size_t i = 0; i < walk.loose_buffers.count; i++) {
        const Buffer *buffer = walk.loose_buffers.items[i];
        walk.here = printed_symbol_of(printer, buffer)->scope;
        visit_buffer_fields(&walk.visitor, buffer);
    }
    printer->knows_uses = true;
}

// The innermost open frame that holds every use.
static ScriptFrame *home_frame(Printer *printer, const Symbol *symbol) {
    for (const UseScope *scope = symbol->scope; scope && scope->parent; scope = scope->parent)
        for (ScriptFrame *frame = printer->frame; frame; frame = frame->outer)
            if (frame->body == scope->body)
                return frame;
    return printer->function_frame;
}

static void note_loose(Printer *printer, Symbol *symbol) {
    symbol->loose = true;
    printer->found_loose = true;
}

void print_type_instance(Printer *printer, Type type) {
    print_type(printer, type);
    const bool is_plain_handle =
        type.kind == TYPE_POINTER && type.dtype.code == DTYPE_VOID && text_is(type.scope, "global");
    if (type.kind == TYPE_SCALAR || is_plain_handle)
        PUT(printer, "()");
}

void print_var_creation(Printer *printer, const Var *var) {
    if (!has(printer, FEATURE_TENSORS)) {
        print_type_instance(printer, var->type);
        return;
    }
    const bool is_size = var->type.kind == TYPE_SCALAR;
    write_string(printer->out, is_size ? "T.dynamic(" : "T.Var(");
    print_string(printer, printed_symbol_of(printer, var)->spelling);
    PUT(printer, ", ");
    if (is_size) {
        PUT(printer, "dtype=");
        print_dtype_string(printer, var->type.dtype);
    } else {
        print_type(printer, var->type);
    }
    PUT(printer, ")");
}

static void print_env_thread(Printer *printer, const Var *var) {
    require(printer, FEATURE_SHARED_THREAD_VARIABLES, var->span);
    PUT(printer, "T.env_thread(");
    print_string(printer, var->thread);
    if (!dtype_equal(var->type.dtype, INT32_DTYPE)) {
        PUT(printer, ", dtype=");
        print_dtype_string(printer, var->type.dtype);
    }
    PUT(printer, ")");
}

static void declare_var(Printer *printer, ScriptFrame *frame, const Var *var) {
    const Symbol *symbol = bind_var(printer, frame, var);
    const size_t start = printer->out->length;
    write_text(printer->out, symbol->spelling);
    PUT(printer, " = ");
    if (symbol->launched)
        print_env_thread(printer, var);
    else
        print_var_creation(printer, var);
    defer_declaration(printer, frame, start);
}

void print_var(Printer *printer, const Var *var) {
    Symbol *symbol = printed_symbol_of(printer, var);
    printer->needs.lazy_annotations |= printer->in_signature;
    if (!symbol->in_scope) {
        if (printer->in_signature)
            declare_var(printer, printer->function_frame, var);
        else if (printer->knows_uses)
            declare_var(printer, home_frame(printer, symbol), var);
        else
            note_loose(printer, symbol);
    }
    write_text(printer->out, symbol->in_scope ? symbol->spelling : var->name);
}

void print_buffer_name(Printer *printer, const Buffer *buffer) {
    Symbol *symbol = printed_symbol_of(printer, buffer);
    printer->needs.lazy_annotations |= printer->in_signature;
    if (!symbol->in_scope && printer->knows_uses) {
        ScriptFrame *frame = home_frame(printer, symbol);
        const size_t start = printer->out->length;
        print_free_buffer(printer, frame, buffer);
        defer_declaration(printer, frame, start);
    } else if (!symbol->in_scope) {
        note_loose(printer, symbol);
    }
    write_text(printer->out, symbol->in_scope ? symbol->spelling : buffer->name);
}

bool may_introduce(Printer *printer, const ScriptFrame *frame, const Var *var, bool is_match) {
    Symbol *symbol = printed_symbol_of(printer, var);
    if (symbol->in_scope)
        return false;
    if (printer->in_signature)
        return true;
    if (printer->knows_uses)
        return (symbol->was_bound && !symbol->loose) || home_frame(printer, symbol) == frame;
    if (symbol->was_bound && !(is_match && symbol->was_matched))
        note_loose(printer, symbol);
    symbol->was_matched = is_match;
    return !symbol->loose;
}
