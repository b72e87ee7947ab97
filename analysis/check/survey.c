#include "analysis/check/survey.h"

#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/visit.h"

typedef struct {
    Visitor visitor;
    Context *context;
    Facts *facts;
    Survey survey;
    const Premise *path;
    Contents contents;  // of the innermost statement, so far
    PointerMap sources; // a Var to a value that it rests on and that may overflow
} Surveyor;

// Where a scope starts.
typedef struct {
    FactsMark facts;
    const Premise *path;
} Scope;

void premise_assume(Facts *facts, const Premise *premise) {
    if (premise->kind == PREMISE_RANGE)
        facts_add_range(facts, premise->var, premise->min, premise->extent);
    else if (premise->kind == PREMISE_VALUE)
        facts_add_value(facts, premise->var, premise->value);
    else
        facts_add_condition(facts, premise->value, premise->holds);
}

static bool index_may_fail(Context *context, Facts *facts, const Expr *index, const Expr *extent) {
    if (!dtype_is_integer(index->dtype))
        return false;
    if (facts_may_overflow(facts, index))
        return true;
    const Bounds bounds = facts_bounds(facts, index);
    if (bounds.min >= 0 && bounds.max < facts_bounds(facts, extent).min)
        return false;
    return index->dtype.lanes != 1 || !facts_compare(facts, index, EXPR_LT, extent) ||
           !facts_compare(facts, index, EXPR_GE, fold_integer(context, 0));
}

static bool range_may_fail(Context *context, Facts *facts, const Expr *range, const Expr *extent) {
    const Expr *end = fold_add(context, range->range.min, range->range.extent);
    return index_may_fail(context, facts, range->range.min, extent) ||
           !facts_compare(facts, end, EXPR_LE, extent);
}

bool suspect_may_fail(Context *context, Facts *facts, const Suspect *suspect) {
    const Expr *expr = suspect->expr;
    if (suspect->source || suspect->kind == SUSPECT_ARITHMETIC)
        return facts_may_overflow(facts,
                                  suspect->source ? suspect->source : condition_without_hint(expr));
    if (suspect->kind == SUSPECT_VIEW || suspect->kind == SUSPECT_OVERLAP)
        return true;
    for (size_t axis = 0; axis < expr->access.indices.count; axis++) {
        const Expr *index = expr->access.indices.items[axis];
        const Expr *extent = expr->access.buffer->shape.items[axis];
        if (index->kind == EXPR_RANGE ? range_may_fail(context, facts, index, extent)
                                      : index_may_fail(context, facts, index, extent))
            return true;
    }
    return false;
}

typedef struct {
    Visitor visitor;
    const PointerMap *sources;
    const Expr *found;
} SourceSearch;

static bool look_for_source(Visitor *visitor, const Expr *expr) {
    SourceSearch *search = (SourceSearch *)visitor;
    if (expr->kind == EXPR_VAR && !search->found)
        search->found = pointer_map_get(search->sources, expr->var);
    return !search->found;
}

static const Expr *source_of(const Surveyor *surveyor, const Expr *expr) {
    SourceSearch search = {.visitor.expr = look_for_source, .sources = &surveyor->sources};
    if (surveyor->sources.count > 0)
        visit_expr(&search.visitor, expr);
    return search.found;
}

static void consider(Surveyor *surveyor, Suspect suspect) {
    suspect.path = surveyor->path;
    if (suspect_may_fail(surveyor->context, surveyor->facts, &suspect))
        VECTOR_PUSH(&surveyor->context->arena, &surveyor->survey.suspects, suspect);
    suspect.source = suspect.kind == SUSPECT_OVERLAP ? NULL : source_of(surveyor, suspect.expr);
    if (suspect.source)
        VECTOR_PUSH(&surveyor->context->arena, &surveyor->survey.suspects, suspect);
}

static Scope open_scope(const Surveyor *surveyor) {
    return (Scope){facts_mark(surveyor->facts), surveyor->path};
}

static void close_scope(Surveyor *surveyor, Scope scope) {
    facts_restore(surveyor->facts, scope.facts);
    surveyor->path = scope.path;
}

static void assume(Surveyor *surveyor, Premise premise) {
    premise.before = surveyor->path;
    premise.length = premise.before ? premise.before->length + 1 : 1;
    surveyor->path = arena_copy(&surveyor->context->arena, &premise, sizeof premise);
    premise_assume(surveyor->facts, &premise);
}

static void assume_condition(Surveyor *surveyor, const Expr *condition, bool holds) {
    if (condition && dtype_equal(condition->dtype, BOOL_DTYPE) && !condition->uses_buffer)
        assume(surveyor, (Premise){PREMISE_CONDITION, .value = condition, .holds = holds});
}

// Surveys an expression that steers the run.
static void survey_arithmetic(Surveyor *surveyor, const Expr *expr) {
    visit_expr(&surveyor->visitor, expr);
    if (expr && !expr->uses_buffer && !dtype_is_float(expr->dtype))
        consider(surveyor, (Suspect){SUSPECT_ARITHMETIC, .expr = expr});
}

// A value that overflows is a fault only where an index or a condition is made from it.
static void survey_binding(Surveyor *surveyor, const Var *var, const Expr *value) {
    visit_expr(&surveyor->visitor, value);
    if (!value || !dtype_is_integer(value->dtype) || value->dtype.lanes != 1)
        return;
    const Expr *source =
        facts_may_overflow(surveyor->facts, value) ? value : source_of(surveyor, value);
    if (source)
        pointer_map_put(&surveyor->context->arena, &surveyor->sources, var, source);
    assume(surveyor, (Premise){PREMISE_VALUE, .var = var, .value = value});
}

static void survey_guarded(Surveyor *surveyor, const Expr *condition, bool holds,
                           const Expr *expr) {
    const Scope scope = open_scope(surveyor);
    if (!expr->uses_buffer)
        return;
    assume_condition(surveyor, condition, holds);
    visit_expr(&surveyor->visitor, expr);
    close_scope(surveyor, scope);
}

static void survey_call(Surveyor *surveyor, const Expr *call) {
    const bool takes_address =
        expr_calls(call, OP_ADDRESS_OF) || expr_calls(call, OP_BUFFER_OFFSET);
    for (size_t i = 0; i < call->call.arguments.count; i++) {
        const Expr *argument = call->call.arguments.items[i];
        if (takes_address && argument->kind == EXPR_LOAD)
            visit_expr_parts(&surveyor->visitor, argument);
        else
            visit_expr(&surveyor->visitor, argument);
    }
}

static bool survey_expr(Visitor *visitor, const Expr *expr) {
    Surveyor *surveyor = (Surveyor *)visitor;
    if (!expr->uses_buffer)
        return false;
    const Scope scope = open_scope(surveyor);
    switch (expr->kind) {
    case EXPR_LOAD:
    case EXPR_REGION:
        visit_expr_parts(visitor, expr);
        consider(surveyor, (Suspect){expr->kind == EXPR_LOAD ? SUSPECT_ACCESS : SUSPECT_REGION,
                                     .expr = expr});
        return false;
    case EXPR_IF_THEN_ELSE:
        survey_arithmetic(surveyor, expr->choice.condition);
        survey_guarded(surveyor, expr->choice.condition, true, expr->choice.if_true);
        survey_guarded(surveyor, expr->choice.condition, false, expr->choice.if_false);
        return false;
    case EXPR_AND:
    case EXPR_OR:
        visit_expr(visitor, expr->binary.left);
        survey_guarded(surveyor, expr->binary.left, expr->kind == EXPR_AND, expr->binary.right);
        return false;
    case EXPR_LET:
        survey_binding(surveyor, expr->let.var, expr->let.value);
        visit_expr(visitor, expr->let.body);
        close_scope(surveyor, scope);
        return false;
    case EXPR_CALL:
        survey_call(surveyor, expr);
        return false;
    default:
        return true;
    }
}

static void survey_buffer(Surveyor *surveyor, const Buffer *buffer) {
    visit_buffer_fields(&surveyor->visitor, buffer);
    if (buffer->origin == BUFFER_DECLARED && buffer->data)
        consider(surveyor, (Suspect){SUSPECT_VIEW, .buffer = buffer});
}

static void survey_store(Surveyor *surveyor, const Stmt *stmt) {
    visit_stmt_parts(&surveyor->visitor, stmt);
    const Buffer *buffer = stmt->store.target->access.buffer;
    surveyor->contents.counts |= usage_is_counter(&surveyor->survey.usage, buffer);
    while (buffer->region)
        buffer = buffer_parent(buffer);
    if (buffer->strides.count > 0 || (buffer->layout && !buffer->default_layout))
        consider(surveyor, (Suspect){SUSPECT_OVERLAP, stmt->store.target, .buffer = buffer});
}

// A promise about data cannot be known to fail, so it ends no run.
static void survey_promise(Surveyor *surveyor, const Expr *condition) {
    survey_arithmetic(surveyor, condition);
    assume_condition(surveyor, condition, true);
    surveyor->contents.returns |= !condition->uses_buffer;
}

static void survey_evaluation(Surveyor *surveyor, const Stmt *stmt) {
    const Expr *value = stmt->value;
    surveyor->contents.returns |= stmt->kind == STMT_RETURN;
    surveyor->contents.breaks |= expr_calls(value, OP_BREAK);
    surveyor->contents.continues |= expr_calls(value, OP_CONTINUE);
    if (expr_calls(value, OP_ASSUME) && value->call.arguments.count == 1)
        survey_promise(surveyor, value->call.arguments.items[0]);
    else
        visit_expr(&surveyor->visitor, value);
}

static void survey_body(Surveyor *surveyor, StmtList body);

static void survey_loop(Surveyor *surveyor, const Stmt *stmt, const Loop *loop) {
    survey_arithmetic(surveyor, loop->min);
    survey_arithmetic(surveyor, loop->extent);
    surveyor->contents.first_suspect = surveyor->survey.suspects.count;
    assume(surveyor, (Premise){PREMISE_RANGE, stmt, loop->var, loop->min, .extent = loop->extent});
    survey_body(surveyor, loop->body);
}

static void survey_scope_ids(Surveyor *surveyor, const Stmt *stmt, StmtList rest) {
    const ExprList arguments = stmt->scope_ids.call->call.arguments;
    const bool has_extents = arguments.count > 0 && arguments.items[0]->kind == EXPR_LIST;
    const ExprList extents = has_extents ? arguments.items[0]->items : (ExprList){0};
    for (size_t i = 0; i < stmt->scope_ids.vars.count && i < extents.count; i++)
        assume(surveyor, (Premise){PREMISE_RANGE, stmt, stmt->scope_ids.vars.items[i],
                                   .extent = extents.items[i]});
    survey_body(surveyor, rest);
}

// The range that an axis declares is a promise, and not a fact, so only its value is assumed.
static void survey_axes(Surveyor *surveyor, const Block *block) {
    for (size_t i = 0; i < block->axis_count; i++)
        survey_binding(surveyor, block->axes[i].var, block->axes[i].value);
}

static void survey_block(Surveyor *surveyor, const Block *block) {
    const bool binds_first = predicate_uses_axes(block);
    if (binds_first)
        survey_axes(surveyor, block);
    survey_arithmetic(surveyor, block->predicate);
    assume_condition(surveyor, block->predicate, true);
    if (!binds_first)
        survey_axes(surveyor, block);
    for (size_t i = 0; i < block->allocated.count; i++)
        survey_buffer(surveyor, block->allocated.items[i]);
    for (size_t i = 0; i < block->matched.count; i++)
        survey_buffer(surveyor, block->matched.items[i]);
    survey_body(surveyor, block->init);
    survey_body(surveyor, block->body);
}

static void survey_clause(Surveyor *surveyor, const Expr *condition, bool holds, StmtList body) {
    const Scope scope = open_scope(surveyor);
    assume_condition(surveyor, condition, holds);
    survey_body(surveyor, body);
    close_scope(surveyor, scope);
}

static void survey_compound_parts(Surveyor *surveyor, const Stmt *stmt, StmtList rest) {
    switch (stmt->kind) {
    case STMT_IF:
        survey_arithmetic(surveyor, stmt->branch.condition);
        survey_clause(surveyor, stmt->branch.condition, true, stmt->branch.then_body);
        survey_clause(surveyor, stmt->branch.condition, false, stmt->branch.else_body);
        break;
    case STMT_WHILE:
        survey_arithmetic(surveyor, stmt->repeat.condition);
        survey_clause(surveyor, stmt->repeat.condition, true, stmt->repeat.body);
        break;
    case STMT_FOR:
        survey_loop(surveyor, stmt, &stmt->loop);
        break;
    case STMT_LAUNCH:
        survey_loop(surveyor, stmt,
                    &(Loop){.var = stmt->launch.var,
                            .extent = stmt->launch.extent,
                            .body = stmt->launch.body});
        break;
    case STMT_SCOPE_IDS:
        survey_scope_ids(surveyor, stmt, rest);
        break;
    case STMT_BLOCK:
        survey_block(surveyor, stmt->block);
        break;
    case STMT_WITH:
        visit_expr(&surveyor->visitor, stmt->with.call);
        survey_body(surveyor, stmt->with.body);
        break;
    default:
        survey_body(surveyor, stmt->attr.body);
    }
}

static void survey_compound(Surveyor *surveyor, const Stmt *stmt, StmtList rest) {
    Contents outer = surveyor->contents;
    const Scope scope = open_scope(surveyor);
    surveyor->contents = (Contents){.first_suspect = surveyor->survey.suspects.count};
    survey_compound_parts(surveyor, stmt, rest);
    close_scope(surveyor, scope);

    Arena *arena = &surveyor->context->arena;
    Contents *inner = arena_copy(arena, &surveyor->contents, sizeof *inner);
    inner->end_suspect = surveyor->survey.suspects.count;
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE) {
        inner->ends_early = inner->breaks || inner->returns;
        inner->breaks = inner->continues = false;
    }
    pointer_map_put(arena, &surveyor->survey.contents, stmt, inner);
    outer.breaks |= inner->breaks;
    outer.continues |= inner->continues;
    outer.returns |= inner->returns;
    outer.counts |= inner->counts;
    surveyor->contents = outer;
}

static bool ends_with_jump(StmtList body) {
    const Stmt *last = body.count > 0 ? body.items[body.count - 1] : NULL;
    return last && (last->kind == STMT_RETURN ||
                    (last->kind == STMT_EVALUATE &&
                     (expr_calls(last->value, OP_BREAK) || expr_calls(last->value, OP_CONTINUE))));
}

static void survey_stmt(Surveyor *surveyor, const Stmt *stmt, StmtList rest) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        survey_evaluation(surveyor, stmt);
        break;
    case STMT_STORE:
        survey_store(surveyor, stmt);
        break;
    case STMT_BIND:
        survey_binding(surveyor, stmt->bind.var, stmt->bind.value);
        break;
    case STMT_BUFFER:
        survey_buffer(surveyor, stmt->definition.buffer);
        break;
    case STMT_ASSERT:
        survey_promise(surveyor, stmt->assertion.condition);
        break;
    default:
        survey_compound(surveyor, stmt, rest);
        if (stmt->kind == STMT_IF && ends_with_jump(stmt->branch.then_body))
            assume_condition(surveyor, stmt->branch.condition, false);
    }
}

static void survey_body(Surveyor *surveyor, StmtList body) {
    const Scope scope = open_scope(surveyor);
    for (size_t i = 0; i < body.count; i++) {
        survey_stmt(surveyor, body.items[i], (StmtList){body.items + i + 1, body.count - i - 1});
        if (body.items[i]->kind == STMT_SCOPE_IDS)
            break; // they took the rest as their body
    }
    close_scope(surveyor, scope);
}

static bool note_size(Visitor *visitor, const Expr *expr) {
    Survey *survey = &((Surveyor *)visitor)->survey;
    if (expr->kind == EXPR_VAR && !pointer_map_get(&survey->is_size, expr->var)) {
        pointer_map_put(survey->usage.arena, &survey->is_size, expr->var, expr->var);
        VECTOR_PUSH(survey->usage.arena, &survey->sizes, expr->var);
    }
    return true;
}

static void find_sizes(Surveyor *surveyor, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_BUFFER)
            visit_exprs(&surveyor->visitor, parameter->buffer->shape);
        else if (parameter->kind == PARAMETER_TUPLE)
            find_sizes(surveyor, parameter->tuple.fields);
    }
}

Survey find_suspects(Context *context, const Function *function) {
    Surveyor surveyor = {.visitor.expr = note_size,
                         .context = context,
                         .facts = facts_new(context),
                         .survey.usage = usage_of(&context->arena, function)};
    find_sizes(&surveyor, function->parameters);
    surveyor.visitor.expr = survey_expr;
    facts_add_parameters(surveyor.facts, function->parameters);
    survey_body(&surveyor, function->body);
    return surveyor.survey;
}
