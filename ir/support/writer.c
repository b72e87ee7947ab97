#include "ir/support/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/support/memory.h"

enum { FIRST_CAPACITY = 256 };

void writer_reserve(Writer *writer, size_t count) {
    if (writer->bytes && count <= writer->capacity - writer->length)
        return;
    const size_t capacity = writer->length + writer->length / 2 + count + FIRST_CAPACITY;
    writer->bytes = memory_resize(writer->bytes, capacity);
    writer->capacity = capacity;
}

void writer_free(Writer *writer) {
    free(writer->bytes);
    *writer = (Writer){0};
}

void write_spaces(Writer *writer, size_t count) {
    writer_reserve(writer, count);
    memset(writer->bytes + writer->length, ' ', count);
    writer->length += count;
}

void write_integer(Writer *writer, int64_t value) {
    char digits[sizeof "-9223372036854775808"];
    size_t start = sizeof digits;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        digits[--start] = '-';
    write_text(writer, (Text){digits + start, sizeof digits - start});
}

void write_format(Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    writer_reserve(writer, (size_t)length + 1);
    va_start(arguments, format);
    (void)vsnprintf(writer->bytes + writer->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    writer->length += (size_t)length;
}
