// Every unit of both files is hashed, and given a partner in the other file. Only partners whose
// hashes differ are read again and compared, so there are never more than two functions in memory.
// In that comparison two calls are the same if their callees are partners, so a change shows in the
// function that has it, and not in all its callers.
#include "source/diff/diff.h"

#include "source/diff/hunks.h"

typedef VECTOR(Unit *) UnitVector;

typedef struct {
    Linker linker;
    Side side;
    Units *units;
    UnitVector compared;
    MarkedLines lines;
    const Unit *current; // the one that is being shown
} DiffFile;

typedef struct {
    DiffFile files[SIDE_COUNT];
    DiffReport *report;
    Arena *arena; // the old reader's lasting one
} FileComparison;

static size_t mark_compared(Unit *unit) {
    if (!unit || unit->is_compared)
        return 0;
    unit->is_compared = true;
    size_t count = 1;
    for (size_t i = 0; i < unit->links.count; i++)
        count += mark_compared(unit->links.items[i].target);
    return count;
}

// A table of metadata counts only through what uses it.
size_t select_units(Units *units) {
    const Reader *reader = units->reader;
    size_t count = 0;
    for (size_t i = 0; i < units->list.count; i++) {
        Unit *unit = units->list.items[i];
        const bool is_selected =
            unit->kind == UNIT_KERNEL
                ? reader_selects(reader, unit->definition)
                : unit->kind != UNIT_METADATA && reader->options.function.length == 0;
        if (is_selected)
            count += unit_hash(units, unit) ? mark_compared(unit) : 1;
    }
    return count;
}

// What two units must share to be partners, besides their kind.
typedef enum { BY_ORDER = 0, BY_NAME = 1, BY_MODULE = 2, BY_HASH = 4 } Likeness;

static Text key_of(Arena *arena, const Unit *unit, Likeness likeness) {
    const Text module = likeness & BY_MODULE && unit->module ? unit->module->name : TEXT("");
    const Text name = likeness & BY_NAME ? unit->name : TEXT("");
    return arena_format(arena, "%d %.*s.%.*s %s", (int)unit->kind, TEXT_ARGS(module),
                        TEXT_ARGS(name), likeness & BY_HASH ? unit->hash.text : "");
}

// Of the units that have no partner yet, pairs the nth of each key with the nth of the other file.
static void pair_units(FileComparison *comparison, Likeness likeness) {
    Arena *arena = comparison->arena;
    TextMap waiting = {0};
    for (size_t i = comparison->files[SIDE_NEW].compared.count; i-- > 0;) {
        Unit *unit = comparison->files[SIDE_NEW].compared.items[i];
        if (unit->partner)
            continue;
        const Text key = key_of(arena, unit, likeness);
        unit->next_alike = text_map_get(&waiting, key);
        text_map_put(arena, &waiting, key, unit);
    }
    for (size_t i = 0; i < comparison->files[SIDE_OLD].compared.count; i++) {
        Unit *unit = comparison->files[SIDE_OLD].compared.items[i];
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

static size_t single_count(const DiffFile *file) {
    size_t count = 0;
    for (size_t i = 0; i < file->compared.count; i++)
        count += !file->compared.items[i]->partner;
    return count;
}

static void part_units(FileComparison *comparison) {
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < comparison->files[side].compared.count; i++)
            comparison->files[side].compared.items[i]->partner = NULL;
}

static bool all_are_paired(const FileComparison *comparison) {
    const DiffFile *old = &comparison->files[SIDE_OLD];
    return single_count(old) + single_count(&comparison->files[SIDE_NEW]) == 0;
}

// Two files with the same names mean the same things by them. In any others, functions may have
// been renamed or renumbered, so equal bodies are better evidence than equal names.
static void find_partners(FileComparison *comparison) {
    part_units(comparison);
    pair_units(comparison, BY_NAME | BY_MODULE);
    if (all_are_paired(comparison))
        return;
    part_units(comparison);
    pair_units(comparison, BY_NAME | BY_HASH);
    pair_units(comparison, BY_HASH);
    pair_units(comparison, BY_NAME | BY_MODULE);
    pair_units(comparison, BY_NAME);
    if (single_count(&comparison->files[SIDE_OLD]) == single_count(&comparison->files[SIDE_NEW]))
        pair_units(comparison, BY_ORDER);
}

// Partners go by the hash of the older one.
static Text identify_by_partner(Linker *linker, Reference reference) {
    const DiffFile *file = (DiffFile *)linker;
    const Unit *target = unit_resolve(file->units, file->current, reference);
    if (!target)
        return reference.name;
    return text_of(
        (file->side == SIDE_NEW && target->partner ? target->partner : target)->hash.text);
}

static Version version_of(DiffFile *file, const Unit *unit, bool is_read) {
    Reader *reader = file->units->reader;
    if (!file->lines.shown) {
        Arena *arena = &reader->lasting.arena;
        const Lines lines = report_lines_of(arena, reader->document->source);
        file->lines = (MarkedLines){lines, arena_zeroed(arena, lines.starts.count),
                                    arena_zeroed(arena, lines.starts.count)};
    }
    file->current = unit;
    Version version = {&file->lines, .unit = unit};
    const ReportMark mark = reader_mark(reader); // its warnings have been given once
    if (is_read && unit->kind == UNIT_KERNEL)
        version.function = unit_function(file->units, unit);
    else if (is_read)
        version.carried = unit_text(file->units, unit, &file->linker);
    reader_retract(reader, mark);
    return version;
}

// A call can differ though its text does not.
static void explain_callees(const FileComparison *comparison, const Unit *old, const Unit *new) {
    const DiffReport *report = comparison->report;
    PointerMap explained = {0};
    for (size_t i = 0; i < new->links.count; i++) {
        const Link link = new->links.items[i];
        const Unit *former = link.target ? link.target->partner : NULL;
        const Unit *namesake = unit_resolve(comparison->files[SIDE_OLD].units, old, link.reference);
        if (!former || !namesake || former == namesake || pointer_map_get(&explained, former))
            continue;
        pointer_map_put(comparison->arena, &explained, former, former);
        report->write(report->out,
                      arena_format(comparison->arena,
                                   "\\ '%.*s' is now the function that was '%.*s'",
                                   TEXT_ARGS(link.target->name), TEXT_ARGS(former->name)));
        write_char(report->out, '\n');
    }
}

// Either unit may be NULL.
static void show_units(FileComparison *comparison, const Unit *old, const Unit *new) {
    if (old && new &&strcmp(old->hash.text, new->hash.text) == 0)
        return;
    DiffFile *files = comparison->files;
    Context *context = &files[SIDE_OLD].units->reader->context;
    const bool by_lines = old && new && old->kind != UNIT_ATTRIBUTE;
    const Version versions[SIDE_COUNT] = {version_of(&files[SIDE_OLD], old, by_lines),
                                          version_of(&files[SIDE_NEW], new, by_lines)};
    Linker *const linkers[SIDE_COUNT] = {&files[SIDE_OLD].linker, &files[SIDE_NEW].linker};
    if (!by_lines)
        show_whole_units(context, versions, comparison->report);
    else if (old->kind == UNIT_KERNEL
                 ? show_function_hunks(context, versions, linkers, comparison->report)
                 : show_carried_hunks(context, versions, comparison->report))
        explain_callees(comparison, old, new);
    units_release(files[SIDE_OLD].units);
}

static void compare_files(void *argument) {
    FileComparison *comparison = argument;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        DiffFile *file = &comparison->files[side];
        for (size_t i = 0; i < file->units->list.count; i++)
            if (file->units->list.items[i]->is_compared)
                VECTOR_PUSH(comparison->arena, &file->compared, file->units->list.items[i]);
    }
    find_partners(comparison);
    const UnitVector old = comparison->files[SIDE_OLD].compared;
    const UnitVector new = comparison->files[SIDE_NEW].compared;
    for (size_t i = 0; i < old.count; i++)
        show_units(comparison, old.items[i], old.items[i]->partner);
    for (size_t i = 0; i < new.count; i++)
        if (!new.items[i]->partner)
            show_units(comparison, NULL, new.items[i]);
}

void diff_units(Units *const files[SIDE_COUNT], DiffReport *report) {
    Reader *old = files[SIDE_OLD]->reader;
    FileComparison comparison = {.report = report, .arena = &old->lasting.arena};
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        comparison.files[side] = (DiffFile){{identify_by_partner}, side, .units = files[side]};
    reader_guard(old, compare_files, &comparison);
}
