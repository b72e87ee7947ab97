// Equality and the hash are both read off the canonical bytes of analysis/equality/encode.h.
#include "analysis/equality/equal.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "analysis/equality/encode.h"

static Text canonical_bytes(Context *context, Node node) {
    Encoder encoder = {.arena = &context->arena};
    encode_node(&encoder, node);
    return encoder_text(&encoder);
}

static Text function_bytes(Context *context, const Function *function) {
    const Function nameless = function_without_symbol(context, function);
    return canonical_bytes(context, node_of(NODE_FUNCTION, &nameless));
}

bool functions_equal(Context *context, const Function *a, const Function *b) {
    return a == b || text_equal(function_bytes(context, a), function_bytes(context, b));
}

static StructuralHash hash_of(Text bytes) {
    const XXH128_hash_t digest = XXH3_128bits(bytes.bytes, bytes.length);
    StructuralHash hash;
    (void)snprintf(hash.text, sizeof hash.text, HASH_SCHEME ":%016" PRIx64 "%016" PRIx64,
                   digest.high64, digest.low64);
    return hash;
}

StructuralHash function_hash(Context *context, const Function *function) {
    return hash_of(function_bytes(context, function));
}

StructuralHash expr_hash(Context *context, const Expr *expr) {
    return hash_of(canonical_bytes(context, node_of(NODE_EXPR, expr)));
}
