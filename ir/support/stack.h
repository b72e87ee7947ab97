// Stacks that are deep enough to recurse over an expression at the limit of depth. Only the pages
// that a recursion reaches are ever backed by memory: a few dozen kilobytes for a real kernel.
#ifndef IR_SUPPORT_STACK_H
#define IR_SUPPORT_STACK_H

#include <pthread.h>

// Starts a thread on such a stack. Returns 0, or the number of the error.
int start_thread(pthread_t *thread, void *(*work)(void *), void *argument);

// A stack that any one thread at a time can switch to. The zero value has none yet.
typedef struct {
    char *bytes;
} DeepStack;

// Runs `work` on the calling thread, but on this stack. `work` must return, and so needs a guard of
// its own against running out of memory.
void deep_stack_call(DeepStack *stack, void (*work)(void *), void *argument);
void deep_stack_free(DeepStack *stack);

#endif
