// What Python and its library offer at compile time.
#ifndef PARSER_BUILTINS_PYTHON_H
#define PARSER_BUILTINS_PYTHON_H

#include "parser/elaborate/calls.h"

BuiltinList python_builtins(void);

// Whether Python has a function of this name with no import, be it one that irc evaluates or not.
bool is_python_builtin(Text name);

// What an import such as "math.pi" or "functools.reduce" stands for, or VALUE_ABSENT.
Value python_library(Text path);

Value call_python_function(Elaborator *elaborator, const Call *call);

// Both give VALUE_ABSENT if the receiver has no such member.
Value call_python_method(Elaborator *elaborator, const Call *call);
Value python_attribute(Elaborator *elaborator, Value receiver, Text name);

#endif
