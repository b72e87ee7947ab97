// Python's own functions, those of math, functools and operator, and the methods of its values, as
// far as kernels and the code round them use these at compile time.
#include "parser/builtins/python.h"

#include <math.h>

#include "parser/builtins/builtins.h"
#include "parser/elaborate/closures.h"
#include "parser/elaborate/frames.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/objects.h"

static const Value INVALID = {.kind = VALUE_INVALID};

static Value call_with(Elaborator *elaborator, Value function, ValueList arguments) {
    Call call = {
        .callee = function.span, .span = elaborator->context->span, .positional = arguments};
    return require_known(elaborator, call_value(elaborator, function, &call));
}

static Value tuple_of(Elaborator *elaborator, const Value *items, size_t count) {
    const Value *copy = arena_copy(elaborator->arena, items, count * sizeof *items);
    return value_of_items(elaborator, VALUE_TUPLE, (ValueList){copy, count});
}

static Value iterator_of(Elaborator *elaborator, ValueList items) {
    Value list = value_of_items(elaborator, VALUE_LIST, items);
    list.is_iterator = true;
    return list;
}

// Numbers

// A constant of the IR counts as its number.
static bool read_number(Elaborator *elaborator, Value *value) {
    if (value_is_expr(*value, EXPR_INT))
        *value = value_of_integer(value->expr->integer);
    else if (value_is_expr(*value, EXPR_FLOAT))
        *value = value_of_real(value->expr->real);
    return value_is_number(*value) || refuse_value(elaborator, *value, "a constant");
}

// The number that a string spells, in no characters but `digits`, with a sign and spaces.
static Value parse_number(Elaborator *elaborator, Value string, const char *digits) {
    const char *start = arena_text(elaborator->arena, string.text).bytes;
    start += strspn(start, " \t\n");
    const bool is_negative = *start == '-';
    start += is_negative || *start == '+';
    const size_t length = strspn(start, digits);
    const Attempt attempt = attempt_begin(elaborator);
    const Syntax *syntax = start[length + strspn(start + length, " \t\n")] == '\0'
                               ? syntax_parse_part(elaborator->context, text_of(start),
                                                   (Span){0, (uint32_t)length}, string.span, true)
                               : NULL;
    attempt_retract(elaborator, attempt);
    if (syntax && syntax->kind == SYNTAX_FLOAT)
        return value_of_real(is_negative ? -syntax->real : syntax->real);
    if (syntax && syntax->kind == SYNTAX_INTEGER && strchr(digits, '.'))
        return value_of_real(copysign((double)syntax->integer, is_negative ? -1 : 1));
    if (syntax && syntax->kind == SYNTAX_INTEGER && syntax->integer <= INT64_MAX)
        return value_of_integer((int64_t)syntax->integer * (is_negative ? -1 : 1));
    return strchr(digits, '.') ? value_to_number(elaborator, string)
                               : refuse(elaborator, string.span, "this string is no integer");
}

typedef enum { TOWARD_ZERO, DOWNWARD, UPWARD, TO_EVEN } PythonRounding;

static Value run_rounding(Elaborator *elaborator, const Arguments *arguments) {
    static double (*const ROUND[])(double) = {
        [TOWARD_ZERO] = trunc, [DOWNWARD] = floor, [UPWARD] = ceil, [TO_EVEN] = nearbyint};
    Value number = arguments->values[0];
    if (number.kind == VALUE_STRING && arguments->variant == TOWARD_ZERO)
        return parse_number(elaborator, number, "0123456789_");
    if (!read_number(elaborator, &number))
        return INVALID;
    if (number.kind != VALUE_REAL)
        return value_of_integer(number.integer);
    if (!(fabs(number.real) < 0x1p63))
        return refuse(elaborator, number.span, "%g does not fit in int64", number.real);
    return value_of_integer((int64_t)ROUND[arguments->variant](number.real));
}

static Value run_float(Elaborator *elaborator, const Arguments *arguments) {
    Value number = arguments->values[0];
    if (number.kind == VALUE_STRING)
        return parse_number(elaborator, number, "0123456789_.eE+-");
    return read_number(elaborator, &number) ? value_of_real(real_of(number)) : INVALID;
}

static Value run_abs(Elaborator *elaborator, const Arguments *arguments) {
    const Value x = arguments->values[0];
    Call call = *arguments->call;
    if (!value_is_number(x))
        return call_path(elaborator, value_of_path(SPACE_SCRIPT, TEXT("abs")), &call);
    if (x.kind == VALUE_REAL)
        return value_of_real(fabs(x.real));
    return apply_unary(elaborator, x.integer < 0 ? OPERATOR_NEGATE : OPERATOR_PLUS, x);
}

static Value run_operator(Elaborator *elaborator, const Arguments *arguments) {
    return apply_binary(elaborator, (Operator)arguments->variant, arguments->values[0],
                        arguments->values[1]);
}

static Value run_divmod(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    const Value quotient = apply_binary(elaborator, OPERATOR_FLOOR_DIV, given[0], given[1]);
    if (value_is_invalid(quotient))
        return quotient;
    return tuple_of(elaborator,
                    (Value[]){quotient, apply_binary(elaborator, OPERATOR_MOD, given[0], given[1])},
                    2);
}

typedef enum {
    REAL_EXP,
    REAL_LOG,
    REAL_LOG2,
    REAL_LOG10,
    REAL_SQRT,
    REAL_SIN,
    REAL_COS
} RealFunction;

static Value run_real_function(Elaborator *elaborator, const Arguments *arguments) {
    static double (*const FUNCTIONS[])(double) = {
        [REAL_EXP] = exp,   [REAL_LOG] = log, [REAL_LOG2] = log2, [REAL_LOG10] = log10,
        [REAL_SQRT] = sqrt, [REAL_SIN] = sin, [REAL_COS] = cos};
    Value x = arguments->values[0];
    if (!read_number(elaborator, &x))
        return INVALID;
    const double result = FUNCTIONS[arguments->variant](real_of(x));
    if (!isfinite(result))
        return refuse(elaborator, arguments->call->span, "%s has no finite result for %g",
                      quote_source(elaborator, arguments->call->callee), real_of(x));
    return value_of_real(result);
}

static Value run_gcd(Elaborator *elaborator, const Arguments *arguments) {
    Value divisor = value_of_integer(0);
    for (size_t i = 0; i < arguments->rest.count; i++) {
        int64_t next = 0;
        if (!value_to_integer(elaborator, arguments->rest.items[i], &next))
            return INVALID;
        while (next != 0) {
            const int64_t remainder = next == -1 ? 0 : divisor.integer % next;
            divisor.integer = next;
            next = remainder;
        }
    }
    return divisor.integer < 0 ? apply_unary(elaborator, OPERATOR_NEGATE, divisor) : divisor;
}

// Any value

static Value run_bool(Elaborator *elaborator, const Arguments *arguments) {
    bool truth = false;
    return value_to_truth(elaborator, arguments->values[0], &truth) ? value_of_bool(truth)
                                                                    : INVALID;
}

static Value run_str(Elaborator *elaborator, const Arguments *arguments) {
    return value_to_string(elaborator, arguments->values[0]);
}

static Value run_data_type(Elaborator *elaborator, const Arguments *arguments) {
    DType dtype = VOID_DTYPE;
    return value_to_dtype(elaborator, arguments->values[0], &dtype)
               ? value_of_dtype(elaborator, dtype)
               : INVALID;
}

static Value run_isinstance(Elaborator *elaborator, const Arguments *arguments) {
    static const struct {
        const char *name;
        ValueKind kind;
    } TYPES[] = {{"bool", VALUE_BOOL},  {"dict", VALUE_DICT},   {"float", VALUE_REAL},
                 {"int", VALUE_BOOL},   {"int", VALUE_INTEGER}, {"list", VALUE_LIST},
                 {"str", VALUE_STRING}, {"tuple", VALUE_TUPLE}};
    const Value object = arguments->values[0];
    const ValueList types = value_items(&arguments->values[1]);
    bool is_open = object.is_array || object.is_iterator || object.kind == VALUE_PATH;
    for (size_t i = 0; i < types.count && !is_open; i++) {
        const Value type = types.items[i];
        bool is_known = false;
        for (size_t j = 0; j < COUNT_OF(TYPES); j++) {
            const bool is_it = type.kind == VALUE_PATH && type.space == SPACE_PYTHON &&
                               text_is(type.text, TYPES[j].name);
            if (is_it && TYPES[j].kind == object.kind)
                return value_of_bool(true);
            is_known = is_known || is_it;
        }
        // No number is of one of TVM's classes.
        is_open = !is_known && !(value_is_number(object) && type.kind == VALUE_PATH &&
                                 (type.space == SPACE_API || type.space == SPACE_SCRIPT));
    }
    return is_open ? refuse_without_python(elaborator, arguments->call->span, "this isinstance")
                   : value_of_bool(false);
}

static Value run_partial(Elaborator *elaborator, const Arguments *arguments) {
    return closure_of_partial(elaborator, &(Call){.receiver = arguments->values[0],
                                                  .positional = arguments->rest,
                                                  .keywords = arguments->options});
}

// Sequences

static Value run_length(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = {0};
    return python_iterate(elaborator, arguments->values[0], &items)
               ? value_of_integer((int64_t)items.count)
               : INVALID;
}

static Value run_collect(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = {0};
    if (arguments->values[0].kind != VALUE_ABSENT &&
        !python_iterate(elaborator, arguments->values[0], &items))
        return INVALID;
    return value_of_items(elaborator, (ValueKind)arguments->variant, items);
}

static Value run_dict(Elaborator *elaborator, const Arguments *arguments) {
    const Value source = arguments->values[0];
    ValueVector entries = {0};
    ValueList pairs = {0};
    for (size_t i = 0; source.kind == VALUE_DICT && i < source.items.count; i++)
        VECTOR_PUSH(elaborator->arena, &entries, source.items.items[i]);
    if (source.kind != VALUE_DICT && source.kind != VALUE_ABSENT &&
        !python_iterate(elaborator, source, &pairs))
        return INVALID;
    for (size_t i = 0; i < pairs.count; i++) {
        const Value *pair = &pairs.items[i];
        if (!value_is_sequence(*pair) || pair->items.count != 2)
            return refuse(elaborator, source.span, "a dictionary is made from pairs");
        VECTOR_PUSH(elaborator->arena, &entries, pair->items.items[0]);
        VECTOR_PUSH(elaborator->arena, &entries, pair->items.items[1]);
    }
    for (size_t i = 0; i < arguments->options.count; i++) {
        VECTOR_PUSH(elaborator->arena, &entries, value_of_text(arguments->options.items[i].name));
        VECTOR_PUSH(elaborator->arena, &entries, arguments->options.items[i].value);
    }
    return charge(elaborator, entries.count)
               ? value_of_items(elaborator, VALUE_DICT, LIST_OF(ValueList, entries))
               : INVALID;
}

// sum and math.prod.
static Value run_total(Elaborator *elaborator, const Arguments *arguments) {
    const Operator operation = (Operator)arguments->variant;
    ValueList items = {0};
    if (!python_iterate(elaborator, arguments->values[0], &items))
        return INVALID;
    Value total = value_is_given(arguments->values[1])
                      ? arguments->values[1]
                      : value_of_integer(operation == OPERATOR_MUL);
    for (size_t i = 0; i < items.count; i++)
        total = apply_binary(elaborator, operation, total, items.items[i]);
    return total;
}

static Value run_reduce(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = {0};
    if (!python_iterate(elaborator, arguments->values[1], &items))
        return INVALID;
    Value total = arguments->values[2];
    for (size_t i = 0; i < items.count && !value_is_invalid(total); i++) {
        const Value pair[] = {total, items.items[i]};
        total = total.kind == VALUE_ABSENT
                    ? pair[1]
                    : call_with(elaborator, arguments->values[0],
                                (ValueList){arena_copy(elaborator->arena, pair, sizeof pair), 2});
    }
    return total.kind != VALUE_ABSENT
               ? total
               : refuse(elaborator, arguments->call->span, "there is nothing to reduce");
}

static bool is_ir(Value value) {
    return value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER;
}

static Value extreme_of(Elaborator *elaborator, ExprKind kind, Value best, Value next) {
    if (is_ir(best) || is_ir(next))
        return apply_folding(elaborator, kind, best, next);
    const Value beats =
        apply_binary(elaborator, kind == EXPR_MIN ? OPERATOR_LT : OPERATOR_GT, next, best);
    return value_is_invalid(beats) ? beats : beats.integer ? next : best;
}

static Value run_extreme(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = arguments->rest;
    if (items.count == 1 && !python_iterate(elaborator, items.items[0], &items))
        return INVALID;
    if (items.count == 0)
        return refuse(elaborator, arguments->call->span, "there is nothing to choose from");
    Value best = items.items[0];
    for (size_t i = 1; i < items.count && !value_is_invalid(best); i++)
        best = extreme_of(elaborator, (ExprKind)arguments->variant, best, items.items[i]);
    return best;
}

// all and any: the variant is the truth that decides.
static Value run_quantifier(Elaborator *elaborator, const Arguments *arguments) {
    const bool deciding = arguments->variant;
    ValueList items = {0};
    bool truth = !deciding;
    bool valid = python_iterate(elaborator, arguments->values[0], &items);
    for (size_t i = 0; valid && truth != deciding && i < items.count; i++)
        valid = value_to_truth(elaborator, items.items[i], &truth);
    return valid ? value_of_bool(truth) : INVALID;
}

static Value run_reversed(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = {0};
    if (!python_iterate(elaborator, arguments->values[0], &items))
        return INVALID;
    Value *reversed = ARENA_ARRAY(elaborator->arena, Value, items.count);
    for (size_t i = 0; i < items.count; i++)
        reversed[i] = items.items[items.count - 1 - i];
    return iterator_of(elaborator, (ValueList){reversed, items.count});
}

static Value run_enumerate(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = {0};
    if (!python_iterate(elaborator, arguments->values[0], &items))
        return INVALID;
    const Value start =
        value_is_given(arguments->values[1]) ? arguments->values[1] : value_of_integer(0);
    Value *pairs = ARENA_ARRAY(elaborator->arena, Value, items.count);
    for (size_t i = 0; i < items.count; i++) {
        const Value place =
            apply_binary(elaborator, OPERATOR_ADD, start, value_of_integer((int64_t)i));
        pairs[i] = tuple_of(elaborator, (Value[]){place, items.items[i]}, 2);
    }
    return iterator_of(elaborator, (ValueList){pairs, items.count});
}

// zip, and map, which calls a function with each row.
static Value run_zip(Elaborator *elaborator, const Arguments *arguments) {
    const size_t width = arguments->rest.count;
    ValueList *columns = arena_zeroed(elaborator->arena, width * sizeof *columns);
    size_t length = 0;
    for (size_t i = 0; i < width; i++) {
        if (!python_iterate(elaborator, arguments->rest.items[i], &columns[i]))
            return INVALID;
        length = i == 0 || columns[i].count < length ? columns[i].count : length;
    }
    Value *rows = ARENA_ARRAY(elaborator->arena, Value, length);
    for (size_t i = 0; i < length; i++) {
        Value *row = ARENA_ARRAY(elaborator->arena, Value, width);
        for (size_t j = 0; j < width; j++)
            row[j] = columns[j].items[i];
        rows[i] = arguments->variant
                      ? call_with(elaborator, arguments->values[0], (ValueList){row, width})
                      : value_of_items(elaborator, VALUE_TUPLE, (ValueList){row, width});
        if (value_is_invalid(rows[i]))
            return INVALID;
    }
    return iterator_of(elaborator, (ValueList){rows, length});
}

static Value run_slice(Elaborator *elaborator, const Arguments *arguments) {
    Value parts[3];
    const bool is_stop_alone = arguments->values[1].kind == VALUE_ABSENT;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const Value part = arguments->values[is_stop_alone && i < 2 ? 1 - i : i];
        parts[i] = part.kind == VALUE_ABSENT ? value_of_kind(VALUE_NONE) : part;
    }
    return value_of_items(elaborator, VALUE_SLICE,
                          (ValueList){arena_copy(elaborator->arena, parts, sizeof parts), 3});
}

static const Builtin ROWS[] = {
    {"DataType", "dtype", run_data_type, 0},
    {"abs", "x", run_abs, 0},
    {"all", "iterable", run_quantifier, false},
    {"any", "iterable", run_quantifier, true},
    {"bool", "x", run_bool, 0},
    {"dict", "iterable=, **entries", run_dict, 0},
    {"divmod", "a, b", run_divmod, 0},
    {"enumerate", "iterable, start=", run_enumerate, 0},
    {"float", "x", run_float, 0},
    {"functools.partial", "func, *arguments, **keywords", run_partial, 0},
    {"functools.reduce", "function, iterable, initial=", run_reduce, 0},
    {"int", "x", run_rounding, TOWARD_ZERO},
    {"isinstance", "obj, types", run_isinstance, 0},
    {"len", "obj", run_length, 0},
    {"list", "iterable=", run_collect, VALUE_LIST},
    {"map", "function, *iterables", run_zip, true},
    {"math.ceil", "x", run_rounding, UPWARD},
    {"math.cos", "x", run_real_function, REAL_COS},
    {"math.exp", "x", run_real_function, REAL_EXP},
    {"math.floor", "x", run_rounding, DOWNWARD},
    {"math.gcd", "*integers", run_gcd, 0},
    {"math.log", "x", run_real_function, REAL_LOG},
    {"math.log10", "x", run_real_function, REAL_LOG10},
    {"math.log2", "x", run_real_function, REAL_LOG2},
    {"math.prod", "iterable, *, start=", run_total, OPERATOR_MUL},
    {"math.sin", "x", run_real_function, REAL_SIN},
    {"math.sqrt", "x", run_real_function, REAL_SQRT},
    {"max", "*values", run_extreme, EXPR_MAX},
    {"min", "*values", run_extreme, EXPR_MIN},
    {"operator.add", "a, b", run_operator, OPERATOR_ADD},
    {"operator.floordiv", "a, b", run_operator, OPERATOR_FLOOR_DIV},
    {"operator.mul", "a, b", run_operator, OPERATOR_MUL},
    {"operator.sub", "a, b", run_operator, OPERATOR_SUB},
    {"pow", "base, exp", run_operator, OPERATOR_POWER},
    {"range", "start, stop=, step=, *, annotations=, dtype=, unroll=", run_range, 0},
    {"reversed", "sequence", run_reversed, 0},
    {"round", "number", run_rounding, TO_EVEN},
    {"slice", "start, stop=, step=", run_slice, 0},
    {"str", "object", run_str, 0},
    {"sum", "iterable, start=", run_total, OPERATOR_ADD},
    {"tuple", "iterable=", run_collect, VALUE_TUPLE},
    {"zip", "*iterables", run_zip, false},
};

BuiltinList python_builtins(void) {
    return TABLE_OF(ROWS);
}

Value call_python_function(Elaborator *elaborator, const Call *call) {
    const Builtin *row = builtin_find(TABLE_OF(ROWS), call->name);
    if (!row)
        return refuse_without_python(elaborator, call->callee, "the call of '%.*s'",
                                     TEXT_ARGS(call->name));
    const Value result = builtin_call(elaborator, row, call);
    if (result.kind != VALUE_OPENING && result.kind != VALUE_EXPR && row->run != run_float)
        note_loss(elaborator, "the call", call->span);
    return result;
}

bool is_python_builtin(Text name) {
    static const char *const OTHERS[] = {"__import__", "eval",    "exec",   "filter", "getattr",
                                         "globals",    "hasattr", "locals", "open",   "print",
                                         "set",        "sorted",  "super",  "type"};
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        if (text_is(name, OTHERS[i]))
            return true;
    return !text_is(name, "DataType") && builtin_find(TABLE_OF(ROWS), name);
}

Value python_library(Text path) {
    static const struct {
        const char *path;
        double value;
    } CONSTANTS[] = {{"math.e", M_E}, {"math.inf", INFINITY}, {"math.nan", NAN}, {"math.pi", M_PI}};
    for (size_t i = 0; i < COUNT_OF(CONSTANTS); i++)
        if (text_is(path, CONSTANTS[i].path))
            return value_of_real(CONSTANTS[i].value);
    return memchr(path.bytes, '.', path.length) && builtin_find(TABLE_OF(ROWS), path)
               ? value_of_path(SPACE_PYTHON, path)
               : value_of_kind(VALUE_ABSENT);
}

// Methods

static Value run_get(Elaborator *elaborator, const Arguments *arguments) {
    const Value found = dict_lookup(elaborator, arguments->call->receiver, arguments->values[0]);
    if (found.kind != VALUE_ABSENT)
        return found;
    return value_is_given(arguments->values[1]) ? arguments->values[1] : value_of_kind(VALUE_NONE);
}

typedef enum { VIEW_KEYS, VIEW_VALUES, VIEW_ITEMS } DictView;

static Value run_view(Elaborator *elaborator, const Arguments *arguments) {
    const ValueList entries = dict_entries(elaborator, arguments->call->receiver);
    Value *items = ARENA_ARRAY(elaborator->arena, Value, entries.count / 2);
    for (size_t i = 0; i < entries.count; i += 2)
        items[i / 2] = arguments->variant == VIEW_ITEMS
                           ? tuple_of(elaborator, &entries.items[i], 2)
                           : entries.items[i + (arguments->variant == VIEW_VALUES)];
    return iterator_of(elaborator, (ValueList){items, entries.count / 2});
}

// startswith, and endswith for a variant of true.
static Value run_affix(Elaborator *elaborator, const Arguments *arguments) {
    const Text text = arguments->call->receiver.text;
    const ValueList affixes = value_items(&arguments->values[0]);
    bool found = false;
    for (size_t i = 0; i < affixes.count; i++) {
        Text affix = {0};
        if (!value_to_text(elaborator, affixes.items[i], &affix))
            return INVALID;
        const size_t start = arguments->variant ? text.length - affix.length : 0;
        found = found || (affix.length <= text.length &&
                          text_equal((Text){text.bytes + start, affix.length}, affix));
    }
    return value_of_bool(found);
}

static Value run_join(Elaborator *elaborator, const Arguments *arguments) {
    ValueList items = {0};
    return python_iterate(elaborator, arguments->values[0], &items)
               ? join_strings(elaborator, items, arguments->call->receiver.text)
               : INVALID;
}

static Value run_bit_length(Elaborator *elaborator, const Arguments *arguments) {
    (void)elaborator;
    const int64_t number = arguments->call->receiver.integer;
    const uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;
    return value_of_integer(size ? 64 - __builtin_clzll(size) : 0);
}

static Value run_enter(Elaborator *elaborator, const Arguments *arguments) {
    return (arguments->variant ? frames_enter : frames_exit)(elaborator,
                                                             arguments->call->receiver.opening);
}

Value call_python_method(Elaborator *elaborator, const Call *call) {
    static const struct {
        ValueKind receiver;
        Builtin row;
    } METHODS[] = {
        {VALUE_DICT, {"get", "key, default=", run_get, 0}},
        {VALUE_DICT, {"items", "", run_view, VIEW_ITEMS}},
        {VALUE_DICT, {"keys", "", run_view, VIEW_KEYS}},
        {VALUE_DICT, {"values", "", run_view, VIEW_VALUES}},
        {VALUE_INTEGER, {"bit_length", "", run_bit_length, 0}},
        {VALUE_OPENING, {"__enter__", "", run_enter, true}},
        {VALUE_OPENING, {"__exit__", "type, value, traceback", run_enter, false}},
        {VALUE_STRING, {"endswith", "suffix", run_affix, true}},
        {VALUE_STRING, {"join", "iterable", run_join, 0}},
        {VALUE_STRING, {"startswith", "prefix", run_affix, false}},
    };
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (METHODS[i].receiver == call->receiver.kind &&
            text_is(call->name, METHODS[i].row.name)) {
            note_loss(elaborator, "the call", call->span);
            return builtin_call(elaborator, &METHODS[i].row, call);
        }
    }
    return value_of_kind(VALUE_ABSENT);
}

// Attributes

static Value target_attributes(Elaborator *elaborator, Value target) {
    const Expr *description = target_description(elaborator, target);
    if (description->kind != EXPR_DICT)
        return value_of_expr(description);
    const ExprList entries = description->items;
    Value *items = ARENA_ARRAY(elaborator->arena, Value, 2 * entries.count);
    for (size_t i = 0; i < 2 * entries.count; i++) {
        const Expr *entry = entries.items[i / 2];
        const Expr *part = i % 2 ? entry->entry.value : entry->entry.key;
        part = part->kind == EXPR_PLAIN ? part->operand : part;
        items[i] = part->kind == EXPR_STRING ? value_of_text(part->string)
                   : part->kind == EXPR_INT  ? value_of_integer(part->integer)
                                             : value_of_expr(part);
    }
    return value_of_items(elaborator, VALUE_DICT, (ValueList){items, 2 * entries.count});
}

// A string stands for a dtype or a target too, and so does a dictionary for a target.
Value python_attribute(Elaborator *elaborator, Value receiver, Text name) {
    DType dtype;
    const bool is_string = receiver.kind == VALUE_STRING;
    if (is_string && dtype_parse(receiver.text, &dtype)) {
        const int bits = dtype.code == DTYPE_BOOL ? 8 : dtype.bits;
        return text_is(name, "bits")       ? value_of_integer(bits)
               : text_is(name, "lanes")    ? value_of_integer(dtype.lanes)
               : text_is(name, "itemsize") ? value_of_integer((bits * dtype.lanes + 7) / 8)
                                           : value_of_kind(VALUE_ABSENT);
    }
    if (is_string && text_is(name, "name"))
        return receiver;
    if (!(is_string || receiver.kind == VALUE_DICT) ||
        !(text_is(name, "attrs") || text_is(name, "kind") || text_is(name, "max_num_threads") ||
          text_is(name, "thread_warp_size")))
        return value_of_kind(VALUE_ABSENT);
    const Value attributes = target_attributes(elaborator, receiver);
    return attributes.kind != VALUE_DICT || text_is(name, "attrs")
               ? attributes
               : dict_lookup(elaborator, attributes, value_of_text(name));
}
