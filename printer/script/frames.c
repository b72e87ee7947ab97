// Frames and lines. A declaration is found to be needed in the middle of a statement, maybe deep
// inside it, and belongs above it. So it waits in its frame until that statement is complete, and
// is then spliced in, together with the others that wait there.
#include "printer/script/printer.h"

enum { INDENTATION_STEP = 4 };

static void start_line(Printer *printer, const ScriptFrame *frame) {
    write_char(printer->out, '\n');
    write_text(printer->out, printer->options->margin);
    write_spaces(printer->out, frame->indentation);
}

void new_line(Printer *printer) {
    start_line(printer, printer->frame);
}

Text take_output(Printer *printer, size_t start) {
    Writer *out = printer->out;
    if (out->length <= start)
        return TEXT("");
    const Text taken = arena_text(&printer->context->arena, text_after(writer_text(out), start));
    out->length = start;
    return taken;
}

void defer_declaration(Printer *printer, ScriptFrame *frame, size_t start) {
    const Text line = take_output(printer, start);
    VECTOR_PUSH(&printer->context->arena, &frame->declarations, line);
}

static void splice_declarations(Printer *printer, ScriptFrame *frame) {
    if (frame->declarations.count == 0)
        return;
    const Text statement = take_output(printer, frame->statement_start);
    for (size_t i = 0; i < frame->declarations.count; i++) {
        start_line(printer, frame);
        write_text(printer->out, frame->declarations.items[i]);
    }
    write_text(printer->out, statement);
    frame->declarations.count = 0;
}

void begin_clause(Printer *printer, Span span) {
    splice_declarations(printer, printer->frame);
    printer->frame->statement_start = printer->out->length;
    print_leading_comments(printer, span);
    new_line(printer);
}

void begin_statement(Printer *printer, Span span) {
    print_stray_comments(printer, span);
    begin_clause(printer, span);
}

void frame_open(Printer *printer, ScriptFrame *frame, bool indented) {
    const size_t outer_indentation = printer->frame ? printer->frame->indentation : 0;
    *frame = (ScriptFrame){.outer = printer->frame,
                           .indentation = outer_indentation + (indented ? INDENTATION_STEP : 0)};
    printer->frame = frame;
}

void frame_close(Printer *printer) {
    ScriptFrame *frame = printer->frame;
    splice_declarations(printer, frame);
    for (Symbol *symbol = frame->symbols; symbol; symbol = symbol->next)
        unbind(symbol);
    printer->frame = frame->outer;
}
