// Output that grows on the heap.
#ifndef IR_SUPPORT_WRITER_H
#define IR_SUPPORT_WRITER_H

#include "ir/support/text.h"

// The zero value is an empty writer.
typedef struct {
    char *bytes;
    size_t length, capacity;
} Writer;

// Makes room for `count` more bytes.
void writer_reserve(Writer *writer, size_t count);

void writer_free(Writer *writer);

static inline Text writer_text(const Writer *writer) {
    return (Text){writer->bytes, writer->length};
}

static inline void write_text(Writer *writer, Text text) {
    if (text.length == 0)
        return;
    if (text.length > writer->capacity - writer->length)
        writer_reserve(writer, text.length);
    memcpy(writer->bytes + writer->length, text.bytes, text.length);
    writer->length += text.length;
}

static inline void write_string(Writer *writer, const char *string) {
    write_text(writer, text_of(string));
}

static inline void write_char(Writer *writer, char character) {
    write_text(writer, (Text){&character, 1});
}

void write_spaces(Writer *writer, size_t count);
void write_integer(Writer *writer, int64_t value);
void write_format(Writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
