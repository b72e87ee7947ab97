// Threads with stacks that are deep enough for an expression at the limit of depth.
#ifndef SOURCE_THREADS_H
#define SOURCE_THREADS_H

#include <pthread.h>

// Returns 0, or the number of the error.
int start_thread(pthread_t *thread, void *(*work)(void *), void *argument);

#endif
