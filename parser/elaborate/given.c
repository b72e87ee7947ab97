// What the user gives with -D.
#include <errno.h>
#include <stdlib.h>

#include "parser/elaborate/names.h"

Value given_size(Elaborator *elaborator, Text name, Span span, Type type) {
    const bool is_size =
        type.kind == TYPE_SCALAR && dtype_is_integer(type.dtype) && type.dtype.lanes == 1;
    const Define *define = is_size ? defines_use(elaborator->defines, name) : NULL;
    if (!define)
        return value_of_kind(VALUE_ABSENT);
    char *end = NULL;
    errno = 0;
    const int64_t size = strtoll(define->value.bytes, &end, 10);
    if (*end != '\0' || errno)
        return refuse(elaborator, span, "'%.*s' is a size, and -D gives it '%s'", TEXT_ARGS(name),
                      define->value.bytes);
    note_loss(elaborator, "the size", span);
    Value number = value_of_integer(size);
    number.span = span;
    return value_of_expr(value_to_expr_like(elaborator, number, type.dtype));
}

Value fixed_if_given(Elaborator *elaborator, Text name, Value value) {
    if (!value.is_free || !value_is_expr(value, EXPR_VAR) || !value.name)
        return value;
    const Var *var = value.expr->var;
    Value fixed = given_size(elaborator, name, value.span, var->type);
    if (fixed.kind == VALUE_ABSENT)
        fixed = given_size(elaborator, var->name, value.span, var->type);
    return fixed.kind == VALUE_ABSENT ? value : fixed;
}
