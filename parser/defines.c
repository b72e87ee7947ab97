#include "parser/defines.h"

#include <ctype.h>

bool define_parse(const char *argument, Define *define) {
    const char *end = argument;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.' || (unsigned char)*end > 127)
        end++;
    if (end == argument || isdigit((unsigned char)*argument) || *end != '=' || end[1] == '\0')
        return false;
    *define = (Define){.name = {argument, (size_t)(end - argument)}, .value = text_of(end + 1)};
    return true;
}

const Define *defines_use(DefineList defines, Text name) {
    const Define *last = NULL;
    for (size_t i = 0; i < defines.count; i++) {
        if (text_equal(defines.items[i].name, name)) {
            defines.items[i].is_used = true;
            last = &defines.items[i];
        }
    }
    return last;
}

bool defines_have(DefineList defines, Text name) {
    for (size_t i = 0; i < defines.count; i++) {
        const Text given = defines.items[i].name;
        if (given.length >= name.length && text_equal((Text){given.bytes, name.length}, name) &&
            (given.length == name.length || given.bytes[name.length] == '.'))
            return true;
    }
    return false;
}

const Define *defines_first_unused(DefineList defines) {
    for (size_t i = 0; i < defines.count; i++)
        if (!defines.items[i].is_used)
            return &defines.items[i];
    return NULL;
}
