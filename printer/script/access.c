// Loads, stores and regions. A scalar is written with no index, a ramp as a slice, and an access
// under a predicate as a call of vload or vstore.
#include <stdlib.h>

#include "ir/fold.h"
#include "printer/script/printer.h"

// Whether the reader can take the start from a folded end, and so get the extent back. It cannot if
// the sum of two constants wraps, or if the start is a call that may not give the same value twice.
static bool shows_extent(const Expr *min, const Expr *extent, const Expr *end) {
    if (min->kind == EXPR_INT && extent->kind == EXPR_INT)
        return end->kind != EXPR_INT || (end->integer < min->integer) == (extent->integer < 0);
    return !(min->has_effect && expr_is_int(extent, 0));
}

void print_range_end(Printer *printer, const Expr *min, const Expr *extent) {
    // The folder leaves a sum alone if it does not know a term's type.
    const bool is_own_end = expr_is_int(min, 0) && dtype_is_unknown(extent->dtype);
    const Expr *end = is_own_end ? extent : fold_add(printer->context, min, extent);
    if (!shows_extent(min, extent, end) && dtype_equal(min->dtype, extent->dtype))
        end = expr_binary(printer->context, EXPR_ADD, min, extent);
    print_value(printer, end);
}

static bool uses_predicates(const Printer *printer) {
    return has(printer, FEATURE_PREDICATES) || !is_for_a_release(printer);
}

// A slice gives back its lanes only if it runs forward, and its length fits the dtype of its start.
static bool is_slice(const Expr *index) {
    if (index->kind != EXPR_RAMP || index->ramp.stride->kind != EXPR_INT)
        return false;
    const int64_t stride = index->ramp.stride->integer;
    const bool is_narrow = dtype_is_integer(index->dtype) && index->dtype.bits < 32;
    return stride > 0 && stride <= INT32_MAX / abs(index->dtype.lanes) && !is_narrow;
}

// Every release takes a slice as the target of a store. As a value, a slice is a region to some of
// them in some places, so a source keeps the spelling that is known to work there.
static bool may_slice(const Printer *printer, const Expr *access, const Expr *ramp,
                      bool is_target) {
    if (!is_strict(printer) && dialect_reads_as_canonical(printer->dialect))
        return !needs_care(printer, access->span, ":");
    return ramp->dtype.lanes > 0 &&
           (is_target || (!is_strict(printer) && was_typed(printer, access->span, ":")));
}

static void print_slice(Printer *printer, const Expr *ramp) {
    Context *context = printer->context;
    const Expr *stride = ramp->ramp.stride;
    print_value(printer, ramp->ramp.base);
    PUT(printer, ":");
    print_range_end(printer, ramp->ramp.base,
                    fold_mul(context, expr_lanes(context, ramp->dtype), stride));
    if (stride->integer != 1) {
        PUT(printer, ":");
        print_value(printer, stride);
    }
}

static void print_index(Printer *printer, const Expr *access, const Expr *index, bool is_target) {
    if (is_slice(index) && may_slice(printer, access, index, is_target)) {
        print_slice(printer, index);
    } else if (index->kind != EXPR_RANGE) {
        print_value(printer, index);
    } else {
        print_value(printer, index->range.min);
        if (expr_is_int(index->range.extent, 1))
            return;
        PUT(printer, ":");
        print_range_end(printer, index->range.min, index->range.extent);
    }
}

static void print_indices(Printer *printer, const Expr *access, bool is_target) {
    const ExprList indices = access->access.indices;
    PUT(printer, "[");
    if (indices.count == 0)
        PUT(printer, "()");
    for (size_t i = 0; i < indices.count; i++) {
        print_separator(printer, i);
        print_index(printer, access, indices.items[i], is_target);
    }
    PUT(printer, "]");
}

bool is_scalar_access(Printer *printer, const Expr *access) {
    const ExprList indices = access->access.indices;
    return indices.count == 1 && expr_is_int(indices.items[0], 0) &&
           dtype_equal(indices.items[0]->dtype, INT32_DTYPE) && !access->access.predicate &&
           goes_as_scalar(printer, access->access.buffer);
}

void prefer_array(Printer *printer, const Buffer *buffer) {
    if (goes_as_scalar(printer, buffer) && is_for_a_release(printer) && !printer->knows_uses)
        printed_symbol_of(printer, buffer)->is_array = printer->found_loose = true;
}

// The name of a scalar stands for its value, and x.buffer for the buffer, which 0.27 does not read.
static void print_buffer_itself(Printer *printer, const Buffer *buffer) {
    print_buffer_name(printer, buffer);
    prefer_array(printer, buffer);
    if (goes_as_scalar(printer, buffer))
        PUT(printer, ".buffer");
}

void print_buffer_reference(Printer *printer, const Expr *expr) {
    const Buffer *buffer = expr->kind == EXPR_REGION ? expr->access.buffer : expr->buffer;
    if (expr->kind == EXPR_DATA && buffer->origin == BUFFER_DECLARED && !is_for_a_release(printer))
        print_buffer_name(printer, buffer);
    else
        print_buffer_itself(printer, buffer);
    // In a dump, the bare name of a view of one element is its value.
    if (expr->kind == EXPR_BUFFER && printed_symbol_of(printer, buffer)->is_array &&
        buffer_is_scalar(buffer) && !is_for_a_release(printer))
        PUT(printer, ".buffer");
    if (expr->kind == EXPR_REGION)
        print_indices(printer, expr, false);
    else if (expr->kind == EXPR_DATA)
        PUT(printer, ".data");
}

static void close_predicated(Printer *printer, const Expr *access) {
    PUT(printer, ", predicate=");
    print_value(printer, access->access.predicate);
    PUT(printer, ")");
}

static void print_mask_arguments(Printer *printer, const Expr *access) {
    for (size_t i = 0; i < access->access.indices.count; i++) {
        PUT(printer, ", ");
        print_value(printer, access->access.indices.items[i]);
    }
    PUT(printer, ", ");
    print_value(printer, access->access.predicate);
}

static void print_masked_load(Printer *printer, const Expr *load) {
    PUT(printer, "T.masked_load(");
    if (!has(printer, FEATURE_TENSORS)) {
        print_dtype_string(printer, load->dtype);
        PUT(printer, ", ");
    }
    print_buffer_itself(printer, load->access.buffer);
    print_mask_arguments(printer, load);
    PUT(printer, ")");
}

static void print_masked_store(Printer *printer, const Expr *target, const Expr *value) {
    PUT(printer, "T.masked_store(");
    print_buffer_itself(printer, target->access.buffer);
    PUT(printer, ", ");
    print_value(printer, value);
    print_mask_arguments(printer, target);
    PUT(printer, ")");
}

void print_indexed_load(Printer *printer, const Expr *load) {
    if (!load->access.predicate) {
        print_buffer_name(printer, load->access.buffer);
        print_indices(printer, load, false);
        return;
    }
    if (!uses_predicates(printer)) {
        print_masked_load(printer, load);
        return;
    }
    print_buffer_itself(printer, load->access.buffer);
    PUT(printer, ".vload(");
    print_list(printer, load->access.indices);
    close_predicated(printer, load);
}

void print_load(Printer *printer, const Expr *load) {
    if (is_scalar_access(printer, load))
        print_buffer_name(printer, load->access.buffer);
    else
        print_indexed_load(printer, load);
}

// TVM declares the buffer, then what the value needs, and last what the indices need.
static void declare_in_order(Printer *printer, const Expr *target, const Expr *value) {
    const size_t start = printer->out->length;
    print_buffer_name(printer, target->access.buffer);
    print_value(printer, value);
    printer->out->length = start;
}

void print_store(Printer *printer, const Expr *target, const Expr *value) {
    if (printer->knows_uses)
        declare_in_order(printer, target, value);
    if (!target->access.predicate) {
        print_buffer_name(printer, target->access.buffer);
        if (!is_scalar_access(printer, target))
            print_indices(printer, target, true);
        PUT(printer, " = ");
        print_value(printer, value);
        return;
    }
    if (!uses_predicates(printer)) {
        print_masked_store(printer, target, value);
        return;
    }
    print_buffer_itself(printer, target->access.buffer);
    PUT(printer, ".vstore(");
    print_list(printer, target->access.indices);
    PUT(printer, ", ");
    print_value(printer, value);
    close_predicated(printer, target);
}
