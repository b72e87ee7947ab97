// Every kernel and module attribute of both files is read and hashed, and each is given a partner
// in the other file. Only partners whose hashes differ are read again and compared, so there are
// never more than two functions in memory.
#include "source/diff/diff.h"

#include "analysis/equality/equal.h"
#include "ir/support/map.h"
#include "source/diff/hunks.h"

typedef struct Unit Unit;
struct Unit {
    const Definition *definition;
    StructuralHash hash;
    Unit *partner;
    Unit *next_alike; // while units wait for partners
};

typedef struct {
    Reader *reader;
    VECTOR(Unit) units;
    VECTOR(const Definition *) carried; // Relax and external functions
    Lines lines;
} File;

typedef struct {
    File files[SIDE_COUNT];
    HunkSink *sink;
    Arena *arena; // the old reader's lasting one
} Comparison;

static void add_unit(Arena *arena, File *file, const Definition *definition) {
    Reader *reader = file->reader;
    Unit unit = {.definition = definition};
    if (definition->kind == DEFINITION_KERNEL) {
        const Function *function = reader_kernel(reader, definition).function;
        if (function)
            unit.hash = function_hash(&reader->context, function);
    } else {
        const Expr *call = reader_attribute(reader, definition, &(Loss){0});
        if (call)
            unit.hash = expr_hash(&reader->context, call);
    }
    VECTOR_PUSH(arena, &file->units, unit);
}

static void collect_units(Arena *arena, File *file, DefinitionList definitions) {
    const bool whole_file = file->reader->options.function.length == 0;
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        const DefinitionKind kind = definition->kind;
        collect_units(arena, file, definition->members);
        if (kind == DEFINITION_KERNEL ? reader_selects(file->reader, definition)
                                      : kind == DEFINITION_ATTRIBUTE && whole_file)
            add_unit(arena, file, definition);
        if ((kind == DEFINITION_RELAX || kind == DEFINITION_EXTERN) && whole_file)
            VECTOR_PUSH(arena, &file->carried, definition);
    }
}

// What two units must share to be partners. A kernel is never the partner of an attribute.
typedef enum { BY_ORDER = 0, BY_NAME = 1, BY_MODULE = 2, BY_HASH = 4 } Likeness;

static Text key_of(Arena *arena, const Unit *unit, Likeness likeness) {
    const Definition *definition = unit->definition;
    const Text module = likeness & BY_MODULE ? module_name_of(definition) : TEXT("");
    const Text name = likeness & BY_NAME ? definition->name : TEXT("");
    return arena_format(arena, "%d %.*s.%.*s %s", (int)definition->kind, TEXT_ARGS(module),
                        TEXT_ARGS(name), likeness & BY_HASH ? unit->hash.text : "");
}

// Of the units that have no partner yet, pairs the nth of each key with the nth of the other file.
static void pair_units(Comparison *comparison, Likeness likeness) {
    Arena *arena = comparison->arena;
    TextMap waiting = {0};
    for (size_t i = comparison->files[SIDE_NEW].units.count; i-- > 0;) {
        Unit *unit = &comparison->files[SIDE_NEW].units.items[i];
        if (unit->partner)
            continue;
        const Text key = key_of(arena, unit, likeness);
        unit->next_alike = text_map_get(&waiting, key);
        text_map_put(arena, &waiting, key, unit);
    }
    for (size_t i = 0; i < comparison->files[SIDE_OLD].units.count; i++) {
        Unit *unit = &comparison->files[SIDE_OLD].units.items[i];
        if (unit->partner)
            continue;
        const Text key = key_of(arena, unit, likeness);
        unit->partner = text_map_get(&waiting, key);
        if (!unit->partner)
            continue;
        unit->partner->partner = unit;
        text_map_put(arena, &waiting, key, unit->partner->next_alike);
    }
}

static size_t single_count(const File *file) {
    size_t count = 0;
    for (size_t i = 0; i < file->units.count; i++)
        count += !file->units.items[i].partner;
    return count;
}

static void part_units(Comparison *comparison) {
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < comparison->files[side].units.count; i++)
            comparison->files[side].units.items[i].partner = NULL;
}

// Two files with the same names mean the same things by them. In any others, functions may have
// been renamed or renumbered, so equal bodies are better evidence than equal names.
static void find_partners(Comparison *comparison) {
    const File *old = &comparison->files[SIDE_OLD];
    const File *new = &comparison->files[SIDE_NEW];
    pair_units(comparison, BY_NAME | BY_MODULE);
    if (single_count(old) + single_count(new) == 0)
        return;
    part_units(comparison);
    pair_units(comparison, BY_NAME | BY_HASH);
    pair_units(comparison, BY_HASH);
    pair_units(comparison, BY_NAME | BY_MODULE);
    pair_units(comparison, BY_NAME);
    if (single_count(old) == single_count(new))
        pair_units(comparison, BY_ORDER);
}

// Either unit may be NULL.
static void show_units(Comparison *comparison, const Unit *old, const Unit *new) {
    if (old && new &&strcmp(old->hash.text, new->hash.text) == 0)
        return;
    const Unit *const units[SIDE_COUNT] = {old, new};
    const bool kernels = old && new && old->definition->kind == DEFINITION_KERNEL;
    Version versions[SIDE_COUNT] = {0};
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        File *file = &comparison->files[side];
        if (!file->lines.shown)
            file->lines = lines_of(comparison->arena, file->reader->document->source);
        versions[side] =
            (Version){&file->lines, units[side] ? units[side]->definition : NULL, NULL};
        if (!kernels)
            continue;
        const ReportMark mark = reader_mark(file->reader); // its warnings have been given once
        versions[side].function = reader_kernel(file->reader, units[side]->definition).function;
        if (!versions[side].function)
            return;
        reader_retract(file->reader, mark);
    }
    Context *context = &comparison->files[SIDE_OLD].reader->context;
    if (kernels)
        show_function_hunks(context, versions, comparison->sink);
    else
        show_whole_definitions(context, versions, comparison->sink);
}

static Text carried_text(const File *file, size_t index) {
    if (index >= file->carried.count)
        return TEXT("");
    return text_in(file->reader->document->source, file->carried.items[index]->span);
}

// They are only text to irc, so it cannot say whether they mean the same.
static void warn_about_carried(const Comparison *comparison) {
    const File *old = &comparison->files[SIDE_OLD];
    const File *new = &comparison->files[SIDE_NEW];
    for (size_t i = 0; i < old->carried.count || i < new->carried.count; i++) {
        if (text_equal(carried_text(old, i), carried_text(new, i)))
            continue;
        const File *file = i < new->carried.count ? new : old;
        const Definition *definition = file->carried.items[i];
        report_warning(&file->reader->lasting, definition->name_span,
                       "the text of '%.*s' differs, but only kernels are compared",
                       TEXT_ARGS(definition->name));
        return;
    }
}

static void compare(void *argument) {
    Comparison *comparison = argument;
    File *old = &comparison->files[SIDE_OLD];
    File *new = &comparison->files[SIDE_NEW];
    collect_units(comparison->arena, old, old->reader->document->definitions);
    collect_units(comparison->arena, new, new->reader->document->definitions);
    if (reader_failed(old->reader) || reader_failed(new->reader))
        return;
    find_partners(comparison);
    for (size_t i = 0; i < old->units.count; i++)
        show_units(comparison, &old->units.items[i], old->units.items[i].partner);
    for (size_t i = 0; i < new->units.count; i++)
        if (!new->units.items[i].partner)
            show_units(comparison, NULL, &new->units.items[i]);
    warn_about_carried(comparison);
}

void diff_documents(Reader *const readers[SIDE_COUNT], HunkSink *sink) {
    Comparison comparison = {
        .files = {{.reader = readers[SIDE_OLD]}, {.reader = readers[SIDE_NEW]}},
        .sink = sink,
        .arena = &readers[SIDE_OLD]->lasting.arena,
    };
    reader_guard(readers[SIDE_OLD], compare, &comparison);
}
