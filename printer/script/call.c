// Calls. The IR holds each with its canonical name and arguments. Other releases name some
// differently, and the one after 0.27 takes the type of the result last, as ty=.
#include "ir/op/effects.h"
#include "printer/script/printer.h"

static void print_metadata(Printer *printer, ExprList subscripts) {
    printer->needs.metadata = true;
    PUT(printer, "metadata");
    for (size_t i = 0; i < subscripts.count; i++)
        print_list(printer, (ExprList){&subscripts.items[i], 1});
}

// That of the memory which the call writes.
static DType written_dtype(const Expr *call) {
    const ExprList arguments = call->call.arguments;
    for (size_t i = 0; i < arguments.count; i++) {
        if (!argument_may_be_written(call_argument_use(call, i)))
            continue;
        const Type type = expr_type(arguments.items[i]);
        if (type.kind == TYPE_POINTER)
            return type.dtype;
    }
    return VOID_DTYPE;
}

static void print_arguments_and_type(Printer *printer, const Expr *call) {
    const ExprList arguments = call->call.arguments;
    size_t count = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        if (i != call->call.op->argument) {
            print_separator(printer, count++);
            print_value(printer, arguments.items[i]);
        }
    }
    print_separator(printer, count);
    PUT(printer, "ty=");
    print_type(printer, expr_type(call));
}

static void print_arguments(Printer *printer, const Expr *call, bool dtype_first) {
    ExprList arguments = call->call.arguments;
    const Op *op = call->call.op;
    if (dtype_first) {
        print_dtype_string(printer, written_dtype(call));
        PUT(printer, ", ");
    }
    if (op->role == OP_STORAGE_SYNC && !has(printer, FEATURE_GRID_BARRIERS) &&
        arguments.count == 3) {
        if (expr_is_int(arguments.items[1], 0) && expr_is_int(arguments.items[2], -1))
            arguments.count = 1;
        else
            require(printer, FEATURE_GRID_BARRIERS, call->span);
    }
    if (op->result == RESULT_NAMED && has(printer, FEATURE_TENSORS))
        print_arguments_and_type(printer, call);
    else
        print_values(printer, arguments);
}

static OpSpelling spelling_of(Printer *printer, const Expr *call) {
    const Op *op = call->call.op;
    const OpSpelling spelling = release_op(printer->dialect, op->name);
    if (is_strict(printer) && release_lacks_op(printer->dialect, text_of(spelling.name)))
        note_lack(printer, "T.", op->name, call->span);
    return spelling;
}

void print_call(Printer *printer, const Expr *call) {
    const Op *op = call->call.op;
    if (op->role == OP_METADATA) {
        print_metadata(printer, call->call.arguments);
        return;
    }
    OpSpelling spelling = {op->name, false};
    if (op->in_ir_space && !has(printer, FEATURE_TENSORS)) {
        printer->needs.ir_space = true;
        PUT(printer, "I.");
    } else if (op->role != OP_FUNCTION) {
        spelling = spelling_of(printer, call);
        PUT(printer, "T.");
    } else if (printer->options->module.length > 0) {
        write_text(printer->out, printer->options->module);
        PUT(printer, ".");
    }
    write_string(printer->out, spelling.name);
    PUT(printer, "(");
    print_arguments(printer, call, spelling.dtype_first);
    PUT(printer, ")");
}

bool print_as_jump(Printer *printer, const Expr *call) {
    if (!has(printer, FEATURE_TENSORS) ||
        !(expr_calls(call, OP_BREAK) || expr_calls(call, OP_CONTINUE)))
        return false;
    write_string(printer->out, expr_calls(call, OP_BREAK) ? "break" : "continue");
    return true;
}
