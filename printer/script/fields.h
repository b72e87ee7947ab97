// The arguments that describe a buffer, from its shape on, in whatever statement defines it.
#ifndef PRINTER_SCRIPT_FIELDS_H
#define PRINTER_SCRIPT_FIELDS_H

#include "printer/script/printer.h"

// A definition while it is being written.
typedef struct {
    Printer *printer;
    const Buffer *buffer;
    ScriptFrame *frame; // that it is defined in
    bool with_data;     // it is written as a declaration
    bool with_scope;    // the name of the function does not tell the scope
    bool is_parameter;
    bool is_match;
    VECTOR(const Var *) introduced; // to be declared together, on the line before
} BufferText;

// From the shape to the last argument.
void print_fields(BufferText *text);

// For a statement that takes only some of them. The variables that these introduce must then be
// declared.
void print_field(BufferText *text, const Expr *field);
void print_scope_argument(Printer *printer, Text scope);
void declare_introduced(const BufferText *text);

// A name for the buffer's data, in a release where that needs a line of its own.
Text name_pointer(const BufferText *text);

#endif
