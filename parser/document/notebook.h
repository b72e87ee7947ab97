// Jupyter notebooks. The code cells are read as one script, as the notebook's kernel would see them
// when run from the top. The JSON is scanned here, and not by a library, since a cell's new text is
// written back over the old and all other bytes stay.
#ifndef PARSER_DOCUMENT_NOTEBOOK_H
#define PARSER_DOCUMENT_NOTEBOOK_H

#include "ir/context.h"
#include "ir/support/writer.h"
#include "parser/document/origin.h"

bool is_notebook(Text text);

typedef enum {
    NOTEBOOK_CODE,
    NOTEBOOK_PROSE, // the other cells, and what the code printed
} NotebookPart;

// Each cell stands under a comment, "# %% cell 2". Returns no bytes after reporting an error.
Text notebook_script(Context *context, Origin *origin, Text notebook, NotebookPart part);

// Writes the notebook with the code of `after`, which was made from the script `before`. Returns
// false if the cells cannot be told apart in it.
bool write_notebook(Writer *out, const Origin *origin, Text notebook, Text before, Text after);

#endif
