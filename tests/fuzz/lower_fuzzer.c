// A kernel is refused, or lowers to canonical text that computes what it did.
#include "source/pipeline.h"
#include "tests/fuzz/harness.h"

void fuzz_document(Reader *reader, Writer *out) {
    const Pipeline pipeline = {.passes = lower_passes(), .to = DIALECT_0_27};
    lower_document(reader, out, &pipeline);
    if (reader_failed(reader))
        return;
    if (fuzz_is_plain(reader))
        fuzz_require_canonical(out, pipeline.to);
    verify_document(reader, &pipeline, (RunRequest){.budget = VERIFY_BUDGET >> 14},
                    USUAL_TOLERANCE);
    for (size_t i = 0; i < reader->diagnostics.list.count; i++)
        fuzz_require(
            !text_starts_with(text_of(reader->diagnostics.list.items[i].message), "lowering "),
            "the result does what the source does", reader);
}
