// The one way to run out of memory. Allocation never returns NULL: it leaves for the innermost
// guard of its thread, so no caller checks. Whoever owns an arena or a writer sets a guard, and
// frees what it owns afterwards. Every call of the library has one. Outside all guards, the
// process ends with a message and status 2.
#ifndef IR_SUPPORT_MEMORY_H
#define IR_SUPPORT_MEMORY_H

#include <setjmp.h>
#include <stddef.h>

typedef struct MemoryGuard MemoryGuard;
struct MemoryGuard {
    jmp_buf escape;
    MemoryGuard *outer;
};

// Guards the rest of the enclosing block. If memory runs out there, the statement that follows the
// macro runs, outside the guard, and must leave the block:
//
//     ON_OUT_OF_MEMORY return false;
#define ON_OUT_OF_MEMORY                                                                           \
    __attribute__((cleanup(memory_guard_end))) MemoryGuard memory_guard;                           \
    memory_guard_begin(&memory_guard);                                                             \
    if (setjmp(memory_guard.escape) != 0)

void memory_guard_begin(MemoryGuard *guard);
void memory_guard_end(MemoryGuard *guard);

_Noreturn void out_of_memory(void);

// As realloc, but never NULL.
void *memory_resize(void *bytes, size_t size);

#endif
