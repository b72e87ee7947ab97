// The function that is being read: its decorator, its parameters, and the sizes that they mention.
#ifndef PARSER_ELABORATE_SIGNATURE_H
#define PARSER_ELABORATE_SIGNATURE_H

#include "ir/rewrite.h"
#include "parser/elaborate/frames.h"

struct Signature {
    const SyntaxFunction *syntax;
    Function function;
    PointerMap places; // from the Var or Buffer of a parameter to that Parameter
    BlockDraft root;   // takes the block buffers that no block is open for

    bool is_open;         // the parameters are being read
    bool in_quotes;       // and among them, a size that is written as a string
    TextMap sizes;        // from a name to the Var that the parameters have used it for
    TextMap declarations; // from a name to the Syntax that gives its type later on
    bool has_declarations;

    // T.match_buffer and its kin change a parameter after the body may have used it.
    Rewriter late_changes;
    bool has_late_changes;
    bool has_named_storage; // see parser/builtins/storage.h
    bool has_device_entry;  // and parser/builtins/device_entry.h
};

void signature_read(Elaborator *elaborator);

// The function, once its body is read, with the changes that were put off.
const Function *signature_finish(Elaborator *elaborator);

// A parameter can use a size that a later parameter or the body declares, or in quotes one that
// nothing does. Gives that variable, or VALUE_ABSENT if `name` is not one. `outer` says what the
// file makes of the name.
Value signature_declare(Elaborator *elaborator, Text name, Span span, OuterKind outer);

// That of a size which is declared with none: int64, but int32 after 0.27.
Type default_size_type(const Elaborator *elaborator);

// After 0.27, a parameter is the variable of the file that an earlier one used under its name.
void signature_note_outer_size(Elaborator *elaborator, Text name, const Var *size);

// A new size of the signature.
Value signature_size(Elaborator *elaborator, Text name, Span span, Type type);

// Whether `name = value` only declares a size that the signature has made already.
bool signature_redeclares(Elaborator *elaborator, Text name, Value value);

// An extent that is written as a string, such as "n * 2".
Value signature_quoted_size(Elaborator *elaborator, Value string);

// Makes a handle parameter a buffer. Returns false, in silence, if `handle` is no such parameter.
bool signature_match(Elaborator *elaborator, const Var *handle, const Buffer *buffer);

// Puts `shaped` in the place of a buffer parameter, which becomes an alias of it. Returns false, in
// silence, if `flat` is no parameter.
bool signature_reshape(Elaborator *elaborator, const Buffer *flat, Buffer *shaped);

// Whether a parameter, or a loop or binding round this place, gives the variable a value.
bool signature_defines(const Elaborator *elaborator, const Var *var);

// The thread variable that `var` is, or becomes throughout the function.
const Var *signature_thread(Elaborator *elaborator, const Var *var, Text thread);

// From here on `var` is the data pointer of `buffer`, in what has been read too.
void signature_replace_pointer(Elaborator *elaborator, const Var *var, const Buffer *buffer);

#endif
