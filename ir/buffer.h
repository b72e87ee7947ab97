// Buffers: typed, shaped views of storage. Like a variable, a buffer is its address, so changing a
// field means making a new buffer and sending every use there (ir/rewrite.h does that).
#ifndef IR_BUFFER_H
#define IR_BUFFER_H

#include "ir/layout/layout.h"

enum { DEFAULT_ALIGNMENT = 64 };

typedef enum {
    BUFFER_PARAMETER,
    BUFFER_ALLOCATED, // owns its storage: by a STMT_BUFFER, or in a block
    BUFFER_DECLARED,  // by a STMT_BUFFER, over `data`; in "tmem", over `allocated_addr` instead
    BUFFER_MATCHED,   // in a block, over `region`
    BUFFER_FREE,      // used and never defined, which TVM prints as A = T.Buffer(...) in a body
} BufferOrigin;

struct Buffer {
    Text name;
    BufferOrigin origin;
    DType dtype;
    ExprList shape;
    ExprList strides;         // none, or one for each axis
    const Expr *elem_offset;  // buffer_new turns NULL into a zero
    const Expr *data;         // a pointer, or NULL
    const Expr *region;       // an EXPR_REGION, or NULL
    Text scope;               // buffer_new turns "" into "global"
    int64_t alignment;        // in bytes; buffer_new turns 0 into DEFAULT_ALIGNMENT
    int64_t offset_factor;    // buffer_new turns 0 into 1
    bool broadcasts;          // buffer_type="auto": an axis of extent 1 ignores its index
    uint64_t axis_separators; // bit k is set when a new group of axes starts at axis k
    const Layout *layout;     // NULL is layout=None
    ExprList allocated_addr;
    Span span;

    // It is a view whose default layout was inherited. TVM holds the parent's layout there, and so
    // spells out that of a view of this one. It does not count for equality.
    bool inherits_layout;

    // Set by buffer_new.
    bool default_layout; // `layout` is the row-major layout of `shape`
    uint32_t id;
};

typedef struct {
    const Buffer *const *items;
    size_t count;
} BufferList;

// A buffer whose elements were moved: its element [i, j] is now `after`[map(i, j)].
typedef struct {
    const Buffer *before, *after;
    const Expr *map; // an EXPR_LAMBDA, in which AXIS_SEPARATOR is an EXPR_STRING
} Relayout;

// Checks `fields` and makes a buffer of them, at the context's span unless they have one. It always
// returns a buffer: a caller that cares looks at error_count. The result may be renamed until it is
// first printed.
Buffer *buffer_new(Context *context, const Buffer *fields);

// The dtype of the first extent, or int32 at rank 0.
DType buffer_index_dtype(const Buffer *buffer);

// That of the zero which elem_offset is by default: the same, but int64 at rank 0, as in TVM.
DType buffer_offset_dtype(const Buffer *buffer);

static inline bool buffer_has_own_layout(const Buffer *buffer) {
    return buffer->layout && !buffer->default_layout;
}

static inline bool buffer_has_one_element(const Buffer *buffer) {
    return buffer->shape.count == 1 && expr_is_int(buffer->shape.items[0], 1);
}

// Whether it is written and used with no index: an allocation or declaration of shape (1,) with
// every other field at its default, but for a declaration's offset.
bool buffer_is_scalar(const Buffer *buffer);

// The buffer whose storage this one declares or matches, or NULL.
const Buffer *buffer_parent(const Buffer *buffer);

// The region that covers all of it.
const Expr *buffer_whole_region(Context *context, const Buffer *buffer);

#endif
