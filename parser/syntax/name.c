// utf8proc has no XID properties, so they are made from the general categories and a few
// exceptions.
#include "parser/syntax/name.h"

#include <utf8proc.h>

typedef enum { PLACE_NOWHERE, PLACE_AFTER_START, PLACE_ANYWHERE } NamePosition;

static const struct {
    int32_t first, last;
    NamePosition place;
} exceptions[] = {
    {'_', '_', PLACE_ANYWHERE},          {0x00B7, 0x00B7, PLACE_AFTER_START},
    {0x037A, 0x037A, PLACE_NOWHERE},     {0x0387, 0x0387, PLACE_AFTER_START},
    {0x0E33, 0x0E33, PLACE_AFTER_START}, {0x0EB3, 0x0EB3, PLACE_AFTER_START},
    {0x1369, 0x1371, PLACE_AFTER_START}, {0x1885, 0x1886, PLACE_ANYWHERE},
    {0x19DA, 0x19DA, PLACE_AFTER_START}, {0x2118, 0x2118, PLACE_ANYWHERE},
    {0x212E, 0x212E, PLACE_ANYWHERE},    {0x2E2F, 0x2E2F, PLACE_NOWHERE},
    {0xFC5E, 0xFC63, PLACE_NOWHERE},     {0xFDFA, 0xFDFB, PLACE_NOWHERE},
    {0xFF9E, 0xFF9F, PLACE_AFTER_START},
};

static NamePosition place_of(int32_t character) {
    for (size_t i = 0; i < COUNT_OF(exceptions) && character >= exceptions[i].first; i++)
        if (character <= exceptions[i].last)
            return exceptions[i].place;
    if (character >= 0xFE70 && character <= 0xFE7E && character % 2 == 0)
        return PLACE_NOWHERE;
    switch (utf8proc_category(character)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_NL:
        return PLACE_ANYWHERE;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_PC:
        return PLACE_AFTER_START;
    default:
        return PLACE_NOWHERE;
    }
}

size_t name_length(Text text) {
    size_t length = 0;
    while (length < text.length) {
        int32_t character = 0;
        const utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)text.bytes + length,
                             (utf8proc_ssize_t)(text.length - length), &character);
        if (size < 0 || place_of(character) < (length == 0 ? PLACE_ANYWHERE : PLACE_AFTER_START))
            break;
        length += (size_t)size;
    }
    return length;
}

// utf8proc_map would do this with malloc, which an arena cannot take back.
Text name_normalize(Arena *arena, Text name) {
    const utf8proc_option_t nfkc = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT;
    const uint8_t *const bytes = (const uint8_t *)name.bytes;
    const utf8proc_ssize_t length = (utf8proc_ssize_t)name.length;
    const utf8proc_ssize_t count = utf8proc_decompose(bytes, length, NULL, 0, nfkc);
    int32_t *const buffer = ARENA_ARRAY(arena, int32_t, (size_t)count + 1);
    (void)utf8proc_decompose(bytes, length, buffer, count, nfkc);
    return (Text){(const char *)buffer, (size_t)utf8proc_reencode(buffer, count, nfkc)};
}
