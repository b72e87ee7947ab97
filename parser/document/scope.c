#include "parser/document/scope.h"

#include <xxhash.h>

// All the bindings of one name in one scope.
typedef struct {
    VECTOR(OuterName *) list; // in the order of the source
    Span unsettled_by;        // or empty
} Bindings;

PythonScope *python_scope_new(Arena *arena, PythonScopeKind kind, PythonScope *parent) {
    const PythonScope scope = {.kind = kind, .parent = parent, .span = {0, UINT32_MAX}};
    return arena_copy(arena, &scope, sizeof scope);
}

PythonScope *python_scope_file(PythonScope *scope) {
    while (scope->parent)
        scope = scope->parent;
    return scope;
}

bool path_has(Text path, const char *component) {
    for (const char *dot = NULL; path.length > 0 && (dot = memchr(path.bytes, '.', path.length));) {
        const size_t length = (size_t)(dot - path.bytes);
        if (text_is((Text){path.bytes, length}, component))
            return true;
        path = text_after(path, length + 1);
    }
    return text_is(path, component);
}

// A log declares its sizes again for each dump, and a source may try one import after another to
// suit several versions of TVM.
static bool means_the_same(const OuterName *a, const OuterName *b) {
    if (a->kind != b->kind || (a->kind != OUTER_IMPORT && a->kind != OUTER_TYPE_VAR))
        return false;
    return text_equal(a->path, b->path) ||
           (a->kind == OUTER_IMPORT && path_has(a->path, "tvm") && path_has(b->path, "tvm"));
}

static OuterName needs_python(const PythonScope *scope, Span span) {
    return (OuterName){.kind = OUTER_NEEDS_PYTHON, .span = span, .scope = scope};
}

static Bindings *bindings_of(Arena *arena, PythonScope *scope, Text name) {
    Bindings *bindings = text_map_get(&scope->names, name);
    if (!bindings) {
        bindings = ARENA_NEW(arena, Bindings);
        text_map_put(arena, &scope->names, name, bindings);
    }
    return bindings;
}

OuterName *python_scope_bind(Arena *arena, PythonScope *scope, Text name, OuterName meaning) {
    Bindings *bindings = bindings_of(arena, scope, name);
    size_t place = bindings->list.count;
    if (place > 0 && !text_is(name, "*") &&
        means_the_same(bindings->list.items[place - 1], &meaning))
        return bindings->list.items[place - 1];
    meaning.scope = scope;
    // Whichever way the branches go, an import or a size that is used means the same.
    const bool is_declaration = meaning.kind == OUTER_IMPORT || meaning.kind == OUTER_TYPE_VAR ||
                                meaning.kind == OUTER_MODULE;
    meaning.clause = is_declaration ? NULL : scope->clause;
    VECTOR_PUSH(arena, &bindings->list, NULL);
    OuterName **list = bindings->list.items;
    for (; place > 0 && list[place - 1]->span.start > meaning.span.start; place--)
        list[place] = list[place - 1];
    return list[place] = arena_copy(arena, &meaning, sizeof meaning);
}

void python_scope_unsettle(Arena *arena, PythonScope *scope, Text name, Span span) {
    bindings_of(arena, scope, name)->unsettled_by = span;
}

bool python_scope_binds(const PythonScope *scope, Text name) {
    const Bindings *bindings = text_map_get(&scope->names, name);
    return bindings && bindings->unsettled_by.end == 0;
}

bool python_scope_has_parameter(const PythonScope *scope, Text name) {
    const Bindings *bindings = text_map_get(&scope->names, name);
    return bindings && bindings->list.count > 0 && bindings->list.items[0]->kind == OUTER_PARAMETER;
}

// The slot that holds `name`, or the empty one where it would go.
static size_t find_slot(const PythonScope *scope, Text name) {
    size_t slot = XXH32(name.bytes, name.length, 0) % scope->slot_count;
    while (scope->slots[slot] &&
           !text_equal(scope->definitions.items[scope->slots[slot] - 1].name, name))
        slot = (slot + 1) % scope->slot_count;
    return slot;
}

static const Definition *find_definition(const PythonScope *scope, Text name) {
    const uint32_t position = scope->slots ? scope->slots[find_slot(scope, name)] : 0;
    return position ? &scope->definitions.items[position - 1] : NULL;
}

static void report_twice(Context *context, const Definition *first, const Definition *second) {
    report_error(context, second->name_span, "'%.*s' is defined twice in module '%.*s'",
                 TEXT_ARGS(second->name), TEXT_ARGS(second->module->name));
    report_note(context, first->name_span, "the first definition is here");
}

void python_scope_adopt(Context *context, PythonScope *scope, DefinitionList definitions) {
    scope->definitions = definitions;
    scope->slot_count = 2 * definitions.count + 1;
    uint32_t *slots = arena_zeroed(&context->arena, scope->slot_count * sizeof *slots);
    scope->slots = slots;
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        if (definition->scope != scope || definition->name.length == 0 ||
            definition->kind == DEFINITION_OTHER || definition->kind == DEFINITION_MODULE)
            continue;
        uint32_t *slot = &slots[find_slot(scope, definition->name)];
        if (*slot == 0)
            *slot = (uint32_t)i + 1;
        else if (scope->module)
            report_twice(context, &definitions.items[*slot - 1], definition);
    }
}

const Definition *document_member(const Definition *module, Text name) {
    return module->body ? find_definition(module->body, name) : NULL;
}

static bool encloses(Span span, uint32_t offset) {
    return span.start < offset && offset < span.end;
}

static size_t count_before(const Bindings *bindings, uint32_t offset) {
    size_t low = 0;
    for (size_t high = bindings->list.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (bindings->list.items[middle]->span.start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The start of the outermost loop that has both the binding and `offset`, or 0.
static uint32_t shared_loop(const OuterName *binding, uint32_t offset) {
    uint32_t start = 0;
    for (const Clause *clause = binding->clause; clause; clause = clause->outer)
        if (clause->statement->kind == COMPOUND_LOOP && encloses(clause->span, offset))
            start = clause->span.start;
    return start;
}

// The outermost clause that has the binding and not `offset`, or NULL.
static const Clause *clause_apart(const OuterName *binding, uint32_t offset) {
    const Clause *apart = NULL;
    for (const Clause *clause = binding->clause; clause && !encloses(clause->span, offset);
         clause = clause->outer)
        apart = clause;
    return apart;
}

// The last of the first `count` bindings that can run before `offset`. One that depends on a branch
// or a loop stands for all of that statement.
static OuterName last_binding(const Bindings *bindings, size_t count, uint32_t offset) {
    // One that stands below, or in another branch, may have run in an earlier round of a loop.
    const OuterName *rival = count < bindings->list.count ? bindings->list.items[count] : NULL;
    while (count > 0) {
        const OuterName *binding = bindings->list.items[--count];
        if (rival && binding->span.start < shared_loop(rival, offset))
            return needs_python(rival->scope, rival->span);
        const Clause *apart = clause_apart(binding, offset);
        if (!apart)
            return *binding;
        const Compound *statement = apart->statement;
        if (statement->kind == COMPOUND_OTHER)
            return needs_python(binding->scope, binding->span);
        if (!encloses(statement->span, offset))
            return (OuterName){OUTER_VALUE, statement->span, .scope = binding->scope};
        rival = binding;
    }
    return (OuterName){.kind = OUTER_UNBOUND};
}

static OuterName binding_seen(const Bindings *bindings, Viewpoint viewpoint) {
    if (bindings->unsettled_by.end > 0)
        return needs_python(viewpoint.scope, bindings->unsettled_by);
    const size_t before = count_before(bindings, viewpoint.offset);
    const OuterName *next = before < bindings->list.count ? bindings->list.items[before] : NULL;
    if (next && viewpoint.runs_later)
        return bindings->list.count == 1 ? last_binding(bindings, 1, viewpoint.offset)
                                         : needs_python(next->scope, next->span);
    if (next && before == 0 && (next->kind == OUTER_IMPORT || next->kind == OUTER_TYPE_VAR))
        return *next;
    return last_binding(bindings, before, viewpoint.offset);
}

// `import *` and `exec` can bind any name again.
static OuterName unless_overridden(OuterName found, Viewpoint viewpoint) {
    const Bindings *stars = text_map_get(&viewpoint.scope->names, TEXT("*"));
    if (!stars || (found.kind != OUTER_VALUE && found.kind != OUTER_FUNCTION))
        return found;
    if (stars->unsettled_by.end > 0)
        return needs_python(found.scope, stars->unsettled_by);
    const size_t count = count_before(stars, viewpoint.runs_later ? UINT32_MAX : viewpoint.offset);
    const Span last = count > 0 ? stars->list.items[count - 1]->span : (Span){0};
    return last.start > found.span.start ? needs_python(found.scope, last) : found;
}

static OuterName resolve_in(Viewpoint viewpoint, Text name) {
    const PythonScope *scope = viewpoint.scope;
    if (scope->module && text_equal(scope->module->name, name))
        return (OuterName){.kind = OUTER_MODULE,
                           .span = scope->module->name_span,
                           .module = scope->module,
                           .scope = scope->parent};
    const Definition *definition = find_definition(scope, name);
    if (definition)
        return needs_python(scope, definition->name_span);
    const Bindings *bindings = text_map_get(&scope->names, name);
    return bindings ? unless_overridden(binding_seen(bindings, viewpoint), viewpoint)
                    : (OuterName){.kind = OUTER_UNBOUND};
}

OuterName python_resolve(const Document *document, Viewpoint viewpoint, Text name) {
    for (; viewpoint.scope; viewpoint.scope = viewpoint.scope->parent) {
        const PythonScope *scope = viewpoint.scope;
        // A method does not see the names of its class.
        if (scope->kind == PYTHON_CLASS && !scope->module && viewpoint.runs_later)
            continue;
        const OuterName found = resolve_in(viewpoint, name);
        if (found.kind != OUTER_UNBOUND)
            return found;
        viewpoint.runs_later = viewpoint.runs_later || scope->kind == PYTHON_FUNCTION;
    }
    const OuterName *imported = text_map_get(&document->scope->header_names, name);
    return imported ? *imported : (OuterName){.kind = OUTER_UNBOUND};
}

OuterName document_resolve(const Document *document, const PythonScope *scope, uint32_t offset,
                           Text name) {
    return python_resolve(document, (Viewpoint){scope, offset, false}, name);
}
