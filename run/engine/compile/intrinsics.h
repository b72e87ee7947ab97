// The calls that can be executed. To add one, write a function that says what it does in terms of
// the builder's instructions, and give it a row in the table of the file where it belongs.
#ifndef RUN_ENGINE_COMPILE_INTRINSICS_H
#define RUN_ENGINE_COMPILE_INTRINSICS_H

#include "run/engine/compile/compiler.h"

// One row for each call that can be executed. `detail` tells apart the rows that share a function.
typedef struct Intrinsic Intrinsic;
struct Intrinsic {
    const char *name;
    Components (*compile)(Compiler *compiler, const Expr *call, const Intrinsic *row);
    size_t arguments; // at least
    int detail;
};

typedef struct {
    const Intrinsic *items;
    size_t count;
} IntrinsicList;

IntrinsicList atomic_intrinsics(void);
IntrinsicList packed_intrinsics(void);
IntrinsicList tile_reduction_intrinsics(void);
IntrinsicList warp_intrinsics(void);
IntrinsicList async_copy_intrinsics(void);
IntrinsicList matrix_intrinsics(void);
IntrinsicList tile_intrinsics(void);

Text string_argument(Compiler *compiler, const Expr *call, size_t index);

// A pointer, plus as many elements as the argument after it says.
Pointer pointer_argument(Compiler *compiler, const Expr *call, size_t index);

Components compile_tilelang_extern(Compiler *compiler, const Expr *call, Text name);
Instruction *emit_atomic(Compiler *compiler, MemoryAccess *access, ExprKind kind,
                         Instruction *value, Instruction *replacement);

// An atomic, whose operands are a pointer, a value and, to compare and swap, its replacement.
Components compile_update(Compiler *compiler, ExprKind kind, ExprList operands, Span span);

// The row of one of CUDA's atomics, as T.call_extern names it; or NULL.
const Intrinsic *find_extern_atomic(Text name);

// The elements at a pointer. Where there is a predicate and it is false, they are 0 and not read.
Components load_vector(Compiler *compiler, const Expr *call, Pointer pointer, int lanes,
                       Instruction *predicate);

// How a reduction or a scan joins two values.
typedef struct {
    ExprKind kind;
    bool keeps_nan;
} Combiner;

Instruction *make_combination(ProgramBuilder *builder, Combiner combiner, DType dtype,
                              Instruction *a, Instruction *b);

// The `value` of another lane of the block.
Instruction *emit_shuffle(Compiler *compiler, Instruction *value, Instruction *lane, Span span);
Components shuffle_all(Compiler *compiler, Components value, Instruction *lane, Span span);

// NULL if there is none of that name.
MathFunction *find_math(Text name);
MathFunction *find_extern_math(Text name);

// The function's arguments are those of the call from `first` on.
Components compile_math(Compiler *compiler, const Expr *call, MathFunction *function, size_t first);

// The index of a scan's step, and that of the step before it.
typedef struct {
    Instruction *here, *before, *is_first;
} ScanStep;

// Opens a loop along a scan. close_body ends it.
ScanStep open_scan(Compiler *compiler, Instruction *extent, bool reverse, Span span);

// Combines `value` with what an access holds, unless it is the first.
Instruction *accumulate_step(Compiler *compiler, Combiner combiner, MemoryAccess *so_far,
                             Instruction *value, Instruction *is_first);

#endif
