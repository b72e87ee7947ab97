// Up to 0.23 T.allocate made a pointer, and T.Buffer in a body gave a pointer a shape. Now
// T.alloc_buffer makes a buffer, and only T.decl_buffer takes a pointer.
#ifndef SOURCE_MIGRATE_ALLOCATIONS_H
#define SOURCE_MIGRATE_ALLOCATIONS_H

#include "source/migrate/locals.h"

// `statement` is the assignment or the `with` that names the call `allocation`. Declares `pointer`.
void migrate_allocation(KernelWalk *walk, const Syntax *statement, const Syntax *pointer,
                        const Syntax *allocation);

// Does nothing unless `value` is a T.Buffer over data.
void migrate_alias(KernelWalk *walk, const Syntax *value);

#endif
