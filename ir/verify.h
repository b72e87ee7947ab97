// Checks what no single constructor can: scopes, and ranks and types across nodes.
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/stmt.h"

// Reports an error for each thing that no pass or builder may produce, such as a variable used
// outside the scope that binds it, and returns whether there was none. Free variables and free
// buffers are legal.
bool verify_function(Context *context, const Function *function);

// Reports the same things as warnings, and also what is legal but cannot run: a variable that
// neither a statement nor the signature gives a value, and a buffer that is never defined.
void warn_if_ill_formed(Context *context, const Function *function);

#endif
