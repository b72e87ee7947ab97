// The text that irc reads is not always the text that it was given: pasted text is cleaned, and a
// notebook is taken apart. An origin leads from the one back to the other, for messages.
#ifndef PARSER_DOCUMENT_ORIGIN_H
#define PARSER_DOCUMENT_ORIGIN_H

#include "ir/support/arena.h"

// The lines that one cell of a notebook gave.
typedef struct {
    size_t number;       // from 1, counting cells of every kind
    size_t lines_before; // in the script
    Span code;           // in the script
    Span json;           // the value of its "source", in the notebook
} NotebookCell;

// The zero value says that the two texts are one.
typedef struct {
    // What was done to the text, as in "irc read it without its colours", or NULL. Text that has
    // been cleaned cannot be written back. A notebook's code can.
    const char *cleaning;

    VECTOR(NotebookCell) cells;
    VECTOR(uint32_t) prefixes;          // the characters that were cut from the start of each line
    uint32_t added_lines, added_margin; // of the function that was put round a statement
} Origin;

#endif
