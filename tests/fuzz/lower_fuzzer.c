// A kernel is refused, or lowers to canonical text that touches the addresses that it did.
#include "source/pipeline.h"
#include "tests/fuzz/harness.h"

void fuzz_document(Reader *reader, Writer *out) {
    Pipeline pipeline = {.passes = lower_passes(), .haste = 10};
    lower_document(reader, out, &pipeline);
    if (reader_failed(reader))
        return;
    if (fuzz_is_plain(reader))
        fuzz_require_canonical(out);
    out->length = 0;
    pipeline.verify = true;
    lower_document(reader, out, &pipeline);
    fuzz_require(!reader_failed(reader), "the result does what the source does", reader);
}
