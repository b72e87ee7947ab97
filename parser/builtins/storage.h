// Storage that is named before it is allocated. When an attribute or a region of an outer block
// mentions a buffer of an inner one, TVM's printer declares it early and links the two by `data`:
//
//     A = T.Buffer((32,))
//     T.sblock_attr({"layout_map": {A: ...}})
//     with T.sblock("inner"):
//         A = T.sblock_alloc_buffer((32,), data=A.data)
//
// All buffers with one `data` are one storage, and several of them may be allocated. While the
// function is read each is a free buffer, also where it stands among a block's allocations.
#ifndef PARSER_BUILTINS_STORAGE_H
#define PARSER_BUILTINS_STORAGE_H

#include "ir/stmt.h"

// The free buffer with no data of its own that a pointer leads to, or NULL.
const Buffer *unallocated_storage(const Expr *data);

// Allocates each such storage once, in the innermost block that holds all its allocations, and
// declares there the other buffers over it that statements use.
const Function *allocate_named_storage(Context *context, const Function *function);

#endif
