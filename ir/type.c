// The names and ranges of dtypes, from one table.
#include "ir/type.h"

#include <float.h>

typedef struct {
    const char *name;
    uint8_t bits;    // what the bare name stands for
    bool sized;      // the name is followed by a number of bits
    double min, max; // of a floating-point format that has one width
} Format;

static const Format formats[DTYPE_CODE_COUNT] = {
    [DTYPE_UNKNOWN] = {"unknown", 0, false, 0, 0},
    [DTYPE_VOID] = {"void", 0, false, 0, 0},
    [DTYPE_HANDLE] = {"handle", 64, false, 0, 0},
    [DTYPE_BOOL] = {"bool", 8, false, 0, 0},
    [DTYPE_INT] = {"int", 32, true, 0, 0},
    [DTYPE_UINT] = {"uint", 32, true, 0, 0},
    [DTYPE_FLOAT] = {"float", 32, true, 0, 0},
    [DTYPE_BFLOAT] = {"bfloat", 16, true, -FLT_MAX, FLT_MAX},
    [DTYPE_FLOAT8_E3M4] = {"float8_e3m4", 8, false, -31, 31},
    [DTYPE_FLOAT8_E4M3] = {"float8_e4m3", 8, false, -448, 448},
    [DTYPE_FLOAT8_E4M3B11FNUZ] = {"float8_e4m3b11fnuz", 8, false, 0, 30},
    [DTYPE_FLOAT8_E4M3FN] = {"float8_e4m3fn", 8, false, -448, 448},
    [DTYPE_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 8, false, 0, 448},
    [DTYPE_FLOAT8_E5M2] = {"float8_e5m2", 8, false, -57344, 57344},
    [DTYPE_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 8, false, 0, 57344},
    [DTYPE_FLOAT8_E8M0FNU] = {"float8_e8m0fnu", 8, false, 0, 0x1p128},
    [DTYPE_FLOAT6_E2M3FN] = {"float6_e2m3fn", 6, false, -7.5, 7.5},
    [DTYPE_FLOAT6_E3M2FN] = {"float6_e3m2fn", 6, false, -28, 28},
    [DTYPE_FLOAT4_E2M1FN] = {"float4_e2m1fn", 4, false, -6, 6},
};

static const struct {
    const char *name;
    DTypeCode code;
} older_names[] = {
    {"e4m3_float8", DTYPE_FLOAT8_E4M3FN},
    {"e5m2_float8", DTYPE_FLOAT8_E5M2},
    {"e2m1_float4", DTYPE_FLOAT4_E2M1FN},
};

int64_t dtype_min(DType dtype) {
    return dtype.code == DTYPE_INT ? -dtype_max(dtype) - 1 : 0;
}

int64_t dtype_max(DType dtype) {
    if (dtype.code == DTYPE_BOOL)
        return 1;
    const int bits = dtype.code == DTYPE_INT ? dtype.bits - 1 : dtype.bits;
    return bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
}

double dtype_float_min(DType dtype) {
    return dtype.code == DTYPE_FLOAT ? -dtype_float_max(dtype) : formats[dtype.code].min;
}

double dtype_float_max(DType dtype) {
    if (dtype.code != DTYPE_FLOAT)
        return formats[dtype.code].max;
    return dtype.bits == 16 ? 65504 : dtype.bits == 32 ? FLT_MAX : DBL_MAX;
}

static bool take_word(Text *text, const char *word) {
    if (!text_starts_with(*text, word))
        return false;
    *text = text_after(*text, strlen(word));
    return true;
}

// Returns 0 if there is no number, or it is too large for a count of lanes.
static int take_number(Text *text) {
    int number = 0;
    while (text->length > 0 && text->bytes[0] >= '0' && text->bytes[0] <= '9') {
        number = number * 10 + (text->bytes[0] - '0');
        if (number == 0 || number > INT16_MAX)
            return 0;
        *text = text_after(*text, 1);
    }
    return number;
}

static bool has_width(DTypeCode code, int bits) {
    if (code == DTYPE_FLOAT)
        return bits == 16 || bits == 32 || bits == 64;
    return code == DTYPE_BFLOAT ? bits == 16 : bits >= 1 && bits <= UINT8_MAX;
}

// Reads what follows the name of a format: its bits, if it takes them, and its lanes.
static bool parse_width(DTypeCode code, Text rest, DType *dtype) {
    int bits = formats[code].bits;
    if (formats[code].sized && rest.length > 0 && rest.bytes[0] != 'x') {
        bits = take_number(&rest);
        if (!has_width(code, bits))
            return false;
    }
    int lanes = 1;
    if (take_word(&rest, "xvscalex"))
        lanes = -take_number(&rest);
    else if (take_word(&rest, "x"))
        lanes = take_number(&rest);
    if (lanes == 0 || rest.length > 0 || (code == DTYPE_VOID && lanes != 1))
        return false;
    *dtype = (DType){(uint8_t)code, (uint8_t)bits, (int16_t)lanes};
    return true;
}

static bool starts_a_dtype(char letter) {
    return letter == 'b' || letter == 'e' || letter == 'f' || letter == 'h' || letter == 'i' ||
           letter == 'u' || letter == 'v';
}

bool dtype_parse(Text name, DType *dtype) {
    if (name.length == 0) {
        *dtype = VOID_DTYPE;
        return true;
    }
    // Every call in a script is asked whether it names a dtype, and most that do name one of these.
    if (text_equal(name, TEXT("int64")) || text_equal(name, TEXT("float32"))) {
        *dtype = name.bytes[0] == 'i' ? (DType){DTYPE_INT, 64, 1} : (DType){DTYPE_FLOAT, 32, 1};
        return true;
    }
    if (!starts_a_dtype(name.bytes[0]))
        return false;
    for (DTypeCode code = DTYPE_VOID; code < DTYPE_CODE_COUNT; code++) {
        Text rest = name;
        if (name.bytes[0] == formats[code].name[0] && take_word(&rest, formats[code].name) &&
            parse_width(code, rest, dtype))
            return true;
    }
    for (size_t i = 0; name.bytes[0] == 'e' && i < COUNT_OF(older_names); i++) {
        Text rest = name;
        if (take_word(&rest, older_names[i].name))
            return parse_width(older_names[i].code, rest, dtype);
    }
    return false;
}

bool dtype_has_script_name(DType dtype) {
    if (dtype_is_integer(dtype) && dtype.bits != 8 && dtype.bits != 16 && dtype.bits != 32 &&
        dtype.bits != 64)
        return false;
    const bool has_vectors = dtype.code != DTYPE_BOOL && dtype.code != DTYPE_BFLOAT;
    const int lanes = dtype.lanes;
    return lanes == 1 || (has_vectors && lanes > 1 && lanes <= 64 && (lanes & (lanes - 1)) == 0);
}

void dtype_suggest(Suggestion *suggestion) {
    static const char *const sized[] = {"float32", "float16", "float64", "bfloat16",
                                        "int32",   "int64",   "int16",   "int8",
                                        "uint32",  "uint64",  "uint16",  "uint8"};
    for (size_t i = 0; i < COUNT_OF(sized); i++)
        suggestion_offer(suggestion, text_of(sized[i]));
    for (DTypeCode code = DTYPE_VOID; code < DTYPE_CODE_COUNT; code++)
        if (!formats[code].sized)
            suggestion_offer(suggestion, text_of(formats[code].name));
}

// Names are printed for most constants, and printf would be most of the cost.
static char *append_number(char *end, int number) {
    if (number >= 10)
        end = append_number(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

DTypeName dtype_name(DType dtype) {
    DTypeName name = {{0}};
    char *end = stpcpy(name.text, formats[dtype.code].name);
    if (formats[dtype.code].sized)
        end = append_number(end, dtype.bits);
    if (dtype.lanes < 0)
        append_number(stpcpy(end, "xvscalex"), -dtype.lanes);
    else if (dtype.lanes > 1)
        append_number(stpcpy(end, "x"), dtype.lanes);
    return name;
}

bool type_equal(Type a, Type b) {
    if (a.kind != b.kind)
        return false;
    switch (a.kind) {
    case TYPE_SCALAR:
        return dtype_equal(a.dtype, b.dtype);
    case TYPE_POINTER:
        return dtype_equal(a.dtype, b.dtype) && text_equal(a.scope, b.scope);
    case TYPE_TENSOR_MAP:
        return true;
    case TYPE_TUPLE:
        break;
    }
    if (a.field_count != b.field_count)
        return false;
    for (size_t i = 0; i < a.field_count; i++)
        if (!type_equal(a.fields[i], b.fields[i]))
            return false;
    return true;
}
