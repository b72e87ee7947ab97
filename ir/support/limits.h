// Input past one of these is refused by name. Below them, time and memory are linear in the input.
#ifndef IR_SUPPORT_LIMITS_H
#define IR_SUPPORT_LIMITS_H

enum {
    LIMIT_FILE_BYTES = 1 << 30,
    LIMIT_NESTED_BRACKETS = 200,
    LIMIT_NESTED_BLOCKS = 100,
    LIMIT_NESTED_SCOPES = 1000, // with those that need no indent: each loop of a T.grid, a T.attr
    LIMIT_EXPRESSION_DEPTH = 10000,
    LIMIT_CALL_DEPTH = 1000, // of the calls between functions that a hash follows
    LIMIT_RANK = 64,
    LIMIT_EXPANDED_NODES = 10000000, // made by inlining and compile-time evaluation, per function
    LIMIT_ERRORS = 20,               // reported for one file
};

#endif
