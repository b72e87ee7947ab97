// A file, read one function at a time. The index of the file lives as long as the reader; each
// function lives in an arena that the next one reuses, so a huge module needs little memory.
//
//     for (size_t i = 0; i < reader->kernels.count; i++) {
//         const Kernel kernel = reader_kernel(reader, reader->kernels.items[i]);
//         if (kernel.function)
//             use(&reader->context, kernel.function);
//     }
#ifndef SOURCE_READER_H
#define SOURCE_READER_H

#include "ir/support/writer.h"
#include "parser/parser.h"

typedef struct {
    Dialect dialect;
    Text function;      // "name" or "Module.name"; empty for every kernel
    DefineList defines; // reading a kernel marks those that it uses
    const char *path;   // of the file, if the modules beside it may be read for what it imports
} ReadOptions;

// It points into itself, so it stays where it was opened. The zero value can be closed.
typedef struct {
    ReadOptions options;
    const Document *document;
    VECTOR(const Definition *) kernels; // those that the options select, in the order of the source
    size_t kernel_count;                // selected or not
    bool skips_python; // a kernel that needs a value from Python is no error, and is only counted
    size_t skipped;
    const Importer *importer;
    Diagnostics diagnostics;
    Context lasting; // holds the document
    Context context; // holds the function that was read last
} Reader;

// Indexes `source`, which is borrowed and has a NUL after it. Returns false, with an error
// reported, if there is no document. The reader must be closed either way.
bool reader_open(Reader *reader, Text source, ReadOptions options);
void reader_close(Reader *reader);

// Runs `work`. If memory runs out, cuts it short, reports an error and returns false.
bool reader_guard(Reader *reader, void (*work)(void *), void *argument);

// Both free what was read before, and give no result after reporting an error.
Kernel reader_kernel(Reader *reader, const Definition *definition);
const Expr *reader_attribute(Reader *reader, const Definition *definition, Loss *loss);

bool reader_selects(const Reader *reader, const Definition *kernel);

// Reports an error, and returns false, if no kernel is selected.
bool reader_require_kernel(Reader *reader);

// Reports an error, and returns false, if there is a -D that no kernel has used so far.
bool reader_require_defines_used(Reader *reader);

static inline bool reader_failed(const Reader *reader) {
    return reader->diagnostics.error_count > 0;
}

// The name of the class that a definition is in, or empty.
static inline Text module_name_of(const Definition *definition) {
    return definition->module ? definition->module->name : (Text){0};
}

// How much had been reported at some moment, so that an attempt can be taken back.
typedef struct {
    size_t count, error_count;
} ReportMark;

ReportMark reader_mark(const Reader *reader);
void reader_retract(Reader *reader, ReportMark mark);

// The first error since `mark`, or NULL. It is good until the next report.
const Diagnostic *reader_error_since(const Reader *reader, ReportMark mark);

// Puts what was reported in the order of the source. Notes stay with their diagnostics.
void reader_sort_reports(Reader *reader);

#endif
