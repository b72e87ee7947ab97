// Python's own values (numbers, strings, tuples, lists and dictionaries) and what its operators
// make of them. The answer is CPython's, or a refusal: where an integer passes 64 bits, where
// CPython raises, and where its answer depends on which objects it happens to share.
#ifndef PARSER_ELABORATE_OBJECTS_H
#define PARSER_ELABORATE_OBJECTS_H

#include "parser/elaborate/elaborator.h"

// Whether Python knows the truth of the value without running the kernel.
bool known_truth(Value value, bool *truth);

// bool(value), of which a constant of the IR has one too.
bool value_to_truth(Elaborator *elaborator, Value value, bool *truth);

// str(value).
Value value_to_string(Elaborator *elaborator, Value value);

// The items of a tuple, a list, a string or a range with constant bounds, or the keys of a
// dictionary.
bool python_iterate(Elaborator *elaborator, Value value, ValueList *items);

// The entries of a dictionary, with each key once.
ValueList dict_entries(Elaborator *elaborator, Value dict);

// Gives VALUE_ABSENT if there is no such key.
Value dict_lookup(Elaborator *elaborator, Value dict, Value key);

// The items of `first`, `times` over, and then `second`.
Value concatenate(Elaborator *elaborator, Value first, int64_t times, ValueList second);

// Of strings.
Value join_strings(Elaborator *elaborator, ValueList strings, Text separator);

// Neither operand is IR, unless the operator is `is` or `in`.
Value python_binary(Elaborator *elaborator, Operator operation, Value left, Value right);

// Of a tuple, a list, a string or a dictionary.
Value python_subscript(Elaborator *elaborator, Value base, Value index);

// Both operands are numbers (numbers.c). Gives VALUE_ABSENT if the operator takes no such numbers.
Value number_binary(Elaborator *elaborator, Operator operation, Value left, Value right);

static inline double real_of(Value number) {
    return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}

#endif
