// The generations of TVMScript, oldest first. The same text can mean different things in two.
#ifndef IR_DIALECT_H
#define IR_DIALECT_H

#include "ir/support/text.h"

typedef enum {
    DIALECT_DETECT, // as an option: work it out from the text
    DIALECT_0_11,
    DIALECT_0_23,
    DIALECT_0_24,
    DIALECT_0_26,
    DIALECT_0_27,
    DIALECT_NEXT,
    DIALECT_CANONICAL = DIALECT_0_27,
} Dialect;

// 0.26 and 0.27 are read alike. They differ only in what may be printed for them.
static inline bool dialect_reads_as_canonical(Dialect dialect) {
    return dialect == DIALECT_0_26 || dialect == DIALECT_0_27;
}

// "0.11", "next".
const char *dialect_name(Dialect dialect);
bool dialect_parse(Text name, Dialect *dialect);

#endif
