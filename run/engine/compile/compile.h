// Turns a function, with its sizes and its scalar arguments, into a program.
#ifndef RUN_ENGINE_COMPILE_COMPILE_H
#define RUN_ENGINE_COMPILE_COMPILE_H

#include "run/engine/program.h"
#include "run/run.h"

// The program is in `arena`. Returns NULL, with an error reported, if something cannot be executed.
Program *compile_program(Context *context, Arena *arena, const RunRequest *request);

#endif
