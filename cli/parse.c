// irc parse: checks each kernel, and shows its IR as a tree or as JSON.
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "ir/verify.h"
#include "printer/json.h"
#include "printer/tree.h"

static void show_kernel(Job *job, const Definition *definition) {
    Context *context = &job->reader.context;
    const Function *function = reader_kernel(&job->reader, definition).function;
    if (!function)
        return;
    warn_if_ill_formed(context, function);
    if (job->options->json)
        print_json_function(context, &job->out, function, module_name_of(definition));
    else if (!job->options->quiet)
        print_tree_function(context, &job->out, function, module_name_of(definition));
}

static void show_attribute(Job *job, const Definition *definition) {
    Context *context = &job->reader.context;
    const Expr *call = reader_attribute(&job->reader, definition, &(Loss){0});
    if (call && job->options->json)
        print_json_attribute(context, &job->out, call, module_name_of(definition));
    else if (call && !job->options->quiet)
        print_tree_attribute(context, &job->out, call, module_name_of(definition));
}

static void show_definitions(Job *job, DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        if (definition->kind == DEFINITION_KERNEL && reader_selects(&job->reader, definition))
            show_kernel(job, definition);
        if (definition->kind == DEFINITION_ATTRIBUTE && job->options->read.function.length == 0)
            show_attribute(job, definition);
        show_definitions(job, definition->members);
    }
}

static void parse_file(Job *job, void *state) {
    (void)state;
    if (job->options->json)
        print_json_begin(&job->out, text_of(job->name));
    show_definitions(job, job->reader.document->definitions);
    if (job->options->json)
        print_json_end(&job->out);
    reader_sort_reports(&job->reader);
}

Status run_parse(const Options *options) {
    if (options->json && options->quiet)
        return fail(options, "--json and -q cannot be used together");
    return run_batch(options, (Batch){.work = parse_file, .skips_python = true});
}
