// Names. A variable or buffer is written under its own name or, if something in scope has that,
// with the lowest suffix that is free: x_1, x_2. Each name remembers how far its suffixes have been
// tried and which of them have come free since, so a thousand variables called x cost no more each
// than one.
#include "printer/script/printer.h"

struct Identifier {
    Text text;
    bool taken;

    // As a stem.
    size_t suffixes_tried;
    Identifier *first_vacancy; // suffixed names that were tried and later released, lowest first

    // As a stem with a suffix, once it has been tried as that.
    Identifier *stem;
    size_t suffix;
    Identifier *next_vacancy;
    bool listed;
};

// Python's keywords, and the names that printed script itself relies on.
static bool is_reserved(const Printer *printer, Text text) {
    static const char *const WORDS_BY_LENGTH[] = {
        [0] = "",
        [1] = "I R T ",
        [2] = "as if in is or ",
        [3] = "and cls def del for not try ",
        [4] = "Axis None True elif else from pass with ",
        [5] = "False async await break class float raise range while yield ",
        [6] = "assert except global import lambda return ",
        [7] = "finally ",
        [8] = "continue nonlocal ",
    };
    if (text.length < COUNT_OF(WORDS_BY_LENGTH))
        for (const char *word = WORDS_BY_LENGTH[text.length]; *word; word += text.length + 1)
            if (word[0] == text.bytes[0] && memcmp(word, text.bytes, text.length) == 0)
                return true;
    return text_equal(text, printer->options->module);
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool may_be_in_name(char character) {
    const int lower = character | 0x20;
    return (lower >= 'a' && lower <= 'z') || is_digit(character) || character == '_' ||
           (unsigned char)character > 0x7F;
}

// threadIdx.x becomes threadIdx_x.
static Text as_identifier(Arena *arena, Text hint) {
    if (is_digit(hint.bytes[0]))
        hint = arena_format(arena, "_%.*s", TEXT_ARGS(hint));
    size_t i = 0;
    while (i < hint.length && may_be_in_name(hint.bytes[i]))
        i++;
    if (i == hint.length)
        return hint;
    char *bytes = arena_copy(arena, hint.bytes, hint.length);
    for (; i < hint.length; i++)
        if (!may_be_in_name(bytes[i]))
            bytes[i] = '_';
    return (Text){bytes, hint.length};
}

static Identifier *name_of(Printer *printer, Text text) {
    Identifier *name = text_map_get(&printer->names, text);
    if (name)
        return name;
    name = ARENA_ARRAY(&printer->context->arena, Identifier, 1);
    *name = (Identifier){.text = text, .taken = is_reserved(printer, text)};
    text_map_put(&printer->context->arena, &printer->names, text, name);
    return name;
}

static Identifier *next_suffixed_name(Printer *printer, Identifier *stem) {
    Identifier *name = stem->first_vacancy;
    if (name) {
        stem->first_vacancy = name->next_vacancy;
        name->listed = false;
        return name;
    }
    const size_t suffix = ++stem->suffixes_tried;
    name = name_of(
        printer, arena_format(&printer->context->arena, "%.*s_%zu", TEXT_ARGS(stem->text), suffix));
    name->stem = stem;
    name->suffix = suffix;
    return name;
}

static Identifier *take_name(Printer *printer, Text hint) {
    Identifier *stem = name_of(printer, as_identifier(&printer->context->arena, hint));
    Identifier *name = stem;
    while (name->taken)
        name = next_suffixed_name(printer, stem);
    name->taken = true;
    return name;
}

// Names are released latest first, so a vacancy nearly always goes to the head of its list.
static void release_name(Identifier *name) {
    name->taken = false;
    if (!name->stem || name->listed)
        return;
    Identifier **link = &name->stem->first_vacancy;
    while (*link && (*link)->suffix < name->suffix)
        link = &(*link)->next_vacancy;
    name->next_vacancy = *link;
    name->listed = true;
    *link = name;
}

Symbol *printed_symbol_of(Printer *printer, const void *thing) {
    Symbol *symbol = pointer_map_get(&printer->symbols, thing);
    if (symbol)
        return symbol;
    symbol = ARENA_ARRAY(&printer->context->arena, Symbol, 1);
    *symbol = (Symbol){0};
    pointer_map_put(&printer->context->arena, &printer->symbols, thing, symbol);
    return symbol;
}

static void enter_scope(ScriptFrame *frame, Symbol *symbol, Identifier *name, Text spelling) {
    symbol->name = name;
    symbol->spelling = spelling;
    symbol->in_scope = symbol->was_bound = true;
    symbol->next = frame->symbols;
    frame->symbols = symbol;
}

Symbol *bind_name(Printer *printer, ScriptFrame *frame, const void *thing, Text hint) {
    Symbol *symbol = printed_symbol_of(printer, thing);
    if (!symbol->in_scope) {
        Identifier *name = take_name(printer, hint.length > 0 ? hint : TEXT("v"));
        enter_scope(frame, symbol, name, name->text);
    }
    return symbol;
}

Symbol *bind_var(Printer *printer, ScriptFrame *frame, const Var *var) {
    return bind_name(printer, frame, var, var->name);
}

Symbol *bind_buffer(Printer *printer, ScriptFrame *frame, const Buffer *buffer) {
    return bind_name(printer, frame, buffer,
                     buffer->name.length > 0 ? buffer->name : TEXT("buffer"));
}

Symbol *bind_path(Printer *printer, ScriptFrame *frame, const void *thing, Text path) {
    Symbol *symbol = printed_symbol_of(printer, thing);
    if (!symbol->in_scope)
        enter_scope(frame, symbol, NULL, path);
    return symbol;
}

void unbind(Symbol *symbol) {
    symbol->in_scope = symbol->announced = false;
    symbol->loop = NULL;
    if (symbol->name)
        release_name(symbol->name);
}
