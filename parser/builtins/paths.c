// Finds what a dotted name means when it is called or subscripted.
#include <ctype.h>

#include "ir/layout/algebra.h"
#include "parser/builtins/builtins.h"
#include "parser/builtins/python.h"
#include "parser/builtins/spellings.h"

// The most used come first.
static BuiltinList (*const SCRIPT_TABLES[])(void) = {
    block_builtins,  buffer_builtins,        loop_builtins,     math_builtins,
    node_builtins,   scope_builtins,         variable_builtins, statement_builtins,
    layout_builtins, device_layout_builtins, target_builtins,   shorthand_builtins,
    next_builtins,
};

size_t script_table_count(void) {
    return COUNT_OF(SCRIPT_TABLES);
}

BuiltinList script_table(size_t index) {
    return SCRIPT_TABLES[index]();
}

static const Builtin *find_builtin(Text name) {
    for (size_t i = 0; i < COUNT_OF(SCRIPT_TABLES); i++) {
        const Builtin *row = builtin_find(SCRIPT_TABLES[i](), name);
        if (row)
            return row;
    }
    return NULL;
}

Value keyword_value(const Call *call, const char *name) {
    for (size_t i = 0; i < call->keywords.count; i++)
        if (text_is(call->keywords.items[i].name, name))
            return call->keywords.items[i].value;
    return value_of_kind(VALUE_ABSENT);
}

bool has_keyword(const Call *call, const char *name) {
    return keyword_value(call, name).kind != VALUE_ABSENT;
}

void put_first(Elaborator *elaborator, Call *call, Value argument) {
    Value *all = ARENA_ARRAY(elaborator->arena, Value, call->positional.count + 1);
    all[0] = argument;
    for (size_t i = 0; i < call->positional.count; i++)
        all[i + 1] = call->positional.items[i];
    call->positional = (ValueList){all, call->positional.count + 1};
}

// Up to v0.11 every call was printed with its dtype last, as a keyword. It moves to the front where
// that is its place now, and is dropped where it follows from the other arguments.
static void place_dtype(Elaborator *elaborator, const char *parameters, Call *call) {
    if (!has_keyword(call, "dtype"))
        return;
    bool is_first = false;
    Formal formal;
    for (size_t i = 0; next_formal(&parameters, &formal); i++) {
        const bool takes_it = formal.stars == STARS_TWO || text_is(formal.name, "dtype");
        if (takes_it && (i > 0 || formal.stars != STARS_NONE || call->positional.count == 0))
            return;
        is_first = is_first || takes_it;
    }
    const Value dtype = take_keyword(elaborator, call, "dtype");
    if (is_first && dtype.kind != VALUE_ABSENT)
        put_first(elaborator, call, dtype);
}

static bool has_parameter(const char *parameters, const char *name) {
    for (Formal formal; next_formal(&parameters, &formal);)
        if (text_is(formal.name, name))
            return true;
    return false;
}

// After 0.27 any call may say its type as ty=. That takes the name of the parameter which had the
// type before. If there was none, it is taken out of the call and given back, to be checked.
static Value place_result_type(Elaborator *elaborator, const char *parameters, Call *call) {
    static const char *const NAMES[] = {"ty", "dtype", "ret_ty", "return_type"};
    if (!has_keyword(call, "ty"))
        return value_of_kind(VALUE_ABSENT);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (!has_parameter(parameters, NAMES[i]))
            continue;
        Keyword *keywords = arena_copy(elaborator->arena, call->keywords.items,
                                       call->keywords.count * sizeof *keywords);
        for (size_t j = 0; j < call->keywords.count; j++)
            keywords[j].name =
                text_is(keywords[j].name, "ty") ? text_of(NAMES[i]) : keywords[j].name;
        call->keywords.items = keywords;
        return value_of_kind(VALUE_ABSENT);
    }
    return take_keyword(elaborator, call, "ty");
}

static Value with_result_type(Elaborator *elaborator, Value result, Value stated) {
    if (!value_is_given(stated) || result.kind != VALUE_EXPR ||
        dtype_is_unknown(result.expr->dtype))
        return result;
    Context *context = elaborator->context;
    Type type = expr_type(result.expr);
    if (!value_to_type(elaborator, stated, &type))
        return value_of_kind(VALUE_INVALID);
    if (type_equal(type, expr_type(result.expr)))
        return result;
    if (!dtype_equal(type_dtype(type), result.expr->dtype))
        return refuse(elaborator, stated.span, "this call gives %s, not %s",
                      dtype_name(result.expr->dtype).text, dtype_name(type_dtype(type)).text);
    return value_of_expr(op_call(context, op_with_role(OP_REINTERPRET),
                                 EXPR_LIST_OF(context, expr_of_type(context, type), result.expr)));
}

// Gives VALUE_ABSENT if irc does not know the name.
static Value call_known(Elaborator *elaborator, Call *call) {
    DType dtype;
    if (dtype_parse(call->name, &dtype) && dtype.code != DTYPE_HANDLE)
        return call_dtype(elaborator, dtype, call);
    const Builtin *row = find_builtin(call->name);
    const Op *op = row ? NULL : op_find(call->name);
    if (!row && (!op || op->in_ir_space || op->role == OP_METADATA))
        op = tile_primitive(elaborator, call->name);
    if (!row && !op)
        return value_of_kind(VALUE_ABSENT);
    const char *parameters = row ? row->parameters : op->parameters;
    const Value stated = place_result_type(elaborator, parameters, call);
    place_dtype(elaborator, parameters, call);
    const Value result =
        row ? builtin_call(elaborator, row, call) : call_intrinsic(elaborator, op, call);
    return with_result_type(elaborator, result, stated);
}

static void warn_if_misspelt(Elaborator *elaborator, const Call *call) {
    // PTX has thousands of instructions, which differ by a letter and are in no table here.
    if (text_starts_with(call->name, "ptx") || op_named_in_tilelang(call->name))
        return;
    Suggestion suggestion = {.word = call->name};
    for (size_t i = 0; i < COUNT_OF(SCRIPT_TABLES); i++)
        builtin_suggest(SCRIPT_TABLES[i](), &suggestion);
    op_suggest(&suggestion);
    dtype_suggest(&suggestion);
    if (suggestion.best.length > 0)
        report_warning(elaborator->context, call->callee, "T.%.*s is not known%s",
                       TEXT_ARGS(call->name), did_you_mean(elaborator->context, &suggestion));
}

// T.ptx.SINK stands for an operand that an instruction discards. TVM prints the call without it,
// and with its place in a last string: "s0,s2".
static void mark_sinks(Elaborator *elaborator, Call *call) {
    ValueVector kept = {0};
    Text marks = TEXT("");
    for (size_t i = 0; i < call->positional.count; i++) {
        const Value operand = call->positional.items[i];
        if (operand.kind == VALUE_STRING)
            return;
        if (operand.kind == VALUE_PATH && text_is(operand.text, "ptx.SINK"))
            marks = arena_format(elaborator->arena, "%.*s,s%zu", TEXT_ARGS(marks), i);
        else
            VECTOR_PUSH(elaborator->arena, &kept, operand);
    }
    if (marks.length == 0)
        return;
    note_loss(elaborator, "the call", call->span);
    VECTOR_PUSH(elaborator->arena, &kept, value_of_text(text_after(marks, 1)));
    call->positional = LIST_OF(ValueList, kept);
}

// A call that is in none of TVM's tables is carried as it is written.
static Value call_foreign(Elaborator *elaborator, Call *call) {
    Context *context = elaborator->context;
    if (text_starts_with(call->name, "ptx"))
        mark_sinks(elaborator, call);
    const ExprList operands = carried_operands(elaborator, call);
    const Op *op = op_find_tilelang(call->name, operands);
    if (!op) {
        warn_if_misspelt(elaborator, call);
        op = op_new(context, OP_UNKNOWN, call->name);
    }
    return value_of_expr(op_call(context, op, operands));
}

// tilelang has two instructions under names that were once TVM's, whose calls are longer.
static bool is_tilelang_instruction(const Call *call) {
    enum { MOST_ARGUMENTS = 4 };
    return call->positional.count <= MOST_ARGUMENTS && call->keywords.count == 0 &&
           (text_is(call->name, "ptx_cp_async") || text_is(call->name, "ptx_ldmatrix"));
}

Value call_in_script(Elaborator *elaborator, Space space, Call *call) {
    const Value *given = call->positional.items;
    if ((space == SPACE_SCRIPT || space == SPACE_API) && text_is(call->name, "call_tir") &&
        call->positional.count > 0 && given[0].kind == VALUE_PATH) {
        call->positional = (ValueList){given + 1, call->positional.count - 1};
        return call_path(elaborator, given[0], call);
    }
    if (space == SPACE_API && text_is(call->name, "Let") && call->positional.count == 3)
        return let_expression(elaborator, given[0], given[1], given[2]);
    if (is_tilelang_instruction(call))
        return call_foreign(elaborator, call);
    // Few names change their meaning, and only in old dialects. Others are respelled on a miss.
    if (elaborator->dialect <= DIALECT_0_23)
        call->name = canonical_name(elaborator->dialect, call->name);
    Value result = call_known(elaborator, call);
    if (result.kind != VALUE_ABSENT)
        return result;
    call->name = canonical_name(elaborator->dialect, call->name);
    result = call_known(elaborator, call);
    if (result.kind != VALUE_ABSENT)
        return result;
    if (space != SPACE_SCRIPT)
        return refuse_without_python(elaborator, call->callee, "%s",
                                     quote_source(elaborator, call->callee));
    return call_foreign(elaborator, call);
}

// The callee's signature is not read here, only the annotation of its result.
static Value call_function(Elaborator *elaborator, const Call *call) {
    const Definition *module = elaborator->definition ? elaborator->definition->module : NULL;
    const Definition *callee = module ? document_member(module, call->name) : NULL;
    Type type =
        type_of_dtype(callee && callee->kind == DEFINITION_KERNEL ? VOID_DTYPE : UNKNOWN_DTYPE);
    if (callee && callee->returns.end > callee->returns.start) {
        const Syntax *returns =
            syntax_parse_expression(elaborator->context, elaborator->source, callee->returns);
        if (!returns || !value_to_type(elaborator, evaluate(elaborator, returns), &type))
            return value_of_kind(VALUE_INVALID);
    }
    return call_carried(elaborator, op_new(elaborator->context, OP_FUNCTION, call->name), call,
                        type);
}

Value call_path(Elaborator *elaborator, Value path, Call *call) {
    call->name = path.text;
    if (path.text.length == 0) {
        refuse_value(elaborator, path, "a function");
        return value_of_kind(VALUE_INVALID);
    }
    switch (path.space) {
    case SPACE_IR:
        return call_ir_function(elaborator, call);
    case SPACE_MODULE:
        return call_function(elaborator, call);
    case SPACE_PYTHON:
        return call_python_function(elaborator, call);
    case SPACE_IMPORT:
        break;
    case SPACE_SCRIPT:
    case SPACE_BLOCKS:
    case SPACE_LAYOUT:
    case SPACE_API:
        return call_in_script(elaborator, path.space, call);
    }
    return refuse_without_python(elaborator, call->callee, "the call of '%.*s'",
                                 TEXT_ARGS(path.text));
}

Value module_member(Elaborator *elaborator, const Definition *module, Text name, Span span) {
    if (!elaborator->definition || module != elaborator->definition->module)
        return refuse_without_python(elaborator, span, "a function of another module");
    if (document_member(module, name))
        return value_of_path(SPACE_MODULE, name);
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < module->members.count; i++)
        suggestion_offer(&suggestion, module->members.items[i].name);
    return refuse(elaborator, span, "the module has no function '%.*s'%s", TEXT_ARGS(name),
                  did_you_mean(elaborator->context, &suggestion));
}

Value subscript_metadata(Elaborator *elaborator, ExprList subscripts, Value index) {
    ExprVector all = {0};
    for (size_t i = 0; i < subscripts.count; i++)
        VECTOR_PUSH(elaborator->arena, &all, subscripts.items[i]);
    const Expr *last = value_to_argument(elaborator, index);
    VECTOR_PUSH(elaborator->arena, &all, last);
    if (all.count > 2)
        return refuse(elaborator, index.span, "metadata takes a key and an index, and no more");
    return value_of_expr(
        op_call(elaborator->context, op_with_role(OP_METADATA), LIST_OF(ExprList, all)));
}

// Up to v0.11 an annotation had its arguments in square brackets. A lone tuple of extents is then
// the shape, and not the arguments.
static Value call_with_brackets(Elaborator *elaborator, Value path, Value index) {
    const bool is_shape = index.kind == VALUE_TUPLE && text_is(path.text, "Buffer") &&
                          (index.items.count < 2 || index.items.items[1].kind != VALUE_STRING);
    Call call = {.callee = path.span, .span = elaborator->context->span};
    call.positional = index.kind == VALUE_TUPLE && !is_shape ? index.items : (ValueList){&index, 1};
    return call_path(elaborator, path, &call);
}

// T.ptx["ld.shared::cta.b32"] names an instruction that attributes cannot spell.
static Value subscript_ptx(Elaborator *elaborator, Value index) {
    Text name = TEXT("");
    if (!value_to_text(elaborator, index, &name))
        return value_of_kind(VALUE_INVALID);
    bool is_instruction = name.length > 0;
    for (size_t i = 0; i < name.length; i++)
        is_instruction &= isalnum((unsigned char)name.bytes[i]) || name.bytes[i] == '_' ||
                          name.bytes[i] == '.' || name.bytes[i] == ':';
    if (!is_instruction)
        return refuse(elaborator, index.span, "expected the name of a PTX instruction");
    return value_of_path(SPACE_SCRIPT,
                         arena_format(elaborator->arena, "ptx[\"%.*s\"]", TEXT_ARGS(name)));
}

Value subscript_path(Elaborator *elaborator, Value path, Value index) {
    DType dtype;
    const bool in_script = path.space == SPACE_SCRIPT;
    if ((in_script || path.space == SPACE_LAYOUT) &&
        (text_is(path.text, "S") || text_is(path.text, "R")))
        return subscript_digits(elaborator, text_is(path.text, "R"), index);
    if (in_script && text_is(path.text, "let"))
        return value_around(elaborator, VALUE_LET, index);
    if (in_script && text_is(path.text, "metadata"))
        return subscript_metadata(elaborator, (ExprList){0}, index);
    if (in_script &&
        (text_is(path.text, "Buffer") || text_is(path.text, "Ptr") || text_is(path.text, "Tuple")))
        return call_with_brackets(elaborator, path, index);
    if (in_script && text_is(path.text, "ptx"))
        return subscript_ptx(elaborator, index);
    if (path_is_dtype(path, &dtype)) {
        const Value parts[] = {path, index};
        return value_of_items(elaborator, VALUE_ARRAY,
                              (ValueList){arena_copy(elaborator->arena, parts, sizeof parts), 2});
    }
    return refuse_without_python(elaborator, elaborator->context->span, "a subscript of %s",
                                 quote_source(elaborator, path.span));
}

Value lone_name(Text name) {
    DType dtype;
    if (find_builtin(name) || op_find(name) || dtype_parse(name, &dtype))
        return value_of_path(SPACE_SCRIPT, name);
    if (text_is(name, "S") || text_is(name, "R") || text_is(name, "AXIS_SEPARATOR") ||
        layout_is_axis(name))
        return value_of_path(SPACE_LAYOUT, name);
    return value_of_kind(VALUE_ABSENT);
}
