// The second phase: one definition at a time, from text to typed, scoped IR. Nothing is executed.
#ifndef PARSER_PARSER_H
#define PARSER_PARSER_H

#include "ir/comments.h"
#include "ir/stmt.h"
#include "parser/defines.h"
#include "parser/document/document.h"

// Something that a person wrote and the canonical text would not show.
typedef struct {
    const char *what; // "the constant 'TILE'", "the arithmetic '4 * 1024'"; NULL if nothing is lost
    Span span;
} Loss;

typedef struct {
    const Function *function; // NULL if an error was reported
    Comments comments;
    Loss loss;         // the first
    bool needs_python; // an error says that the kernel needs a value from running Python
    bool past_limit;   // reading it was given up, at a limit that no other dialect would lift
} Kernel;

// Gives the index of the module that `from` imports by a name such as ".common", or NULL.
typedef struct Importer Importer;
struct Importer {
    const Document *(*find)(const Importer *importer, const Document *from, Text name);
    void *state;
};

// What a kernel can draw on beyond its file. The zero value is nothing.
typedef struct {
    DefineList defines;
    const Importer *importer;
} Surroundings;

// Reads a DEFINITION_KERNEL. The result is in the context's arena, and borrows from the document.
Kernel parse_kernel(Context *context, const Document *document, const Definition *definition,
                    Surroundings surroundings);

// Reads a DEFINITION_ATTRIBUTE as a call, or returns NULL with an error reported. `loss` is as in
// Kernel.
const Expr *parse_module_attribute(Context *context, const Document *document,
                                   const Definition *definition, Surroundings surroundings,
                                   Loss *loss);

// Reads an expression that stands alone, such as a layout (an EXPR_LAYOUT) or an index map (an
// EXPR_LAMBDA over int32 variables, in which AXIS_SEPARATOR is the EXPR_STRING "|"). The names in
// T. may be written without it. A NUL follows `text`. Returns NULL with an error reported.
const Expr *parse_lone_expression(Context *context, Text text);

#endif
