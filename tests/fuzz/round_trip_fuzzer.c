// What fmt prints is the same program with the same comments, and formatting it changes nothing.
#include "ir/support/lines.h"
#include "source/format.h"
#include "source/readback.h"
#include "tests/fuzz/harness.h"

static void compare(void *before, const Definition *kernel, Reader *after,
                    const Definition *counterpart) {
    fuzz_require(reads_back(before, kernel, after, counterpart), "fmt keeps the program", after);
}

void fuzz_document(Reader *reader, Writer *out) {
    format_document(reader, out, (FormatOptions){0});
    if (reader_failed(reader))
        return;
    if (fuzz_is_plain(reader)) {
        fuzz_require_canonical(out, DIALECT_DETECT);
        visit_kernel_pairs(reader, writer_terminated(out), DIALECT_DETECT, compare, reader);
    }
    out->length = 0;
    format_document(reader, out, (FormatOptions){.replaces_file = true, .migrates = true});
    for (size_t i = 0; i < reader->diagnostics.list.count; i++) {
        const Diagnostic *report = &reader->diagnostics.list.items[i];
        fuzz_require(report->severity != SEVERITY_ERROR ||
                         find_text(text_of(report->message), " cannot be written for "),
                     "what fmt prints, --migrate takes or refuses by name", reader);
    }
}
