// What the new text of a kernel needs from the Python file around it, and how to supply it.
#ifndef SOURCE_IMPORTS_H
#define SOURCE_IMPORTS_H

#include "printer/script.h"
#include "source/reader.h"

enum {
    IMPORT_FUTURE = 1 << 0,
    IMPORT_IR = 1 << 1,
    IMPORT_TIRX = 1 << 2,
    IMPORT_AXIS = 1 << 3,
    IMPORT_DIALECT = 1 << 4, // the imports that there are must name the new dialect
};

// A set of the above.
typedef unsigned ImportNeeds;

// What is lacking for the new text of `kernel`, which has these needs.
ImportNeeds missing_imports(const Document *document, const Definition *kernel, Dialect dialect,
                            ScriptNeeds needs);

// A name that the new text uses and that means something else where the kernel stands, or NULL.
const char *taken_name(const Document *document, const Definition *kernel, ScriptNeeds needs);

// The statement for the first of the needs, or NULL if none of them is a new import.
const char *import_statement(Arena *arena, Dialect dialect, ImportNeeds needs);

// Edits the imports of `text`, a whole file. The reader lends its memory.
void mend_imports(Reader *reader, Writer *text, Dialect dialect, ImportNeeds needs);

// The release that a kernel is spelled for: the one that is wanted, or with DIALECT_DETECT its own.
Dialect output_dialect(const Definition *kernel, Dialect wanted);

// Whether a function is written `def name[...]`, as only Python 3.12 and later allow.
bool has_type_parameters(Text source, const Definition *definition);

#endif
