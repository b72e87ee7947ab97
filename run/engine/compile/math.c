// The math library, under TVM's names and those of C and CUDA.
#include <math.h>

#include "run/engine/compile/intrinsics.h"

#define MATH(name, result)                                                                         \
    static double math_##name(double x, double y, double z) {                                      \
        (void)y, (void)z;                                                                          \
        return result;                                                                             \
    }

// Each is worked out in double, and then rounded to its dtype.
#define MATH_LIBRARY(ROW)                                                                          \
    ROW(acos, acos(x))                                                                             \
    ROW(acosh, acosh(x))                                                                           \
    ROW(asin, asin(x))                                                                             \
    ROW(asinh, asinh(x))                                                                           \
    ROW(atan, atan(x))                                                                             \
    ROW(atan2, atan2(x, y))                                                                        \
    ROW(atanh, atanh(x))                                                                           \
    ROW(ceil, ceil(x))                                                                             \
    ROW(copysign, copysign(x, y))                                                                  \
    ROW(cos, cos(x))                                                                               \
    ROW(cosh, cosh(x))                                                                             \
    ROW(erf, erf(x))                                                                               \
    ROW(exp, exp(x))                                                                               \
    ROW(exp10, pow(10, x))                                                                         \
    ROW(exp2, exp2(x))                                                                             \
    ROW(fabs, fabs(x))                                                                             \
    ROW(fdividef, x / y)                                                                           \
    ROW(floor, floor(x))                                                                           \
    ROW(fma, fma(x, y, z))                                                                         \
    ROW(fmax, fmax(x, y))                                                                          \
    ROW(fmin, fmin(x, y))                                                                          \
    ROW(fmod, fmod(x, y))                                                                          \
    ROW(hypot, hypot(x, y))                                                                        \
    ROW(ldexp, x *exp2(y))                                                                         \
    ROW(log, log(x))                                                                               \
    ROW(log10, log10(x))                                                                           \
    ROW(log1p, log1p(x))                                                                           \
    ROW(log2, log2(x))                                                                             \
    ROW(nearbyint, nearbyint(x))                                                                   \
    ROW(nextafter, nextafter(x, y))                                                                \
    ROW(pow, pow(x, y))                                                                            \
    ROW(round, nearbyint(x))                                                                       \
    ROW(round_ties_away_from_zero, round(x))                                                       \
    ROW(rsqrt, 1 / sqrt(x))                                                                        \
    ROW(sigmoid, 1 / (1 + exp(-x)))                                                                \
    ROW(sin, sin(x))                                                                               \
    ROW(sinh, sinh(x))                                                                             \
    ROW(sqrt, sqrt(x))                                                                             \
    ROW(tan, tan(x))                                                                               \
    ROW(tanh, tanh(x))                                                                             \
    ROW(trunc, trunc(x))

MATH_LIBRARY(MATH)
MATH(nextafter32, nextafterf((float)x, (float)y))

#define MATH_ROW(name, result) {#name, math_##name},

static const struct {
    const char *name;
    MathFunction *function;
} MATH_ROWS[] = {MATH_LIBRARY(MATH_ROW)};

MathFunction *find_math(Text name) {
    for (size_t i = 0; i < COUNT_OF(MATH_ROWS); i++)
        if (text_is(name, MATH_ROWS[i].name))
            return MATH_ROWS[i].function;
    return NULL;
}

// C and CUDA call exp "expf", "__expf" or "hexp". C's round takes a tie away from zero.
MathFunction *find_extern_math(Text name) {
    if (text_starts_with(name, "__"))
        name = text_after(name, 2);
    if (name.length < 2 || text_starts_with(name, "round") || text_is(name, "hround"))
        return NULL;
    if (text_is(name, "habs"))
        return math_fabs;
    MathFunction *function = find_math(name);
    if (!function && name.bytes[name.length - 1] == 'f')
        function = find_math((Text){name.bytes, name.length - 1});
    return !function && name.bytes[0] == 'h' ? find_math(text_after(name, 1)) : function;
}

Components compile_math(Compiler *compiler, const Expr *call, MathFunction *function,
                        size_t first) {
    const size_t count = call->call.arguments.count - first;
    if (count < 1 || count > 3)
        refuse_call(compiler, call);
    Components operands[3];
    for (size_t i = 0; i < count; i++)
        operands[i] = compile_number(compiler, call_argument(call, first + i));
    const DType dtype = dtype_is_number(call->dtype) ? call->dtype : operands[0].dtype;
    const DType real = dtype_is_float(dtype) ? dtype : dtype_with_lanes(FLOAT64_DTYPE, dtype.lanes);
    if (function == math_nextafter && real.bits < 32)
        refuse_call(compiler, call);
    if (function == math_nextafter && real.bits == 32)
        function = math_nextafter32;
    const Components result = components_new(compiler, real);
    for (size_t i = 0; i < count; i++)
        operands[i] = convert_components(compiler, operands[i], real);
    for (int lane = 0; lane < dtype.lanes; lane++) {
        Instruction fields = {
            .opcode = OPCODE_MATH, .math = function, .dtype = dtype_element(real)};
        for (size_t i = 0; i < count; i++)
            fields.operands[i] = operands[i].items[lane];
        result.items[lane] = make_pure(&compiler->builder, fields);
    }
    return convert_components(compiler, result, dtype);
}
