#include "tests/support/script.h"

#include "parser/document/index.h"
#include "parser/parser.h"
#include "printer/script.h"

static const Definition *first_kernel(DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        if (definition->kind != DEFINITION_KERNEL)
            definition = first_kernel(definition->members);
        if (definition)
            return definition;
    }
    return NULL;
}

static Kernel read_first_kernel(const char *text) {
    Context *context = test_context();
    const Text source = arena_text(&context->arena, text_of(text));
    const Document *document = document_index(context, source, DIALECT_DETECT);
    cr_assert_not_null(document, "%s%s", test_messages(), text);
    const Definition *definition = first_kernel(document->definitions);
    cr_assert_not_null(definition, "there is no kernel in\n%s", text);
    const Kernel kernel = parse_kernel(context, document, definition, (Surroundings){0});
    cr_assert_not_null(kernel.function, "%s%s", test_messages(), text);
    return kernel;
}

const Function *test_parse(const char *text) {
    return read_first_kernel(text).function;
}

static const char *print_with(const Function *function, const ScriptOptions *options) {
    cr_assert_not_null(function, "there is no function\n%s", test_messages());
    Writer out = {0};
    print_function(test_context(), &out, function, options);
    write_char(&out, '\n');
    return test_take(&out);
}

const char *test_print(const Function *function) {
    return print_with(function, &(ScriptOptions){0});
}

const char *test_print_expr(const Expr *expr) {
    cr_assert_not_null(expr, "there is no expression\n%s", test_messages());
    Writer out = {0};
    print_expr(test_context(), &out, expr);
    return test_take(&out);
}

const char *test_reprint(const char *text) {
    const Kernel kernel = read_first_kernel(text);
    return print_with(kernel.function,
                      &(ScriptOptions){.comments = &kernel.comments, .source = text_of(text)});
}

static void read_kernels(Context *context, const Document *document, DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        if (definitions.items[i].kind == DEFINITION_KERNEL)
            parse_kernel(context, document, &definitions.items[i], (Surroundings){0});
        read_kernels(context, document, definitions.items[i].members);
    }
}

static void write_place(Writer *out, const char *text, uint32_t offset) {
    size_t line = 1;
    size_t column = 1;
    for (uint32_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    write_format(out, "%zu:%zu: ", line, column);
}

const char *test_diagnose(const char *text) {
    Diagnostics diagnostics = {0};
    Context context = {.diagnostics = &diagnostics};
    const Document *document = document_index(&context, text_of(text), DIALECT_DETECT);
    if (document)
        read_kernels(&context, document, document->definitions);

    Writer out = {0};
    for (size_t i = 0; i < diagnostics.list.count; i++) {
        write_place(&out, text, diagnostics.list.items[i].span.start);
        test_write_message(&out, &diagnostics.list.items[i]);
    }
    arena_free(&context.arena);
    diagnostics_free(&diagnostics);
    return test_take(&out);
}
