// A kernel calls another as Module.name(...), or by its global symbol in a string. Relax, and a
// kernel that cannot be read, are only text to irc, so any .name or "symbol" in them counts.
#include "source/callers.h"

#include <ctype.h>

#include "ir/op/op.h"
#include "ir/support/map.h"
#include "ir/visit.h"

typedef struct {
    Visitor visitor;
    Reader *reader;
    TextMap names; // of kernels and their symbols, to a MovedParameter
    const Definition *caller;
} CallFinder;

static void check_name(CallFinder *finder, Text name, Span span) {
    const MovedParameter *moved = text_map_get(&finder->names, name);
    if (moved && moved->kernel->module == finder->caller->module)
        report_error(&finder->reader->lasting, span,
                     "cannot transform the layout of '%.*s': it is a parameter of '%.*s', and "
                     "'%.*s' calls that with the old layout",
                     TEXT_ARGS(moved->parameter), TEXT_ARGS(moved->kernel->name),
                     TEXT_ARGS(finder->caller->name));
}

static bool check_call(Visitor *visitor, const Expr *expr) {
    CallFinder *finder = (CallFinder *)visitor;
    if (expr->kind != EXPR_CALL)
        return true;
    if (expr_calls(expr, OP_FUNCTION))
        check_name(finder, text_of(expr->call.op->name), expr->span);
    for (size_t i = 0; i < expr->call.arguments.count; i++)
        if (expr->call.arguments.items[i]->kind == EXPR_STRING)
            check_name(finder, expr->call.arguments.items[i]->string, expr->span);
    return true;
}

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

// R.matmul is an operator of Relax, even beside a kernel that is named matmul.
static bool follows_namespace(const char *dot) {
    return strchr("RTI", dot[-1]) && !is_in_name(dot[-2]);
}

static void check_text(CallFinder *finder) {
    const Text source = finder->reader->document->source;
    const Span span = finder->caller->span;
    for (uint32_t at = span.start; at < span.end; at++) {
        const char *lead = &source.bytes[at];
        if (*lead != '"' && *lead != '\'' && (*lead != '.' || follows_namespace(lead)))
            continue;
        Span name = {at + 1, at + 1};
        while (name.end < span.end && is_in_name(source.bytes[name.end]))
            name.end++;
        check_name(finder, text_in(source, name), name);
    }
}

static void check_member(CallFinder *finder, const Definition *member) {
    Reader *reader = finder->reader;
    finder->caller = member;
    const ReportMark mark = reader_mark(reader);
    const Function *function =
        member->kind == DEFINITION_KERNEL ? reader_kernel(reader, member).function : NULL;
    reader_retract(reader, mark);
    if (function)
        visit_body(&finder->visitor, function->body);
    else if (member->kind == DEFINITION_KERNEL || member->kind == DEFINITION_RELAX)
        check_text(finder);
}

static void add_names(CallFinder *finder, const MovedParameter *moved) {
    Reader *reader = finder->reader;
    Arena *arena = &reader->lasting.arena;
    text_map_put(arena, &finder->names, moved->kernel->name, moved);
    const ReportMark mark = reader_mark(reader);
    const Function *function = reader_kernel(reader, moved->kernel).function;
    reader_retract(reader, mark);
    const Expr *symbol = function ? dict_get(function->attributes, TEXT("global_symbol")) : NULL;
    if (symbol && symbol->kind == EXPR_STRING)
        text_map_put(arena, &finder->names, arena_text(arena, symbol->string), moved);
}

// The kernels of one module are next to each other, since they are in the order of the source.
void refuse_callers(Reader *reader, const MovedParameter *moved, size_t count) {
    CallFinder finder = {.visitor.expr = check_call, .reader = reader};
    for (size_t i = 0; i < count; i++) {
        const Definition *module = moved[i].kernel->module;
        if (!module)
            continue;
        add_names(&finder, &moved[i]);
        const bool is_last = i + 1 == count || moved[i + 1].kernel->module != module;
        for (size_t j = 0; is_last && j < module->members.count; j++)
            check_member(&finder, &module->members.items[j]);
    }
}
