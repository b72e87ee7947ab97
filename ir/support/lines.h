// Text that is carried rather than parsed, taken line by line. A line ends with \n, \r\n or \r.
#ifndef SOURCE_LINES_H
#define SOURCE_LINES_H

#include "ir/support/writer.h"

// 3 if the text starts with a byte-order mark, and otherwise 0.
uint32_t mark_length(Text source);

// Removes the first line and its ending from `rest`, and returns the line alone.
Text take_line(Text *rest);

// Where the line that holds `offset` starts, and where the next one does.
uint32_t line_start(Text source, uint32_t offset);
uint32_t next_line_start(Text source, uint32_t offset);

// The ending of the first line, or "\n" if there is none.
Text first_line_ending(Text source);

static inline bool continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t count_characters(Text text);

Text indentation_of(Text text);
Text trimmed(Text text);

// Where `part` first stands in `text`, or NULL.
const char *find_text(Text text, const char *part);

// Whether some name in the text is qualified by this one, as T.int32 is by "T".
bool mentions(Text text, const char *name);

// Writes Python code with `margin` in place of the indentation of its first line, on each line that
// starts with that indentation and is not within a string.
void write_shifted(Writer *out, Text code, Text margin);

// Writes text with `ending` in place of each line ending.
void write_with_ending(Writer *out, Text text, Text ending);

static inline Text written_since(const Writer *writer, size_t position) {
    return position < writer->length ? text_after(writer_text(writer), position) : TEXT("");
}

// Puts `text`, which is not the writer's own, in place of `length` bytes at `position`.
void writer_splice(Writer *writer, size_t position, size_t length, Text text);

// Returns what was written, with a NUL after it, as a reader needs; or "" if memory ran out.
Text writer_terminated(Writer *writer);

#endif
