// What names mean. A kernel has a scope for each body, unlike Python. A macro or a lambda sees its
// own names, then those of the place where it was defined, and last those of the file.
#ifndef PARSER_ELABORATE_NAMES_H
#define PARSER_ELABORATE_NAMES_H

#include "parser/elaborate/elaborator.h"

// One run of a piece of code: the kernel, a macro, a lambda, or a value from outside the kernel.
struct Activation {
    size_t base;               // its own names are at this level and above
    const Activation *definer; // the code that it is nested in, or NULL
    size_t defined;            // the level at which it was defined there
    const PythonScope *scope;  // where in the file it stands
    bool returns_value;        // `return` ends it, and not the kernel
};

typedef struct Binding Binding;
struct Binding {
    Value value;
    BindingRole role;
    bool awaits_use; // it only names something, which the IR will not show unless it is used
    Span span;
    Span used_by; // the last statement that read it
    size_t level;
    Binding *shadowed;
};

// Scopes close in the reverse order of their opening, each with the mark that it was given.
size_t scope_open(Elaborator *elaborator);
void scope_close(Elaborator *elaborator, size_t mark);

// Makes `activation` current, with a scope of its own that is to be closed.
size_t activation_enter(Elaborator *elaborator, Activation activation);

// Binds in the innermost scope. A new variable or buffer takes the name.
Binding *name_bind(Elaborator *elaborator, Text text, Span span, Value value);

// The binding that the current code sees, or NULL. It does not look outside the kernel.
Binding *name_find(const Elaborator *elaborator, Text name);

// The value of a name, wherever it is bound.
Value name_value(Elaborator *elaborator, Text text, Span span);

// What the file says (outer.c). Gives VALUE_ABSENT if nothing binds the name.
Value outer_value(Elaborator *elaborator, Text name, Span span, OuterName outer);

// The constant that -D fixes a size of this name and type to, or VALUE_ABSENT (given.c).
Value given_size(Elaborator *elaborator, Text name, Span span, Type type);

// `value`, or that constant if it is a new size that is about to be called `name`.
Value fixed_if_given(Elaborator *elaborator, Text name, Value value);

// The path that is `name` within `path`: T.axis and "S" make T.axis.S.
Value path_member(Elaborator *elaborator, Value path, Text name);

#endif
