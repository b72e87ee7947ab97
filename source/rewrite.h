// Writes a whole file again, with new text for its kernels. What becomes of the rest depends on
// what the file is:
//
// - A source imports TVM. Each kernel is replaced where it stands, and every other byte stays.
// - A dump has only definitions and comments, and is laid out as TVM would print it: the header,
//   each module's members in TVM's order, one blank line between definitions.
// - A log is anything else. Its headers and modules are a dump's, and the text between stays.
#ifndef SOURCE_REWRITE_H
#define SOURCE_REWRITE_H

#include "ir/support/map.h"
#include "printer/script.h"
#include "source/reader.h"

typedef struct {
    // Reads a kernel and prints its new text. After an error, it need write nothing.
    ScriptNeeds (*print_kernel)(void *state, const Definition *kernel, Writer *out,
                                ScriptOptions options);
    void *state;

    PointerMap kept; // the definitions of the kernels that stay as they are

    // The result is to replace the file. A dump keeps its byte-order mark and its line endings, and
    // a module keeps what its class line and attributes say beyond their canonical text. Otherwise,
    // if the reader selects one function, that alone is written, as a dump.
    bool replaces_file;

    // The release that the kernels are spelled for. With DIALECT_DETECT each keeps its own.
    Dialect dialect;
    bool strict; // as in ScriptOptions

    bool mends_imports; // of a source, to suit the new text
} Rewrite;

// `out` starts empty. Errors are reported to the reader, in the order of the source.
void rewrite_document(Reader *reader, Writer *out, const Rewrite *rewrite);

// The lines that TVM prints above a dump, each for what the text below uses.
typedef struct {
    bool future, type_var, ir, tirx, relax;
    Dialect dialect; // DIALECT_DETECT stands for the canonical one
} DumpHeader;

// Ends with a blank line.
void write_dump_header(Writer *out, DumpHeader header);

#endif
