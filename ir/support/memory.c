#include "ir/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local MemoryGuard *innermost;

void memory_guard_begin(MemoryGuard *guard) {
    guard->outer = innermost;
    innermost = guard;
}

void memory_guard_end(MemoryGuard *guard) {
    innermost = guard->outer;
}

void out_of_memory(void) {
    MemoryGuard *guard = innermost;
    if (!guard) {
        (void)fputs("irc: error: out of memory\n", stderr);
        _Exit(2);
    }
    memory_guard_end(guard);
    longjmp(guard->escape, 1);
}

void *memory_resize(void *bytes, size_t size) {
    void *resized = realloc(bytes, size ? size : 1);
    if (!resized)
        out_of_memory();
    return resized;
}
