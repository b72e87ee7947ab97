// A line can hold several entries, as a signature or a T.grid does. So the lines of the entries
// that differ are marked first, and then an entry counts as changed if its line is marked on either
// side. That puts the old line and the new line of a changed grid side by side.
#include "source/diff/hunks.h"

#include "analysis/diff/diff.h"
#include "ir/support/lines.h"
#include "printer/script.h"

typedef struct {
    Context *context;
    const Version *versions;
    DiffReport *report;
    Hunk hunk;
    size_t shown_count;
} Presenter;

// The start of the line of `else` or `elif` that heads the statement at `body`, or an empty span.
static Span find_else(const Lines *lines, Span body) {
    const size_t first = report_line_at(lines, body.start);
    for (size_t line = first + 1; line-- > 0;) {
        const Text code = trimmed(report_line_text(lines, line));
        if (text_starts_with(code, "else:") || text_starts_with(code, "elif "))
            return (Span){lines->starts.items[line], lines->starts.items[line] + 1};
        if (line < first && code.length > 0 && code.bytes[0] != '#')
            break;
    }
    return (Span){0};
}

// The text that stands for an entry, or an empty span. A root block that was not written has the
// span of its function, and the heading has the whole signature so as to show the result.
static Span text_of_entry(const Version *version, const Entry *entry) {
    if (entry->kind == ENTRY_BLOCK &&
        !text_starts_with(text_after(version->file->lines.source, entry->span.start), "with"))
        return (Span){0};
    if (entry->kind == ENTRY_ELSE)
        return find_else(&version->file->lines, entry->span);
    if (entry->kind == ENTRY_FUNCTION)
        return (Span){version->unit->span.start, version->unit->definition->header_end};
    return entry->span;
}

static void add_line(Presenter *presenter, Side side, DiffLine line) {
    Hunk *hunk = &presenter->hunk;
    const size_t count = hunk->lines[side].count;
    if (line.number > 0 && (count == 0 || hunk->lines[side].items[count - 1].number == 0))
        hunk->places[side] = line.number;
    VECTOR_PUSH(&presenter->context->arena, &hunk->lines[side], line);
}

static void add_span(Presenter *presenter, Side side, Span span) {
    const MarkedLines *file = presenter->versions[side].file;
    const Lines *lines = &file->lines;
    const size_t last = report_line_at(lines, span.end - 1);
    for (size_t line = report_line_at(lines, span.start); line <= last; line++) {
        if (!file->shown[line])
            add_line(presenter, side, (DiffLine){line + 1, report_line_text(lines, line)});
        file->shown[line] = true;
    }
}

static Text spell_regions(Context *context, const char *function, ExprList regions) {
    Writer out = {0};
    for (size_t i = 0; i < regions.count; i++) {
        write_string(&out, i > 0 ? ", " : "");
        print_expr(context, &out, regions.items[i]);
    }
    const Text text = arena_format(&context->arena, "%s(%.*s)  # inferred", function,
                                   TEXT_ARGS(writer_text(&out)));
    writer_free(&out);
    return text;
}

static Text spell_unwritten(Context *context, const Entry *entry) {
    switch (entry->kind) {
    case ENTRY_READS:
        return spell_regions(context, "T.reads", entry->regions);
    case ENTRY_WRITES:
        return spell_regions(context, "T.writes", entry->regions);
    case ENTRY_BLOCK:
        return TEXT("with T.sblock(\"root\"):  # implied");
    case ENTRY_INIT:
        return TEXT("with T.init():");
    case ENTRY_ELSE:
        return TEXT("else:");
    case ENTRY_FUNCTION:
    case ENTRY_PARAMETER:
    case ENTRY_STATEMENT:
    case ENTRY_DETAIL:
        break;
    }
    return TEXT("...  # implied");
}

static void add_entry(Presenter *presenter, Side side, const Entry *entry) {
    const Span span = text_of_entry(&presenter->versions[side], entry);
    if (span.end > span.start)
        add_span(presenter, side, span);
    else
        add_line(presenter, side, (DiffLine){0, spell_unwritten(presenter->context, entry)});
}

static void end_hunk(Presenter *presenter) {
    Hunk *hunk = &presenter->hunk;
    if (hunk->lines[SIDE_OLD].count + hunk->lines[SIDE_NEW].count == 0)
        return;
    report_hunk(presenter->report, &presenter->context->arena, hunk);
    presenter->shown_count++;
    hunk->lines[SIDE_OLD].count = hunk->lines[SIDE_NEW].count = 0;
}

static bool is_inferred(const Entry *entry) {
    return (entry->kind == ENTRY_READS || entry->kind == ENTRY_WRITES) && entry->span.end == 0;
}

// The flag of the line on which an entry starts, or NULL.
static bool *changed_flag(const Version *version, const Entry *entry) {
    if (!entry || entry->kind == ENTRY_FUNCTION || text_of_entry(version, entry).end == 0)
        return NULL;
    return &version->file->changed[report_line_at(&version->file->lines,
                                                  text_of_entry(version, entry).start)];
}

static bool is_changed(const Presenter *presenter, Step step) {
    bool changed = step_differs(step);
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const bool *flag = changed_flag(&presenter->versions[side], step.entries[side]);
        changed |= flag && *flag;
    }
    return changed;
}

// What is added after an entry would go on the line that follows it.
static void pass_over(Presenter *presenter, Step step) {
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const Version *version = &presenter->versions[side];
        const Span span = text_of_entry(version, step.entries[side]);
        if (span.end > span.start && (step.entries[side]->kind != ENTRY_PARAMETER ||
                                      span.end > version->unit->definition->header_end))
            presenter->hunk.places[side] = report_line_at(&version->file->lines, span.end - 1) + 2;
    }
}

// Regions that were inferred follow from the body, and repeat its differences. They are shown when
// the other side has written them otherwise.
static bool faces_written_regions(Steps steps, size_t index, Side side) {
    const EntryKind kind = steps.items[index].entries[side]->kind;
    const Side other = side == SIDE_OLD ? SIDE_NEW : SIDE_OLD;
    enum { NEARBY = 3 }; // the reads and writes of both sides
    for (size_t i = index > NEARBY ? index - NEARBY : 0; i <= index + NEARBY && i < steps.count;
         i++) {
        const Entry *entry = steps.items[i].entries[other];
        if (entry && entry->kind == kind && !is_inferred(entry) && step_differs(steps.items[i]))
            return true;
    }
    return false;
}

static void show_steps(Presenter *presenter, Steps steps, bool with_all_inferred) {
    for (size_t i = 0; i < steps.count; i++) {
        const Step step = steps.items[i];
        if (!is_changed(presenter, step)) {
            end_hunk(presenter);
            pass_over(presenter, step);
            continue;
        }
        for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            const Entry *entry = step.entries[side];
            if (entry &&
                (!is_inferred(entry) || with_all_inferred || faces_written_regions(steps, i, side)))
                add_entry(presenter, side, entry);
        }
    }
    end_hunk(presenter);
}

static Presenter new_presenter(Context *context, const Version *versions, DiffReport *report) {
    Presenter presenter = {.context = context, .versions = versions, .report = report};
    Hunk *hunk = &presenter.hunk;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const Unit *unit = versions[side].unit;
        if (!unit)
            continue;
        const Lines *lines = &versions[side].file->lines;
        hunk->first = hunk->places[side] = report_line_at(lines, unit->span.start) + 1;
        hunk->last = report_line_at(lines, unit->span.end - 1) + 1;
        hunk->around = side == SIDE_NEW ? lines : NULL;
        hunk->name = unit->kind == UNIT_ATTRIBUTE ? unit->module->name : unit->name;
    }
    return presenter;
}

static bool finish(Presenter *presenter) {
    end_hunk(presenter);
    report_end(presenter->report, &presenter->hunk);
    return presenter->shown_count > 0;
}

static bool differ_only_in_callees(Context *context, const Version *versions,
                                   Linker *const *linkers) {
    if (versions[SIDE_OLD].unit->links.count == 0)
        return false;
    StructuralHash hashes[SIDE_COUNT];
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        hashes[side] =
            node_hash(context, node_of(NODE_FUNCTION, versions[side].function), linkers[side]);
    return strcmp(hashes[SIDE_OLD].text, hashes[SIDE_NEW].text) == 0;
}

bool show_function_hunks(Context *context, const Version versions[SIDE_COUNT],
                         Linker *const linkers[SIDE_COUNT], DiffReport *report) {
    if (differ_only_in_callees(context, versions, linkers))
        return false;
    Presenter presenter = new_presenter(context, versions, report);
    const Steps steps =
        diff_functions(context, versions[SIDE_OLD].function, versions[SIDE_NEW].function, linkers);
    for (size_t i = 0; i < steps.count; i++) {
        for (Side side = SIDE_OLD; side < SIDE_COUNT && step_differs(steps.items[i]); side++) {
            bool *flag = changed_flag(&versions[side], steps.items[i].entries[side]);
            if (flag)
                *flag = true;
        }
    }
    show_steps(&presenter, steps, false);
    if (presenter.shown_count == 0)
        show_steps(&presenter, steps, true);
    return finish(&presenter);
}

static KeyList keys_of_lines(Arena *arena, const Carried *carried) {
    uint64_t *keys = ARENA_ARRAY(arena, uint64_t, carried->lines.count);
    for (size_t i = 0; i < carried->lines.count; i++)
        keys[i] = short_hash(text_in(carried->bytes, carried->lines.items[i].bytes), 0);
    return (KeyList){keys, carried->lines.count};
}

bool show_carried_hunks(Context *context, const Version versions[SIDE_COUNT], DiffReport *report) {
    if (text_equal(versions[SIDE_OLD].carried.bytes, versions[SIDE_NEW].carried.bytes))
        return false;
    Presenter presenter = new_presenter(context, versions, report);
    const KeyList keys[SIDE_COUNT] = {keys_of_lines(&context->arena, &versions[SIDE_OLD].carried),
                                      keys_of_lines(&context->arena, &versions[SIDE_NEW].carried)};
    Matches matches = align_keys(&context->arena, keys);
    VECTOR_PUSH(&context->arena, &matches, (Match){{keys[SIDE_OLD].count, keys[SIDE_NEW].count}});
    size_t next[SIDE_COUNT] = {0};
    for (size_t i = 0; i < matches.count; i++) {
        for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            const CarriedLine *lines = versions[side].carried.lines.items;
            if (next[side] > 0)
                presenter.hunk.places[side] =
                    report_line_at(&versions[side].file->lines, lines[next[side] - 1].span.start) +
                    2;
            for (; next[side] < matches.items[i].at[side]; next[side]++)
                add_span(&presenter, side,
                         (Span){lines[next[side]].span.start, lines[next[side]].span.start + 1});
            next[side]++;
        }
        end_hunk(&presenter);
    }
    return finish(&presenter);
}

void show_whole_units(Context *context, const Version versions[SIDE_COUNT], DiffReport *report) {
    Presenter presenter = new_presenter(context, versions, report);
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const Unit *unit = versions[side].unit;
        if (!unit)
            continue;
        Span span = unit->span;
        if (report->shortens_removals && !versions[SIDE_NEW].unit && unit->kind == UNIT_KERNEL)
            span.end = unit->definition->header_end;
        add_span(&presenter, side, span);
    }
    finish(&presenter);
}
