// Names from outside the kernel: imports, which become paths, and the constants and macros of the
// file, which are read when a kernel first uses them.
#include "parser/builtins/builtins.h"
#include "parser/elaborate/closures.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/signature.h"

typedef struct {
    const char *name;
    Space space;
    const char *path;
} Home;

// The modules whose contents irc knows. A longer path comes before any that it starts with.
static const Home MODULES[] = {
    {"tvm.script.tirx", SPACE_SCRIPT, ""},
    {"tvm.script.tir", SPACE_SCRIPT, ""},
    {"tvm.script.s_tir", SPACE_BLOCKS, ""},
    {"tvm.script.ir", SPACE_IR, ""},
    {"tvm.script.parser.tirx", SPACE_SCRIPT, ""},
    {"tvm.script.parser.tir", SPACE_SCRIPT, ""},
    {"tvm.script.parser.ir", SPACE_IR, ""},
    {"tvm.script.ir_builder.tirx", SPACE_SCRIPT, ""},
    {"tvm.script.ir_builder.tir", SPACE_SCRIPT, ""},
    {"tvm.s_tir.script", SPACE_BLOCKS, ""},
    {"tvm.tirx.script", SPACE_SCRIPT, ""},
    {"tvm.tirx.layout", SPACE_LAYOUT, ""},
    {"tvm.backend.cuda.tile_primitive.tma_utils", SPACE_LAYOUT, ""},
    {"tvm.tirx.cuda.tile_primitive.tma_utils", SPACE_LAYOUT, ""},
    {"tvm.target.Target", SPACE_SCRIPT, "target"},
    {"tvm.runtime.const", SPACE_API, "const"},
    {"tvm.ir.Op.get", SPACE_IR, "Op"},
    {"tvm.ir.Range", SPACE_SCRIPT, "Range"},
};

// These have modules within them, so only what follows them shows that they are the API.
static const char *const API_MODULES[] = {"tvm.tirx", "tvm.tir"};

// What a dump may use with no import.
static const Home CUSTOMARY_NAMES[] = {
    {"T", SPACE_SCRIPT, ""},
    {"I", SPACE_IR, ""},
    {"Ts", SPACE_BLOCKS, ""},
    {"Tx", SPACE_SCRIPT, "tile"},
    {"Axis", SPACE_LAYOUT, "Axis"},
    {"tvm", SPACE_IMPORT, "tvm"},
    {"metadata", SPACE_SCRIPT, "metadata"},
};

// Whether `path` is `module` or lies within it, and if so the rest of it.
static bool lies_in(Text path, const char *module, Text *rest) {
    const size_t length = strlen(module);
    if (!text_starts_with(path, module) || (path.length > length && path.bytes[length] != '.'))
        return false;
    *rest = text_after(path, length + (path.length > length));
    return true;
}

static Value imported_path(Text path) {
    Text rest;
    for (size_t i = 0; i < COUNT_OF(MODULES); i++) {
        if (!lies_in(path, MODULES[i].name, &rest))
            continue;
        if (rest.length == 0)
            return value_of_path(MODULES[i].space, text_of(MODULES[i].path));
        return value_of_path(MODULES[i].space == SPACE_BLOCKS ? SPACE_SCRIPT : MODULES[i].space,
                             rest);
    }
    for (size_t i = 0; i < COUNT_OF(API_MODULES); i++)
        if (lies_in(path, API_MODULES[i], &rest) && rest.length > 0)
            return value_of_path(SPACE_API, rest);
    return value_of_path(SPACE_IMPORT, path);
}

Value path_member(Elaborator *elaborator, Value path, Text name) {
    const Text head = path.text;
    if (head.length == 0)
        return value_of_path(path.space == SPACE_BLOCKS ? SPACE_SCRIPT : path.space, name);
    const bool adjoins =
        head.bytes + head.length + 1 == name.bytes && head.bytes[head.length] == '.';
    const Text whole =
        adjoins ? (Text){head.bytes, head.length + 1 + name.length}
                : arena_format(elaborator->arena, "%.*s.%.*s", TEXT_ARGS(head), TEXT_ARGS(name));
    return path.space == SPACE_IMPORT ? imported_path(whole) : value_of_path(path.space, whole);
}

static Value unbound_value(Elaborator *elaborator, Text name, Span span) {
    for (size_t i = 0; i < COUNT_OF(CUSTOMARY_NAMES); i++)
        if (text_is(name, CUSTOMARY_NAMES[i].name))
            return value_of_path(CUSTOMARY_NAMES[i].space, text_of(CUSTOMARY_NAMES[i].path));
    if (builtin_find(python_builtins(), name))
        return value_of_path(SPACE_PYTHON, name);
    if (is_other_python_builtin(name))
        return refuse_without_python(elaborator, span, "'%.*s'", TEXT_ARGS(name));
    if (!elaborator->definition)
        return lone_name(name);
    const Definition *module = elaborator->definition->module;
    if (module && text_equal(name, module->name))
        return (Value){.kind = VALUE_MODULE, .module = module};
    return value_of_kind(VALUE_ABSENT);
}

static Value element_of(Elaborator *elaborator, Value whole, int element, Span span) {
    if (element < 0 || value_is_invalid(whole))
        return whole;
    if (value_is_sequence(whole) && (size_t)element < whole.items.count)
        return whole.items.items[element];
    return refuse_without_python(elaborator, span, "unpacking %s",
                                 describe_value(elaborator, whole));
}

// It is read as the file's own code, which can make no statement and sees none of the kernel.
static Value constant_value(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    const size_t errors = error_count(elaborator->context);
    const Elaborator before = *elaborator;
    const size_t mark = activation_enter(elaborator, (Activation){.scope = outer.scope});
    elaborator->frame = NULL;
    elaborator->signature = NULL;
    const Syntax *syntax =
        syntax_parse_expression(elaborator->context, elaborator->source, outer.span);
    Value value = syntax ? evaluate(elaborator, syntax) : value_of_kind(VALUE_INVALID);
    value = element_of(elaborator, value, outer.element, outer.span);
    scope_close(elaborator, mark);
    elaborator->activation = before.activation;
    elaborator->frame = before.frame;
    elaborator->signature = before.signature;

    if (error_count(elaborator->context) > errors) {
        elaborator->needs_python = true;
        report_note(elaborator->context, span, "the kernel uses '%.*s' here", TEXT_ARGS(name));
        return value_of_kind(VALUE_INVALID);
    }
    if (value.kind == VALUE_PATH)
        return value;
    if (before.loss_count == 0)
        elaborator->loss_count = 0;
    note_loss(elaborator, "the constant", span);
    value = fixed_if_given(elaborator, name, value);
    if (value.kind == VALUE_EXPR && value.name && value.name->length == 0)
        *value.name = name;
    return value;
}

Value outer_value(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    switch (outer.kind) {
    case OUTER_UNBOUND:
        return unbound_value(elaborator, name, span);
    case OUTER_IMPORT:
        return imported_path(outer.path);
    case OUTER_VALUE:
        return constant_value(elaborator, name, span, outer);
    case OUTER_TYPE_VAR:
        return signature_size(elaborator, outer.path.length ? outer.path : name, span,
                              type_of_dtype(INT64_DTYPE));
    case OUTER_FUNCTION:
        return closure_of_outer(elaborator, name, span, outer);
    case OUTER_MODULE:
        return (Value){.kind = VALUE_MODULE, .module = outer.module};
    case OUTER_NEEDS_PYTHON:
        break;
    }
    refuse_without_python(elaborator, span, "the value of '%.*s'", TEXT_ARGS(name));
    if (outer.span.end && !elaborator->abandoned)
        report_note(elaborator->context, outer.span, "it is bound here");
    return value_of_kind(VALUE_INVALID);
}
