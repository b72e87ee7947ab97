#include "source/migrate/locals.h"

static const char BUFFER_MAKERS[] =
    "Buffer alloc_buffer buffer_decl decl_buffer match_buffer sblock_alloc_buffer ";
static const char VARIABLE_MAKERS[] =
    "LetStmt SizeVar Var axis.* bind buffer_var env_thread handle iter_var launch_thread ptr var ";
static const char OTHER_MAKERS[] = "Range allocate comm_reducer index_map meta_var target ";

LocalName *local_of(const KernelWalk *walk, const Syntax *name) {
    return name->kind == SYNTAX_NAME ? text_map_get(&walk->locals, name->text) : NULL;
}

LocalName *declare_name(KernelWalk *walk, Text name, Sort sort) {
    LocalName *local = ARENA_NEW(walk->arena, LocalName);
    *local = (LocalName){.name = name,
                         .sort = sort == SORT_VARIABLE ? SORT_VALUE : sort,
                         .depth = walk->depth,
                         .shadowed = text_map_get(&walk->locals, name),
                         .previous = walk->latest};
    text_map_put(walk->arena, &walk->locals, name, local);
    return walk->latest = local;
}

void declare_local(KernelWalk *walk, const Syntax *target, Sort sort) {
    if (target && target->kind == SYNTAX_NAME)
        declare_name(walk, target->text, sort);
    else if (target && (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST))
        for (const Syntax *part = target->items.first; part; part = part->next)
            declare_local(walk, part, sort);
}

Text script_name(const KernelWalk *walk, const Syntax *path) {
    if (path->kind != SYNTAX_ATTRIBUTE)
        return TEXT("");
    const Syntax *owner = path->named.value;
    if (owner->kind == SYNTAX_NAME)
        return text_equal(owner->text, walk->migration->alias) ? path->named.name : TEXT("");
    const Text outer = script_name(walk, owner);
    return outer.length > 0 ? arena_format(walk->arena, "%.*s.%.*s", TEXT_ARGS(outer),
                                           TEXT_ARGS(path->named.name))
                            : outer;
}

bool is_call_of(const KernelWalk *walk, const Syntax *syntax, const char *names) {
    return syntax && syntax->kind == SYNTAX_CALL &&
           text_is_among(script_name(walk, syntax->call.callee), names);
}

static Sort sort_of_call(const KernelWalk *walk, const Syntax *call) {
    const Syntax *callee = call->call.callee;
    const Text name = script_name(walk, callee);
    if (name.length == 0)
        return callee->kind == SYNTAX_ATTRIBUTE && text_is(callee->named.name, "astype")
                   ? SORT_VALUE
                   : SORT_UNKNOWN;
    const Syntax *first = call->call.arguments.first;
    DType dtype;
    if (text_is_among(name, VARIABLE_MAKERS) ||
        (dtype_parse(name, &dtype) && (!first || first->kind == SYNTAX_KEYWORD)))
        return SORT_VARIABLE;
    if (text_is_among(name, BUFFER_MAKERS))
        return SORT_BUFFER;
    return text_is_among(name, OTHER_MAKERS) ? SORT_OTHER : SORT_VALUE;
}

Sort local_sort_of(const KernelWalk *walk, const Syntax *value) {
    const SyntaxKind kind = value->kind;
    if (kind == SYNTAX_INTEGER || kind == SYNTAX_FLOAT || kind == SYNTAX_TRUE ||
        kind == SYNTAX_FALSE || kind == SYNTAX_UNARY || kind == SYNTAX_CHAIN)
        return SORT_VALUE;
    if (kind == SYNTAX_TUPLE || kind == SYNTAX_LIST || kind == SYNTAX_COMPREHENSION ||
        kind == SYNTAX_STRING)
        return SORT_OTHER;
    if (kind == SYNTAX_BINARY) {
        const Syntax *left = value->operation.left;
        const Syntax *right = value->operation.right;
        const bool joins = left->kind == SYNTAX_TUPLE || left->kind == SYNTAX_LIST ||
                           right->kind == SYNTAX_TUPLE || right->kind == SYNTAX_LIST;
        return joins ? SORT_OTHER : SORT_VALUE;
    }
    if (kind == SYNTAX_CONDITIONAL) {
        const Sort sort = local_sort_of(walk, value->conditional.if_true);
        return sort == SORT_UNKNOWN ? local_sort_of(walk, value->conditional.if_false) : sort;
    }
    if (kind == SYNTAX_CALL)
        return sort_of_call(walk, value);
    const LocalName *local =
        local_of(walk, kind == SYNTAX_SUBSCRIPT ? value->subscript.value : value);
    if (kind == SYNTAX_SUBSCRIPT)
        return local && local->sort == SORT_BUFFER ? SORT_VALUE : SORT_UNKNOWN;
    return local && local->sort != SORT_OTHER ? local->sort : SORT_UNKNOWN;
}
