// What TVM supplies for blocks: the T.reads and T.writes that are left out, and the root.
#ifndef IR_REGIONS_H
#define IR_REGIONS_H

#include "ir/stmt.h"

// Fills in the regions of every block that has reads_inferred or writes_inferred, inner ones first.
// An outermost block stands for the whole function, and is left with none.
const Function *infer_block_access(Context *context, const Function *function);

// Whether a function with this body is read with a root block round it.
bool body_implies_root(StmtList body);

#endif
