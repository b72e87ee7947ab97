#define _DEFAULT_SOURCE // MAP_ANONYMOUS
#include "ir/support/stack.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "ir/support/arena.h"
#include "ir/support/limits.h"

// AddressSanitizer has to be told of a change of stack.
#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_SANITIZED)
#define SWITCH_TO(bottom, size) __sanitizer_start_switch_fiber(NULL, bottom, size)
#define SWITCHED_FROM(bottom, size) __sanitizer_finish_switch_fiber(NULL, bottom, size)
#else
#define SWITCH_TO(bottom, size) ((void)0)
#define SWITCHED_FROM(bottom, size) ((void)0)
#endif

// For each level of an expression.
#ifdef NDEBUG
enum { LEVEL_BYTES = 6 << 10 };
#else
enum { LEVEL_BYTES = 24 << 10 };
#endif

enum { STACK_BYTES = LEVEL_BYTES * LIMIT_EXPRESSION_DEPTH, GUARD_BYTES = 64 << 10 };

int start_thread(pthread_t *thread, void *(*work)(void *), void *argument) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    error = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!error)
        error = pthread_create(thread, &attributes, work, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

typedef struct {
    void (*work)(void *);
    void *argument;
    volatile bool started;
    const void *caller_bottom;
    size_t caller_size;
} Visit;

// makecontext cannot pass a pointer.
static _Thread_local Visit *arriving;

static void arrive(void) {
    Visit *visit = arriving;
    arriving = NULL;
    SWITCHED_FROM(&visit->caller_bottom, &visit->caller_size);
    visit->work(visit->argument);
    SWITCH_TO(visit->caller_bottom, visit->caller_size);
}

static char *map_stack(void) {
    char *bytes = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (bytes == MAP_FAILED)
        out_of_memory();
    (void)madvise(bytes, STACK_BYTES, MADV_NOHUGEPAGE);
    (void)mprotect(bytes, GUARD_BYTES, PROT_NONE);
    return bytes;
}

void deep_stack_call(DeepStack *stack, void (*work)(void *), void *argument) {
    if (!stack->bytes)
        stack->bytes = map_stack();
    Visit visit = {.work = work, .argument = argument};
    ucontext_t caller, callee;
    getcontext(&caller); // returns again when the work is done
    if (visit.started) {
        SWITCHED_FROM(NULL, NULL);
        return;
    }
    visit.started = true;
    arriving = &visit;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack->bytes, .ss_size = STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, arrive, 0);
    SWITCH_TO(stack->bytes, STACK_BYTES);
    setcontext(&callee);
    abort(); // it returns only if the context is malformed
}

void deep_stack_free(DeepStack *stack) {
    if (stack->bytes)
        munmap(stack->bytes, STACK_BYTES);
    stack->bytes = NULL;
}
