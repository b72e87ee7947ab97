// Uses all of libirc on several threads at once, for `make test-threads` to run under
// ThreadSanitizer, in which Criterion cannot start. Every thread must get the same answers.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/irc.h"

enum { THREADS = 4, ROUNDS = 3, BLOCKS = 512, LANES = 64, ANSWER_BYTES = 1 << 14 };

static const char ROW_SUMS[] =
    "@T.prim_func(s_tir=True)\n"
    "def sums(A: T.Buffer((512, 64), 'float32'), B: T.Buffer((512,), 'float32')):\n"
    "    for i in T.thread_binding(512, thread='blockIdx.x'):\n"
    "        for k in T.thread_binding(64, thread='threadIdx.x'):\n"
    "            with T.sblock('B'):\n"
    "                vi, vk = T.axis.remap('SR', [i, k])\n"
    "                with T.init():\n"
    "                    B[vi] = T.float32(0)\n"
    "                B[vi] = B[vi] + A[vi, vk]\n";

typedef struct {
    pthread_t thread;
    char answer[ANSWER_BYTES];
} Errand;

static void use_everything(IrcContext *c, char answer[ANSWER_BYTES]) {
    const IrcFunction *source = irc_function(irc_parse(c, ROW_SUMS, strlen(ROW_SUMS), NULL), 0);
    const IrcFunction *result = irc_lower(c, source);
    float sums[BLOCKS] = {0};
    const IrcArgument arguments[] = {{"A", .number = "2"},
                                     {"B", sums, "float32", (int64_t[]){BLOCKS}, .rank = 1}};
    const IrcReport *ran = irc_run(c, result, (IrcRunOptions){arguments, 2, .jobs = 2});
    const IrcReport *checked = irc_check(c, source);
    const char *difference = irc_diff(c, source, result);
    const char *hash = irc_hash(c, result);
    const char *json = irc_print(c, source, IRC_JSON);
    if (irc_verify(c, source, result) != IRC_VERIFIED || irc_error(c) || ran->finding_count > 0 ||
        sums[BLOCKS - 1] != 2 * LANES) {
        (void)fprintf(stderr, "%s\n", irc_error(c) ? irc_error(c) : "the sums are wrong");
        exit(EXIT_FAILURE);
    }
    (void)snprintf(answer, ANSWER_BYTES, "%s %s %s %s %s", ran->summary, checked->summary, hash,
                   difference, json);
}

static void *work(void *argument) {
    Errand *errand = argument;
    for (int round = 0; round < ROUNDS; round++) {
        IrcContext *context = irc_context_new();
        use_everything(context, errand->answer);
        irc_context_free(context);
    }
    return NULL;
}

int main(void) {
    static Errand errands[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&errands[i].thread, NULL, work, &errands[i]) != 0)
            return EXIT_FAILURE;
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(errands[i].thread, NULL);
        if (strcmp(errands[i].answer, errands[0].answer) != 0)
            status = EXIT_FAILURE;
    }
    puts(status == EXIT_SUCCESS ? "ok: the threads agree" : "the threads disagree");
    return status;
}
