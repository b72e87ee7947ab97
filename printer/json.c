// Each node becomes an object with its kind, its span and every one of its fields. Variables,
// buffers and tuple parameters are written once, in the "symbols" array of their definition, and
// everywhere else as their place in it. The text is streamed, so no second tree is ever in memory.
#include "printer/json.h"

#include "ir/support/map.h"
#include "printer/quote.h"
#include "printer/value.h"

typedef struct {
    Arena *arena;
    Writer *out;
    VECTOR(Node) symbols;
    PointerMap numbers;
} Json;

static void write_node(Json *json, Node node);

static size_t symbol_number(Json *json, Node symbol) {
    const size_t *known = pointer_map_get(&json->numbers, symbol.address);
    if (known)
        return *known;
    const size_t number = json->symbols.count;
    pointer_map_put(json->arena, &json->numbers, symbol.address,
                    arena_copy(json->arena, &number, sizeof number));
    VECTOR_PUSH(json->arena, &json->symbols, symbol);
    return number;
}

static void write_span(Writer *out, Span span) {
    if (span.start == span.end) {
        write_string(out, "null");
        return;
    }
    write_char(out, '[');
    write_integer(out, span.start);
    write_char(out, ',');
    write_integer(out, span.end);
    write_char(out, ']');
}

static void write_member(Json *json, const Field *field) {
    write_string(json->out, ",\"");
    write_string(json->out, field->name);
    write_string(json->out, "\":");
    if (field->kind == FIELD_NODE) {
        write_node(json, field->node);
    } else if (field->kind == FIELD_LIST) {
        write_char(json->out, '[');
        for (size_t i = 0; i < field->list.count; i++) {
            write_string(json->out, i > 0 ? "," : "");
            write_node(json, field_node(field, i));
        }
        write_char(json->out, ']');
    } else {
        write_field_value(json->out, field);
    }
}

// Leaves the object open.
static void write_members(Json *json, Node node) {
    write_string(json->out, "{\"kind\":\"");
    write_string(json->out, node_kind(node));
    write_string(json->out, "\",\"span\":");
    write_span(json->out, node_span(node));
    Field field;
    for (size_t i = 0; node_field(node, i, &field); i++)
        write_member(json, &field);
}

static void write_node(Json *json, Node node) {
    if (node.class == NODE_ABSENT) {
        write_string(json->out, "null");
    } else if (node_is_symbol(node)) {
        write_integer(json->out, (int64_t)symbol_number(json, node));
    } else {
        write_members(json, node);
        write_char(json->out, '}');
    }
}

static void write_json_definition(Context *context, Writer *out, Node node, Text module) {
    Json json = {.arena = &context->arena, .out = out};
    if (out->length > 0 && out->bytes[out->length - 1] == '}')
        write_char(out, ',');
    write_members(&json, node);
    write_string(out, ",\"module\":");
    if (module.length > 0)
        write_quoted(out, module);
    else
        write_string(out, "null");
    write_string(out, ",\"symbols\":[");
    for (size_t i = 0; i < json.symbols.count; i++) { // a buffer's fields can add to the symbols
        write_string(out, i > 0 ? "," : "");
        write_members(&json, json.symbols.items[i]);
        write_char(out, '}');
    }
    write_string(out, "]}");
}

void print_json_begin(Writer *out, Text file_name) {
    write_format(out, "{\"format\":\"irc\",\"version\":%d,\"file\":", JSON_FORMAT_VERSION);
    write_quoted(out, file_name);
    write_string(out, ",\"definitions\":[");
}

void print_json_end(Writer *out) {
    write_string(out, "]}\n");
}

void print_json_function(Context *context, Writer *out, const Function *function, Text module) {
    write_json_definition(context, out, node_of(NODE_FUNCTION, function), module);
}

void print_json_attribute(Context *context, Writer *out, const Expr *call, Text module) {
    write_json_definition(context, out, node_of(NODE_EXPR, call), module);
}
