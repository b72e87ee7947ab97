// Equality and the hash are both read off the canonical bytes of analysis/equality/encode.h.
#include "analysis/equality/equal.h"

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static Text encode_whole(Context *context, Encoder encoder, Node node) {
    Function nameless;
    if (node.class == NODE_FUNCTION) {
        nameless = function_without_symbol(context, node.address);
        node.address = &nameless;
    }
    encoder.arena = &context->arena;
    encode_node(&encoder, node);
    return encoder_text(&encoder);
}

bool functions_equal(Context *context, const Function *a, const Function *b) {
    return a == b || text_equal(encode_whole(context, (Encoder){0}, node_of(NODE_FUNCTION, a)),
                                encode_whole(context, (Encoder){0}, node_of(NODE_FUNCTION, b)));
}

static StructuralHash spell_hash(HashScheme scheme, XXH128_hash_t digest) {
    StructuralHash hash;
    (void)snprintf(hash.text, sizeof hash.text, "irc%c:%016" PRIx64 "%016" PRIx64,
                   '0' + (int)scheme, digest.high64, digest.low64);
    return hash;
}

StructuralHash hash_of(HashScheme scheme, Text bytes) {
    return spell_hash(scheme, XXH3_128bits(bytes.bytes, bytes.length));
}

uint64_t short_hash(Text bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.bytes, bytes.length, seed);
}

static void digest(void *state, Text bytes) {
    XXH3_128bits_update(state, bytes.bytes, bytes.length);
}

StructuralHash node_hash(Context *context, Node node, Linker *linker) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    digest(&state,
           encode_whole(context,
                        (Encoder){.linker = linker, .drain = digest, .drain_state = &state}, node));
    return spell_hash(SCHEME_ALONE, XXH3_128bits_digest(&state));
}

StructuralHash function_hash(Context *context, const Function *function) {
    return node_hash(context, node_of(NODE_FUNCTION, function), NULL);
}
