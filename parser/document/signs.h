// Fixed spellings that the index looks out for: the signs of each dialect, and pragmas.
#ifndef PARSER_DOCUMENT_SIGNS_H
#define PARSER_DOCUMENT_SIGNS_H

#include "ir/support/text.h"

enum {
    SIGN_0_11 = 1 << 0,      // or a spelling that later releases only deprecated
    SIGN_ONLY_0_11 = 1 << 1, // one that they removed
    SIGN_LABEL = 1 << 2,     // a comment that 0.11 printed, and that anyone may write
    SIGN_0_23 = 1 << 3,      // or older
    SIGN_PRIVATE = 1 << 4,   // newer than 0.11
    SIGN_TIRX = 1 << 5,      // 0.24 or newer
    SIGN_0_24 = 1 << 6,
    SIGN_0_26 = 1 << 7,
    SIGN_0_27 = 1 << 8,
    SIGN_NEXT = 1 << 9,
    SIGN_OLD_SCOPE = 1 << 10, // a block or the like, which a bare @T.prim_func has only up to 0.24
};

// A set of the above.
typedef unsigned Signs;

// A NUL follows `source`.
Signs signs_in(Text source, Span span);

// Whether a comment is one of those with SIGN_LABEL.
bool comment_is_label(Text comment);

typedef enum { PRAGMA_NONE, PRAGMA_OFF, PRAGMA_ON, PRAGMA_SKIP } Pragma;

// What the comment at `hash`, in text that ends with a NUL, asks of a formatter.
Pragma comment_pragma(const char *hash);

#endif
