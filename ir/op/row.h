// The words in which a row of the table of operations says what follows its name and parameters.
#ifndef IR_OP_ROW_H
#define IR_OP_ROW_H

#include "ir/op/op.h"

#define FIXED(code, bits) .result = RESULT_FIXED, .dtype = {DTYPE_##code, bits, 1}
#define VOID FIXED(VOID, 0)
#define HANDLE FIXED(HANDLE, 64)
#define BOOL FIXED(BOOL, 8)
#define INT32 FIXED(INT, 32)
#define INT64 FIXED(INT, 64)
#define UINT32 FIXED(UINT, 32)
#define UINT64 FIXED(UINT, 64)
#define FLOAT32 FIXED(FLOAT, 32)
#define LANEWISE(code, bits) .result = RESULT_LANEWISE, .dtype = {DTYPE_##code, bits, 1}
#define ARRAY(code, bits) .result = RESULT_ARRAY, .dtype = {DTYPE_##code, bits, 1}

#define UNKNOWN .result = RESULT_UNKNOWN
#define ADDRESS .result = RESULT_ADDRESS
#define INDEX .result = RESULT_INDEX
#define RETURNED .result = RESULT_RETURNED
#define LIKE(number) .result = RESULT_LIKE, .argument = (number)
#define NAMED(number) .result = RESULT_NAMED, .argument = (number)
#define SIZED(number) .result = RESULT_SIZED, .argument = (number)
#define STACK(number) .result = RESULT_STACK, .argument = (number)
#define SHIFTED(number) .result = RESULT_SHIFTED, .argument = (number)
#define RETYPED(number) .result = RESULT_RETYPED, .argument = (number)

// One letter for each argument, in which the last stands for any that follow:
//
//     .  a value                  r  memory that is read      R, W, U, X  the same,
//     a  only an address          w  written                              of a T.region
//     c  the corner of a box      u  read and written
//                                 x  updated atomically
#define USES(letters) .uses = (letters)

#define BY(who) .team = TEAM_##who
#define BARRIER(who) BY(who), .waits = WAITS_FOR_TEAM
#define WAITS(what) .waits = WAITS_FOR_##what

#define PURE .pure = true
#define IN_IR_SPACE .in_ir_space = true
#define ROLE(name) .role = OP_##name

#endif
