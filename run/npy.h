// numpy's .npy files, versions 1 to 3, in either byte order and either order of axes. A file has a
// magic string, a version, the length of its header, the header, which is the text of a Python
// dict, and the elements. numpy has no name for bfloat16, float8 and the like: ml_dtypes saves them
// as plain bytes, and so they are read with the code DTYPE_VOID, until a parameter gives them one.
#ifndef RUN_NPY_H
#define RUN_NPY_H

#include <stdio.h>

#include "ir/context.h"
#include "run/array.h"

// Returns NULL after reporting what is wrong with the file, which messages call `name`.
Array *npy_read(Context *context, FILE *file, const char *name);

// Returns false, with errno set, if a write failed.
bool npy_write(FILE *file, Array *array);

// Whether elements that were read as `stored` can stand for those of `wanted`.
bool npy_holds(DType stored, DType wanted);

#endif
