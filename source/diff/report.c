#include "source/diff/report.h"

#include <ctype.h>

#include "analysis/equality/equal.h"
#include "ir/support/lines.h"
#include "source/place.h"

// In a shorter line, the eye finds the change by itself.
enum { LONG_LINE = 60 };

static const char CYAN[] = "\033[36m", RED[] = "\033[31m", GREEN[] = "\033[32m",
                  PLAIN[] = "\033[0m";
static const char REVERSED[] = "\033[7m", UNREVERSED[] = "\033[27m";

Lines report_lines_of(Arena *arena, Text source) {
    Lines lines = {.source = source};
    for (Text rest = text_after(source, mark_length(source)); rest.length > 0; take_line(&rest))
        VECTOR_PUSH(arena, &lines.starts, (uint32_t)(rest.bytes - source.bytes));
    return lines;
}

size_t report_line_at(const Lines *lines, uint32_t offset) {
    size_t low = 0;
    for (size_t high = lines->starts.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        if (lines->starts.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

Text report_line_text(const Lines *lines, size_t line) {
    Text text = text_after(lines->source, lines->starts.items[line]);
    if (line + 1 < lines->starts.count)
        text.length = lines->starts.items[line + 1] - lines->starts.items[line];
    while (text.length > 0 && strchr(" \t\r\n", text.bytes[text.length - 1]))
        text.length--;
    return text;
}

// The words of one side of a hunk: names, numbers and single marks.

typedef struct {
    Text text;
    size_t line;
    bool is_kept;
} HunkWord;

typedef VECTOR(HunkWord) HunkWords;

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_' ||
           (unsigned char)character >= 0x80;
}

static void add_words(Arena *arena, HunkWords *words, Text text, size_t line) {
    for (size_t start = 0, end = 1; start < text.length; start = end++) {
        while (is_in_word(text.bytes[start]) && end < text.length && is_in_word(text.bytes[end]))
            end++;
        if (text.bytes[start] != ' ' && text.bytes[start] != '\t')
            VECTOR_PUSH(arena, words, (HunkWord){{text.bytes + start, end - start}, line, false});
    }
}

static void compare_words(Arena *arena, const Hunk *hunk, HunkWords words[SIDE_COUNT]) {
    KeyList keys[SIDE_COUNT];
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < hunk->lines[side].count; i++)
            add_words(arena, &words[side], hunk->lines[side].items[i].text, i);
        uint64_t *items = ARENA_ARRAY(arena, uint64_t, words[side].count);
        for (size_t i = 0; i < words[side].count; i++)
            items[i] = short_hash(words[side].items[i].text, 0);
        keys[side] = (KeyList){items, words[side].count};
    }
    const Matches matches = align_keys(arena, keys);
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < matches.count && words[side].count > 0; i++)
            words[side].items[matches.items[i].at[side]].is_kept = true;
}

typedef VECTOR(Text) LineMarks;

// Takes the words of a line, and gives the runs of those that changed: none, if most of them did.
static LineMarks take_marks(Arena *arena, HunkWords *words, size_t line) {
    LineMarks marks = {0};
    size_t count = 0;
    size_t changed = 0;
    for (; count < words->count && words->items[count].line == line; count++) {
        const HunkWord *word = &words->items[count];
        if (word->is_kept)
            continue;
        changed++;
        if (count == 0 || word[-1].is_kept)
            VECTOR_PUSH(arena, &marks, word->text);
        Text *last = &marks.items[marks.count - 1];
        last->length = (size_t)(word->text.bytes + word->text.length - last->bytes);
    }
    if (count > 0)
        *words = (HunkWords){words->items + count, words->count - count, 0};
    return 2 * changed <= count ? marks : (LineMarks){0};
}

// Writing

static void write_color(const DiffReport *report, const char *color) {
    write_string(report->out, report->colored ? color : "");
}

// As many of `filler` as the text takes up when it is shown.
static void write_under(const DiffReport *report, Text text, char filler) {
    Writer *out = report->out;
    size_t end = out->length;
    report->write(out, text);
    for (size_t i = end; i < out->length; i++)
        if (!continues_character(out->bytes[i]))
            out->bytes[end++] = (char)(out->bytes[i] == '\t' ? '\t' : filler);
    out->length = end;
}

static Text take_before(Text *rest, Text mark) {
    const Text before = {rest->bytes, (size_t)(mark.bytes - rest->bytes)};
    *rest = text_after(*rest, before.length + mark.length);
    return before;
}

static void write_line(const DiffReport *report, char sign, DiffLine line, LineMarks marks) {
    Writer *out = report->out;
    write_color(report, sign == '-' ? RED : sign == '+' ? GREEN : "");
    const size_t start = out->length;
    if (line.number > 0)
        write_format(out, "%c%4zu", sign,
                     line.number + report->lines_above[sign == '-' ? SIDE_OLD : SIDE_NEW]);
    else
        write_format(out, "%c    ", sign);
    const int margin = (int)(out->length - start);
    write_string(out, line.text.length > 0 ? " | " : " |");
    Text rest = line.text;
    for (size_t i = 0; i < marks.count && report->colored; i++) {
        report->write(out, take_before(&rest, marks.items[i]));
        write_color(report, REVERSED);
        report->write(out, marks.items[i]);
        write_color(report, UNREVERSED);
    }
    report->write(out, rest);
    write_color(report, sign == ' ' ? "" : PLAIN);
    write_char(out, '\n');
    if (report->colored || marks.count == 0)
        return;
    write_format(out, "%-*s | ", margin, "?");
    for (size_t i = 0; i < marks.count; i++) {
        write_under(report, take_before(&rest, marks.items[i]), ' ');
        write_under(report, marks.items[i], '^');
    }
    write_char(out, '\n');
}

static void write_heading(const DiffReport *report, const Hunk *hunk) {
    Writer *out = report->out;
    write_color(report, CYAN);
    write_string(out, "@@");
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        write_char(out, ' ');
        report->write(out, text_of(report->names[side]));
        if (hunk->places[side] > 0)
            write_format(out, ":%zu", hunk->places[side] + report->lines_above[side]);
    }
    write_string(out, " @@ ");
    report->write(out, hunk->name);
    write_color(report, PLAIN);
    write_char(out, '\n');
}

static void write_context(DiffReport *report, const Hunk *hunk, size_t end) {
    for (; report->next < end && report->next <= hunk->last; report->next++)
        write_line(report, ' ',
                   (DiffLine){report->next, report_line_text(hunk->around, report->next - 1)},
                   (LineMarks){0});
}

void report_end(DiffReport *report, const Hunk *hunk) {
    if (report->next > 0)
        write_context(report, hunk, report->next + report->context);
    report->next = 0;
}

static void begin_hunk(DiffReport *report, const Hunk *hunk) {
    const size_t place = hunk->places[SIDE_NEW];
    if (report->next == 0 || place > report->next + 2 * report->context) {
        report_end(report, hunk);
        write_heading(report, hunk);
        if (report->context > 0 && hunk->around)
            report->next =
                place > hunk->first + report->context ? place - report->context : hunk->first;
    }
    if (report->next > 0)
        write_context(report, hunk, place);
}

void report_hunk(DiffReport *report, Arena *arena, const Hunk *whole) {
    Hunk *hunk = arena_copy(arena, whole, sizeof *whole);
    if (report->filter && !report->filter(report, hunk))
        return;
    begin_hunk(report, hunk);
    HunkWords words[SIDE_COUNT] = {0};
    if ((report->colored || report->context > 0) && hunk->lines[SIDE_OLD].count > 0 &&
        hunk->lines[SIDE_NEW].count > 0)
        compare_words(arena, hunk, words);
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < hunk->lines[side].count; i++) {
            const DiffLine line = hunk->lines[side].items[i];
            const LineMarks marks = take_marks(arena, &words[side], i);
            if (side == SIDE_NEW && report->next > 0 && line.number >= report->next) {
                write_context(report, hunk, line.number);
                report->next++;
            }
            write_line(report, side == SIDE_OLD ? '-' : '+', line,
                       report->colored || line.text.length > LONG_LINE ? marks : (LineMarks){0});
        }
    }
}
