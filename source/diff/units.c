#include "source/diff/units.h"

#include "ir/support/limits.h"
#include "ir/support/lines.h"

static Arena *lasting(const Units *units) {
    return &units->reader->lasting.arena;
}

Carried unit_text(const Units *units, const Unit *unit, Linker *linker) {
    return read_carried(&units->reader->context.arena, units->reader->document->source, unit->span,
                        unit->module ? unit->module->name : TEXT(""), linker);
}

void units_release(Units *units) {
    arena_reset(&units->reader->context.arena);
    units->held = NULL;
}

const Function *unit_function(Units *units, const Unit *kernel) {
    if (units->held != kernel)
        units->held_function = reader_kernel(units->reader, kernel->definition).function;
    units->held = kernel;
    return units->held_function;
}

// Listing

static Unit *add_unit(Units *units, Unit fields) {
    Unit *above = units->list.count > 0 ? units->list.items[units->list.count - 1] : NULL;
    if (above)
        fields.metadata = above->kind == UNIT_METADATA ? above : above->metadata;
    Unit *unit = arena_copy(lasting(units), &fields, sizeof fields);
    VECTOR_PUSH(lasting(units), &units->list, unit);
    return unit;
}

static void add_definition(Units *units, const Definition *definition) {
    Unit unit = {UNIT_CARRIED, definition->name, definition->span, definition,
                 .module = definition->module};
    switch (definition->kind) {
    case DEFINITION_KERNEL:
        unit.kind = UNIT_KERNEL;
        break;
    case DEFINITION_ATTRIBUTE:
        unit.kind = UNIT_ATTRIBUTE;
        break;
    case DEFINITION_RELAX:
    case DEFINITION_EXTERN:
        break;
    case DEFINITION_MODULE:
    case DEFINITION_OTHER:
        for (size_t i = 0; i < definition->members.count; i++)
            add_definition(units, &definition->members.items[i]);
        return;
    }
    pointer_map_put(lasting(units), &units->by_definition, definition, add_unit(units, unit));
}

static Text by_name(Linker *linker, Reference reference) {
    (void)linker;
    return reference.name;
}

static bool assigns_metadata(Text code) {
    return text_starts_with(code, "metadata") &&
           text_starts_with(trimmed(text_after(code, strlen("metadata"))), "=");
}

// The document lists neither tables of metadata nor Relax functions that are in no module.
static void add_loose_text(Units *units, Span gap) {
    const Text source = units->reader->document->source;
    while (gap.start < gap.end) {
        const Text code =
            trimmed(take_line(&(Text){source.bytes + gap.start, gap.end - gap.start}));
        if (assigns_metadata(code) || text_starts_with(code, "@R.function")) {
            Unit *unit = add_unit(
                units, (Unit){code.bytes[0] == '@' ? UNIT_CARRIED : UNIT_METADATA, .span = gap});
            const Carried carried = unit_text(units, unit, &(Linker){by_name});
            unit->name = carried.name;
            unit->span = carried.span;
            gap.start = carried.span.end;
        }
        gap.start = next_line_start(source, gap.start);
    }
}

Units list_units(Reader *reader) {
    Units units = {.reader = reader};
    const Document *document = reader->document;
    uint32_t end = mark_length(document->source);
    for (size_t i = 0; i < document->definitions.count; i++) {
        const Definition *definition = &document->definitions.items[i];
        add_loose_text(&units, (Span){end, definition->span.start});
        add_definition(&units, definition);
        end = definition->span.end > end ? definition->span.end : end;
    }
    add_loose_text(&units, (Span){end, (uint32_t)document->source.length});
    Unit *below = NULL;
    for (size_t i = units.list.count; i-- > 0;) {
        Unit *unit = units.list.items[i];
        unit->metadata = unit->metadata ? unit->metadata : below;
        below = unit->kind == UNIT_METADATA ? unit : below;
    }
    return units;
}

// References

static Text symbol_of(Units *units, const Definition *member) {
    Reader *reader = units->reader;
    if (!find_text(text_in(reader->document->source, member->span), "global_symbol"))
        return member->name;
    const ReportMark mark = reader_mark(reader);
    const Function *function = unit_function(units, unit_of(units, member));
    reader_retract(reader, mark);
    units->held = NULL; // so that its messages come again, if it is needed
    const Expr *symbol = function ? dict_get(function->attributes, TEXT("global_symbol")) : NULL;
    return symbol && symbol->kind == EXPR_STRING ? arena_text(lasting(units), symbol->string)
                                                 : member->name;
}

static const TextMap *symbols_of(Units *units, const Definition *module) {
    TextMap *symbols = pointer_map_get(&units->symbols, module);
    if (symbols)
        return symbols;
    symbols = ARENA_NEW(lasting(units), TextMap);
    for (size_t i = 0; i < module->members.count; i++) {
        const Definition *member = &module->members.items[i];
        if (member->kind == DEFINITION_KERNEL)
            text_map_put(lasting(units), symbols, symbol_of(units, member), unit_of(units, member));
    }
    pointer_map_put(lasting(units), &units->symbols, module, symbols);
    return symbols;
}

Unit *unit_resolve(Units *units, const Unit *unit, Reference reference) {
    switch (reference.kind) {
    case REFERENCE_MEMBER:
        return unit->module ? unit_of(units, document_member(unit->module, reference.name)) : NULL;
    case REFERENCE_SYMBOL:
        return unit->module ? text_map_get(symbols_of(units, unit->module), reference.name) : NULL;
    case REFERENCE_METADATA:
        break;
    }
    return unit->metadata;
}

// Reading

typedef struct {
    Linker linker;
    Arena *arena;
    Unit *unit;
} LinkCollector;

static Text collect_link(Linker *linker, Reference reference) {
    LinkCollector *collector = (LinkCollector *)linker;
    reference.name = arena_text(collector->arena, reference.name);
    VECTOR_PUSH(collector->arena, &collector->unit->links, (Link){reference, NULL});
    return TEXT("");
}

static StructuralHash hash_alone(Units *units, const Unit *unit, Node node, Linker *linker) {
    return node.class == NODE_ABSENT ? hash_of(SCHEME_ALONE, unit_text(units, unit, linker).bytes)
                                     : node_hash(&units->reader->context, node, linker);
}

static void warn_of_metadata(Units *units, const Unit *unit) {
    if (!units->warned_of_metadata)
        report_warning(&units->reader->lasting,
                       unit->definition ? unit->definition->name_span : unit->span,
                       "'%.*s' uses metadata that is not in the file, so only its keys and indices "
                       "count; print it with show_meta=True",
                       TEXT_ARGS(unit->name));
    units->warned_of_metadata = true;
}

// Resolving may read other kernels, so it waits until `node` is needed no more.
static void summarize(Units *units, Unit *unit, Node node) {
    LinkCollector collector = {{collect_link}, lasting(units), unit};
    unit->hash = unit->blanked = hash_alone(units, unit, node, &collector.linker);
    if (unit->links.count > 0)
        unit->hash = hash_alone(units, unit, node, &(Linker){by_name});
    unit->state = UNIT_HASHED;
    for (size_t i = 0; i < unit->links.count; i++) {
        Link *link = &unit->links.items[i];
        link->target = unit_resolve(units, unit, link->reference);
        if (link->target)
            unit->state = UNIT_READ;
        else if (link->reference.kind == REFERENCE_METADATA)
            warn_of_metadata(units, unit);
    }
}

static void read_unit(Units *units, Unit *unit) {
    units_release(units);
    Node node = {0};
    if (unit->kind == UNIT_KERNEL)
        node = node_of(NODE_FUNCTION, unit_function(units, unit));
    else if (unit->kind == UNIT_ATTRIBUTE)
        node = node_of(NODE_EXPR, reader_attribute(units->reader, unit->definition, &(Loss){0}));
    if (node.class == NODE_ABSENT && (unit->kind == UNIT_KERNEL || unit->kind == UNIT_ATTRIBUTE))
        unit->state = UNIT_FAILED;
    else
        summarize(units, unit, node);
}

// Hashing

// Units that call each other in a cycle have no hashes to go by. Each lists the whole cycle
// instead, numbered in the order in which a breadth-first walk from itself meets them.
static StructuralHash linked_hash(Units *units, Unit *root) {
    Arena *arena = &units->reader->context.arena;
    units_release(units);
    VECTOR(Unit *) met = {0};
    VECTOR_PUSH(arena, &met, root);
    root->number = 1;
    Writer out = {0};
    for (size_t i = 0; i < met.count; i++) {
        write_string(&out, met.items[i]->blanked.text);
        for (size_t j = 0; j < met.items[i]->links.count; j++) {
            const Link link = met.items[i]->links.items[j];
            if (link.target && link.target->state == UNIT_OPEN && link.target->number == 0) {
                VECTOR_PUSH(arena, &met, link.target);
                link.target->number = met.count;
            }
            if (!link.target)
                write_format(&out, " %zu:%.*s", link.reference.name.length,
                             TEXT_ARGS(link.reference.name));
            else if (link.target->state == UNIT_OPEN)
                write_format(&out, " #%zu", link.target->number);
            else
                write_format(&out, " %s", link.target->hash.text);
        }
    }
    for (size_t i = 0; i < met.count; i++)
        met.items[i]->number = 0;
    const StructuralHash hash = hash_of(SCHEME_LINKED, writer_text(&out));
    writer_free(&out);
    return hash;
}

// The open units from `first` on are a cycle, or one unit that is in none.
static void close_units(Units *units, size_t first, bool failed) {
    for (size_t i = first; i < units->open.count && !failed; i++)
        units->open.items[i]->hash = linked_hash(units, units->open.items[i]);
    while (units->open.count > first)
        units->open.items[--units->open.count]->state = failed ? UNIT_FAILED : UNIT_HASHED;
}

// Tarjan's search for strongly connected components: `cycle` is the earliest open unit in reach.
bool unit_hash(Units *units, Unit *unit) {
    if (unit->state == UNIT_UNREAD)
        read_unit(units, unit);
    if (unit->state != UNIT_READ)
        return unit->state != UNIT_FAILED;
    const size_t first = units->open.count;
    VECTOR_PUSH(lasting(units), &units->open, unit);
    unit->state = UNIT_OPEN;
    unit->order = unit->cycle = ++units->visit_count;
    bool failed = units->open.count > LIMIT_CALL_DEPTH;
    if (failed)
        report_error(&units->reader->lasting, unit->span,
                     "a chain or cycle of calls is longer than the limit of %d", LIMIT_CALL_DEPTH);
    for (size_t i = 0; i < unit->links.count && !failed; i++) {
        Unit *target = unit->links.items[i].target;
        failed = target && !unit_hash(units, target);
        if (target && target->state == UNIT_OPEN && target->cycle < unit->cycle)
            unit->cycle = target->cycle;
    }
    if (failed || unit->cycle == unit->order)
        close_units(units, first, failed);
    return !failed;
}

static bool function_is(Units *units, const Unit *kernel, StructuralHash alone) {
    const Function *own = unit_function(units, kernel);
    return own && strcmp(function_hash(&units->reader->context, own).text, alone.text) == 0;
}

const StructuralHash *unit_hash_as(Units *units, Unit *kernel, const Function *function) {
    Unit *unit = ARENA_NEW(lasting(units), Unit);
    *unit = (Unit){UNIT_KERNEL,        kernel->name,   kernel->span,
                   kernel->definition, kernel->module, .metadata = kernel->metadata};
    summarize(units, unit, node_of(NODE_FUNCTION, function));
    // If it is the kernel itself, and that is in a cycle, the copy would stand outside it.
    if (unit->state == UNIT_READ && function_is(units, kernel, unit->hash))
        unit = kernel;
    return unit_hash(units, unit) ? &unit->hash : NULL;
}
