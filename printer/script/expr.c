// Expressions. Python's operators fold their operands when they are read, so a node that folding
// would not leave alone is written as the T. function that builds it as it is: T.Add(i, 0).
#include "ir/fold.h"
#include "ir/op/op.h"
#include "printer/script/printer.h"

void print_values(Printer *printer, ExprList values) {
    for (size_t i = 0; i < values.count; i++) {
        print_separator(printer, i);
        print_value(printer, values.items[i]);
    }
}

void print_list(Printer *printer, ExprList values) {
    PUT(printer, "[");
    print_values(printer, values);
    PUT(printer, "]");
}

void print_tuple(Printer *printer, ExprList values) {
    PUT(printer, "(");
    print_values(printer, values);
    if (values.count == 1)
        PUT(printer, ",");
    PUT(printer, ")");
}

// T.min, T.max and T.truncmod fold as the operators do.
static const char *builder_of(const Expr *expr) {
    static const char *const UNFOLDING[EXPR_KIND_COUNT] = {
        [EXPR_MOD] = "Mod", [EXPR_MIN] = "Min", [EXPR_MAX] = "Max"};
    if (UNFOLDING[expr->kind] && !fold_keeps(expr))
        return UNFOLDING[expr->kind];
    return expr_kind_info(expr->kind)->function;
}

// Writes the call but for its closing parenthesis.
static void open_builder(Printer *printer, const Expr *expr) {
    PUT(printer, "T.");
    write_string(printer->out, builder_of(expr));
    PUT(printer, "(");
    print_values(printer, expr_operands(expr));
}

static void print_builder(Printer *printer, const Expr *expr) {
    open_builder(printer, expr);
    PUT(printer, ")");
}

static Precedence precedence_of(ExprKind kind) {
    if (kind == EXPR_ADD || kind == EXPR_SUB)
        return PRECEDENCE_SUM;
    if (expr_kind_is_comparison(kind))
        return PRECEDENCE_COMPARISON;
    if (kind == EXPR_AND)
        return PRECEDENCE_AND;
    return kind == EXPR_OR ? PRECEDENCE_OR : PRECEDENCE_PRODUCT;
}

// Python's / is not for integers, and on vectors its `and` and `or` read as bitwise operations.
static bool has_operator(const Printer *printer, const Expr *expr) {
    if (expr->kind == EXPR_DIV && dtype_is_integer(expr->dtype))
        return false;
    if ((expr->kind == EXPR_AND || expr->kind == EXPR_OR) &&
        (expr->dtype.lanes != 1 || printer->spells_out_logic))
        return false;
    return expr_kind_info(expr->kind)->symbol && fold_keeps(expr);
}

static void print_binary(Printer *printer, const Expr *expr, Precedence least) {
    if (!has_operator(printer, expr)) {
        print_builder(printer, expr);
        return;
    }
    const Precedence own = precedence_of(expr->kind);
    const Precedence tighter = (Precedence)(own + 1);
    if (own < least)
        PUT(printer, "(");
    // Comparisons do not associate: a < b == c would be a chain.
    print_operand(printer, expr->binary.left, own == PRECEDENCE_COMPARISON ? tighter : own);
    PUT(printer, " ");
    write_string(printer->out, expr_kind_info(expr->kind)->symbol);
    PUT(printer, " ");
    print_operand(printer, expr->binary.right, tighter);
    if (own < least)
        PUT(printer, ")");
}

static void print_not(Printer *printer, const Expr *expr, Precedence least) {
    if (expr->operand->kind == EXPR_INT || printer->spells_out_logic) {
        print_builder(printer, expr);
        return;
    }
    if (PRECEDENCE_NOT < least)
        PUT(printer, "(");
    PUT(printer, "not ");
    print_operand(printer, expr->operand, PRECEDENCE_NOT);
    if (PRECEDENCE_NOT < least)
        PUT(printer, ")");
}

static void print_cast(Printer *printer, const Expr *expr) {
    PUT(printer, "T.Cast(");
    print_dtype_string(printer, expr->dtype);
    PUT(printer, ", ");
    print_value(printer, expr->operand);
    PUT(printer, ")");
}

static void print_vector(Printer *printer, const Expr *expr) {
    open_builder(printer, expr);
    PUT(printer, ", ");
    print_value(printer, expr_lanes(printer->context, expr->dtype));
    PUT(printer, ")");
}

// The variable has no place of its own in T.Let, so it is declared as a free one is.
static void print_let(Printer *printer, const Expr *expr) {
    const size_t start = printer->out->length;
    print_var(printer, expr->let.var);
    PUT(printer, ": ");
    print_value(printer, expr->let.value);
    const Text definition = take_output(printer, start);
    PUT(printer, "T.Let(");
    print_value(printer, expr->let.body);
    PUT(printer, ", where={");
    write_text(printer->out, definition);
    PUT(printer, "})");
}

// TVM prints `and`, `or` and `not` in a lambda, but Python itself runs that, and so TVM cannot read
// them there. They stay only in canonical script, and where the source has them.
static bool must_spell_out_logic(const Printer *printer, Span span) {
    const ScriptOptions *options = printer->options;
    if (is_for_a_release(printer))
        return true;
    if (!options->is_lowered && !options->replaces_source)
        return false;
    const bool has_words = was_typed(printer, span, " and ") || was_typed(printer, span, " or ") ||
                           was_typed(printer, span, "not ");
    return !has_words || !was_typed(printer, span, "lambda");
}

static void print_lambda(Printer *printer, const Expr *expr, Precedence least) {
    const bool outer = printer->spells_out_logic;
    ScriptFrame frame;
    frame_open(printer, &frame, false);
    if (PRECEDENCE_LAMBDA < least)
        PUT(printer, "(");
    PUT(printer, "lambda ");
    for (size_t i = 0; i < expr->lambda.parameters.count; i++) {
        print_separator(printer, i);
        write_text(printer->out,
                   bind_var(printer, &frame, expr->lambda.parameters.items[i])->spelling);
    }
    PUT(printer, ": ");
    printer->spells_out_logic = must_spell_out_logic(printer, expr->span);
    print_value(printer, expr->lambda.body);
    printer->spells_out_logic = outer;
    if (PRECEDENCE_LAMBDA < least)
        PUT(printer, ")");
    frame_close(printer);
}

static void print_range(Printer *printer, const Expr *range) {
    PUT(printer, "T.Range(");
    print_value(printer, range->range.min);
    PUT(printer, ", ");
    print_range_end(printer, range->range.min, range->range.extent);
    PUT(printer, ")");
}

static void print_type_argument(Printer *printer, Type type) {
    if (type.kind == TYPE_SCALAR || !has(printer, FEATURE_TYPE_ARGUMENTS)) {
        print_dtype_string(printer, type_dtype(type));
        return;
    }
    print_type_instance(printer, type);
    PUT(printer, ".ty");
}

static void print_collection(Printer *printer, const Expr *collection) {
    if (collection->kind == EXPR_LIST) {
        print_list(printer, collection->items);
    } else if (collection->kind == EXPR_TUPLE) {
        print_tuple(printer, collection->items);
    } else {
        PUT(printer, "{");
        print_values(printer, collection->items);
        PUT(printer, "}");
    }
}

static void print_entry(Printer *printer, const Expr *entry) {
    if (entry->entry.key->kind == EXPR_STRING)
        print_key(printer, entry->entry.key->string);
    else
        print_value(printer, entry->entry.key);
    PUT(printer, ": ");
    print_value(printer, entry->entry.value);
}

static void print_keyword(Printer *printer, const Expr *keyword) {
    write_text(printer->out, keyword->keyword.name);
    PUT(printer, "=");
    print_value(printer, keyword->keyword.value);
}

void print_operand(Printer *printer, const Expr *expr, Precedence least) {
    switch (expr->kind) {
    case EXPR_INT:
    case EXPR_FLOAT:
        print_constant(printer, expr);
        break;
    case EXPR_STRING:
        print_string(printer, expr->string);
        break;
    case EXPR_VAR:
        print_var(printer, expr->var);
        break;
    case BINARY_KINDS:
        print_binary(printer, expr, least);
        break;
    case EXPR_NOT:
        print_not(printer, expr, least);
        break;
    case EXPR_CAST:
        print_cast(printer, expr);
        break;
    case EXPR_BROADCAST:
    case EXPR_RAMP:
        print_vector(printer, expr);
        break;
    case EXPR_BIT_NOT:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        print_builder(printer, expr);
        break;
    case EXPR_LET:
        print_let(printer, expr);
        break;
    case EXPR_LOAD:
        print_load(printer, expr);
        break;
    case EXPR_DATA:
    case EXPR_BUFFER:
    case EXPR_REGION:
        print_buffer_reference(printer, expr);
        break;
    case EXPR_CALL:
        print_call(printer, expr);
        break;
    case EXPR_LAMBDA:
        print_lambda(printer, expr, least);
        break;
    case EXPR_NONE:
        PUT(printer, "None");
        break;
    case EXPR_PLAIN:
        print_plain_constant(printer, expr->operand);
        break;
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
        print_collection(printer, expr);
        break;
    case EXPR_ENTRY:
        print_entry(printer, expr);
        break;
    case EXPR_KEYWORD:
        print_keyword(printer, expr);
        break;
    case EXPR_RANGE:
        print_range(printer, expr);
        break;
    case EXPR_LAYOUT:
        print_layout(printer, expr->layout);
        break;
    case EXPR_TYPE:
        print_type_argument(printer, *expr->type);
        break;
    case EXPR_INVALID:
    case EXPR_KIND_COUNT:
        PUT(printer, "<invalid>");
        break;
    }
}

void print_module_attribute(Context *context, Writer *out, const Expr *call, Dialect dialect) {
    static const ScriptOptions NO_OPTIONS;
    Printer printer = {.context = context, .out = out, .options = &NO_OPTIONS, .dialect = dialect};
    print_value(&printer, call);
}

void print_expr(Context *context, Writer *out, const Expr *expr) {
    print_module_attribute(context, out, expr, DIALECT_CANONICAL);
}
