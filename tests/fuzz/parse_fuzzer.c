// Any bytes give IR that can be shown, or an error.
#include "ir/verify.h"
#include "printer/json.h"
#include "printer/tree.h"
#include "tests/fuzz/harness.h"

void fuzz_document(Reader *reader, Writer *out) {
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Definition *definition = reader->kernels.items[i];
        const Function *function = reader_kernel(reader, definition).function;
        fuzz_require(function || reader_failed(reader), "a refusal has an error", reader);
        if (!function)
            continue;
        warn_if_ill_formed(&reader->context, function);
        print_tree_function(&reader->context, out, function, module_name_of(definition));
        print_json_function(&reader->context, out, function, module_name_of(definition));
    }
}
