// After 0.27 a kernel's launch is one scope, and threads ask where they are by calls:
//
//     with T.device_entry(4, 1, 1, 64, 1, 1, attrs={"cuda.launch_fields": ["grid.x", ...]}):
//         A[T.cuda.block_idx("x"), T.cuda.thread_idx("x")] = 0
//
// The IR has the earlier form, an attribute and scope ids such as T.cta_id([4]). While the function
// is read the scope is a STMT_WITH, whose call has a keyword for each field of the launch.
#ifndef PARSER_BUILTINS_DEVICE_ENTRY_H
#define PARSER_BUILTINS_DEVICE_ENTRY_H

#include "ir/stmt.h"

// Gives each such scope its scope ids, and puts them in the place of those calls.
const Function *declare_scope_ids(Context *context, const Function *function);

#endif
