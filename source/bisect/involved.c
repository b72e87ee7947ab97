#include "source/bisect/involved.h"

#include <ctype.h>

#include "ir/support/lines.h"
#include "source/diff/diff.h"

enum { MOST_LINES = 16, FURTHEST = 8, UNRELATED };

typedef struct {
    DiffReport report;
    Arena arena;
    Lines lines[SIDE_COUNT];
    uint8_t *distances[SIDE_COUNT]; // one for each line
    TextMap names;                  // those that the lines ranked so far use

    size_t counts[UNRELATED + 1]; // of changed lines, by distance
    bool is_counting;
    int horizon; // lines further than this are left out
    size_t shown;
} Ranking;

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_' ||
           (unsigned char)character >= 0x80;
}

// The next name that is not a member or in a string, or the empty text.
static Text take_name(Text *rest) {
    bool is_quoted = false;
    for (size_t start = 0, end = 0; start < rest->length; start = end + 1) {
        for (end = start; end < rest->length && is_in_name(rest->bytes[end]);)
            end++;
        const Text name = {rest->bytes + start, end - start};
        if (name.length > 0 && !is_quoted && !isdigit((unsigned char)name.bytes[0]) &&
            (start == 0 || name.bytes[-1] != '.')) {
            *rest = text_after(*rest, end);
            return name;
        }
        is_quoted ^= end < rest->length && rest->bytes[end] == '"';
    }
    return (Text){0};
}

static bool is_keyword(Text name) {
    static const char *const keywords[] = {"T",    "for",  "in", "range", "if",
                                           "else", "with", "as", "def"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (text_is(name, keywords[i]))
            return true;
    return false;
}

// An assignment acts on its first name, and a call on any.
static bool acts_on_known_name(const Ranking *ranking, Text line) {
    const Text first = take_name(&line);
    if (!text_is(first, "T"))
        return text_map_get(&ranking->names, first) != NULL;
    if (text_starts_with(line, ".reads") || text_starts_with(line, ".writes"))
        return false;
    for (Text name; (name = take_name(&line)).length > 0;)
        if (text_map_get(&ranking->names, name))
            return true;
    return false;
}

static void rank_with_enclosing(Ranking *ranking, Side side, size_t line, uint8_t distance) {
    size_t depth = SIZE_MAX;
    for (size_t i = line + 1; i-- > 0 && depth > 0;) {
        const Text text = report_line_text(&ranking->lines[side], i);
        if (text.length == 0 || indentation_of(text).length >= depth)
            continue;
        if (text_starts_with(trimmed(text), "def "))
            return;
        depth = indentation_of(text).length;
        const uint8_t own = i == line || distance == FURTHEST ? distance : distance + 1;
        if (own < ranking->distances[side][i])
            ranking->distances[side][i] = own;
    }
}

static void learn_names(Ranking *ranking, Side side, uint8_t distance) {
    for (size_t i = 0; i < ranking->lines[side].starts.count; i++) {
        Text line = report_line_text(&ranking->lines[side], i);
        for (Text name;
             ranking->distances[side][i] == distance && (name = take_name(&line)).length > 0;)
            if (!is_keyword(name))
                text_map_put(&ranking->arena, &ranking->names, name, ranking);
    }
}

static void rank_next(Ranking *ranking, Side side, uint8_t distance, bool wants_barriers) {
    for (size_t i = 0; i < ranking->lines[side].starts.count; i++) {
        const Text line = report_line_text(&ranking->lines[side], i);
        if (ranking->distances[side][i] > distance &&
            (acts_on_known_name(ranking, line) || (wants_barriers && find_text(line, "_sync("))))
            rank_with_enclosing(ranking, side, i, distance);
    }
}

static void rank_lines(Ranking *ranking, Focus focus) {
    for (size_t i = 0; i < COUNT_OF(focus.places); i++)
        if (focus.places[i].end > 0)
            rank_with_enclosing(ranking, SIDE_NEW,
                                report_line_at(&ranking->lines[SIDE_NEW], focus.places[i].start),
                                0);
    if (focus.name.length > 0)
        text_map_put(&ranking->arena, &ranking->names, focus.name, ranking);
    for (uint8_t distance = 0; distance < (uint8_t)FURTHEST; distance++) {
        for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
            learn_names(ranking, side, distance);
        for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
            rank_next(ranking, side, distance + 1, focus.wants_barriers);
    }
}

static bool keep_near_lines(DiffReport *report, Hunk *hunk) {
    Ranking *ranking = (Ranking *)report;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const DiffLine *all = hunk->lines[side].items;
        const size_t count = hunk->lines[side].count;
        hunk->lines[side].items = ARENA_ARRAY(&ranking->arena, DiffLine, count);
        hunk->lines[side].count = 0;
        for (size_t i = 0; i < count; i++) {
            const int distance =
                all[i].number ? ranking->distances[side][all[i].number - 1] : UNRELATED;
            if (ranking->is_counting) {
                ranking->counts[distance]++;
            } else if (distance <= ranking->horizon && ranking->shown < 2 * (size_t)MOST_LINES) {
                hunk->lines[side].items[hunk->lines[side].count++] = all[i];
                ranking->shown++;
            }
        }
    }
    return hunk->lines[SIDE_OLD].count + hunk->lines[SIDE_NEW].count > 0;
}

// As far as fits, but at least as far as the nearest changed line. Returns how many changed in all.
static size_t choose_horizon(Ranking *ranking) {
    size_t total = 0;
    for (int distance = 0; distance <= UNRELATED; distance++) {
        if (total == 0 || total + ranking->counts[distance] <= MOST_LINES)
            ranking->horizon = distance;
        total += ranking->counts[distance];
    }
    return total;
}

size_t write_involved_lines(Reader *const readers[SIDE_COUNT], Text kernel, Focus focus,
                            DiffReport report) {
    Ranking ranking = {.report = report, .is_counting = true};
    Units units[SIDE_COUNT];
    bool readable = true;
    ranking.report.filter = keep_near_lines;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const ReportMark mark = reader_mark(readers[side]);
        const Lines lines = ranking.lines[side] =
            report_lines_of(&ranking.arena, readers[side]->document->source);
        ranking.distances[side] = memset(arena_allocate(&ranking.arena, lines.starts.count),
                                         UNRELATED, lines.starts.count);
        units[side] = list_units(readers[side]);
        const Text selected = readers[side]->options.function;
        readers[side]->options.function = kernel;
        select_units(&units[side]);
        readers[side]->options.function = selected;
        readable &= !reader_error_since(readers[side], mark);
        reader_retract(readers[side], mark);
    }
    size_t total = 0;
    if (readable) {
        Units *const files[] = {&units[SIDE_OLD], &units[SIDE_NEW]};
        rank_lines(&ranking, focus);
        diff_units(files, &ranking.report);
        total = choose_horizon(&ranking);
        ranking.is_counting = false;
        diff_units(files, &ranking.report);
    }
    arena_free(&ranking.arena);
    return total - ranking.shown;
}
