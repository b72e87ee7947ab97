// What the user gives for a parameter, and the checks that it fits.
#ifndef RUN_GIVEN_H
#define RUN_GIVEN_H

#include "run/signature.h"

// NAME=VALUE. A number gives a scalar or a size, or fills a buffer.
typedef struct {
    Text name;
    const char *value; // the number as it was typed; or what messages call the array
    Array *array;      // borrowed; NULL for a number
} Given;

typedef struct {
    const Given *items;
    size_t count;
} GivenList;

// Whether a VALUE is a number, True or False, and so not the name of a file.
bool given_is_number(const char *value);

// Reads a number as both an integer and a real. Returns false, with an error reported, if `dtype`
// cannot hold it.
bool given_number(Context *context, const Given *given, DType dtype, RunArgument *number);

// A new array with each element where the parameter has it. It may borrow from the given one. NULL
// after an error.
Array *given_array(Context *context, const Port *port, const PortStorage *storage,
                   const Given *given);

#endif
