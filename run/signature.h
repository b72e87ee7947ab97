// What a function needs from its caller: a value for each parameter, and one for each variable that
// nothing binds. Once those sizes are known, each buffer has a place for every element.
#ifndef RUN_SIGNATURE_H
#define RUN_SIGNATURE_H

#include "ir/layout/placement.h"
#include "ir/support/map.h"
#include "run/run.h"

// A parameter, or a leaf of a tuple of them.
typedef struct {
    Text name, other_name; // a buffer's and its handle's, where it has both
    Span span;
    DType dtype;          // of the scalar, or of the elements
    bool is_array;        // a buffer or a pointer
    const Var *var;       // unless it is a buffer
    const Buffer *buffer; // itself; or the first that is declared over the pointer; or NULL
} Port;

typedef struct {
    const Function *function;
    VECTOR(Port) ports;
    VECTOR(const Var *) sizes; // the free variables: extents, strides and offsets
} RunSignature;

RunSignature signature_of(Context *context, const Function *function);

// The number of the port with this name, or NO_PARAMETER.
int signature_find(const RunSignature *signature, Text name);

// The values of integer variables. The zero value knows none.
typedef struct {
    PointerMap values;
} Sizes;

void sizes_set(Arena *arena, Sizes *sizes, const Var *var, int64_t value);
const int64_t *sizes_get(const Sizes *sizes, const Var *var);

// Returns false unless `expr` is integer arithmetic on variables that are known.
bool sizes_evaluate(const Sizes *sizes, const Expr *expr, int64_t *value);

// Where a product of extents has one unknown variable, gives it the least value with which that
// reaches `target`. Returns whether it did.
bool sizes_solve(Arena *arena, Sizes *sizes, ExprList extents, int64_t target);

// Where a parameter's elements lie in the array that a run is given.
typedef struct {
    Placement placement;
    int64_t count;  // of elements
    int64_t extent; // of the array, in elements
    int lanes;
    bool is_compact; // the array is just the elements, in row-major order
} PortStorage;

// Returns false, with an error reported, if a field of the buffer has no value or is too large.
bool port_storage(Context *context, const Sizes *sizes, const Port *port, PortStorage *storage);

// That of a pointer which is given this array.
PortStorage storage_of_array(Array *array);

// Both count scalars, so an element of a vector dtype has several. The first is from a number in
// row-major order to an index into the array. The second is back, or -1 for one in a gap.
size_t storage_index(const PortStorage *storage, size_t number);
int64_t storage_number(const PortStorage *storage, size_t index);

// The shape as numpy has it, with the lanes as a last axis. Returns the rank.
size_t storage_shape(const PortStorage *storage, int64_t shape[static LIMIT_RANK + 1]);

// A new array for the parameter: lazy, or of zeros if `fill` is NULL. NULL if there is no room.
Array *port_array(const Port *port, const PortStorage *storage, ArrayFill *fill, const void *state);

// Returns `array`, and reports an error if that is NULL.
Array *require_room(Context *context, const Port *port, Array *array);

#endif
