#include "ir/support/diagnostics.h"

#include <stdio.h>

#include "ir/support/limits.h"

// A message may quote its user's text, which can be of any length.
enum { LONGEST_MESSAGE = 1024 };

static bool repeats_the_last(const Diagnostics *diagnostics, const Diagnostic *next) {
    for (size_t i = diagnostics->list.count; i-- > 0;) {
        const Diagnostic *last = &diagnostics->list.items[i];
        if (last->severity != SEVERITY_NOTE)
            return last->span.start == next->span.start &&
                   strcmp(last->message, next->message) == 0;
    }
    return false;
}

// Ends a message that was cut with "...", at the start of a character.
static void mark_cut(char message[LONGEST_MESSAGE]) {
    size_t end = LONGEST_MESSAGE - sizeof "...";
    while (end > 0 && ((unsigned char)message[end] & 0xC0) == 0x80)
        end--;
    memcpy(message + end, "...", sizeof "...");
}

void diagnostics_add(Diagnostics *diagnostics, Severity severity, Span span, const char *format,
                     va_list arguments) {
    char message[LONGEST_MESSAGE];
    if (vsnprintf(message, sizeof message, format, arguments) >= LONGEST_MESSAGE)
        mark_cut(message);
    Diagnostic diagnostic = {severity, span, message};
    if (severity != SEVERITY_NOTE)
        diagnostics->dropping =
            diagnostics->error_count >= LIMIT_ERRORS || repeats_the_last(diagnostics, &diagnostic);
    diagnostics->error_count += severity == SEVERITY_ERROR;
    if (diagnostics->dropping)
        return;
    diagnostic.message = arena_text(&diagnostics->arena, text_of(message)).bytes;
    VECTOR_PUSH(&diagnostics->arena, &diagnostics->list, diagnostic);
}

void diagnostics_free(Diagnostics *diagnostics) {
    arena_free(&diagnostics->arena);
    *diagnostics = (Diagnostics){0};
}
