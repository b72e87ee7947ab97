#include "parser/document/notebook.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "ir/support/lines.h"

// JSON

typedef enum {
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_CLOSER,
    JSON_STRING,
    JSON_OTHER, // a number, true, false or null
    JSON_INVALID,
} JsonKind;

typedef struct {
    Text text;
    JsonKind kind; // of the token at `span`
    Span span;
} JsonCursor;

static JsonKind scan_json(const uint8_t **position) {
    const uint8_t *cursor = *position;
    const uint8_t *marker = NULL;
    /*!re2c
        re2c:define:YYCTYPE = uint8_t;
        re2c:define:YYCURSOR = cursor;
        re2c:define:YYMARKER = marker;
        re2c:yyfill:enable = 0;

        escape = "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4});

        "{"                                { *position = cursor; return JSON_OBJECT; }
        "["                                { *position = cursor; return JSON_ARRAY; }
        [\]}]                              { *position = cursor; return JSON_CLOSER; }
        ["] ([^"\\\x00-\x1F] | escape)* ["] { *position = cursor; return JSON_STRING; }
        [-+.0-9a-zA-Z]+                    { *position = cursor; return JSON_OTHER; }
        *                                  { return JSON_INVALID; }
    */
}

// Moves to the next token. It stays at one that is invalid, as the end of the text is.
static void advance(JsonCursor *json) {
    const char *start = json->text.bytes + json->span.end;
    start += strspn(start, " \t\r\n,:");
    const uint8_t *end = (const uint8_t *)start;
    json->kind = scan_json(&end);
    json->span = (Span){(uint32_t)(start - json->text.bytes),
                        (uint32_t)((const char *)end - json->text.bytes)};
}

static JsonCursor json_at(Text text, uint32_t offset) {
    JsonCursor json = {.text = text, .span.end = offset};
    advance(&json);
    return json;
}

static bool at_value(const JsonCursor *json) {
    return json->kind != JSON_CLOSER && json->kind != JSON_INVALID;
}

// Returns where the value ends, or 0 if it does not.
static uint32_t skip_value(JsonCursor *json) {
    uint32_t end = 0;
    size_t depth = 0;
    do {
        if (json->kind == JSON_INVALID || (json->kind == JSON_CLOSER && depth == 0))
            return 0;
        depth += json->kind == JSON_OBJECT || json->kind == JSON_ARRAY;
        depth -= json->kind == JSON_CLOSER;
        end = json->span.end;
        advance(json);
    } while (depth > 0);
    return end;
}

static bool is_string(JsonCursor json, const char *string) {
    return json.kind == JSON_STRING &&
           text_is(text_in(json.text, (Span){json.span.start + 1, json.span.end - 1}), string);
}

// The value of a key, or one that is invalid.
static JsonCursor member(JsonCursor object, const char *key) {
    if (object.kind != JSON_OBJECT)
        return (JsonCursor){.kind = JSON_INVALID};
    for (advance(&object); at_value(&object); skip_value(&object)) {
        const bool is_found = is_string(object, key);
        advance(&object);
        if (is_found)
            return object;
    }
    return (JsonCursor){.kind = JSON_INVALID};
}

// The first item of an array. Any other value counts as its only item.
static JsonCursor first_item(JsonCursor value) {
    if (value.kind == JSON_ARRAY)
        advance(&value);
    return value;
}

// Reading

typedef struct {
    Arena *arena;
    VECTOR(char) bytes;
    size_t lines;
} Script;

static void put(Script *script, Text text) {
    for (size_t i = 0; i < text.length; i++)
        VECTOR_PUSH(script->arena, &script->bytes, text.bytes[i]);
}

static int32_t hexadecimal(const char *digits) {
    const char four[] = {digits[0], digits[1], digits[2], digits[3], '\0'};
    return (int32_t)strtol(four, NULL, 16);
}

// Removes an escape from `rest`. What a script cannot hold becomes the replacement character.
static int32_t take_escape(Text *rest) {
    static const char letters[] = "bfnrt";
    const char letter = rest->bytes[1];
    if (letter != 'u') {
        *rest = text_after(*rest, 2);
        const char *known = strchr(letters, letter);
        return known ? "\b\f\n\r\t"[known - letters] : letter;
    }
    int32_t character = hexadecimal(rest->bytes + 2);
    *rest = text_after(*rest, 6);
    if (character >> 10 == 0x36 && text_starts_with(*rest, "\\u") &&
        hexadecimal(rest->bytes + 2) >> 10 == 0x37) {
        character = 0x10000 + ((character & 0x3FF) << 10 | (hexadecimal(rest->bytes + 2) & 0x3FF));
        *rest = text_after(*rest, 6);
    }
    return character != 0 && utf8proc_codepoint_valid(character) ? character : 0xFFFD;
}

static void put_string(Script *script, Text quoted) {
    for (Text rest = {quoted.bytes + 1, quoted.length - 2}; rest.length > 0;) {
        if (rest.bytes[0] != '\\') {
            put(script, (Text){rest.bytes, 1});
            rest = text_after(rest, 1);
            continue;
        }
        uint8_t bytes[4];
        const size_t length = (size_t)utf8proc_encode_char(take_escape(&rest), bytes);
        put(script, (Text){(const char *)bytes, length});
    }
}

// Text is a string, or a list of strings.
static void put_text(Script *script, JsonCursor value) {
    const bool is_list = value.kind == JSON_ARRAY;
    for (JsonCursor item = first_item(value); item.kind == JSON_STRING; advance(&item)) {
        put_string(script, text_in(item.text, item.span));
        if (!is_list)
            break;
    }
}

static void put_outputs(Script *script, JsonCursor outputs) {
    for (JsonCursor output = first_item(outputs); at_value(&output); skip_value(&output)) {
        put_text(script, member(output, "text"));
        put_text(script, member(member(output, "data"), "text/plain"));
        if (script->bytes.items[script->bytes.count - 1] != '\n')
            put(script, TEXT("\n"));
    }
}

static Text cell_marker(char *buffer, size_t size, size_t number) {
    return (Text){buffer, (size_t)snprintf(buffer, size, "# %%%% cell %zu\n", number)};
}

enum { MARKER_BYTES = 40 };

static NotebookCell put_cell(Script *script, JsonCursor cell, size_t number, bool takes_outputs) {
    char marker[MARKER_BYTES];
    put(script, cell_marker(marker, sizeof marker, number));
    JsonCursor source = member(cell, "source");
    NotebookCell result = {number, ++script->lines, .code.start = (uint32_t)script->bytes.count,
                           .json.start = source.span.start};
    if (takes_outputs)
        put_outputs(script, member(cell, "outputs"));
    else
        put_text(script, source);
    result.code.end = (uint32_t)script->bytes.count;
    result.json.end = skip_value(&source);
    put(script, TEXT("\n"));
    for (Text rest = {script->bytes.items + result.code.start,
                      script->bytes.count - result.code.start};
         rest.length > 0; take_line(&rest))
        script->lines++;
    return result;
}

bool is_notebook(Text text) {
    const JsonCursor top = json_at(text, mark_length(text));
    return top.kind == JSON_OBJECT && member(top, "cells").kind == JSON_ARRAY;
}

Text notebook_script(Context *context, Origin *origin, Text notebook, NotebookPart part) {
    const JsonCursor top = json_at(notebook, mark_length(notebook));
    JsonCursor end = top;
    if (skip_value(&end) == 0) {
        const uint32_t place = end.span.start - (end.span.start == notebook.length);
        report_error(context, (Span){place, place + 1}, "this notebook is %s",
                     place < end.span.start ? "cut short" : "not valid JSON from here on");
        return (Text){0};
    }
    Script script = {.arena = &context->arena};
    size_t number = 0;
    for (JsonCursor cell = first_item(member(top, "cells")); at_value(&cell); skip_value(&cell)) {
        const bool is_code = is_string(member(cell, "cell_type"), "code");
        number++;
        if (is_code || part == NOTEBOOK_PROSE)
            VECTOR_PUSH(script.arena, &origin->cells,
                        put_cell(&script, cell, number, is_code && part == NOTEBOOK_PROSE));
    }
    VECTOR_PUSH(script.arena, &script.bytes, '\0');
    if (part == NOTEBOOK_PROSE)
        origin->cleaning = "from the notebook's prose and outputs";
    return (Text){script.bytes.items, script.bytes.count - 1};
}

// Writing

static void write_json_string(Writer *out, Text text) {
    static const char special[] = "\"\\\b\f\n\r\t";
    write_char(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        const char *known = strchr(special, text.bytes[i]);
        if (known)
            write_format(out, "\\%c", "\"\\bfnrt"[known - special]);
        else if ((uint8_t)text.bytes[i] < ' ')
            write_format(out, "\\u%04x", (unsigned)text.bytes[i]);
        else
            write_char(out, text.bytes[i]);
    }
    write_char(out, '"');
}

// A list of lines is laid out as the old one was.
static void write_source(Writer *out, Text old, Text code) {
    if (old.bytes[0] != '[') {
        write_json_string(out, code);
        return;
    }
    const Text items = trimmed((Text){old.bytes + 1, old.length - 2});
    const Text margin = {old.bytes + 1, (size_t)(items.bytes - old.bytes) - 1};
    write_char(out, '[');
    for (Text rest = code; rest.length > 0;) {
        const Text line = take_line(&rest);
        write_text(out, margin);
        write_json_string(out, (Text){line.bytes, (size_t)(rest.bytes - line.bytes)});
        write_string(out, rest.length > 0 ? "," : "");
    }
    write_text(out, text_after(old, 1 + margin.length + items.length));
}

// Removes the marker of a cell and its code from `rest`. Returns no bytes if they are not next.
static Text take_cell(Text *rest, const NotebookCell *cell, const NotebookCell *next) {
    char marker[MARKER_BYTES] = "\n";
    const size_t length = cell_marker(marker + 1, sizeof marker - 1, cell->number).length;
    if (!text_starts_with(*rest, marker + 1) || rest->length == length)
        return (Text){0};
    const Text tail = text_after(*rest, length);
    const char *end = tail.bytes + tail.length - 1;
    if (next) {
        cell_marker(marker + 1, sizeof marker - 1, next->number);
        end = find_text(tail, marker);
    }
    if (!end || *end != '\n')
        return (Text){0};
    *rest = text_after(tail, (size_t)(end + 1 - tail.bytes));
    return (Text){tail.bytes, (size_t)(end - tail.bytes)};
}

bool write_notebook(Writer *out, const Origin *origin, Text notebook, Text before, Text after) {
    uint32_t position = 0;
    for (size_t i = 0; i < origin->cells.count; i++) {
        const NotebookCell *cell = &origin->cells.items[i];
        const NotebookCell *next = i + 1 < origin->cells.count ? cell + 1 : NULL;
        const Text old = take_cell(&before, cell, next);
        const Text code = take_cell(&after, cell, next);
        if (!code.bytes || old.length != cell->code.end - cell->code.start)
            return false;
        if (text_equal(code, old))
            continue;
        if (cell->json.end == 0 || find_text(old, "\xEF\xBF\xBD"))
            return false;
        write_text(out, text_in(notebook, (Span){position, cell->json.start}));
        write_source(out, text_in(notebook, cell->json), code);
        position = cell->json.end;
    }
    write_text(out, text_after(notebook, position));
    return true;
}
