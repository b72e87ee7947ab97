// Numbers, names and types.
#include "tests/support/random/generator.h"

#include "tests/support/hash.h"

size_t draw(Generator *generator, size_t count) {
    generator->state = hash_mix(generator->state, 1);
    return (size_t)(generator->state >> 16) % count;
}

// Few, so that they meet; and among them those that the printer must change or avoid.
Text random_name(Generator *generator) {
    static const char *const usual[] = {"i", "j", "n", "x", "A", "B", "x_1", "i_1", "v"};
    static const char *const awkward[] = {"T",     "I",   "range",  "in",    "Axis", "Module",
                                          "größe", "a.b", "2nd",    "",      "f",    "metadata",
                                          "float", "_",   "callee", "x_1_1", "min",  "cls"};
    return text_of(one_in(generator, 8) ? PICK(generator, awkward) : PICK(generator, usual));
}

Text random_string(Generator *generator) {
    static const Text strings[] = {
        {"", 0},        {"name", 4},   {"two words", 9}, {"\"'\\", 3},        {"a\nb\t\r", 5},
        {"é\x7F", 3},   {"nul\0x", 5}, {"# no", 4},      {"\xE2\x80\xA8", 3}, {"{x}", 3},
        {"float32", 7}, {"😀", 4},
    };
    return PICK(generator, strings);
}

Text random_key(Generator *generator) {
    static const char *const keys[] = {"pragma_unroll", "disable_unroll", "note", "a.b",
                                       "tirx.noalias",  "stage",          "\"\n"};
    return text_of(PICK(generator, keys));
}

Text random_scope(Generator *generator) {
    static const char *const scopes[] = {"global", "global",     "shared",          "local",
                                         "local",  "shared.dyn", "wmma.accumulator"};
    return text_of(PICK(generator, scopes));
}

DType random_index_dtype(Generator *generator) {
    return one_in(generator, 4) ? INT64_DTYPE : INT32_DTYPE;
}

DType random_scalar_dtype(Generator *generator) {
    static const DType usual[] = {{DTYPE_INT, 32, 1},   {DTYPE_INT, 32, 1},   {DTYPE_INT, 64, 1},
                                  {DTYPE_FLOAT, 32, 1}, {DTYPE_FLOAT, 16, 1}, {DTYPE_BOOL, 8, 1}};
    static const char *const rare[] = {"int8",
                                       "int16",
                                       "int4",
                                       "uint8",
                                       "uint16",
                                       "uint32",
                                       "uint64",
                                       "float64",
                                       "bfloat16",
                                       "float8_e3m4",
                                       "float8_e4m3",
                                       "float8_e4m3fn",
                                       "float8_e5m2",
                                       "float6_e2m3fn",
                                       "float6_e3m2fn",
                                       "float4_e2m1fn",
                                       "float8_e4m3fnuz",
                                       "float8_e8m0fnu",
                                       "float8_e5m2fnuz",
                                       "float8_e4m3b11fnuz"};
    DType dtype = PICK(generator, usual);
    if (one_in(generator, 4))
        dtype_parse(text_of(PICK(generator, rare)), &dtype);
    return dtype;
}

int random_lanes(Generator *generator) {
    static const int lanes[] = {2, 4, 4, 8, 3, -4};
    return PICK(generator, lanes);
}

DType random_dtype(Generator *generator) {
    const DType element = random_scalar_dtype(generator);
    return one_in(generator, 6) ? dtype_with_lanes(element, random_lanes(generator)) : element;
}

Type random_type(Generator *generator) {
    if (!one_in(generator, 5))
        return type_of_dtype(random_dtype(generator));
    if (one_in(generator, 8))
        return (Type){.kind = TYPE_TENSOR_MAP, .dtype = VOID_DTYPE};
    const DType element = one_in(generator, 3) ? VOID_DTYPE : random_scalar_dtype(generator);
    return pointer_type(element, random_scope(generator));
}
