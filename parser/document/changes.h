// Whether Python may change a list or a dictionary after it is made. The index notes each mention
// of a name that is not plainly harmless: a method call, a store, an argument, or an assignment.
// After the last two the question is asked again, of the parameter or of the other name.
#ifndef PARSER_DOCUMENT_CHANGES_H
#define PARSER_DOCUMENT_CHANGES_H

#include "parser/document/scope.h"

// Where the value of an expression goes.
typedef struct {
    enum { SINK_NOWHERE, SINK_NAMES, SINK_PARAMETER, SINK_ANYWHERE } kind;
    Span names;        // the targets of an assignment, or the function that is called
    Span keyword;      // of the parameter, or else empty,
    uint32_t position; // and then its place
} Sink;

// Notes the mentions in the expressions at `code`. They may run from `since` on, which in a loop
// is its start.
void note_mentions(Arena *arena, const Document *document, PythonScope *scope, Span code, Sink sink,
                   uint32_t since);

// Notes a target such as `shape[0]`, or `shape` before `+=`.
void note_change(Arena *arena, PythonScope *scope, Text name, Span span, uint32_t since);

// The place that may change the object that `owner` calls `name` before `kernel` is made, or the
// empty span. `is_nested` says that it holds lists or dictionaries, whose changes then count too.
Span first_change(Arena *arena, const Document *document, const PythonScope *owner, Text name,
                  bool is_nested, const Definition *kernel);

#endif
