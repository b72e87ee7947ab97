// Kernels and modules: how their decorators are known, where they end, and a module's members.
#include <ctype.h>

#include "ir/support/lines.h"
#include "parser/document/indexer.h"

static Text last_component(Text path) {
    size_t start = path.length;
    while (start > 0 && path.bytes[start - 1] != '.')
        start--;
    return text_after(path, start);
}

// What a decorator such as `@T.prim_func(private=True)` makes, by the imports that are known so
// far. Other libraries have a T.prim_func and many a `function`, and theirs are not read.
static DefinitionKind kind_of_decorator(Indexer *indexer, const PythonScope *scope) {
    Words words = line_words(indexer);
    if (!words_accept(&words, TOKEN_AT) || !words_at(&words, TOKEN_NAME))
        return DEFINITION_OTHER;
    const Text root = text_in(words.scanner.source, words.token.span);
    const Text path = words_take_path(&words, indexer->arena);
    const OuterName outer = document_resolve(indexer->document, scope, words.end, root);
    const Text imported = outer.kind == OUTER_IMPORT ? outer.path : TEXT(".");
    const bool is_renamed = outer.kind == OUTER_IMPORT && text_equal(root, path);
    const Text name = last_component(is_renamed ? imported : path);
    const bool is_tensor_script = text_is(root, "T") || text_is(root, "Ts") ||
                                  path_has(imported, "tirx") || path_has(imported, "s_tir");
    if (!path_has(imported, "tvm") && !text_starts_with(imported, ".")) {
        if (text_is(name, "prim_func") || text_is(name, "ir_module") || text_is(path, "T.jit"))
            note_unread(indexer, path_has(imported, "tilelang") ? UNREAD_TILELANG : UNREAD_FOREIGN,
                        (Span){indexer->line.code.start, words.end}, imported);
        return DEFINITION_OTHER;
    }
    if (text_is(name, "prim_func") || (text_is(name, "jit") && is_tensor_script))
        return DEFINITION_KERNEL;
    if (text_is(path, "tvm.script.tir"))
        return DEFINITION_KERNEL;
    if (text_is(name, "ir_module"))
        return DEFINITION_MODULE;
    if (!text_is(name, "function"))
        return DEFINITION_OTHER;
    return is_tensor_script ? DEFINITION_KERNEL : DEFINITION_RELAX;
}

static bool at_decorator(const Indexer *indexer) {
    return indexer->scanner.source.bytes[indexer->line.code.start] == '@';
}

static bool before_header(const Indexer *indexer) {
    return indexer->line.kind == LINE_COMMENT || at_decorator(indexer);
}

static Span find_result_annotation(Words words) {
    const Text rest = text_in(words.scanner.source, (Span){words.end, words.scanner.limit});
    if (!memchr(rest.bytes, '>', rest.length))
        return (Span){0};
    words_skip_to(&words, TOKEN_ARROW);
    return words_accept(&words, TOKEN_ARROW) ? words_skip_to(&words, TOKEN_COLON) : (Span){0};
}

// Starts a definition at the line, and moves on to its `def` or `class`.
static Definition read_head(Indexer *indexer, DefinitionKind kind, const PythonScope *scope) {
    const Line *line = &indexer->line;
    Definition definition = {.kind = kind,
                             .name_span = line->code,
                             .span = {line->start, line->end},
                             .format_off = indexer->format_off,
                             .scope = scope};
    for (; before_header(indexer); next_line(indexer))
        definition.span.end = line->end;
    indexer->document->has_underlines |= at_underline(indexer);
    if (line->kind == LINE_END_OF_FILE)
        indexer->line.end = definition.span.end;
    definition.header_end = line->end;

    Words words = line_words(indexer);
    words_accept_text(&words, "async");
    if (words_accept_text(&words, kind == DEFINITION_MODULE ? "class" : "def") &&
        words_at(&words, TOKEN_NAME)) {
        definition.name_span = words.token.span;
        definition.name = words_take_name(&words, indexer->arena);
        if (kind == DEFINITION_KERNEL)
            definition.returns = find_result_annotation(words);
    }
    return definition;
}

static void finish(Indexer *indexer, Definition *definition, uint32_t end) {
    definition->span.end = end;
    if (holds_format_pragma(indexer->document->source, definition->span))
        definition->format_off = true;
}

// A short cut through a dump, which has no string of several lines: there, a block that the next
// decorator follows is all of the lines that are indented under it, whatever they hold. Returns
// where it ends, or 0 if it is not such a block.
static uint32_t end_of_plain_block(const Indexer *indexer, uint32_t columns) {
    const char *const bytes = indexer->scanner.source.bytes;
    const char *end = bytes + indexer->line.end;
    for (const char *at = end; at && *at == '\n';) {
        const size_t spaces = strspn(++at, " ");
        at += spaces;
        if (*at == '\n')
            continue;
        if (spaces <= columns || *at <= ' ' || *at == '^' || *at == '~')
            return *at == '\0' || (at[0] == '@' && isalpha((unsigned char)at[1]))
                       ? (uint32_t)(end - bytes)
                       : 0;
        end = at = strchr(at, '\n');
    }
    return 0;
}

// Another thread's line in the middle of a kernel ends it, as Python sees it. The kernel is given
// the rest of its lines and a flaw, so that neither half is taken for a whole.
static uint32_t skip_kernel(Indexer *indexer, Definition *kernel, uint32_t columns) {
    uint32_t end = indexer->has_plain_lines ? end_of_plain_block(indexer, columns) : 0;
    if (end > 0) {
        seek_line(indexer, end);
        return end;
    }
    const Text source = indexer->document->source;
    Scanner body = scanner_over(source, (Span){indexer->line.end, (uint32_t)source.length});
    skip_line_ending(&body);
    const uint32_t own = skip_indentation(&body).columns;
    end = skip_block(indexer, columns);
    for (Span line = indexer->line.code;
         seek_resumption(indexer, own > columns ? own : columns + 1);
         end = skip_block(indexer, columns)) {
        kernel->flaw = "this line interrupts a kernel, which goes on below it; take it out";
        kernel->flaw_span = line;
    }
    return end;
}

// With no import or header to tell by, tilelang's source shows in how it launches a kernel.
static void look_for_tilelang(const Document *document, Definition *kernel) {
    static const char sign[] = "with T.Kernel(";
    if (document->generated.count + document->imports.count > 0)
        return;
    const char *launch = find_text(text_in(document->source, kernel->span), sign);
    if (!launch)
        return;
    const uint32_t start = (uint32_t)(launch - document->source.bytes);
    kernel->flaw = tilelang_source_message;
    kernel->flaw_span = (Span){start, start + (uint32_t)strlen(sign) - 1};
}

static Definition read_function(Indexer *indexer, DefinitionKind kind, const PythonScope *scope) {
    const uint32_t columns = indexer->line.columns;
    const Span decorator = indexer->line.code;
    Definition definition = read_head(indexer, kind, scope);
    finish(indexer, &definition,
           kind == DEFINITION_KERNEL ? skip_kernel(indexer, &definition, columns)
                                     : skip_block(indexer, columns));
    look_for_tilelang(indexer->document, &definition);
    if (text_is(trimmed(text_in(indexer->document->source, decorator)), "@tvm.script.tir")) {
        definition.flaw = "this is the script of TVM 0.7, and the oldest that irc reads is 0.11's";
        definition.flaw_span = decorator;
    }
    return definition;
}

// Of several decorators, those above a kernel's own are text between the members.
static DefinitionKind find_member_kind(Indexer *indexer, const PythonScope *body) {
    const uint32_t start = indexer->line.start;
    DefinitionKind kind = kind_of_decorator(indexer, body);
    if (kind != DEFINITION_OTHER)
        return kind == DEFINITION_MODULE ? DEFINITION_OTHER : kind;
    while (kind != DEFINITION_KERNEL && before_header(indexer)) {
        next_line(indexer);
        kind = kind_of_decorator(indexer, body);
    }
    if (kind == DEFINITION_KERNEL)
        return kind;
    seek_line(indexer, start);
    return DEFINITION_OTHER;
}

static Definition read_decorated_member(Indexer *indexer, PythonScope *body) {
    const Definition member = read_function(indexer, find_member_kind(indexer, body), body);
    if (member.kind == DEFINITION_OTHER && member.name.length > 0)
        bind_function(indexer, words_over(indexer->document->source, member.name_span), body,
                      member.span);
    return member;
}

static Definition read_plain_member(Indexer *indexer, PythonScope *body) {
    const Line line = indexer->line;
    Definition member = {.kind = DEFINITION_OTHER,
                         .span = {line.start, line.end},
                         .header_end = line.end,
                         .format_off = indexer->format_off,
                         .scope = body};
    Words words = line_words(indexer);
    const Span first = words.token.span;
    const Text path = words_take_path(&words, indexer->arena);
    const Text name = last_component(path);
    if (text_is(name, "module_attrs") || text_is(name, "module_global_infos")) {
        member.kind = DEFINITION_ATTRIBUTE;
    } else if (name.length > 0 && name.length == path.length && words_at(&words, TOKEN_ASSIGN)) {
        member.kind = DEFINITION_EXTERN;
        member.name = name;
        member.name_span = first;
    } else if (words_accept(&words, TOKEN_DEF) || words_accept_text(&words, "class")) {
        note_unmarked_kernel(indexer, line.code);
        bind_function(indexer, words, body, (Span){0});
    } else {
        bind_statements(indexer, line_words(indexer), (Standing){body, false});
    }
    finish(indexer, &member, skip_block(indexer, line.columns));
    note_nested_kernels(indexer, (Span){line.end, member.span.end});
    return member;
}

// Returns where the module ends.
static uint32_t read_members(Indexer *indexer, Definition *module, PythonScope *body,
                             uint32_t columns) {
    const Line *line = &indexer->line;
    Definitions members = {0};
    uint32_t end = line->end;
    uint32_t member_columns = 0;
    const size_t unclosed_before = indexer->unclosed_lines;
    bool has_left = false;
    next_line(indexer);
    indexer->document->has_underlines |= at_underline(indexer);
    while (line->kind == LINE_COMMENT || line->columns > columns) {
        follow_pragmas(indexer);
        has_left = line->kind == LINE_COMMENT && (has_left || line->columns <= columns);
        if (line->kind == LINE_COMMENT) {
            end = has_left ? end : line->end;
            next_line(indexer);
            continue;
        }
        if (members.count == 0)
            member_columns = line->columns;
        else if (line->columns != member_columns)
            report_error(indexer->context, (Span){line->code.start, line->code.start + 1},
                         "this line's indentation matches no enclosing block");
        const bool is_decorated = at_decorator(indexer);
        const Definition member =
            is_decorated ? read_decorated_member(indexer, body) : read_plain_member(indexer, body);
        module->is_broken |=
            indexer->unclosed_lines > unclosed_before || (is_decorated && member.name.length == 0);
        VECTOR_PUSH(indexer->arena, &members, member);
        end = member.span.end;
    }
    module->members = (DefinitionList){members.items, members.count};
    VECTOR_PUSH(indexer->arena, &indexer->modules,
                (OpenModule){indexer->definitions.count, members.items, body});
    if (has_left)
        seek_line(indexer, end);
    return end;
}

static void check_class_line(Indexer *indexer, const Definition *module) {
    Words words = line_words(indexer);
    words_skip_to(&words, TOKEN_COLON);
    if (module->name.length == 0)
        report_error(indexer->context, module->name_span,
                     "expected a class after this decorator, as in 'class Module:'");
    else if (!words_at(&words, TOKEN_COLON))
        report_error(indexer->context, (Span){words.end, words.end},
                     "expected ':' after the name of the class");
}

static Definition read_module(Indexer *indexer, PythonScope *scope) {
    const uint32_t columns = indexer->line.columns;
    PythonScope *body = python_scope_new(indexer->arena, PYTHON_CLASS, scope);
    Definition module = read_head(indexer, DEFINITION_MODULE, scope);
    module.body = body;
    check_class_line(indexer, &module);
    finish(indexer, &module, read_members(indexer, &module, body, columns));
    return module;
}

bool read_definition(Indexer *indexer, PythonScope *scope) {
    const DefinitionKind kind =
        at_decorator(indexer) ? kind_of_decorator(indexer, scope) : DEFINITION_OTHER;
    if (kind != DEFINITION_KERNEL && kind != DEFINITION_MODULE)
        return false;
    const Definition definition = kind == DEFINITION_KERNEL ? read_function(indexer, kind, scope)
                                                            : read_module(indexer, scope);
    VECTOR_PUSH(indexer->arena, &indexer->definitions, definition);
    if (kind == DEFINITION_KERNEL && scope->parent)
        bind_function(indexer, words_over(indexer->document->source, definition.name_span), scope,
                      (Span){0});
    return true;
}

void link_definitions(Indexer *indexer, PythonScope *file) {
    for (size_t i = 0; i < indexer->modules.count; i++) {
        const OpenModule *open = &indexer->modules.items[i];
        const Definition *module = &indexer->definitions.items[open->position];
        for (size_t j = 0; j < module->members.count; j++)
            open->members[j].module = module;
        open->body->module = module;
        python_scope_adopt(indexer->context, open->body, module->members);
        python_scope_bind(
            indexer->arena, open->body->parent, module->name,
            (OuterName){.kind = OUTER_MODULE, .span = module->name_span, .module = module});
    }
    python_scope_adopt(indexer->context, file, indexer->document->definitions);
}
