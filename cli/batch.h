// Runs a command on every file that its operands stand for: files, folders or stdin. Files are
// shared out among threads, and shown in the order of the input.
//
// Someone who names one file is told of each kernel in it that is left alone. A run over many, as a
// hook makes, only counts them, and ends with one line.
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/job.h"

// What a command makes of a file that it was given by name, and that has no kernel.
typedef enum {
    NO_KERNEL_IS_AN_ERROR,
    NO_KERNEL_IS_FINE_IN_PYTHON, // in a .py file or a notebook; in any other, it is an error
    NO_KERNEL_IS_WORK,           // Python that is not UTF-8 then comes with no document
} NoKernel;

typedef struct {
    // Called for each file that has a selected kernel, on several threads at once.
    void (*work)(Job *job, void *state);
    void *state;

    NoKernel no_kernel;
    bool keeps_result; // of a file with an error: each kernel's part stands by itself
    bool skips_python; // in a run over many, a kernel that needs a value from Python is left alone

    // The command replaces files, or says whether it would. It follows no link in a folder, and
    // what looks like a kernel and is not read is no error, and is added to this count.
    size_t *left_as_written;
} Batch;

Status run_batch(const Options *options, Batch batch);

#endif
