#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "ir/support/lines.h"
#include "source/format.h"
#include "source/imports.h"

void fuzz_require(bool holds, const char *promise, const Reader *reader) {
    if (holds)
        return;
    (void)fprintf(stderr, "broken promise: %s\n", promise);
    for (size_t i = 0; i < reader->diagnostics.list.count; i++)
        (void)fprintf(stderr, "reported: %s\n", reader->diagnostics.list.items[i].message);
    if (reader->document)
        (void)fprintf(stderr, "%.*s\n", TEXT_ARGS(reader->document->source));
    abort();
}

void fuzz_require_canonical(Writer *text, Dialect to) {
    Reader reader;
    Writer again = {0};
    if (reader_open(&reader, writer_terminated(text), (ReadOptions){0}))
        format_document(&reader, &again, (FormatOptions){.to = to});
    fuzz_require(!reader_failed(&reader), "what irc prints, it reads", &reader);
    fuzz_require(text_equal(writer_text(text), writer_text(&again)),
                 "what irc prints, fmt leaves as it is", &reader);
    writer_free(&again);
    reader_close(&reader);
}

bool fuzz_is_plain(const Reader *reader) {
    const ScriptNeeds everything = {.axis = true, .ir_space = true};
    for (size_t i = 0; i < reader->kernels.count; i++)
        if (reader->kernels.items[i]->format_off ||
            taken_name(reader->document, reader->kernels.items[i], everything))
            return false;
    return !reader->document->imports_tvm;
}

// NOLINTBEGIN(readability-identifier-naming): the name is libFuzzer's
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Writer input = {0};
    Writer out = {0};
    Reader reader;
    write_text(&input, (Text){(const char *)bytes, length});
    if (reader_open(&reader, writer_terminated(&input), (ReadOptions){0}))
        fuzz_document(&reader, &out);
    for (size_t i = 0; i < reader.diagnostics.list.count; i++) {
        const Span span = reader.diagnostics.list.items[i].span;
        fuzz_require(span.start <= span.end &&
                         span.end <= (reader.document ? reader.document->source.length : length),
                     "a diagnostic points into the file", &reader);
    }
    reader_close(&reader);
    writer_free(&out);
    writer_free(&input);
    return 0;
}
// NOLINTEND(readability-identifier-naming)
