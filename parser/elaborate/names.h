// What names mean. A kernel has a scope for each body, unlike Python. A function or a lambda sees
// its own names, then those of the code that defined it, and last those of the file.
#ifndef PARSER_ELABORATE_NAMES_H
#define PARSER_ELABORATE_NAMES_H

#include "parser/elaborate/elaborator.h"

// One run of a piece of code: the kernel, a call, a comprehension, or a statement outside the
// kernel. It outlives the run, for the sake of the functions that were defined in it.
struct Activation {
    Activation *definer; // the code that it is nested in, or NULL
    size_t defined;      // the level at which it was defined there
    const Document *document;
    Viewpoint viewpoint; // from which it sees the names of that document
    uint32_t end;        // of the statement of the file that it runs, or 0
    bool is_python;      // and not TVMScript: an assignment only names, and `for` counts now
    bool returns_value;  // `return` ends it, and not the kernel

    Activation *caller;
    size_t mark;      // of its outermost scope
    bool is_kept;     // its names will be wanted when it has ended
    bool has_ended;   // and then they are in `kept`
    bool has_mutable; // one of them has been a list or a dictionary
    TextMap kept;
};

typedef struct Binding Binding;
struct Binding {
    Value value;
    BindingRole role;
    bool awaits_use; // it only names something, which the IR will not show unless it is used
    bool is_read;
    Span span;
    Span used_by; // the last statement that read it
    Text name;
    const Activation *owner;
    size_t level;
    Binding *shadowed;
};

// Scopes close in the reverse order of their opening, each with the mark that it was given.
size_t scope_open(Elaborator *elaborator);
void scope_close(Elaborator *elaborator, size_t mark);

// Makes a copy of `activation` current, with a scope of its own, until it is left.
Activation *activation_enter(Elaborator *elaborator, Activation activation);
void activation_leave(Elaborator *elaborator);

// One for code that is written within the current code.
Activation activation_within(Elaborator *elaborator);

// Binds in the innermost scope. A new variable or buffer takes the name.
Binding *name_bind(Elaborator *elaborator, Text text, Span span, Value value);

// The binding that the current code sees, or NULL. It does not look in the file.
Binding *name_find(const Elaborator *elaborator, Text text);

// The value of a name, wherever it is bound. It may be VALUE_UNKNOWN.
Value name_value(Elaborator *elaborator, Text text, Span span);

// Whether the kernel's own code has used the name before, and found it to be T.
bool name_is_script(const Elaborator *elaborator, Text text);

#endif
