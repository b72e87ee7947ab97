#include "parser/elaborate/outer.h"

#include "parser/builtins/builtins.h"
#include "parser/builtins/python.h"
#include "parser/document/changes.h"
#include "parser/elaborate/closures.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/interpret.h"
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
    {"tvm.ir.PrimType", SPACE_SCRIPT, "PrimType"},
    {"tvm.ir.PointerType", SPACE_SCRIPT, "ptr"},
    {"tvm.ir.type.PrimType", SPACE_SCRIPT, "PrimType"},
    {"tvm.ir.type.PointerType", SPACE_SCRIPT, "ptr"},
    {"tvm.te.var", SPACE_SCRIPT, "te_var"},
    {"tvm.backend.cuda.iket", SPACE_SCRIPT, "cuda.iket"},
    {"tvm.DataType", SPACE_PYTHON, "DataType"},
    {"tvm.runtime.DataType", SPACE_PYTHON, "DataType"},
    {"tvm_ffi.dtype", SPACE_PYTHON, "DataType"},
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

static Value imported_path(Arena *arena, Text path) {
    const Value known = python_library(path);
    if (known.kind != VALUE_ABSENT)
        return known;
    // TVM's own modules reach its script by a relative path.
    Text rest = path;
    while (text_starts_with(rest, "."))
        rest = text_after(rest, 1);
    if (rest.length < path.length && text_starts_with(rest, "script."))
        path = arena_format(arena, "tvm.%.*s", TEXT_ARGS(rest));
    for (size_t i = 0; i < COUNT_OF(MODULES); i++) {
        if (!lies_in(path, MODULES[i].name, &rest))
            continue;
        if (rest.length == 0)
            return value_of_path(MODULES[i].space, text_of(MODULES[i].path));
        if (*MODULES[i].path)
            return value_of_path(MODULES[i].space,
                                 arena_format(arena, "%s.%.*s", MODULES[i].path, TEXT_ARGS(rest)));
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
    if (path.space != SPACE_IMPORT)
        return value_of_path(path.space, whole);
    const Value member = imported_path(elaborator->arena, whole);
    if (member.kind != VALUE_PATH)
        note_loss(elaborator, "the constant", elaborator->context->span);
    return member;
}

static Value unbound_value(Elaborator *elaborator, Text name) {
    for (size_t i = 0; i < COUNT_OF(CUSTOMARY_NAMES); i++)
        if (text_is(name, CUSTOMARY_NAMES[i].name))
            return value_of_path(CUSTOMARY_NAMES[i].space, text_of(CUSTOMARY_NAMES[i].path));
    if (is_python_builtin(name))
        return value_of_path(SPACE_PYTHON, name);
    if (!elaborator->definition)
        return lone_name(name);
    const Definition *module = elaborator->definition->module;
    if (module && text_equal(name, module->name))
        return (Value){.kind = VALUE_MODULE, .module = module};
    return value_of_kind(VALUE_ABSENT);
}

// The code of the file can make no statement, and sees nothing of the kernel.
typedef struct {
    Frame *frame;
    Signature *signature;
    size_t failures;
} Excursion;

// The stack that one takes is that of this many levels of an expression.
enum { LEVELS_PER_EXCURSION = 10 };

static Excursion excursion_begin(Elaborator *elaborator, Viewpoint viewpoint) {
    const Excursion excursion = {elaborator->frame, elaborator->signature,
                                 failure_count(elaborator)};
    descend(elaborator, LEVELS_PER_EXCURSION);
    activation_enter(elaborator, (Activation){.document = elaborator->activation->document,
                                              .viewpoint = viewpoint,
                                              .is_python = true,
                                              .is_kept = true});
    elaborator->frame = NULL;
    elaborator->signature = NULL;
    return excursion;
}

static void excursion_end(Elaborator *elaborator, Excursion excursion) {
    activation_leave(elaborator);
    elaborator->depth -= LEVELS_PER_EXCURSION;
    elaborator->frame = excursion.frame;
    elaborator->signature = excursion.signature;
}

static bool is_imported(const Elaborator *elaborator) {
    return elaborator->activation->document != elaborator->document;
}

// Messages are about one file, so the code of another has the place where it is used.
static Span shown_at(const Elaborator *elaborator, Span own, Span use) {
    return is_imported(elaborator) ? use : own;
}

static const Syntax *parse_outer(Elaborator *elaborator, Span span, Span use, bool is_expression) {
    Context *context = elaborator->context;
    const Attempt attempt = attempt_begin(elaborator);
    if (!charge(elaborator, (span.end - span.start) / 16))
        return NULL;
    const Syntax *syntax =
        syntax_parse_part(context, elaborator->activation->document->source, span,
                          shown_at(elaborator, (Span){0}, use), is_expression);
    if (error_count(context) == attempt.errors)
        return syntax;
    if (is_imported(elaborator)) {
        attempt_retract(elaborator, attempt);
        refuse(elaborator, use, "this comes from a module that has a syntax error");
    }
    return NULL;
}

// Binds `name`, and whatever else the code of `outer` binds. Returns false if that is not known.
static bool run_outer(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    if (outer.kind != OUTER_PARAMETER) {
        elaborator->activation->end = outer.kind == OUTER_VALUE ? outer.span.end : 0;
        const Syntax *statement = parse_outer(elaborator, outer.span, span, false);
        const Value result =
            statement ? interpret(elaborator, statement) : value_of_kind(VALUE_INVALID);
        if (result.kind != VALUE_ABSENT && !value_is_invalid(result))
            refuse(elaborator, statement->span,
                   "with these values, Python returns here and does not make the kernel");
        return result.kind == VALUE_ABSENT;
    }
    Value value = given_or_unknown(elaborator, (Unknown){name, outer}, span);
    if (value.kind == VALUE_UNKNOWN && outer.default_value.end > 0) {
        const Syntax *syntax = parse_outer(elaborator, outer.default_value, span, true);
        value = syntax ? evaluate_lazily(elaborator, syntax) : value_of_kind(VALUE_INVALID);
    }
    name_bind(elaborator, name, shown_at(elaborator, outer.span, span), value);
    return true;
}

// What has come of one statement of the file.
typedef struct {
    const Activation *activation;
    bool is_lost;
    size_t trial; // in which it failed, and after which its errors were taken back; or 0
} OuterRun;

static const OuterRun *run_once(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    const void *key = elaborator->activation->document->source.bytes + outer.span.start;
    OuterRun *run = pointer_map_get(&elaborator->outer_runs, key);
    if (run && (run->trial == 0 || run->trial == elaborator->trial.number)) {
        elaborator->missing.uses += run->trial > 0; // so that what needs it is seen to fail too
        return run;
    }
    const Viewpoint viewpoint =
        outer.default_value.end > 0
            ? (Viewpoint){outer.scope->parent, outer.scope->span.start, false}
            : (Viewpoint){outer.scope, outer.span.start, false};
    run = ARENA_NEW(elaborator->arena, OuterRun);
    pointer_map_put(elaborator->arena, &elaborator->outer_runs, key, run);
    const Excursion excursion = excursion_begin(elaborator, viewpoint);
    run->activation = elaborator->activation;
    run->is_lost = !run_outer(elaborator, name, span, outer);
    excursion_end(elaborator, excursion);
    if (failure_count(elaborator) > excursion.failures)
        run->trial = elaborator->trial.number;
    return run;
}

static Value value_after(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    if (!charge(elaborator, 1))
        return value_of_kind(VALUE_INVALID);
    const OuterRun *run = run_once(elaborator, name, span, outer);
    if (!run->activation->has_ended)
        return refuse_without_python(elaborator, span, "'%.*s', which is defined by itself,",
                                     TEXT_ARGS(name));
    const Binding *binding = text_map_get(&run->activation->kept, name);
    if (binding && !run->is_lost)
        return binding->value;
    // The statement went a way that leaves the name as it was.
    const Attempt attempt = attempt_begin(elaborator);
    const Excursion excursion = excursion_begin(elaborator, run->activation->viewpoint);
    Value earlier = name_value(elaborator, name, span);
    earlier.span = span;
    excursion_end(elaborator, excursion);
    if (!run->is_lost)
        return earlier;
    require_known(elaborator, earlier);
    attempt_retract(elaborator, attempt);
    return value_of_kind(VALUE_INVALID);
}

// -D can stand in for what assignments make of a name, but only if irc cannot follow them.
static Value value_or_given(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    if (!defines_have(elaborator->defines, name) || text_equal(elaborator->trial.name, name) ||
        python_scope_has_parameter(outer.scope, name))
        return value_after(elaborator, name, span, outer);
    const Attempt attempt = attempt_begin(elaborator);
    const Missing missing = elaborator->missing;
    const DefineTrial outer_trial = elaborator->trial;
    elaborator->trial = (DefineTrial){name, ++elaborator->trial_count};
    const Value value = value_after(elaborator, name, span, outer);
    elaborator->trial = outer_trial;
    if (text_equal(elaborator->last_fixed, name))
        return value;
    attempt_retract(elaborator, attempt);
    elaborator->missing = missing;
    return value_is_invalid(value) || value.kind == VALUE_UNKNOWN
               ? given_or_unknown(elaborator, (Unknown){name, {OUTER_PARAMETER, .span = span}},
                                  span)
               : value;
}

static Value unless_changed(Elaborator *elaborator, Text name, Span span, OuterName outer,
                            Value value) {
    if (value.is_iterator)
        return refuse_without_python(elaborator, span, "the iterator '%.*s'", TEXT_ARGS(name));
    Span change = value_is_mutable(value)
                      ? first_change(elaborator->arena, elaborator->activation->document,
                                     outer.scope, name, value.holds_mutable, elaborator->definition)
                      : (Span){0};
    if (change.end == 0)
        return value;
    change = shown_at(elaborator, change, span);
    if (outer.kind != OUTER_PARAMETER && !python_scope_has_parameter(outer.scope, name))
        return given_or_unknown(elaborator, (Unknown){name, {OUTER_NEEDS_PYTHON, .span = change}},
                                span);
    refuse_without_python(elaborator, span, "the value of '%.*s'", TEXT_ARGS(name));
    report_note(elaborator->context, change, "it may be changed here");
    return value_of_kind(VALUE_INVALID);
}

static Value assigned_value(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    const size_t errors = error_count(elaborator->context);
    const size_t losses = elaborator->loss_count;
    Value value = value_or_given(elaborator, name, span, outer);
    if (error_count(elaborator->context) > errors) {
        // The name that is nearest to the error, and the one that the kernel uses.
        const bool is_worth_giving = elaborator->hinted_errors < error_count(elaborator->context) ||
                                     !elaborator->activation->caller;
        if (is_worth_giving && !elaborator->abandoned && outer.kind == OUTER_VALUE)
            report_note(elaborator->context, span,
                        "that is needed for '%.*s'; -D %.*s=VALUE can give it", TEXT_ARGS(name),
                        TEXT_ARGS(name));
        elaborator->hinted_errors = error_count(elaborator->context);
        elaborator->needs_python = true;
    }
    if (value.kind == VALUE_PATH)
        return value;
    if (losses == 0)
        elaborator->loss_count = 0;
    note_loss(elaborator, value.kind == VALUE_CLOSURE ? "the function" : "the constant", span);
    if (value.is_free && value_is_expr(value, EXPR_VAR))
        signature_note_outer_size(elaborator, name, value.expr->var);
    if (value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER)
        value.name = NULL;
    value.is_free = false;
    return unless_changed(elaborator, name, span, outer, value);
}

static Value symbolic_size(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    const void *key = outer.path.bytes;
    const Value *known = pointer_map_get(&elaborator->outer_runs, key);
    if (known)
        return *known;
    const Value size = signature_size(elaborator, outer.path.length ? outer.path : name, span,
                                      default_size_type(elaborator));
    pointer_map_put(elaborator->arena, &elaborator->outer_runs, key,
                    arena_copy(elaborator->arena, &size, sizeof size));
    return size;
}

// What the import of `path` finds in a module of the user's own, or VALUE_ABSENT.
static Value value_in_module(Elaborator *elaborator, Text path, Span span) {
    size_t dot = path.length;
    while (dot > 0 && path.bytes[dot - 1] != '.')
        dot--;
    const Importer *importer = elaborator->importer;
    const Document *module = importer && dot > 1
                                 ? importer->find(importer, elaborator->activation->document,
                                                  (Text){path.bytes, dot - 1})
                                 : NULL;
    // A package that imports from itself means a module within it.
    if (!module || module == elaborator->activation->document)
        return value_of_kind(VALUE_ABSENT);
    const Text name = text_after(path, dot);
    const OuterName outer = document_resolve(module, module->scope, UINT32_MAX, name);
    Value value = value_of_kind(VALUE_ABSENT);
    activation_enter(elaborator, (Activation){.document = module, .is_python = true});
    if (descend(elaborator, LEVELS_PER_EXCURSION) && outer.kind != OUTER_UNBOUND)
        value = outer_value(elaborator, name, span, outer);
    elaborator->depth -= LEVELS_PER_EXCURSION;
    activation_leave(elaborator);
    return elaborator->abandoned ? value_of_kind(VALUE_INVALID) : value;
}

static Value imported_value(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    const Value path = imported_path(elaborator->arena, outer.path);
    if (path.kind == VALUE_PATH && path.space != SPACE_IMPORT)
        return path;
    Value value = path.kind == VALUE_PATH ? given_value(elaborator, name, span) : path;
    if (value.kind == VALUE_ABSENT)
        value = value_in_module(elaborator, outer.path, span);
    if (value.kind == VALUE_ABSENT || value.kind == VALUE_PATH)
        return value.kind == VALUE_PATH && value.space != SPACE_IMPORT ? value : path;
    note_loss(elaborator, "the import", span);
    return outer.scope ? unless_changed(elaborator, name, span, outer, value) : value;
}

Value outer_value(Elaborator *elaborator, Text name, Span span, OuterName outer) {
    switch (outer.kind) {
    case OUTER_UNBOUND:
        return unbound_value(elaborator, name);
    case OUTER_IMPORT:
        return imported_value(elaborator, name, span, outer);
    case OUTER_TYPE_VAR:
        return symbolic_size(elaborator, name, span, outer);
    case OUTER_MODULE:
        return (Value){.kind = VALUE_MODULE, .module = outer.module};
    case OUTER_VALUE:
    case OUTER_PARAMETER:
    case OUTER_FUNCTION:
    case OUTER_NEEDS_PYTHON:
        break;
    }
    // A dump may carry the table that its metadata[...] stands for, which is not read.
    if (text_is(name, "metadata") && !outer.scope->parent)
        return unbound_value(elaborator, name);
    if (outer.kind != OUTER_NEEDS_PYTHON)
        return assigned_value(elaborator, name, span, outer);
    outer.span = shown_at(elaborator, outer.span, span);
    return given_or_unknown(elaborator, (Unknown){name, outer}, span);
}
