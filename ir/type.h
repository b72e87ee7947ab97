// A dtype is what a register holds, and every expression has one. A type says more where a dtype
// cannot: what a pointer points to, and what a tuple holds.
#ifndef IR_TYPE_H
#define IR_TYPE_H

#include "ir/support/text.h"

typedef enum {
    DTYPE_UNKNOWN, // the result of a call that irc does not know: it goes with any other
    DTYPE_VOID,    // no value in a register: a call with no result, a list, a region
    DTYPE_HANDLE,  // a pointer or a string
    DTYPE_BOOL,
    DTYPE_INT,
    DTYPE_UINT,
    DTYPE_FLOAT,
    DTYPE_BFLOAT,
    DTYPE_FLOAT8_E3M4,
    DTYPE_FLOAT8_E4M3,
    DTYPE_FLOAT8_E4M3B11FNUZ,
    DTYPE_FLOAT8_E4M3FN,
    DTYPE_FLOAT8_E4M3FNUZ,
    DTYPE_FLOAT8_E5M2,
    DTYPE_FLOAT8_E5M2FNUZ,
    DTYPE_FLOAT8_E8M0FNU,
    DTYPE_FLOAT6_E2M3FN,
    DTYPE_FLOAT6_E3M2FN,
    DTYPE_FLOAT4_E2M1FN,
    DTYPE_CODE_COUNT
} DTypeCode;

typedef struct {
    uint8_t code; // a DTypeCode
    uint8_t bits;
    int16_t lanes; // 1 for a scalar; -n for a scalable vector of vscale * n lanes
} DType;

#define UNKNOWN_DTYPE ((DType){DTYPE_UNKNOWN, 0, 1})
#define VOID_DTYPE ((DType){DTYPE_VOID, 0, 1})
#define HANDLE_DTYPE ((DType){DTYPE_HANDLE, 64, 1})
#define BOOL_DTYPE ((DType){DTYPE_BOOL, 8, 1})
#define INT32_DTYPE ((DType){DTYPE_INT, 32, 1})
#define INT64_DTYPE ((DType){DTYPE_INT, 64, 1})
#define UINT32_DTYPE ((DType){DTYPE_UINT, 32, 1})
#define UINT64_DTYPE ((DType){DTYPE_UINT, 64, 1})
#define FLOAT32_DTYPE ((DType){DTYPE_FLOAT, 32, 1})
#define FLOAT64_DTYPE ((DType){DTYPE_FLOAT, 64, 1})

static inline bool dtype_equal(DType a, DType b) {
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

static inline bool dtype_is_unknown(DType dtype) {
    return dtype.code == DTYPE_UNKNOWN;
}

// Signed or unsigned, of any number of lanes; not bool.
static inline bool dtype_is_integer(DType dtype) {
    return dtype.code == DTYPE_INT || dtype.code == DTYPE_UINT;
}

// Bool, integer or floating point.
static inline bool dtype_is_number(DType dtype) {
    return dtype.code != DTYPE_UNKNOWN && dtype.code != DTYPE_VOID && dtype.code != DTYPE_HANDLE;
}

// Any floating-point format.
static inline bool dtype_is_float(DType dtype) {
    return dtype_is_number(dtype) && !dtype_is_integer(dtype) && dtype.code != DTYPE_BOOL;
}

// A scalar int32 or int64.
static inline bool dtype_is_index(DType dtype) {
    return dtype.code == DTYPE_INT && dtype.bits >= 32 && dtype.lanes == 1;
}

static inline DType dtype_with_lanes(DType dtype, int lanes) {
    return (DType){dtype.code, dtype.bits, (int16_t)lanes};
}

static inline DType dtype_element(DType dtype) {
    return dtype_with_lanes(dtype, 1);
}

// The bits of one value, all lanes together; for a scalable vector, when vscale is 1.
static inline int64_t dtype_total_bits(DType dtype) {
    return (int64_t)dtype.bits * (dtype.lanes < 0 ? -dtype.lanes : dtype.lanes);
}

// The range of an integer or bool dtype. Constants are int64, so that of uint64 stops at INT64_MAX.
int64_t dtype_min(DType dtype);
int64_t dtype_max(DType dtype);

// The range of finite values of a floating-point dtype.
double dtype_float_min(DType dtype);
double dtype_float_max(DType dtype);

// Reads a name such as "float16x4" or "int8xvscalex4". Older spellings are read too.
bool dtype_parse(Text name, DType *dtype);

// Whether TVM has a name for it, such as T.float16x4. Any dtype can be written as a string.
bool dtype_has_script_name(DType dtype);

// Offers the usual dtype names as corrections.
void dtype_suggest(Suggestion *suggestion);

typedef struct {
    char text[sizeof "float8_e4m3b11fnuzxvscalex32768"];
} DTypeName;

// For use within one expression: printf("%s", dtype_name(dtype).text).
DTypeName dtype_name(DType dtype);

typedef enum {
    TYPE_SCALAR,     // a dtype, vectors included; as a return type, void means none
    TYPE_POINTER,    // to `dtype`, which is void for a plain T.handle, in `scope`
    TYPE_TENSOR_MAP, // a pointer to a TMA descriptor
    TYPE_TUPLE,
} TypeKind;

typedef struct Type Type;
struct Type {
    TypeKind kind;
    DType dtype;
    union {
        Text scope;
        struct {
            const Type *fields;
            size_t field_count;
        };
    };
};

static inline Type pointer_type(DType element, Text scope) {
    return (Type){.kind = TYPE_POINTER, .dtype = element, .scope = scope};
}

// The type that a dtype stands for. That of a handle is a plain T.handle.
static inline Type type_of_dtype(DType dtype) {
    if (dtype.code == DTYPE_HANDLE)
        return pointer_type(VOID_DTYPE, TEXT("global"));
    return (Type){.kind = TYPE_SCALAR, .dtype = dtype};
}

// The dtype of a value of this type.
static inline DType type_dtype(Type type) {
    return type.kind == TYPE_SCALAR  ? type.dtype
           : type.kind == TYPE_TUPLE ? VOID_DTYPE
                                     : HANDLE_DTYPE;
}

bool type_equal(Type a, Type b);

#endif
