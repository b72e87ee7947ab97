#include "ir/op/effects.h"

static bool calls_extern(const Expr *call, const char *prefix) {
    const ExprList arguments = call->call.arguments;
    return expr_calls(call, OP_EXTERN) && arguments.count >= 2 &&
           arguments.items[1]->kind == EXPR_STRING &&
           text_starts_with(arguments.items[1]->string, prefix);
}

// The letters of its row, or of the function of tilelang's library that it names.
static const char *letters_of(const Expr *call) {
    if (calls_extern(call, "tl::AllReduce<"))
        return "...u";
    if (calls_extern(call, "tl::CumSum"))
        return "..rw.";
    return call->call.op->uses;
}

static ArgumentUse use_of_letter(char letter) {
    static const struct {
        const char *letters;
        ArgumentUse use;
    } USES[] = {{".", ARGUMENT_VALUE},  {"a", ARGUMENT_ADDRESS},  {"c", ARGUMENT_CORNER},
                {"rR", ARGUMENT_READ},  {"wW", ARGUMENT_WRITTEN}, {"uU", ARGUMENT_UPDATED},
                {"xX", ARGUMENT_ATOMIC}};
    for (size_t i = 0; i < COUNT_OF(USES); i++)
        if (strchr(USES[i].letters, letter))
            return USES[i].use;
    return ARGUMENT_UNKNOWN;
}

// Whether memory can be reached through it.
static bool is_reference(const Expr *expr) {
    if (expr->kind == EXPR_STRING)
        return false;
    if (expr->kind == EXPR_KEYWORD)
        return is_reference(expr->keyword.value);
    if (expr->dtype.code == DTYPE_VOID)
        return expr->uses_buffer;
    return expr->dtype.code == DTYPE_HANDLE || expr_calls(expr, OP_ELEMENT_PTR) ||
           expr_calls(expr, OP_REGION);
}

// What the row's letter means for the argument that stands there.
static ArgumentUse use_by_row(const Op *op, char letter, const Expr *argument) {
    const ArgumentUse use = use_of_letter(letter);
    const bool is_load = argument->kind == EXPR_LOAD;
    if (op->role == OP_TILE) // its operands may be regions or values
        return is_load || is_reference(argument) ? use : ARGUMENT_VALUE;
    const bool takes_element = op->role == OP_ADDRESS_OF || op->role == OP_BUFFER_OFFSET ||
                               op->role == OP_ELEMENT_PTR || op->role == OP_REGION;
    if (!is_load || takes_element || use == ARGUMENT_VALUE)
        return use;
    // An element that is itself a pointer is loaded, and the call uses what it points to.
    if (use == ARGUMENT_ADDRESS)
        return ARGUMENT_VALUE;
    return is_reference(argument) ? ARGUMENT_UNKNOWN : use;
}

ArgumentUse call_argument_use(const Expr *call, size_t index) {
    const Expr *argument = call->call.arguments.items[index];
    Allreduce allreduce;
    if (call_as_allreduce(call, &allreduce)) {
        const size_t first = allreduce.values.count + 2;
        const bool is_result = index >= first && index < first + allreduce.results.count;
        return is_result ? ARGUMENT_WRITTEN : ARGUMENT_VALUE;
    }
    const char *letters = letters_of(call);
    if (letters && *letters && argument->kind != EXPR_KEYWORD) {
        const size_t last = strlen(letters) - 1;
        return use_by_row(call->call.op, letters[index < last ? index : last], argument);
    }
    const OpRole role = call->call.op->role;
    const bool may_name_elements = role == OP_UNKNOWN || role == OP_ALLREDUCE || role == OP_TILE;
    const Expr *value = argument->kind == EXPR_KEYWORD ? argument->keyword.value : argument;
    return is_reference(value) || (may_name_elements && value->kind == EXPR_LOAD) ? ARGUMENT_UNKNOWN
                                                                                  : ARGUMENT_VALUE;
}

bool argument_may_be_read(ArgumentUse use) {
    return use == ARGUMENT_READ || use == ARGUMENT_UPDATED || use == ARGUMENT_ATOMIC ||
           use == ARGUMENT_UNKNOWN;
}

bool argument_may_be_written(ArgumentUse use) {
    return use == ARGUMENT_WRITTEN || use == ARGUMENT_UPDATED || use == ARGUMENT_ATOMIC ||
           use == ARGUMENT_UNKNOWN;
}

Team call_team(const Expr *call) {
    const ExprList arguments = call->call.arguments;
    if (expr_calls(call, OP_STORAGE_SYNC) && arguments.items[0]->kind == EXPR_STRING)
        return scope_team(arguments.items[0]->string);
    if (calls_extern(call, "tl::AllReduce<") || calls_extern(call, "tl::CumSum"))
        return TEAM_BLOCK;
    return call->call.op->team;
}

const Expr *address_base(const Expr *address) {
    while (address->kind == EXPR_CALL) {
        const OpRole role = address->call.op->role;
        const ExprList arguments = address->call.arguments;
        if (role == OP_ACCESS_PTR || (role == OP_REINTERPRET && is_reference(address)))
            address = arguments.items[1];
        else if (role == OP_SHIFTED_PTR)
            address = arguments.items[0];
        else if (role == OP_ADDRESS_OF || role == OP_ELEMENT_PTR || role == OP_REGION)
            return arguments.items[0]->uses_buffer ? arguments.items[0] : NULL;
        else
            return NULL;
        if (address->kind == EXPR_LOAD) // of a pointer
            return NULL;
    }
    const ExprKind kind = address->kind;
    const bool names_buffer =
        kind == EXPR_LOAD || kind == EXPR_REGION || kind == EXPR_BUFFER || kind == EXPR_DATA;
    return names_buffer || (kind == EXPR_VAR && is_reference(address)) ? address : NULL;
}

const Expr *expr_as_region(Context *context, const Expr *expr) {
    if (expr->kind == EXPR_REGION)
        return expr;
    if (expr->kind == EXPR_BUFFER)
        return buffer_whole_region(context, expr->buffer);
    if (!expr_calls(expr, OP_REGION))
        return NULL;
    const Expr *corner = expr->call.arguments.items[0];
    const ExprList starts = corner->access.indices;
    const Expr **ranges = ARENA_ARRAY(&context->arena, const Expr *, starts.count);
    for (size_t i = 0; i < starts.count; i++)
        ranges[i] = expr_range(context, starts.items[i], expr->call.arguments.items[2 + i]);
    return expr_region(context, corner->access.buffer, (ExprList){ranges, starts.count});
}

bool call_as_allreduce(const Expr *expr, Allreduce *allreduce) {
    if (!expr_calls(expr, OP_ALLREDUCE) || expr->call.arguments.count < 2)
        return false;
    const Expr *const *items = expr->call.arguments.items;
    const size_t rest = expr->call.arguments.count - 2;
    if (items[0]->kind != EXPR_INT || items[0]->integer < 1 ||
        (uint64_t)items[0]->integer > rest / 2)
        return false;
    const size_t count = (size_t)items[0]->integer;
    *allreduce = (Allreduce){{items + 1, count},
                             items[1 + count],
                             {items + 2 + count, count},
                             {items + 2 + 2 * count, rest - 2 * count}};
    for (size_t i = 0; i < count; i++)
        if (allreduce->results.items[i]->kind != EXPR_LOAD)
            return false;
    return true;
}
