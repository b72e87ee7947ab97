// A kernel is parsed, elaborated, and then completed as TVM completes it: with a root block, and
// with the regions that its blocks left out.
#include "parser/parser.h"

#include "ir/regions.h"
#include "ir/support/limits.h"
#include "parser/builtins/builtins.h"
#include "parser/document/signs.h"
#include "parser/elaborate/closures.h"
#include "parser/elaborate/frames.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/signature.h"

static void begin(Elaborator *elaborator, Context *context, const Document *document,
                  const Definition *definition) {
    *elaborator = (Elaborator){.context = context,
                               .arena = &context->arena,
                               .document = document,
                               .definition = definition,
                               .source = document ? document->source : TEXT(""),
                               .dialect = definition ? definition->dialect : DIALECT_CANONICAL};
    elaborator->earlier_errors = error_count(context);
    Activation activation = {.document = document};
    if (definition)
        activation.viewpoint = (Viewpoint){definition->scope, definition->span.start, false};
    activation_enter(elaborator, activation);
}

static StmtList with_root_block(Elaborator *elaborator, BlockDraft *root, StmtList body) {
    if (root->allocated.count == 0 && !(elaborator->s_tir && body_implies_root(body)))
        return body;
    Context *context = elaborator->context;
    context->span = (Span){0};
    root->fields.name = TEXT("root");
    return stmt_list_of_one(context, stmt_block(context, block_finish(elaborator, root, body)));
}

// The IR holds a global symbol only where it is not the function's name.
static void settle_symbol(Elaborator *elaborator, Function *function) {
    const Expr *symbol = dict_get(function->attributes, TEXT("global_symbol"));
    if (!symbol) {
        function->is_private = function->is_private || elaborator->dialect == DIALECT_0_11;
    } else if (function->is_private) {
        refuse(elaborator, symbol->span, "a private function can have no global_symbol");
    } else if (symbol->kind == EXPR_STRING && text_equal(symbol->string, function->name)) {
        elaborator->context->span = function->attributes->span;
        function->attributes =
            dict_without(elaborator->context, function->attributes, TEXT("global_symbol"));
    }
}

static const Function *elaborate_function(Elaborator *elaborator, const Syntax *syntax) {
    Context *context = elaborator->context;
    const size_t errors = error_count(context);
    Signature *signature = ARENA_NEW(elaborator->arena, Signature);
    signature->syntax = specialize(elaborator, syntax->function);
    signature->late_changes.context = context;
    signature->function = (Function){
        .name = syntax->function->name, .result = type_of_dtype(VOID_DTYPE), .span = syntax->span};
    elaborator->signature = signature;
    signature_read(elaborator);

    Frame *frame = frame_open_bare(elaborator);
    elaborate_statements(elaborator, syntax->function->body.first);
    const StmtList body = frame_close_bare(elaborator, frame);
    scope_close(elaborator, 0);
    settle_symbol(elaborator, &signature->function);
    signature->function.body = with_root_block(elaborator, &signature->root, body);
    settle_defines(elaborator);
    if (error_count(context) > errors || elaborator->has_gap || elaborator->abandoned)
        return NULL;
    const Function *function = signature_finish(elaborator);
    return elaborator->infers_access ? infer_block_access(context, function) : function;
}

// What 0.11 printed to head the parts of a function is no comment of the user's.
static void drop_labels(Comments *comments) {
    size_t kept = 0;
    for (size_t i = 0; i < comments->count; i++)
        if (comments->items[i].kind != COMMENT_OWN_LINE ||
            !comment_is_label(comments->items[i].text))
            comments->items[kept++] = comments->items[i];
    comments->count = kept;
}

Kernel parse_kernel(Context *context, const Document *document, const Definition *definition,
                    Surroundings surroundings) {
    const size_t errors = error_count(context);
    Kernel kernel = {0};
    if (definition->flaw) {
        report_error(context, definition->flaw_span, "%s", definition->flaw);
        return kernel;
    }
    const Syntax *syntax =
        syntax_parse_function(context, document->source, definition->span, &kernel.comments);
    if (!syntax)
        return kernel;
    if (definition->dialect == DIALECT_0_11 && !document->imports_tvm)
        drop_labels(&kernel.comments);
    Elaborator elaborator;
    begin(&elaborator, context, document, definition);
    elaborator.defines = surroundings.defines;
    elaborator.importer = surroundings.importer;
    context->span = definition->name_span;
    const Function *function = elaborate_function(&elaborator, syntax);
    kernel.function = error_count(context) == errors ? function : NULL;
    kernel.loss = elaborator.loss;
    kernel.needs_python = elaborator.needs_python;
    kernel.past_limit = elaborator.abandoned && error_count(context) <= LIMIT_ERRORS;
    return kernel;
}

static Value evaluate_span(Elaborator *elaborator, Span span) {
    elaborator->context->span = span;
    const Syntax *syntax = syntax_parse_expression(elaborator->context, elaborator->source, span);
    return syntax ? evaluate(elaborator, syntax) : value_of_kind(VALUE_INVALID);
}

const Expr *parse_module_attribute(Context *context, const Document *document,
                                   const Definition *definition, Surroundings surroundings,
                                   Loss *loss) {
    const size_t errors = error_count(context);
    Elaborator elaborator;
    begin(&elaborator, context, document, definition);
    elaborator.defines = surroundings.defines;
    elaborator.importer = surroundings.importer;
    const Expr *call = value_to_expr(&elaborator, evaluate_span(&elaborator, definition->span));
    settle_defines(&elaborator);
    *loss = elaborator.loss;
    return error_count(context) == errors ? call : NULL;
}

const Expr *parse_lone_expression(Context *context, Text text) {
    const size_t errors = error_count(context);
    Elaborator elaborator;
    begin(&elaborator, context, NULL, NULL);
    elaborator.source = text;
    const Value value = evaluate_span(&elaborator, (Span){0, (uint32_t)text.length});
    const Expr *expr;
    if (value.kind == VALUE_CLOSURE)
        expr = closure_to_lambda(&elaborator, value, &INT32_DTYPE, 1);
    else if (value.kind == VALUE_OBJECT)
        expr = value_to_argument(&elaborator, tile_layout_of(&elaborator, value));
    else
        expr = value_to_argument(&elaborator, value);
    return error_count(context) == errors ? expr : NULL;
}
