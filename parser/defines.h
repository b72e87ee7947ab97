// -D NAME=VALUE: a value that the user gives where the text has none. It fixes a symbolic size,
// which becomes a constant, or gives a parameter of the Python function that a kernel stands in.
// One list serves every file of a command, on any number of threads, and remembers what was used.
#ifndef PARSER_DEFINES_H
#define PARSER_DEFINES_H

#include <stdatomic.h>

#include "ir/support/text.h"

typedef struct {
    Text name;  // "rows", or a member of an object: "config.rows"
    Text value; // a Python literal, or else a string with no quotes. A NUL follows it
    atomic_bool is_used;
} Define;

// Of two with one name, the later counts. The zero value is empty.
typedef struct {
    Define *items;
    size_t count;
} DefineList;

// Reads "NAME=VALUE", which it borrows. Returns false if `argument` has another form.
bool define_parse(const char *argument, Define *define);

// The one with this name, which from then on counts as used; or NULL.
const Define *defines_use(DefineList defines, Text name);

// Whether there is one for this name, or for a member of it.
bool defines_have(DefineList defines, Text name);

// The first that no kernel has used so far, or NULL.
const Define *defines_first_unused(DefineList defines);

// What to say of it, given TEXT_ARGS(name).
#define UNUSED_DEFINE_FORMAT "-D gives '%.*s', and no kernel has such a size or parameter"

#endif
