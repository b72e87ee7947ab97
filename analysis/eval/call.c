// Calls. The few that compute an address or a mask are evaluated. Any other is an unknown function:
// its result is made up from its name and arguments, and if it may have an effect, the observer is
// shown each argument. A pointer is shown in any case, since the callee may read through it.
#include "analysis/eval/machine.h"

#include "ir/op/op.h"

void machine_emit(Machine *machine, Span span, const char *what, Value value) {
    if (machine->halted)
        return;
    machine->observer->emit(machine, span, what, value);
    machine->clock++;
}

typedef struct {
    Machine *machine;
    const Expr *call;
    int lane;
    uint64_t hash;
    Value basis;
} Invocation;

static void pass_value(Invocation *invocation, Value value) {
    const Op *op = invocation->call->call.op;
    invocation->hash = hash_mix(invocation->hash, value_hash(value));
    invocation->basis = value_resting_on(invocation->basis, value);
    if (!op->pure || value.kind == VALUE_POINTER)
        machine_emit(invocation->machine, invocation->call->span, op->name, value);
}

static void pass_argument(Invocation *invocation, const Expr *argument) {
    Machine *machine = invocation->machine;
    if (argument->kind >= EXPR_LIST && argument->kind <= EXPR_KEYWORD) {
        const ExprList parts = expr_operands(argument);
        for (size_t i = 0; i < parts.count; i++)
            pass_argument(invocation, parts.items[i]);
        return;
    }
    const bool lanewise = argument->dtype.lanes == invocation->call->dtype.lanes;
    const int lanes = lanewise ? 1 : machine_lanes(machine, argument->dtype);
    for (int lane = 0; lane < lanes; lane++)
        pass_value(invocation,
                   machine_evaluate(machine, argument, lanewise ? invocation->lane : lane));
    if (argument->kind == EXPR_REGION)
        for (size_t i = 0; i < argument->access.indices.count; i++)
            pass_argument(invocation, argument->access.indices.items[i]->range.extent);
}

static Value call_unknown(Machine *machine, const Expr *call, int lane) {
    const Op *op = call->call.op;
    const uint64_t name = hash_of_text(text_of(op->name));
    Invocation invocation = {machine, call, lane, .hash = hash_mix(name, (uint64_t)lane)};
    for (size_t i = 0; i < call->call.arguments.count; i++)
        pass_argument(&invocation, call->call.arguments.items[i]);
    if (!op->pure) {
        machine_emit(machine, call->span, op->name, value_of_integer(0));
        invocation.hash = hash_mix(invocation.hash, (uint64_t)machine->clock);
    }
    if (call->dtype.code == DTYPE_VOID)
        return value_of_integer(0);
    return value_resting_on(machine_made_up(machine, call->dtype, invocation.hash),
                            invocation.basis);
}

// Argument `position` is a pointer, and the next one counts steps of `bits` from it.
static Value shifted(Machine *machine, ExprList arguments, size_t position, int64_t bits) {
    Value pointer = machine_evaluate(machine, arguments.items[position], 0);
    const Value distance = machine_evaluate(machine, arguments.items[position + 1], 0);
    pointer.integer = checked_add(pointer.kind == VALUE_POINTER ? pointer.integer : 0,
                                  checked_mul(value_integer(distance), bits));
    pointer = value_resting_on(pointer, distance);
    return pointer.integer == TOO_LARGE ? value_doubted(pointer, DOUBT_UNDEFINED) : pointer;
}

static Value access_pointer(Machine *machine, const Expr *call) {
    const ExprList arguments = call->call.arguments;
    const DType element = arguments.items[0]->dtype;
    const Value pointer = shifted(machine, arguments, 1, dtype_total_bits(element));
    for (size_t i = 3; i < arguments.count; i++)
        machine_emit(machine, call->span, call->call.op->name,
                     machine_evaluate(machine, arguments.items[i], 0));
    return pointer;
}

static Value element_offset(Machine *machine, const Expr *load, int lane) {
    const Value pointer = machine_address(machine, load, lane);
    const Value data = machine_window(machine, load->access.buffer)->data;
    const int64_t bits = dtype_total_bits(load->access.buffer->dtype);
    const int64_t distance = checked_add(pointer.integer, checked_mul(data.integer, -1));
    const int64_t own = machine_window(machine, load->access.buffer)->placement.elem_offset;
    return value_resting_on(value_of_integer(distance / (bits ? bits : 1) - own), pointer);
}

static Value lane_mask(Machine *machine, ExprList arguments, int lane) {
    const Value base = machine_evaluate(machine, arguments.items[1], 0);
    const Value limit = machine_evaluate(machine, arguments.items[2], 0);
    const bool active = checked_add(value_integer(base), lane) < value_integer(limit);
    return value_resting_on(value_resting_on(value_of_integer(active), base), limit);
}

Value machine_call(Machine *machine, const Expr *call, int lane) {
    const Op *op = call->call.op;
    const ExprList arguments = call->call.arguments;
    const Expr *last = arguments.count ? arguments.items[arguments.count - 1] : NULL;
    if (op->role == OP_VSCALE)
        return value_of_integer(machine->vscale);
    if (!last)
        return call_unknown(machine, call, lane);

    const bool keeps_pointer = call->dtype.code == DTYPE_HANDLE && last->dtype.code == DTYPE_HANDLE;
    if (op->role == OP_LIKELY || (op->role == OP_REINTERPRET && keeps_pointer))
        return machine_evaluate(machine, last, lane);
    if (op->role == OP_ADDRESS_OF && (last->kind == EXPR_LOAD || last->kind == EXPR_BUFFER))
        return machine_address(machine, last, 0);
    if (op->role == OP_BUFFER_OFFSET && last->kind == EXPR_LOAD)
        return element_offset(machine, last, lane);
    if (op->role == OP_ACCESS_PTR && arguments.count >= 3)
        return access_pointer(machine, call);
    if ((op->result == RESULT_SHIFTED || op->result == RESULT_RETYPED) && arguments.count >= 2)
        return shifted(machine, arguments, 0, 8);
    if (arguments.count == 3 && strcmp(op->name, "get_active_lane_mask") == 0)
        return lane_mask(machine, arguments, lane);
    return call_unknown(machine, call, lane);
}
