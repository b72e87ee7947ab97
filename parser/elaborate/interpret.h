// Statements that are plain Python, and not TVMScript: those of a function with no decorator, and
// those outside the kernel. Assignments name values, and branches and loops are taken now. There
// are no objects and no effects, but for the statements that a T. function adds to the kernel.
#ifndef PARSER_ELABORATE_INTERPRET_H
#define PARSER_ELABORATE_INTERPRET_H

#include "parser/elaborate/elaborator.h"

// Runs the statements from `first` on. Gives what they return, VALUE_ABSENT if they come to their
// end, or VALUE_INVALID if it is not known which way they go.
Value interpret(Elaborator *elaborator, const Syntax *first);

#endif
