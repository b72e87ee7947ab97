#include "ir/dialect.h"

static const char *const names[] = {
    [DIALECT_DETECT] = "auto", [DIALECT_0_11] = "0.11", [DIALECT_0_23] = "0.23",
    [DIALECT_0_24] = "0.24",   [DIALECT_0_26] = "0.26", [DIALECT_0_27] = "0.27",
    [DIALECT_NEXT] = "next",
};

const char *dialect_name(Dialect dialect) {
    return names[dialect];
}

bool dialect_parse(Text name, Dialect *dialect) {
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_is(name, names[i])) {
            *dialect = (Dialect)i;
            return true;
        }
    }
    return false;
}
