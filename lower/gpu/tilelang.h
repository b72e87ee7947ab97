// tilelang gives the block "tilelang_root" a meaning of its own, which is lost with the block.
#ifndef LOWER_GPU_TILELANG_H
#define LOWER_GPU_TILELANG_H

#include "ir/stmt.h"

// Writes that meaning out, or reports the pass of tilelang's that the kernel still needs.
const Function *spell_out_tilelang(Context *context, const Function *function);

#endif
