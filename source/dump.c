#define _GNU_SOURCE // scandir
#include "source/dump.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "ir/support/lines.h"
#include "ir/support/map.h"
#include "ir/support/memory.h"
#include "parser/document/index.h"
#include "source/input.h"
#include "source/place.h"

// Names of passes

static bool is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '.';
}

static Text take_word(Text *rest) {
    while (rest->length > 0 && !is_name_character(rest->bytes[0]))
        *rest = text_after(*rest, 1);
    Text word = {rest->bytes, 0};
    while (word.length < rest->length && is_name_character(word.bytes[word.length]))
        word.length++;
    *rest = text_after(*rest, word.length);
    return word;
}

static bool is_word(Text word, const char *expected) {
    return word.length == strlen(expected) && strncasecmp(word.bytes, expected, word.length) == 0;
}

static bool is_extension(Text word) {
    return is_word(word, "py") || is_word(word, "tir") || is_word(word, "txt");
}

// "018_tirx.FlattenBuffer.py" gives "FlattenBuffer".
static const char *bare_pass(Arena *arena, Text label) {
    while (label.length > 0 && label.bytes[label.length - 1] == '.')
        label.length--;
    for (const char *dot; label.length > 0 && (dot = memrchr(label.bytes, '.', label.length));) {
        const Text last = text_after(label, (size_t)(dot + 1 - label.bytes));
        label = is_extension(last) ? (Text){label.bytes, (size_t)(dot - label.bytes)} : last;
    }
    while (label.length > 0 && !isalpha((unsigned char)label.bytes[0]))
        label = text_after(label, 1);
    return arena_text(arena, label).bytes;
}

// Folders

static bool number_of(const char *name, unsigned long long *number) {
    const char *digits = strpbrk(name, "0123456789");
    *number = digits ? strtoull(digits, NULL, 10) : 0;
    return digits != NULL;
}

static int is_script(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && is_extension(text_of(dot + 1));
}

static int compare_numbers(const struct dirent **left, const struct dirent **right) {
    unsigned long long a = 0;
    unsigned long long b = 0;
    number_of((*left)->d_name, &a);
    number_of((*right)->d_name, &b);
    return a == b ? strcmp((*left)->d_name, (*right)->d_name) : (a > b) - (a < b);
}

static void add_file(Dump *dump, const char *folder, const char *name) {
    Context *context = &dump->context;
    unsigned long long number = 0;
    unsigned long long previous = 0;
    if (!number_of(name, &number)) {
        report_warning(context, (Span){0}, "'%s' has no number, so it is not a stage", name);
        return;
    }
    const char *last = dump->stages.count ? dump->stages.items[dump->stages.count - 1].name : "";
    if (number_of(last, &previous) && previous == number && error_count(context) == 0)
        report_error(context, (Span){0},
                     "'%s' and '%s' have the same number, so the folder may mix two compilations; "
                     "empty it and make the dump again",
                     last, name);
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const char *path = arena_format(&context->arena, "%s%s%s", folder, separator, name).bytes;
    VECTOR_PUSH(&context->arena, &dump->stages,
                (DumpStage){.name = path + strlen(path) - strlen(name),
                            .pass = bare_pass(&context->arena, text_of(name)),
                            .path = path});
}

static void list_folder(Dump *dump, const char *folder) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_script, compare_numbers);
    if (count < 0) {
        report_unreadable(&dump->context, errno);
        return;
    }
    for (int i = 0; i < count; i++) {
        add_file(dump, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (dump->stages.count == 0)
        report_error(&dump->context, (Span){0},
                     "there is no stage here: expected numbered files, as '003_tirx.Simplify.py'");
}

// Logs

typedef enum { BANNER_NONE, BANNER_PLAIN, BANNER_AFTER, BANNER_BEFORE } BannerKind;

typedef struct {
    BannerKind kind;
    Text text;  // without its decoration
    Text label; // the word that names the pass
} Banner;

static bool has_cue(Banner banner) {
    return banner.kind == BANNER_AFTER || banner.kind == BANNER_BEFORE;
}

static Text undecorated(Text line) {
    static const char decoration[] = " \t#=-*~+/:<>|";
    while (line.length > 0 && strchr(decoration, line.bytes[0]))
        line = text_after(line, 1);
    while (line.length > 0 && strchr(decoration, line.bytes[line.length - 1]))
        line.length--;
    return line;
}

// TVM describes a pass as `PassInfo(opt_level=0, name="tirx.Simplify", ...)`, and once did as
// `The meta data of the pass - pass name: tir.Simplify, ...`. People write `After Simplify`.
static Banner read_banner(Arena *arena, Text line) {
    Banner banner = {BANNER_NONE, undecorated(line), {0}};
    Text rest = banner.text;
    bool is_settled = false;
    for (Text word = take_word(&rest); word.length > 0; word = take_word(&rest)) {
        const bool is_cued = has_cue(banner);
        if (!is_cued && (is_word(word, "after") || is_word(word, "before"))) {
            banner.kind = is_word(word, "after") ? BANNER_AFTER : BANNER_BEFORE;
            banner.label = (Text){0};
        } else if (is_cued && is_word(word, "name")) {
            banner.label = take_word(&rest);
            banner.text =
                arena_format(arena, "%s %.*s", banner.kind == BANNER_AFTER ? "After" : "Before",
                             TEXT_ARGS(banner.label));
            break;
        } else if (!is_settled && !is_word(word, "running") && !is_word(word, "pass")) {
            banner.kind = is_cued ? banner.kind : BANNER_PLAIN;
            banner.label = word;
            is_settled = is_cued && bare_pass(arena, word)[0] != '\0';
        }
    }
    return banner;
}

typedef struct {
    Dump *dump;
    const char *path;
    const Document *document;
    Locator locator;
    size_t generated; // the first of the document's generated lines that has not been passed
    Banner previous;
} LogSplitter;

// The text between two definitions.
typedef struct {
    Banner banner;
    bool has_header;
    uint32_t start; // of what belongs to the definition below
} Gap;

// A line that says "after" or "before" outranks the chatter of the passes; otherwise the last wins.
static Gap read_gap(LogSplitter *splitter, Span span) {
    const Document *document = splitter->document;
    Gap gap = {.start = span.start};
    for (Text rest = text_in(document->source, span); rest.length > 0;) {
        const bool is_under_header = gap.has_header;
        Text line = take_line(&rest);
        const char *json_end =
            text_starts_with(line, "metadata = ") ? find_text(rest, "\"\"\")") : NULL;
        if (json_end) {
            rest = text_after(rest, (size_t)(json_end - rest.bytes));
            continue;
        }
        const uint32_t start = (uint32_t)(line.bytes - document->source.bytes);
        uint32_t next = (uint32_t)(rest.bytes - document->source.bytes);
        for (; splitter->generated < document->generated.count; splitter->generated++) {
            const GeneratedLine *generated = &document->generated.items[splitter->generated];
            if (generated->span.start >= next)
                break;
            gap.has_header |= generated->kind == GENERATED_HEADER;
            next = generated->span.start > start ? generated->span.start : start;
            line.length = next - start;
        }
        const Banner banner = read_banner(&splitter->dump->context.arena, line);
        const bool is_code = text_starts_with(line, "from ") || text_starts_with(line, "import ");
        if (has_cue(banner) ||
            (banner.kind == BANNER_PLAIN && !has_cue(gap.banner) && !is_code && !is_under_header)) {
            gap.banner = banner;
            gap.start = next;
        }
    }
    return gap;
}

// What stands under "Before X" was made by the pass of the banner before that.
static void add_stage(LogSplitter *splitter, Gap gap) {
    Dump *dump = splitter->dump;
    Arena *arena = &dump->context.arena;
    Banner maker = gap.banner;
    if (gap.banner.kind == BANNER_BEFORE && splitter->previous.kind == BANNER_BEFORE)
        maker =
            (Banner){.text = arena_format(arena, "After %.*s", TEXT_ARGS(splitter->previous.label)),
                     .label = splitter->previous.label};
    else if (gap.banner.kind == BANNER_BEFORE)
        maker.label = (Text){0};
    else if (gap.banner.kind == BANNER_NONE)
        maker.text = arena_format(arena, "stage %zu", dump->stages.count + 1);
    splitter->previous = gap.banner;
    VECTOR_PUSH(arena, &dump->stages,
                (DumpStage){.name = arena_text(arena, maker.text).bytes,
                            .pass = bare_pass(arena, maker.label),
                            .path = splitter->path,
                            .text = {splitter->document->source.bytes + gap.start, 0},
                            .lines_before = locator_find(&splitter->locator, gap.start).line - 1});
}

// A module is a stage. Bare kernels share one, until a banner, a header or a name comes again.
static void split_log(Dump *dump, const char *path, const Document *document) {
    LogSplitter splitter = {dump, path, document, .locator.source = document->source};
    const Definition *definitions = document->definitions.items;
    TextMap names = {0};
    uint32_t end = mark_length(document->source);
    for (size_t i = 0; i < document->definitions.count; i++) {
        const Gap gap = read_gap(&splitter, (Span){end, definitions[i].span.start});
        if (i == 0 || definitions[i].kind == DEFINITION_MODULE ||
            definitions[i - 1].kind == DEFINITION_MODULE || gap.has_header || has_cue(gap.banner) ||
            text_map_get(&names, definitions[i].name)) {
            add_stage(&splitter, gap);
            names = (TextMap){0};
        }
        text_map_put(&dump->context.arena, &names, definitions[i].name, dump);
        end = next_line_start(document->source, definitions[i].span.end);
        Text *text = &dump->stages.items[dump->stages.count - 1].text;
        text->length = (size_t)(document->source.bytes + end - text->bytes);
    }
}

// What is wrong with a kernel is reported, with its place, when its stage is read.
static void read_log(Dump *dump, const char *path) {
    const int error = read_file(path, &dump->log);
    if (error) {
        report_unreadable(&dump->context, error);
        return;
    }
    const Text log = writer_terminated(&dump->log);
    const Document *document = document_index(&dump->context, log, DIALECT_CANONICAL);
    if (!document)
        return;
    diagnostics_free(&dump->diagnostics);
    dump->diagnostics = (Diagnostics){0};
    split_log(dump, path, document);
    if (dump->stages.count == 0)
        VECTOR_PUSH(&dump->context.arena, &dump->stages, (DumpStage){path, "", path, log, 0});
    if (dump->stages.count == 1) {
        dump->stages.items[0].text = log;
        dump->stages.items[0].lines_before = 0;
    } else if (document->unread.count > 0) {
        Locator locator = {.source = document->source, .origin = &document->origin};
        report_warning(&dump->context, (Span){0},
                       "the kernel at line %zu is not read, so it is no stage",
                       locator_find(&locator, document->unread.items[0].span.start).line);
    }
}

typedef struct {
    Dump *dump;
    const char *path;
} DumpOpening;

static void find_stages(void *argument) {
    const DumpOpening *opening = argument;
    struct stat status;
    if (strcmp(opening->path, "-") != 0 && stat(opening->path, &status) == 0 &&
        S_ISDIR(status.st_mode))
        list_folder(opening->dump, opening->path);
    else
        read_log(opening->dump, opening->path);
}

bool dump_open(Dump *dump, const char *path) {
    *dump = (Dump){.context.diagnostics = &dump->diagnostics};
    if (!arena_guard(&dump->context.arena, find_stages, &(DumpOpening){dump, path}))
        report_error(&dump->context, (Span){0}, "out of memory");
    return error_count(&dump->context) == 0;
}

void dump_close(Dump *dump) {
    arena_free(&dump->context.arena);
    diagnostics_free(&dump->diagnostics);
    writer_free(&dump->log);
}

int dump_read(const DumpStage *stage, Writer *into) {
    if (!stage->text.bytes)
        return read_file(stage->path, into);
    ON_OUT_OF_MEMORY return ENOMEM;
    write_text(into, stage->text);
    return 0;
}

void dump_of_document(Dump *dump, const char *path, const Document *document) {
    *dump = (Dump){.context.diagnostics = &dump->diagnostics};
    split_log(dump, path, document);
}
