// Kernels and modules. A module is either laid out as TVM prints one, or has its kernels replaced
// where they stand.
#include <stdlib.h>

#include "printer/release.h"
#include "source/rewrite/rewriter.h"

static Text text_of_definition(const DocumentWriter *rewriter, const Definition *definition) {
    return text_in(rewriter->source, definition->span);
}

static Text own_margin(const DocumentWriter *rewriter, const Definition *definition) {
    return indentation_of(text_of_definition(rewriter, definition));
}

static Dialect dialect_of(const DocumentWriter *rewriter, const Definition *definition) {
    return output_dialect(definition, rewriter->rewrite->dialect);
}

void convert_endings(DocumentWriter *rewriter, size_t position) {
    Writer *out = rewriter->out;
    const Text written = written_since(out, position);
    if (text_is(rewriter->ending, "\n") && !memchr(written.bytes, '\r', written.length))
        return;
    const Text copy = arena_text(&rewriter->reader->context.arena, written);
    out->length = position;
    write_with_ending(out, copy, rewriter->ending);
}

bool holds_selected(const DocumentWriter *rewriter, const Definition *definition) {
    for (size_t i = 0; i < definition->members.count; i++)
        if (holds_selected(rewriter, &definition->members.items[i]))
            return true;
    return definition->kind == DEFINITION_KERNEL && reader_selects(rewriter->reader, definition);
}

static void note_carried(DocumentWriter *rewriter, const Definition *definition) {
    Section *section = &rewriter->section;
    if (rewriter->is_source)
        return;
    note_uses(rewriter, text_of_definition(rewriter, definition));
    if (definition->kind == DEFINITION_KERNEL && !dialect_reads_as_canonical(definition->dialect))
        section->has_old_dialect = true;
    if (has_type_parameters(rewriter->source, definition))
        section->uses.future = true;
}

static void write_kernel(DocumentWriter *rewriter, const Definition *kernel, Text margin) {
    const Rewrite *rewrite = rewriter->rewrite;
    const size_t start = rewriter->out->length;
    const Dialect dialect = dialect_of(rewriter, kernel);
    const ScriptOptions options = {.margin = margin,
                                   .module = module_name_of(kernel),
                                   .source = rewriter->source,
                                   .as_source = rewriter->is_source,
                                   .replaces_source = rewrite->replaces_file,
                                   .dialect = dialect,
                                   .strict = rewrite->strict};
    const ScriptNeeds needs = rewrite->print_kernel(rewrite->state, kernel, rewriter->out, options);
    convert_endings(rewriter, start);

    Section *section = &rewriter->section;
    section->has_printed = section->uses.tirx = true;
    // A kernel can show that it is newer than its header, but not that it is older.
    if (section->uses.dialect == DIALECT_DETECT || dialect < section->uses.dialect)
        section->uses.dialect = dialect;
    section->uses.ir = section->uses.ir || needs.ir_space;
    section->uses.future = section->uses.future || needs.type_parameters;
    if (rewriter->is_source && rewrite->mends_imports)
        rewriter->missing |= missing_imports(rewriter->reader->document, kernel, dialect, needs);
}

static void write_in_place(DocumentWriter *rewriter, const Definition *definition) {
    if (definition->kind == DEFINITION_KERNEL && !rewriter_keeps(rewriter, definition)) {
        write_kernel(rewriter, definition, own_margin(rewriter, definition));
        return;
    }
    if (definition->kind == DEFINITION_MODULE)
        rewriter->section.uses.ir = true;
    else
        note_carried(rewriter, definition);
    uint32_t position = definition->span.start;
    for (size_t i = 0; i < definition->members.count; i++) {
        const Definition *member = &definition->members.items[i];
        write_text(rewriter->out, text_in(rewriter->source, (Span){position, member->span.start}));
        write_in_place(rewriter, member);
        position = member->span.end;
    }
    write_text(rewriter->out, text_in(rewriter->source, (Span){position, definition->span.end}));
}

// Members are printed in this order. Whatever a function may use, such as a macro, comes first.
typedef enum {
    RANK_OTHER,
    RANK_ATTRIBUTES,
    RANK_GLOBAL_INFOS,
    RANK_KERNEL, // from here on, each rank is sorted by name
    RANK_EXTERN,
    RANK_RELAX,
    RANK_MAIN,
} MemberRank;

typedef struct {
    const Definition *definition;
    MemberRank rank;
    uint32_t comments_start; // of the lines above it, which move with it
} Member;

static MemberRank rank_of(const DocumentWriter *rewriter, const Definition *member) {
    Text text = text_of_definition(rewriter, member);
    if (member->kind == DEFINITION_ATTRIBUTE)
        return find_text(take_line(&text), "module_attrs") ? RANK_ATTRIBUTES : RANK_GLOBAL_INFOS;
    if (member->kind == DEFINITION_OTHER ||
        (member->kind == DEFINITION_EXTERN && !find_text(text, "ExternFunc")))
        return RANK_OTHER;
    if (text_is(member->name, "main"))
        return RANK_MAIN;
    if (member->kind == DEFINITION_KERNEL)
        return RANK_KERNEL;
    return member->kind == DEFINITION_EXTERN ? RANK_EXTERN : RANK_RELAX;
}

static int compare_members(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    const int by_name =
        a->rank >= RANK_KERNEL ? text_compare(a->definition->name, b->definition->name) : 0;
    if (by_name != 0)
        return by_name;
    return a->comments_start < b->comments_start ? -1 : 1;
}

static const Member *sort_members(const DocumentWriter *rewriter, const Definition *module) {
    const size_t count = module->members.count;
    Member *members = ARENA_ARRAY(&rewriter->reader->lasting.arena, Member, count);
    uint32_t position = module->header_end;
    for (size_t i = 0; i < count; i++) {
        const Definition *member = &module->members.items[i];
        members[i] = (Member){member, rank_of(rewriter, member), position};
        position = member->span.end;
    }
    qsort(members, count, sizeof *members, compare_members);
    return members;
}

static void write_carried(DocumentWriter *rewriter, Text text, Text margin) {
    const size_t start = rewriter->out->length;
    write_shifted(rewriter->out, text, margin);
    convert_endings(rewriter, start);
}

// Each comment starts a new line.
static void write_comments(DocumentWriter *rewriter, Span span, Text margin) {
    for (Text rest = text_in(rewriter->source, span); rest.length > 0;) {
        const Text comment = trimmed(take_line(&rest));
        if (comment.length == 0)
            continue;
        write_text(rewriter->out, rewriter->ending);
        write_text(rewriter->out, margin);
        write_text(rewriter->out, comment);
    }
}

// Attributes may hold Relax's values, so those that cannot be read are text like the rest of Relax.
static bool print_attribute(DocumentWriter *rewriter, const Definition *attribute, Text margin) {
    Reader *reader = rewriter->reader;
    if (find_text(text_of_definition(rewriter, attribute), "#"))
        return false;
    const ReportMark mark = reader_mark(reader);
    Loss loss = {0};
    const Expr *call = reader_attribute(reader, attribute, &loss);
    reader_retract(reader, mark);
    if (!call || (loss.what && rewriter->rewrite->replaces_file))
        return false;
    const size_t start = rewriter->out->length;
    write_text(rewriter->out, margin);
    print_module_attribute(&reader->context, rewriter->out, call, dialect_of(rewriter, attribute));
    note_uses(rewriter, written_since(rewriter->out, start));
    return true;
}

static void write_member(DocumentWriter *rewriter, const Definition *member, Text margin) {
    if (member->kind == DEFINITION_KERNEL) {
        write_kernel(rewriter, member, margin);
    } else if (member->kind != DEFINITION_ATTRIBUTE || !print_attribute(rewriter, member, margin)) {
        note_carried(rewriter, member);
        write_carried(rewriter, text_of_definition(rewriter, member), margin);
    }
}

static void write_class_line(DocumentWriter *rewriter, const Definition *module, Text margin) {
    const Text old = text_in(rewriter->source, (Span){module->span.start, module->header_end});
    rewriter->section.uses.ir = true;
    if (find_text(old, "#") || (rewriter->rewrite->replaces_file && find_text(old, "("))) {
        write_carried(rewriter, old, margin);
        return;
    }
    write_format(rewriter->out, "%.*s@%s.ir_module%.*s%.*sclass %.*s:", TEXT_ARGS(margin),
                 release_has(dialect_of(rewriter, module), FEATURE_TENSORS) ? "T" : "I",
                 TEXT_ARGS(rewriter->ending), TEXT_ARGS(margin), TEXT_ARGS(module->name));
}

static bool has_blank_line_after(const Member *member) {
    const DefinitionKind kind = member->definition->kind;
    return kind != DEFINITION_ATTRIBUTE && kind != DEFINITION_EXTERN;
}

static void write_module(DocumentWriter *rewriter, const Definition *module, Text margin) {
    const Text inner =
        arena_format(&rewriter->reader->lasting.arena, "%.*s    ", TEXT_ARGS(margin));
    const size_t count = module->members.count;
    const Member *members = sort_members(rewriter, module);
    write_class_line(rewriter, module, margin);
    bool blank = false;
    for (size_t i = 0; i < count; i++) {
        const Definition *member = members[i].definition;
        if (rewriter->extracts && member->kind != DEFINITION_ATTRIBUTE &&
            !holds_selected(rewriter, member))
            continue;
        if (blank)
            write_text(rewriter->out, rewriter->ending);
        write_comments(rewriter, (Span){members[i].comments_start, member->span.start}, inner);
        write_text(rewriter->out, rewriter->ending);
        write_member(rewriter, member, inner);
        blank = has_blank_line_after(&members[i]);
    }
    if (!rewriter->extracts)
        write_comments(rewriter,
                       (Span){module->members.items[count - 1].span.end, module->span.end}, inner);
}

static bool may_lay_out(const DocumentWriter *rewriter, const Definition *module) {
    const DefinitionList members = module->members;
    if (rewriter->extracts)
        return true;
    if (rewriter->is_source || module->format_off || module->is_broken || members.count == 0 ||
        members.items[0].span.start < module->header_end)
        return false;
    for (size_t i = 0; i < members.count; i++)
        if (rewriter_keeps(rewriter, &members.items[i]))
            return false;
    return !rewriter->rewrite->replaces_file || holds_selected(rewriter, module);
}

void write_definition(DocumentWriter *rewriter, const Definition *definition) {
    const Text margin = rewriter->tidies ? (Text){0} : own_margin(rewriter, definition);
    if (definition->kind == DEFINITION_MODULE && may_lay_out(rewriter, definition))
        write_module(rewriter, definition, margin);
    else if (definition->kind == DEFINITION_KERNEL && !rewriter_keeps(rewriter, definition))
        write_kernel(rewriter, definition, margin);
    else
        write_in_place(rewriter, definition);
}
