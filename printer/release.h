// What each release of TVM can read. The script printer asks here before it uses a spelling that
// not every release has, and refuses by name what a release has no spelling for at all.
#ifndef PRINTER_RELEASE_H
#define PRINTER_RELEASE_H

#include "ir/dialect.h"

typedef enum {
    // Spellings. A release that lacks one says the same in another way.
    FEATURE_TIRX,             // tirx as T, and "tirx.noalias"; or else tir
    FEATURE_SBLOCK,           // T.sblock; or else T.block
    FEATURE_S_TIR_FLAG,       // @T.prim_func(s_tir=True)
    FEATURE_TYPE_PARAMETERS,  // def f[n]
    FEATURE_QUOTED_SIZES,     // T.Buffer(("n",))
    FEATURE_LET,              // x: T.let[T.int32] = e; or else x: T.int32 = e
    FEATURE_SCALARS,          // x = x + 1; or else x[0] = x[0] + 1
    FEATURE_VIEWS,            // A.view(8); or else T.decl_buffer
    FEATURE_ALLOC_BUFFER,     // T.alloc_buffer as a statement; or else T.decl_buffer with no data
    FEATURE_ALLOC_IN_SCOPE,   // T.alloc_shared and T.alloc_local
    FEATURE_ATTR_DICTIONARY,  // T.attr({key: value})
    FEATURE_UNROLL_FLAG,      // T.serial(n, unroll=False)
    FEATURE_UNROLL_FACTOR,    // T.serial(n, unroll=4)
    FEATURE_MESSAGE_PARTS,    // assert c, ("RuntimeError", ["part"])
    FEATURE_SLICES_AS_VALUES, // x = A[i:i + 4]; or else T.Ramp
    FEATURE_PREDICATES,       // A.vload([i], predicate=p); or else T.masked_load
    FEATURE_ANY_STEP, // range(0, n, step); or else T.serial, unless the step is a positive constant
    FEATURE_DATA_EXPRESSIONS, // data=T.address_of(A[4]); or else a variable that is bound to that
    FEATURE_TYPE_ARGUMENTS,   // T.reinterpret(T.handle().ty, x); or else "handle"
    FEATURE_TENSOR_MAP_TYPE,  // T.TensorMap(); or else T.handle("tensormap")
    FEATURE_TENSORS,          // @T.function, T.Tensor, T.Ptr, T.dynamic and ty=

    // Meanings. A release that lacks one cannot express the kernel.
    FEATURE_BLOCKS,
    FEATURE_THREAD_LOOPS,
    FEATURE_SHARED_THREAD_VARIABLES,
    FEATURE_ATTRIBUTE_STATEMENTS,
    FEATURE_POINTER_ATTRIBUTES,
    FEATURE_ERROR_KINDS,
    FEATURE_GRID_BARRIERS,
    FEATURE_TUPLES,
    FEATURE_PERSISTENCE,
    FEATURE_LAYOUTS,
    FEATURE_STRIDES,
    FEATURE_ELEMENT_OFFSETS,
    FEATURE_BROADCASTING_BUFFERS,
    FEATURE_AXIS_SEPARATORS,
    FEATURE_ALLOCATED_ADDRESSES,
    FEATURE_FREE_BUFFERS,
} Feature;

bool release_has(Dialect release, Feature feature);

// A meaning in the words of a message: "layouts".
const char *feature_name(Feature feature);

// How a release calls an operation.
typedef struct {
    const char *name; // without "T."
    bool
        dtype_first; // the dtype of the result goes before the arguments, and is dropped on reading
} OpSpelling;

OpSpelling release_op(Dialect release, const char *canonical_name);

// The canonical name of what a release calls `name`, or NULL if that is the same.
const char *release_op_named(Dialect release, Text name);

// `name` is the release's own. An operation that irc does not know may be a fork's, and passes.
bool release_lacks_op(Dialect release, Text name);

// The module that is imported as T: "tvm.script" and "tirx".
const char *release_package(Dialect release);
const char *release_module(Dialect release);

#endif
