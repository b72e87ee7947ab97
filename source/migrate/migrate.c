// Collects the edits of both passes, makes them, and checks the result.
#include "source/migrate.h"

#include "analysis/equality/equal.h"
#include "ir/support/lines.h"
#include "parser/document/scope.h"
#include "parser/syntax/syntax.h"
#include "source/imports.h"
#include "source/migrate/migration.h"
#include "source/readback.h"

bool may_migrate(const Reader *reader, Dialect release) {
    const Document *document = reader->document;
    for (size_t i = 0; i < document->generated.count && !document->imports_tvm; i++)
        if (document->generated.items[i].kind == GENERATED_HEADER)
            return false;
    for (size_t i = 0; i < reader->kernels.count; i++)
        if (reader->kernels.items[i]->dialect > release)
            return false;
    return !release_has(release, FEATURE_TENSORS);
}

// A file of helpers may have no kernel, and then its import of T tells its dialect.
static void read_imports(Migration *migration) {
    const Document *document = migration->reader->document;
    for (size_t i = 0; i < document->imports.count; i++) {
        const Import *import = &document->imports.items[i];
        const bool is_old = path_has(import->path, "tir");
        if (!text_starts_with(import->path, "tvm.script.") ||
            !(is_old || path_has(import->path, "tirx")))
            continue;
        migration->alias = import->name;
        if (is_old)
            migration->from = DIALECT_0_23;
        return;
    }
}

static void find_oldest(Migration *migration, DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        find_oldest(migration, definition->members);
        if (definition->kind == DEFINITION_KERNEL && definition->dialect < migration->from)
            migration->from = definition->dialect;
    }
}

static const Function *read_quietly(Reader *reader, const Definition *kernel) {
    const ReportMark mark = reader_mark(reader);
    const size_t skipped = reader->skipped;
    const Function *function = reader_kernel(reader, kernel).function;
    reader_retract(reader, mark);
    reader->skipped = skipped;
    return function;
}

// Returns where the last kernel ends.
static uint32_t collect_edits(Migration *migration, DefinitionList definitions, uint32_t position) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        position = collect_edits(migration, definition->members, position);
        if (definition->kind != DEFINITION_KERNEL)
            continue;
        migrate_tokens(migration, (Span){position, definition->span.start}, false);
        position = definition->span.end;
        if (definition->dialect == migration->to ||
            (dialect_reads_as_canonical(definition->dialect) &&
             !dialect_reads_as_canonical(migration->from)))
            continue;
        if (!reader_selects(migration->reader, definition))
            block_migration(migration, definition->name_span,
                            "its kernels share their imports, and --function leaves this one out");
        migrate_kernel(migration, definition, read_quietly(migration->reader, definition));
        migrate_tokens(migration, definition->span, true);
    }
    return position;
}

typedef struct {
    Migration *migration;
    FormatCounts counts;
} Recheck;

static bool is_same_program(const Migration *migration, const Definition *kernel, Reader *after,
                            const Definition *counterpart) {
    Reader *before = migration->reader;
    const Function *old = read_quietly(before, kernel);
    if (old) {
        const Function *fresh = read_quietly(after, counterpart);
        return fresh && (pointer_map_get(&migration->incomparable, kernel) ||
                         functions_equal(&before->context, old, fresh));
    }
    const ReportMark mark = reader_mark(before);
    syntax_parse_function(&before->context, after->document->source, counterpart->span, NULL);
    const bool is_python = !reader_error_since(before, mark);
    reader_retract(before, mark);
    return is_python;
}

static void check_kernel(void *state, const Definition *kernel, Reader *after,
                         const Definition *counterpart) {
    Recheck *recheck = state;
    Migration *migration = recheck->migration;
    if (counterpart && text_equal(text_in(migration->source, kernel->span),
                                  text_in(after->document->source, counterpart->span)))
        recheck->counts.unchanged++;
    else
        recheck->counts.changed++;
    if (!counterpart || !is_same_program(migration, kernel, after, counterpart))
        block_migration(
            migration, kernel->name_span,
            "this kernel would become another program; without --migrate, --to prints it anew");
}

FormatCounts migrate_document(Reader *reader, Writer *out, Dialect release) {
    const Document *document = reader->document;
    Migration migration = {.reader = reader,
                           .source = document->source,
                           .from = release,
                           .to = release,
                           .alias = TEXT("T"),
                           .edits = {.arena = &reader->lasting.arena}};
    read_imports(&migration);
    find_oldest(&migration, document->definitions);
    if (migration.from == release) {
        write_text(out, document->source);
        return (FormatCounts){.unchanged = reader->kernel_count};
    }
    const uint32_t end = collect_edits(&migration, document->definitions, 0);
    migrate_tokens(&migration, (Span){end, (uint32_t)document->source.length}, false);
    for (size_t i = 0; i < migration.macros.count; i++)
        migrate_macro(&migration, migration.macros.items[i]);

    Recheck recheck = {.migration = &migration};
    if (!migration.is_blocked) {
        write_edited(out, document->source, &migration.edits);
        mend_imports(reader, out, release, IMPORT_DIALECT);
        visit_kernel_pairs(reader, writer_terminated(out), dialect_for_reading_back(release),
                           check_kernel, &recheck);
    }
    if (migration.is_blocked) {
        out->length = 0;
        write_text(out, document->source);
        recheck.counts = (FormatCounts){.left = reader->kernel_count};
    } else if (migration.moved_name.end > 0) {
        report_warning(
            &reader->lasting, migration.moved_name,
            "tvm.tirx has no '%.*s'; irc migrates script, and not the Python that drives TVM",
            TEXT_ARGS(text_in(document->source, migration.moved_name)));
    }
    reader_sort_reports(reader);
    return recheck.counts;
}
