// The layouts that particular devices ask for. As in ir/layout/algebra.h, each returns NULL where
// the device has no such layout, and reports nothing.
#ifndef IR_LAYOUT_TARGETS_H
#define IR_LAYOUT_TARGETS_H

#include "ir/layout/layout.h"

// NVIDIA's tensor cores. Elements have `bits` bits.

// An operand in shared memory, swizzled over rows of 16 << swizzle_len bytes.
const Layout *layout_shared_operand(Context *context, int bits, int swizzle_len, ExprList shape);

// An accumulator in tensor memory, on the data path that PTX calls "A" to "G".
const Layout *layout_datapath(Context *context, Text name, int64_t rows, int64_t columns,
                              bool upper_half);

// The registers of a warpgroup that an instruction such as "16x256b" loads tensor memory into.
const Layout *layout_fragment(Context *context, Text instruction, int64_t rows, int64_t columns,
                              int bits);

const Layout *layout_row_per_thread(Context *context, const Expr *rows, const Expr *columns);

// The memories of AWS Trainium.

// `letters` has a P for each axis that runs over partitions, and an F for each that runs along one.
const Layout *layout_trainium(Context *context, Text letters, ExprList shape);

// Splits the F axis into the banks of the partial-sum memory.
const Layout *layout_banked(Context *context, const Layout *layout);

#endif
