// The arguments that describe a buffer, which every function that makes one shares.
#ifndef PARSER_BUILTINS_FIELDS_H
#define PARSER_BUILTINS_FIELDS_H

#include "parser/elaborate/elaborator.h"

// In the order of T.decl_buffer's parameters.
typedef enum {
    FIELD_SHAPE,
    FIELD_DTYPE,
    FIELD_DATA,
    FIELD_STRIDES,
    FIELD_ELEM_OFFSET,
    FIELD_BYTE_OFFSET,
    FIELD_SCOPE,
    FIELD_ALIGN,
    FIELD_OFFSET_FACTOR,
    FIELD_BUFFER_TYPE,
    FIELD_AXIS_SEPARATORS,
    FIELD_LAYOUT,
    FIELD_ALLOCATED_ADDR,
    FIELD_COUNT
} BufferField;

// Completes `draft` from the arguments that are given, and makes the buffer; or returns NULL after
// an error. The draft has the origin, and may have a default dtype and scope, and a region.
Buffer *buffer_from_fields(Elaborator *elaborator, Buffer draft, const Value fields[FIELD_COUNT]);

#endif
