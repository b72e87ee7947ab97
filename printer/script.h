// Canonical script, from IR alone: what TVM prints wherever that reads back as the same program,
// and the nearest spelling that does where it would not.
#ifndef PRINTER_SCRIPT_H
#define PRINTER_SCRIPT_H

#include "ir/comments.h"
#include "ir/dialect.h"
#include "ir/stmt.h"
#include "ir/support/writer.h"

// The zero value prints a function that stands alone, with no comments.
typedef struct {
    Text margin; // goes before every line
    Text module; // the class that the function is in, for calls to its other functions

    // The kernel's comments, and the file that their spans and the IR's refer to.
    const Comments *comments;
    Text source;

    // For somebody's source: leave out the T.reads and T.writes that were left to inference, and
    // keep check_well_formed=False.
    bool as_source;

    // The text is to replace `source`. Of two spellings that TVM does not always read alike, the
    // one that was typed stays.
    bool replaces_source;

    bool is_lowered; // passes have made the function from `source`

    // The release of TVM that is to read the text. DIALECT_DETECT stands for the canonical one.
    Dialect dialect;

    // Report what that release cannot express. Otherwise the kernel is taken to have come from it,
    // or from a fork of it, and such things keep their canonical spelling.
    bool strict;
} ScriptOptions;

// What the printed text needs from the file around it.
typedef struct {
    bool type_parameters;

    // The signature names a variable or a buffer, even as an extent in quotes, so Python can run
    // the `def` only under `from __future__ import annotations`.
    bool lazy_annotations;

    bool axis;     // it names Axis
    bool ir_space; // it names I
    bool metadata;
} ScriptNeeds;

// Writes from the decorator to the end of the last line, with no line ending after that.
ScriptNeeds print_function(Context *context, Writer *out, const Function *function,
                           const ScriptOptions *options);

// Writes one expression on one line, with every variable and buffer under its own name.
void print_expr(Context *context, Writer *out, const Expr *expr);

// Writes I.module_attrs(...) or its like.
void print_module_attribute(Context *context, Writer *out, const Expr *call, Dialect dialect);

#endif
