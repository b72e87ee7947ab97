#include "source/threads.h"

#include "ir/support/limits.h"

// For each level of an expression. Pages that are never reached cost nothing but addresses.
#ifdef NDEBUG
enum { LEVEL_BYTES = 6 << 10 };
#else
enum { LEVEL_BYTES = 24 << 10 };
#endif

int start_thread(pthread_t *thread, void *(*work)(void *), void *argument) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    error = pthread_attr_setstacksize(&attributes, (size_t)LEVEL_BYTES * LIMIT_EXPRESSION_DEPTH);
    if (!error)
        error = pthread_create(thread, &attributes, work, argument);
    pthread_attr_destroy(&attributes);
    return error;
}
