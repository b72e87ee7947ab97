#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

Context *test_context(void) {
    static Diagnostics diagnostics;
    static Context context = {.diagnostics = &diagnostics};
    return &context;
}

void test_reset(void) {
    Context *context = test_context();
    diagnostics_free(context->diagnostics);
    arena_reset(&context->arena);
    *context = (Context){.arena = context->arena, .diagnostics = context->diagnostics};
}

void test_write_message(Writer *out, const Diagnostic *diagnostic) {
    static const char *const names[] = {
        [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
    write_format(out, "%s: %s\n", names[diagnostic->severity], diagnostic->message);
}

const char *test_messages(void) {
    const Diagnostics *diagnostics = test_context()->diagnostics;
    Writer out = {0};
    for (size_t i = 0; i < diagnostics->list.count; i++)
        test_write_message(&out, &diagnostics->list.items[i]);
    return test_take(&out);
}

uint64_t seed_count(uint64_t usual) {
    const char *asked = getenv("IRC_SEEDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

const char *test_sprintf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text text = arena_vformat(&test_context()->arena, format, arguments);
    va_end(arguments);
    return text.bytes;
}

const char *test_repeat(const char *piece, size_t count) {
    Writer out = {0};
    for (size_t i = 0; i < count; i++)
        write_string(&out, piece);
    return test_take(&out);
}

const char *test_take(Writer *writer) {
    const Text text = arena_text(&test_context()->arena, writer_text(writer));
    writer_free(writer);
    return text.bytes;
}

const char *test_read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    cr_assert_not_null(file, "cannot read %s", path);
    Writer out = {0};
    char block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
        write_text(&out, (Text){block, length});
    cr_assert_eq(fclose(file), 0);
    return test_take(&out);
}

void test_write_file(const char *path, Text text) {
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file, "cannot write %s", path);
    cr_assert_eq(fwrite(text.bytes, 1, text.length, file), text.length);
    cr_assert_eq(fclose(file), 0);
}

static int first_different_line(const char *a, const char *b) {
    int line = 1;
    for (; *a && *a == *b; a++, b++)
        line += *a == '\n';
    return line;
}

void assert_text_at(const char *file, int line, const char *actual, const char *expected) {
    cr_assert_not_null(actual, "%s:%d: there is no text\n%s", file, line, test_messages());
    cr_assert(strcmp(actual, expected) == 0,
              "%s:%d: line %d of the text differs\n--- expected\n%s\n--- actual\n%s", file, line,
              first_different_line(actual, expected), expected, actual);
}

void assert_part_at(const char *file, int line, const char *actual, const char *part, bool wanted) {
    cr_assert_not_null(actual, "%s:%d: there is no text\n%s", file, line, test_messages());
    cr_assert((strstr(actual, part) != NULL) == wanted, "%s:%d: expected %s'%s' in\n%s", file, line,
              wanted ? "" : "no ", part, actual);
}

// A few lines, from the one where the text stops being as `other` is.
static const char *first_difference(const char *text, const char *other) {
    enum { LINES_SHOWN = 12 };
    const char *start = text;
    for (size_t i = 0; text[i] && text[i] == other[i]; i++)
        start = text[i] == '\n' ? text + i + 1 : start;
    const char *end = start;
    for (int lines = 0; *end && lines < LINES_SHOWN; end++)
        lines += *end == '\n';
    return test_sprintf("%.*s", (int)(end - start), start);
}

void assert_golden(const char *actual, const char *path) {
    if (getenv("IRC_UPDATE")) {
        test_write_file(path, text_of(actual));
        return;
    }
    const char *expected = test_read_file(path);
    cr_assert(strcmp(actual, expected) == 0,
              "%s:%d: the text differs from here on\n--- expected\n%s\n--- actual\n%s", path,
              first_different_line(actual, expected), first_difference(expected, actual),
              first_difference(actual, expected));
}
