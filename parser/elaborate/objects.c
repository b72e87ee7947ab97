#include "parser/elaborate/objects.h"

#include <inttypes.h>
#include <math.h>

#include "parser/elaborate/frames.h"

static Value refuse_here(Elaborator *elaborator, const char *what) {
    return refuse_without_python(elaborator, elaborator->context->span, "%s", what);
}

bool known_truth(Value value, bool *truth) {
    if (value_is_number(value))
        *truth = real_of(value) != 0;
    else if (value.kind == VALUE_STRING)
        *truth = value.text.length > 0;
    else if (value_is_sequence(value) || value.kind == VALUE_DICT)
        *truth = value.items.count > 0 || value.is_iterator;
    else if (value.kind == VALUE_NONE || value.kind == VALUE_CLOSURE)
        *truth = value.kind == VALUE_CLOSURE;
    else
        return false;
    return true;
}

// TVM's constants of an integer type behave as their numbers.
static Value as_number(Value value) {
    return value_is_expr(value, EXPR_INT) ? value_of_integer(value.expr->integer) : value;
}

bool value_to_truth(Elaborator *elaborator, Value value, bool *truth) {
    return known_truth(as_number(value), truth) ||
           refuse_value(elaborator, value, "a condition that is known at compile time");
}

// Strings

Value value_to_string(Elaborator *elaborator, Value value) {
    if (value.kind == VALUE_STRING || value_is_invalid(value))
        return value;
    if (value.kind == VALUE_INTEGER)
        return value_of_text(arena_format(elaborator->arena, "%" PRId64, value.integer));
    if (value.kind == VALUE_BOOL || value.kind == VALUE_NONE)
        return value_of_text(text_of(value.kind == VALUE_NONE ? "None"
                                     : value.integer          ? "True"
                                                              : "False"));
    return refuse_without_python(elaborator, elaborator->context->span, "the text of %s",
                                 describe_value(elaborator, value));
}

Value join_strings(Elaborator *elaborator, ValueList strings, Text separator) {
    size_t length = 0;
    for (size_t i = 0; i < strings.count; i++) {
        if (strings.items[i].kind != VALUE_STRING)
            refuse_value(elaborator, strings.items[i], "a string");
        if (strings.items[i].kind != VALUE_STRING ||
            !charge(elaborator, strings.items[i].text.length + separator.length))
            return value_of_kind(VALUE_INVALID);
        length += strings.items[i].text.length + (i > 0 ? separator.length : 0);
    }
    char *const bytes = arena_allocate(elaborator->arena, length);
    for (size_t i = 0, end = 0; end < length; i++) {
        const Text piece = i % 2 ? separator : strings.items[i / 2].text;
        memcpy(bytes + end, piece.bytes, piece.length);
        end += piece.length;
    }
    return value_of_text((Text){bytes, length});
}

static bool split_characters(Elaborator *elaborator, Text text, ValueList *items) {
    if (!charge(elaborator, text.length))
        return false;
    Value *characters = ARENA_ARRAY(elaborator->arena, Value, text.length);
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (count > 0 && (text.bytes[i] & 0xC0) == 0x80)
            characters[count - 1].text.length++;
        else
            characters[count++] = value_of_text((Text){text.bytes + i, 1});
    }
    *items = (ValueList){characters, count};
    return true;
}

// Equality

typedef enum { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN } Answer;

static Answer answer_of(bool truth) {
    return truth ? ANSWER_YES : ANSWER_NO;
}

static Answer are_equal(Elaborator *elaborator, Value a, Value b);

// Anything but Python's own values is equal only to itself, as far as a container is concerned.
static Answer are_same_object(Value a, Value b) {
    if ((a.kind == VALUE_PATH && a.space == SPACE_IMPORT) ||
        (b.kind == VALUE_PATH && b.space == SPACE_IMPORT))
        return ANSWER_UNKNOWN;
    if (a.kind != b.kind)
        return answer_of(false);
    if (a.kind == VALUE_NONE)
        return ANSWER_YES;
    if (a.kind == VALUE_BUFFER)
        return answer_of(a.buffer == b.buffer);
    if (a.kind == VALUE_CLOSURE)
        return answer_of(a.closure == b.closure);
    if (a.kind == VALUE_PATH && a.space == b.space && text_equal(a.text, b.text))
        return ANSWER_YES;
    if (a.kind == VALUE_EXPR && a.expr->kind == EXPR_VAR)
        return answer_of(expr_same(a.expr, b.expr));
    return ANSWER_UNKNOWN;
}

static Answer have_equal_entries(Elaborator *elaborator, Value a, Value b) {
    const ValueList entries = dict_entries(elaborator, a);
    Answer answer = answer_of(entries.count == dict_entries(elaborator, b).count);
    for (size_t i = 0; answer == ANSWER_YES && i < entries.count; i += 2) {
        const Value other = dict_lookup(elaborator, b, entries.items[i]);
        answer = value_is_invalid(other) ? ANSWER_UNKNOWN
                                         : are_equal(elaborator, entries.items[i + 1], other);
    }
    return answer;
}

static bool is_range(Value value) {
    return value.kind == VALUE_OPENING && value.opening->count == 1 &&
           value.opening->headers[0].kind == STMT_FOR;
}

static Answer are_equal(Elaborator *elaborator, Value a, Value b) {
    a = as_number(a);
    b = as_number(b);
    if (!charge(elaborator, 1) || a.is_iterator || b.is_iterator)
        return ANSWER_UNKNOWN;
    if (value_is_number(a) && value_is_number(b)) // within a container, a NaN equals itself
        return isnan(real_of(a)) && isnan(real_of(b))
                   ? ANSWER_UNKNOWN
                   : answer_of(number_binary(elaborator, OPERATOR_EQ, a, b).integer);
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING)
        return answer_of(text_equal(a.text, b.text));
    if (a.kind == VALUE_DICT && b.kind == VALUE_DICT)
        return have_equal_entries(elaborator, a, b);
    if (!value_is_sequence(a) || a.kind != b.kind)
        return are_same_object(a, b);
    if (a.is_array != b.is_array || a.items.count != b.items.count)
        return ANSWER_NO;
    Answer answer = ANSWER_YES;
    for (size_t i = 0; answer == ANSWER_YES && i < a.items.count; i++)
        answer = are_equal(elaborator, a.items.items[i], b.items.items[i]);
    return answer;
}

// Of two equal numbers, strings or tuples, CPython may or may not make one object.
static Answer are_identical(Elaborator *elaborator, Value a, Value b) {
    if (a.kind == VALUE_BOOL && b.kind == VALUE_BOOL)
        return answer_of(a.integer == b.integer);
    const bool is_data = value_is_number(a) || a.kind == VALUE_STRING || value_is_sequence(a) ||
                         a.kind == VALUE_DICT;
    if (!is_data || a.kind != b.kind)
        return are_same_object(a, b);
    return are_equal(elaborator, a, b) == ANSWER_NO ? ANSWER_NO : ANSWER_UNKNOWN;
}

static Value value_of_answer(Elaborator *elaborator, Answer answer, bool is_negated) {
    return answer == ANSWER_UNKNOWN ? refuse_here(elaborator, "this comparison")
                                    : value_of_bool((answer == ANSWER_YES) != is_negated);
}

// Dictionaries

// They are kept as they were written, and of two entries with one key the later counts.
Value dict_lookup(Elaborator *elaborator, Value dict, Value key) {
    if (value_is_mutable(key))
        return refuse(elaborator, elaborator->context->span, "%s cannot be a key",
                      describe_value(elaborator, key));
    for (size_t i = dict.items.count; i > 0; i -= 2) {
        const Answer answer = are_equal(elaborator, dict.items.items[i - 2], key);
        if (answer != ANSWER_NO)
            return answer == ANSWER_YES ? dict.items.items[i - 1]
                                        : refuse_here(elaborator, "this key");
    }
    return value_of_kind(VALUE_ABSENT);
}

ValueList dict_entries(Elaborator *elaborator, Value dict) {
    Value *entries = ARENA_ARRAY(elaborator->arena, Value, dict.items.count);
    size_t count = 0;
    for (size_t i = 0; i < dict.items.count && charge(elaborator, 2); i += 2) {
        size_t place = 0;
        while (place < count &&
               are_equal(elaborator, entries[place], dict.items.items[i]) != ANSWER_YES)
            place += 2;
        if (place == count) {
            entries[place] = dict.items.items[i];
            count += 2;
        }
        entries[place + 1] = dict.items.items[i + 1];
    }
    return (ValueList){entries, count};
}

// Sequences

static bool iterate_range(Elaborator *elaborator, Value value, ValueList *items) {
    const Loop *loop = &value.opening->headers[0].loop;
    if (loop->min->kind != EXPR_INT || loop->extent->kind != EXPR_INT ||
        (loop->step && (loop->step->kind != EXPR_INT || loop->step->integer == 0)))
        return refuse_value(elaborator, value, "a range with constant bounds");
    const int64_t step = loop->step ? loop->step->integer : 1;
    const long double steps = ceill((long double)loop->extent->integer / (long double)step);
    const size_t count = steps > 0 ? (size_t)steps : 0;
    if (!charge(elaborator, count))
        return false;
    Value *numbers = ARENA_ARRAY(elaborator->arena, Value, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = value_of_integer((int64_t)((uint64_t)loop->min->integer + i * (uint64_t)step));
    *items = (ValueList){numbers, count};
    return true;
}

bool python_iterate(Elaborator *elaborator, Value value, ValueList *items) {
    if (is_range(value))
        return iterate_range(elaborator, value, items);
    if (value.kind == VALUE_STRING)
        return split_characters(elaborator, value.text, items);
    if (value.kind == VALUE_DICT) {
        const ValueList entries = dict_entries(elaborator, value);
        Value *keys = ARENA_ARRAY(elaborator->arena, Value, entries.count / 2);
        for (size_t i = 0; i < entries.count; i += 2)
            keys[i / 2] = entries.items[i];
        *items = (ValueList){keys, entries.count / 2};
        return !elaborator->abandoned;
    }
    if (!value_is_sequence(value))
        return refuse_value(elaborator, value, "a tuple, a list or a range");
    *items = value.items;
    return charge(elaborator, items->count);
}

Value concatenate(Elaborator *elaborator, Value first, int64_t times, ValueList second) {
    const size_t length = first.items.count;
    size_t repeated = 0;
    if (times > 0 && __builtin_mul_overflow(length, (size_t)times, &repeated))
        repeated = SIZE_MAX;
    if (!charge(elaborator, repeated) || !charge(elaborator, second.count))
        return value_of_kind(VALUE_INVALID);
    Value *items = ARENA_ARRAY(elaborator->arena, Value, repeated + second.count);
    for (size_t i = 0; i < repeated + second.count; i++)
        items[i] = i < repeated ? first.items.items[i % length] : second.items[i - repeated];
    return value_of_items(elaborator, first.kind, (ValueList){items, repeated + second.count});
}

static Value repeat(Elaborator *elaborator, Value sequence, int64_t times) {
    if (sequence.kind != VALUE_STRING)
        return concatenate(elaborator, sequence, times, (ValueList){0});
    const Value copies = concatenate(elaborator, value_around(elaborator, VALUE_TUPLE, sequence),
                                     times, (ValueList){0});
    return value_is_invalid(copies) ? copies : join_strings(elaborator, copies.items, TEXT(""));
}

static bool has_part(Elaborator *elaborator, Text whole, Text part) {
    for (size_t i = 0; i + part.length <= whole.length && charge(elaborator, 1 + part.length / 64);
         i++)
        if (text_equal((Text){whole.bytes + i, part.length}, part))
            return true;
    return false;
}

static Value contains(Elaborator *elaborator, Value item, Value whole, bool is_negated) {
    if (whole.kind == VALUE_STRING && item.kind == VALUE_STRING)
        return value_of_bool(is_negated != has_part(elaborator, whole.text, item.text));
    if (whole.kind == VALUE_DICT) {
        const Value found = dict_lookup(elaborator, whole, item);
        return value_is_invalid(found) ? found
                                       : value_of_bool(is_negated == (found.kind == VALUE_ABSENT));
    }
    // What TVM's arrays hold has changed between releases, and `i in (0, 1)` is never a condition.
    if (whole.kind == VALUE_STRING || whole.is_array || as_number(item).kind == VALUE_EXPR)
        return refuse_here(elaborator, "this use of 'in'");
    ValueList items = {0};
    if (!python_iterate(elaborator, whole, &items))
        return value_of_kind(VALUE_INVALID);
    Answer answer = ANSWER_NO;
    for (size_t i = 0; answer == ANSWER_NO && i < items.count; i++)
        answer = are_equal(elaborator, item, items.items[i]);
    return value_of_answer(elaborator, answer, is_negated);
}

// Strings and sequences are ordered by their first difference.
static Value order(Elaborator *elaborator, Operator operation, Value left, Value right) {
    if (left.kind == VALUE_STRING)
        return number_binary(elaborator, operation,
                             value_of_integer(text_compare(left.text, right.text)),
                             value_of_integer(0));
    for (size_t i = 0; i < left.items.count && i < right.items.count; i++) {
        const Value a = as_number(left.items.items[i]);
        const Value b = as_number(right.items.items[i]);
        const Answer answer = are_equal(elaborator, a, b);
        if (answer != ANSWER_YES)
            return answer == ANSWER_NO ? python_binary(elaborator, operation, a, b)
                                       : value_of_answer(elaborator, answer, false);
    }
    return number_binary(elaborator, operation, value_of_integer((int64_t)left.items.count),
                         value_of_integer((int64_t)right.items.count));
}

static bool has_items(Value value) {
    return (value_is_sequence(value) && !value.is_iterator) || value.kind == VALUE_STRING;
}

static Value sequence_binary(Elaborator *elaborator, Operator operation, Value left, Value right) {
    const bool are_alike = has_items(left) && has_items(right) && left.kind == right.kind;
    if (operation == OPERATOR_ADD && are_alike && left.kind == VALUE_STRING)
        return join_strings(elaborator, (ValueList){(Value[]){left, right}, 2}, TEXT(""));
    if (operation == OPERATOR_ADD && value_is_sequence(left) && value_is_sequence(right))
        return concatenate(elaborator, left, 1, right.items);
    if (operation == OPERATOR_MUL && has_items(left) && value_is_whole(right))
        return repeat(elaborator, left, right.integer);
    if (operation == OPERATOR_MUL && value_is_whole(left) && has_items(right))
        return repeat(elaborator, right, left.integer);
    if (operation == OPERATOR_BIT_OR && left.kind == VALUE_DICT && right.kind == VALUE_DICT)
        return concatenate(elaborator, left, 1, right.items);
    if (operation == OPERATOR_MOD && left.kind == VALUE_STRING)
        return refuse_here(elaborator, "formatting a string with '%'");
    const bool is_ordering = operation == OPERATOR_LT || operation == OPERATOR_LE ||
                             operation == OPERATOR_GT || operation == OPERATOR_GE;
    return is_ordering && are_alike ? order(elaborator, operation, left, right)
                                    : value_of_kind(VALUE_ABSENT);
}

static Value apply(Elaborator *elaborator, Operator operation, Value left, Value right) {
    bool truth;
    if ((operation == OPERATOR_AND || operation == OPERATOR_OR) && known_truth(left, &truth))
        return truth == (operation == OPERATOR_AND) ? right : left;
    if (operation == OPERATOR_IS || operation == OPERATOR_IS_NOT)
        return value_of_answer(elaborator, are_identical(elaborator, left, right),
                               operation == OPERATOR_IS_NOT);
    if (operation == OPERATOR_IN || operation == OPERATOR_NOT_IN)
        return contains(elaborator, left, right, operation == OPERATOR_NOT_IN);
    if (value_is_number(left) && value_is_number(right))
        return number_binary(elaborator, operation, left, right);
    if (operation == OPERATOR_EQ || operation == OPERATOR_NE)
        return value_of_answer(elaborator, are_equal(elaborator, left, right),
                               operation == OPERATOR_NE);
    return sequence_binary(elaborator, operation, left, right);
}

Value python_binary(Elaborator *elaborator, Operator operation, Value left, Value right) {
    const Value result = apply(elaborator, operation, left, right);
    if (result.kind != VALUE_ABSENT)
        return result;
    if (left.kind == VALUE_PATH || right.kind == VALUE_PATH) {
        refuse_value(elaborator, left.kind == VALUE_PATH ? left : right, "a value");
        return value_of_kind(VALUE_INVALID);
    }
    return refuse(elaborator, elaborator->context->span, "'%s' cannot be applied to %s and %s",
                  operator_spelling(operation), describe_value(elaborator, left),
                  describe_value(elaborator, right));
}

// Subscripts

// One bound of a slice, brought to where a walk in the direction of `step` can start or end.
static int64_t clamp_bound(int64_t bound, int64_t length, int64_t step) {
    const int64_t lowest = step < 0 ? -1 : 0;
    const int64_t position = bound < 0 ? bound + length : bound;
    return position < lowest ? lowest : position > length + lowest ? length + lowest : position;
}

static Value slice_items(Elaborator *elaborator, Value base, ValueList items, const Value *parts) {
    const int64_t length = (int64_t)items.count;
    int64_t step = 1;
    if (!value_to_integer(elaborator, parts[2], &step))
        return value_of_kind(VALUE_INVALID);
    int64_t start = step < 0 ? INT64_MAX : INT64_MIN;
    int64_t stop = step < 0 ? INT64_MIN : INT64_MAX;
    if (!value_to_integer(elaborator, parts[0], &start) ||
        !value_to_integer(elaborator, parts[1], &stop) || !charge(elaborator, items.count))
        return value_of_kind(VALUE_INVALID);
    if (step == 0)
        return refuse(elaborator, parts[2].span, "the step of a slice cannot be 0");
    stop = clamp_bound(stop, length, step);
    step = step > length ? length + 1 : step < -length ? -length - 1 : step;
    ValueVector taken = {0};
    for (int64_t i = clamp_bound(start, length, step); step > 0 ? i < stop : i > stop; i += step)
        VECTOR_PUSH(elaborator->arena, &taken, items.items[i]);
    if (base.kind == VALUE_STRING)
        return join_strings(elaborator, LIST_OF(ValueList, taken), TEXT(""));
    return value_of_items(elaborator, base.is_array ? VALUE_LIST : base.kind,
                          LIST_OF(ValueList, taken));
}

static Value pick_item(Elaborator *elaborator, Value base, ValueList items, Value index) {
    const int64_t length = (int64_t)items.count;
    int64_t position = length;
    if (!value_to_integer(elaborator, index, &position))
        return value_of_kind(VALUE_INVALID);
    if (position < -length || position >= length)
        return refuse(elaborator, index.span, "there is no item %" PRId64 " in %s of %" PRId64,
                      position, describe_value(elaborator, base), length);
    const Value item = items.items[position < 0 ? position + length : position];
    if (value_is_number(as_number(item)))
        note_loss(elaborator, "the constant", elaborator->context->span);
    return item;
}

Value python_subscript(Elaborator *elaborator, Value base, Value index) {
    if (base.kind == VALUE_DICT) {
        const Value found = dict_lookup(elaborator, base, index);
        return found.kind != VALUE_ABSENT
                   ? found
                   : refuse(elaborator, index.span, "the dictionary has no key %s",
                            quote_source(elaborator, index.span));
    }
    ValueList items = base.items;
    if (base.kind == VALUE_STRING && !split_characters(elaborator, base.text, &items))
        return value_of_kind(VALUE_INVALID);
    return index.kind == VALUE_SLICE ? slice_items(elaborator, base, items, index.items.items)
                                     : pick_item(elaborator, base, items, index);
}
