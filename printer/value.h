// The values of fields, as the tree dump and JSON both write them.
#ifndef PRINTER_VALUE_H
#define PRINTER_VALUE_H

#include "ir/reflect.h"
#include "ir/support/writer.h"

// Writes a field that holds no node, as a JSON value.
void write_field_value(Writer *out, const Field *field);

#endif
