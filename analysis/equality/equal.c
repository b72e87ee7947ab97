// Equality and the hash are both read off the canonical bytes of analysis/equality/encode.h.
#include "analysis/equality/equal.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

Text canonical_bytes(Context *context, Node node, Linker *linker) {
    Function nameless;
    if (node.class == NODE_FUNCTION) {
        nameless = function_without_symbol(context, node.address);
        node.address = &nameless;
    }
    Encoder encoder = {.arena = &context->arena, .linker = linker};
    encode_node(&encoder, node);
    return encoder_text(&encoder);
}

static Text function_bytes(Context *context, const Function *function) {
    return canonical_bytes(context, node_of(NODE_FUNCTION, function), NULL);
}

bool functions_equal(Context *context, const Function *a, const Function *b) {
    return a == b || text_equal(function_bytes(context, a), function_bytes(context, b));
}

StructuralHash hash_of(HashScheme scheme, Text bytes) {
    const XXH128_hash_t digest = XXH3_128bits(bytes.bytes, bytes.length);
    StructuralHash hash;
    (void)snprintf(hash.text, sizeof hash.text, "irc%c:%016" PRIx64 "%016" PRIx64,
                   '0' + (int)scheme, digest.high64, digest.low64);
    return hash;
}

StructuralHash function_hash(Context *context, const Function *function) {
    return hash_of(SCHEME_ALONE, function_bytes(context, function));
}
