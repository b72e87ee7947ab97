// Layouts: T.TileLayout(T.S[extents:strides] + T.R[extents:strides] + offsets), where a stride or
// an offset on an axis other than memory is written value @ Axis.name.
#include "printer/script/printer.h"

static void print_on_axis(Printer *printer, const Expr *value, Text axis, Precedence least) {
    if (text_equal(axis, MEMORY_AXIS)) {
        print_operand(printer, value, least);
        return;
    }
    printer->needs.axis = true;
    print_operand(printer, value, PRECEDENCE_PRODUCT);
    PUT(printer, " @ Axis.");
    write_text(printer->out, axis);
}

// One digit stands bare, and several in tuples.
static void print_digits(Printer *printer, const char *head, LayoutIterList digits) {
    const bool several = digits.count > 1;
    write_string(printer->out, head);
    write_string(printer->out, several ? "[(" : "[");
    for (size_t i = 0; i < digits.count; i++) {
        print_separator(printer, i);
        print_value(printer, digits.items[i].extent);
    }
    write_string(printer->out, several ? "):(" : ":");
    for (size_t i = 0; i < digits.count; i++) {
        print_separator(printer, i);
        print_on_axis(printer, digits.items[i].stride, digits.items[i].axis, PRECEDENCE_LAMBDA);
    }
    write_string(printer->out, several ? ")]" : "]");
}

// The offsets are added to the digits as a single term.
static void print_offsets(Printer *printer, const Layout *layout) {
    const bool several = layout->offset_count > 1;
    for (size_t i = 0; i < layout->offset_count; i++) {
        const bool opens = several && i == 0;
        write_string(printer->out, opens ? " + (" : " + ");
        print_on_axis(printer, layout->offsets[i].value, layout->offsets[i].axis,
                      opens ? PRECEDENCE_SUM : PRECEDENCE_PRODUCT);
    }
    if (several)
        PUT(printer, ")");
}

static void print_iters(Printer *printer, const char *keyword, LayoutIterList digits) {
    write_string(printer->out, keyword);
    for (size_t i = 0; i < digits.count; i++) {
        print_separator(printer, i);
        PUT(printer, "T.Iter(");
        print_values(printer, EXPR_LIST_OF(printer->context, digits.items[i].extent,
                                           digits.items[i].stride));
        PUT(printer, ", ");
        print_string(printer, digits.items[i].axis);
        PUT(printer, ")");
    }
    PUT(printer, "]");
}

static void print_tile_from_iters(Printer *printer, const Layout *layout, bool with_digits) {
    PUT(printer, "T.TileLayout.from_iters(");
    if (with_digits) {
        print_iters(printer, "shard=[", layout->shard);
        print_iters(printer, ", replica=[", layout->replica);
    }
    for (size_t i = 0; i < layout->offset_count; i++) {
        print_separator(printer, i + with_digits);
        write_string(printer->out, i == 0 ? "offset={" : "");
        print_string(printer, layout->offsets[i].axis);
        PUT(printer, ": ");
        print_value(printer, layout->offsets[i].value);
    }
    write_string(printer->out, layout->offset_count > 0 ? "})" : ")");
}

static void print_tile(Printer *printer, const Layout *layout) {
    const bool has_digits = layout->shard.count > 0 || layout->replica.count > 0;
    if (!has_digits || has(printer, FEATURE_TENSORS)) {
        print_tile_from_iters(printer, layout, has_digits);
        return;
    }
    PUT(printer, "T.TileLayout(");
    if (layout->shard.count > 0)
        print_digits(printer, "T.S", layout->shard);
    if (layout->replica.count > 0)
        print_digits(printer, layout->shard.count > 0 ? " + T.R" : "T.R", layout->replica);
    print_offsets(printer, layout);
    PUT(printer, ")");
}

void print_layout(Printer *printer, const Layout *layout) {
    if (!layout->swizzled) {
        print_tile(printer, layout);
        return;
    }
    const Swizzle swizzle = layout->swizzle;
    write_format(printer->out, "T.ComposeLayout(%d, %d, %d, ", swizzle.per_element,
                 swizzle.swizzle_len, swizzle.atom_len);
    print_tile(printer, layout);
    if (!swizzle.inner)
        PUT(printer, ", swizzle_inner=False");
    PUT(printer, ")");
}
