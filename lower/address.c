// Three parts: arithmetic that cannot wrap; the address of an element; and the extent of a flat
// buffer. Both passes that flatten, and lower-match-buffer, get their addresses here.
#include "lower/address.h"

#include <inttypes.h>

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "ir/support/checked.h"
#include "ir/support/limits.h"

void index_admit(IndexBuilder *builder, const Expr *operand) {
    if (operand->dtype.bits == 64 || (operand->kind == EXPR_INT && operand->integer > INT32_MAX))
        builder->dtype = INT64_DTYPE;
}

// An index is less than its extent, but nothing keeps an unsigned field within 31 bits.
static void admit_field(IndexBuilder *builder, const Expr *field) {
    index_admit(builder, field);
    if (field->kind != EXPR_INT && dtype_equal(field->dtype, UINT32_DTYPE))
        builder->dtype = INT64_DTYPE;
}

static void admit_layout(IndexBuilder *builder, const Layout *layout) {
    for (size_t i = 0; i < layout->shard.count; i++) {
        admit_field(builder, layout->shard.items[i].extent);
        admit_field(builder, layout->shard.items[i].stride);
    }
    for (size_t i = 0; i < layout->offset_count; i++)
        admit_field(builder, layout->offsets[i].value);
    const Swizzle *swizzle = &layout->swizzle;
    if (layout->swizzled && swizzle->per_element + swizzle->atom_len + swizzle->swizzle_len > 30)
        builder->dtype = INT64_DTYPE;
}

IndexBuilder index_builder_for(Context *context, Facts *facts, const Buffer *buffer) {
    IndexBuilder builder = {context, facts, .dtype = INT32_DTYPE};
    int64_t count = 1;
    for (size_t i = 0; i < buffer->shape.count; i++) {
        const Expr *extent = buffer->shape.items[i];
        admit_field(&builder, extent);
        if (extent->kind == EXPR_INT && extent->integer > 0)
            builder.past_int64 |= __builtin_mul_overflow(count, extent->integer, &count);
    }
    if (count > INT32_MAX || builder.past_int64)
        builder.dtype = INT64_DTYPE;
    for (size_t i = 0; i < buffer->strides.count; i++)
        admit_field(&builder, buffer->strides.items[i]);
    if (!expr_is_int(buffer->elem_offset, 0))
        admit_field(&builder, buffer->elem_offset);
    if (buffer->layout && !buffer->default_layout)
        admit_layout(&builder, buffer->layout);
    return builder;
}

// The facts take an int32 for any integer. Here it also counts that it has only 32 bits.
static Bounds representable_bounds(Facts *facts, const Expr *expr) {
    Bounds bounds = bounds_intersect(facts_bounds(facts, expr),
                                     (Bounds){dtype_min(expr->dtype), dtype_max(expr->dtype)});
    if (!dtype_is_index(expr->dtype) || expr->depth > LIMIT_RANK)
        return bounds;
    if (expr->kind == EXPR_CAST && dtype_is_index(expr->operand->dtype))
        return bounds_intersect(bounds, representable_bounds(facts, expr->operand));
    if (!expr_kind_is_binary(expr->kind))
        return bounds;
    const Bounds left = representable_bounds(facts, expr->binary.left);
    const Bounds right = representable_bounds(facts, expr->binary.right);
    return bounds_intersect(bounds, bounds_binary(expr->kind, left, right));
}

int64_t largest_value(Facts *facts, const Expr *size) {
    if (size->kind == EXPR_INT)
        return size->integer < 0 ? checked_mul(size->integer, -1) : size->integer;
    if (!dtype_is_integer(size->dtype))
        return TOO_LARGE;
    const Bounds bounds = representable_bounds(facts, size);
    return bounds.max < 0 ? checked_mul(bounds.min, -1) : bounds.max;
}

// Sums the furthest steps of a buffer's digits. Constants alone are left to index_finish, which
// knows the indices too.
typedef struct {
    Facts *facts;
    int64_t address;
    bool is_symbolic;
} Furthest;

static int64_t measure(Furthest *furthest, const Expr *field) {
    furthest->is_symbolic |= field->kind != EXPR_INT;
    return largest_value(furthest->facts, field);
}

static void add_furthest(Furthest *furthest, const Expr *extent, const Expr *stride) {
    const int64_t step =
        checked_mul(extent ? measure(furthest, extent) : 1, measure(furthest, stride));
    furthest->address = checked_add(furthest->address, step);
}

// Whether it is a view of so few bits that no offset within them can leave int32.
static bool has_small_storage(const Buffer *view) {
    const Buffer *root = view;
    while (buffer_parent(root))
        root = buffer_parent(root);
    int64_t bits = dtype_total_bits(root->dtype);
    for (size_t axis = 0; axis < root->shape.count; axis++) {
        const Expr *extent = root->shape.items[axis];
        bits = checked_mul(bits, extent->kind == EXPR_INT ? extent->integer : TOO_LARGE);
    }
    const bool owns = root->origin == BUFFER_ALLOCATED || root->origin == BUFFER_PARAMETER;
    return owns && is_compact(root) && bits <= INT32_MAX * dtype_total_bits(view->dtype);
}

void index_cover(IndexBuilder *builder, const Buffer *buffer) {
    Furthest furthest = {.facts = builder->facts};
    int64_t count = 1;
    for (size_t axis = 0; axis < buffer->shape.count; axis++)
        count = checked_mul(count, measure(&furthest, buffer->shape.items[axis]));
    if (has_own_layout(buffer)) {
        const Layout *layout = buffer->layout;
        for (size_t i = 0; i < layout->shard.count; i++)
            add_furthest(&furthest, layout->shard.items[i].extent, layout->shard.items[i].stride);
        for (size_t i = 0; i < layout->offset_count; i++)
            add_furthest(&furthest, NULL, layout->offsets[i].value);
        furthest.address = count > furthest.address ? count : furthest.address;
    } else if (buffer->strides.count > 0) {
        for (size_t axis = 0; axis < buffer->shape.count; axis++)
            add_furthest(&furthest, buffer->shape.items[axis], buffer->strides.items[axis]);
    } else {
        furthest.address = count;
    }
    if (furthest.is_symbolic || !has_small_storage(buffer))
        add_furthest(&furthest, NULL, buffer->elem_offset);
    if (furthest.is_symbolic && furthest.address > INT32_MAX)
        builder->dtype = INT64_DTYPE;
}

const Expr *index_number(IndexBuilder *builder, int64_t value) {
    if (value != (int32_t)value)
        builder->dtype = INT64_DTYPE;
    return expr_int(builder->context, builder->dtype, value);
}

// A cast around 32-bit arithmetic would come too late, so simplify_as moves it to the leaves.
static const Expr *converted(IndexBuilder *builder, const Expr *operand) {
    const DType dtype = dtype_with_lanes(builder->dtype, operand->dtype.lanes);
    if (dtype_equal(operand->dtype, dtype))
        return operand;
    if (operand->kind == EXPR_INT)
        return expr_int(builder->context, dtype, operand->integer);
    if (dtype_wraps(operand->dtype))
        return expr_cast(builder->context, dtype, operand);
    return simplify_as(builder->facts, operand, dtype);
}

static bool compute(ExprKind kind, int64_t left, int64_t right, int64_t *result) {
    if (kind == EXPR_MUL)
        return !__builtin_mul_overflow(left, right, result);
    return kind == EXPR_ADD ? !__builtin_add_overflow(left, right, result)
                            : !__builtin_sub_overflow(left, right, result);
}

const Expr *index_binary(IndexBuilder *builder, ExprKind kind, const Expr *left,
                         const Expr *right) {
    if (expr_kind_is_ring(kind) && left->kind == EXPR_INT && right->kind == EXPR_INT) {
        int64_t result;
        const bool fits = compute(kind, left->integer, right->integer, &result);
        builder->past_int64 |= !fits;
        return index_number(builder, fits ? result : 1);
    }
    index_admit(builder, left);
    index_admit(builder, right);
    left = converted(builder, left);
    right = converted(builder, right);
    if (expr_kind_is_division(kind) && expr_is_int(right, 0))
        return index_number(builder, 0); // of an empty buffer, which no access reaches

    // The folder sees no constant in a broadcast.
    if (expr_is_int(right, kind == EXPR_MUL) && expr_kind_is_ring(kind))
        return left;
    if (expr_is_int(left, 0) && kind == EXPR_ADD)
        return right;
    return fold_binary(builder->context, kind, left, right);
}

const Expr *index_scaled_sum(IndexBuilder *builder, const Expr *left, const Expr *scale,
                             const Expr *addend) {
    return index_binary(builder, EXPR_ADD, index_binary(builder, EXPR_MUL, left, scale), addend);
}

const Expr *index_finish(IndexBuilder *builder, const Expr *index) {
    if (dtype_is_index(dtype_element(index->dtype))) {
        index_admit(builder, index);
        index = converted(builder, index);
    }
    index = simplify(builder->facts, index);
    if (dtype_equal(dtype_element(index->dtype), INT32_DTYPE) &&
        facts_may_overflow(builder->facts, index))
        return simplify_as(builder->facts, index, INT64_DTYPE);
    return index;
}

// Each definition of an address is written out in full, and the simplifier finds what cancels. It
// also finds the vectors that stay ramps, since it treats a lane as one more counter.

// Of the axes from `first` up to `end`.
static const Expr *row_major_number(IndexBuilder *builder, const Buffer *buffer, ExprList indices,
                                    size_t first, size_t end) {
    const Expr *number = first < end ? indices.items[first] : index_number(builder, 0);
    for (size_t axis = first + 1; axis < end; axis++)
        number = index_scaled_sum(builder, number, buffer->shape.items[axis], indices.items[axis]);
    return number;
}

static const Expr *strided(IndexBuilder *builder, ExprList indices, ExprList strides) {
    const Expr *address = index_number(builder, 0);
    for (size_t axis = 0; axis < indices.count; axis++) {
        const Expr *step =
            index_binary(builder, EXPR_MUL, indices.items[axis], strides.items[axis]);
        address = index_binary(builder, EXPR_ADD, address, step);
    }
    return address;
}

// The slowest digit is whatever the others leave, so it needs no remainder.
static const Expr *tiled(IndexBuilder *builder, const Layout *layout, const Expr *number) {
    const size_t count = layout->shard.count;
    const Expr **digits = ARENA_ARRAY(&builder->context->arena, const Expr *, count);
    const Expr **strides = ARENA_ARRAY(&builder->context->arena, const Expr *, count);
    const Expr *weight = index_number(builder, 1);
    for (size_t i = count; i-- > 0;) {
        const LayoutIter *iter = &layout->shard.items[i];
        strides[i] = iter->stride;
        digits[i] = index_binary(builder, EXPR_FLOOR_DIV, number, weight);
        if (i > 0) {
            digits[i] = index_binary(builder, EXPR_FLOOR_MOD, digits[i], iter->extent);
            weight = index_binary(builder, EXPR_MUL, weight, iter->extent);
        }
    }
    const Expr *address = strided(builder, (ExprList){digits, count}, (ExprList){strides, count});
    for (size_t i = 0; i < layout->offset_count; i++)
        address = index_binary(builder, EXPR_ADD, address, layout->offsets[i].value);
    return address;
}

static size_t count_divisions(const Expr *expr) {
    size_t count = expr_kind_is_division(expr->kind);
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        count += count_divisions(operands.items[i]);
    return count;
}

static const Expr *with_number(IndexBuilder *builder, ExprKind kind, const Expr *left,
                               int64_t right) {
    return index_binary(builder, kind, left, index_number(builder, right));
}

// The quotient or remainder of a division by 2 ** bits.
static const Expr *split_at(IndexBuilder *builder, ExprKind kind, const Expr *value, int bits) {
    return simplify(builder->facts, with_number(builder, kind, value, INT64_C(1) << bits));
}

// A swizzle takes a field of the address, and flips another field by it. The address is split
// where its terms allow that for nothing, and is otherwise shifted, so no division is ever added.
static const Expr *flipped(IndexBuilder *builder, Swizzle swizzle, const Expr *address) {
    const int from = swizzle.per_element + (swizzle.inner ? swizzle.atom_len : 0);
    const int to = swizzle.per_element + (swizzle.inner ? 0 : swizzle.atom_len);
    const size_t divisions = count_divisions(address);

    const Expr *key = split_at(builder, EXPR_FLOOR_DIV, address, from);
    if (count_divisions(key) > divisions)
        key = with_number(builder, EXPR_SHIFT_RIGHT, address, from);
    key = with_number(builder, EXPR_BIT_AND, key, (INT64_C(1) << swizzle.swizzle_len) - 1);
    key = with_number(builder, EXPR_SHIFT_LEFT, key, to);

    const int end = to + swizzle.swizzle_len;
    const Expr *high = split_at(builder, EXPR_FLOOR_DIV, address, end);
    const Expr *low = split_at(builder, EXPR_FLOOR_MOD, address, end);
    if (count_divisions(high) + count_divisions(low) > divisions)
        return index_binary(builder, EXPR_BIT_XOR, address, key);
    return index_scaled_sum(builder, high, index_number(builder, INT64_C(1) << end),
                            index_binary(builder, EXPR_BIT_XOR, low, key));
}

// A run of 2 ** per_element elements moves as one, so a ramp within it needs only its base moved.
static const Expr *swizzled(IndexBuilder *builder, Swizzle swizzle, const Expr *address) {
    address = simplify(builder->facts, address);
    if (address->kind != EXPR_RAMP ||
        split_at(builder, EXPR_FLOOR_DIV, address, swizzle.per_element)->kind != EXPR_BROADCAST)
        return flipped(builder, swizzle, address);
    return expr_ramp(builder->context, flipped(builder, swizzle, address->ramp.base),
                     address->ramp.stride, address->dtype.lanes);
}

static const Expr *through_layout(IndexBuilder *builder, const Buffer *buffer, ExprList indices) {
    const Layout *layout = buffer->layout;
    const Expr *number = row_major_number(builder, buffer, indices, 0, indices.count);
    const Expr *address = tiled(builder, layout, simplify(builder->facts, number));
    const bool stirs = layout->swizzled && layout->swizzle.swizzle_len > 0;
    return stirs ? swizzled(builder, layout->swizzle, address) : address;
}

// With buffer_type="auto", an axis whose extent is 1 ignores its index.
static ExprList broadcast_indices(IndexBuilder *builder, const Buffer *buffer, ExprList indices) {
    Context *context = builder->context;
    const Expr **items = ARENA_ARRAY(&context->arena, const Expr *, indices.count);
    for (size_t axis = 0; axis < indices.count; axis++) {
        const Expr *one = index_number(builder, 1), *zero = index_number(builder, 0);
        const Expr *is_single = fold_binary(context, EXPR_EQ, buffer->shape.items[axis], one);
        const Expr *weight = expr_choice(context, EXPR_SELECT, is_single, zero, one);
        items[axis] = index_binary(builder, EXPR_MUL, indices.items[axis], weight);
    }
    return (ExprList){items, indices.count};
}

static ExprList admit_indices(IndexBuilder *builder, const Buffer *buffer, ExprList indices) {
    for (size_t axis = 0; axis < indices.count; axis++)
        index_admit(builder, indices.items[axis]);
    return buffer->broadcasts ? broadcast_indices(builder, buffer, indices) : indices;
}

static const Expr *with_lanes_of(Context *context, const Expr *address, ExprList indices) {
    const int lanes = indices.count > 0 ? indices.items[indices.count - 1]->dtype.lanes : 1;
    return address->dtype.lanes == lanes ? address : expr_broadcast(context, address, lanes);
}

// Strides and layouts may repeat an index or drop it, and a call in one must still run just once.
static const Expr *with_index_bound(IndexBuilder builder, const Buffer *buffer, ExprList indices,
                                    size_t axis) {
    Context *context = builder.context;
    const Expr *value = indices.items[axis];
    if (dtype_is_unknown(value->dtype))
        value = expr_cast(context, builder.dtype, value);
    const Var *var = var_new(context, TEXT("index"), type_of_dtype(value->dtype));
    const Expr **items = arena_copy(&context->arena, indices.items, indices.count * sizeof *items);
    items[axis] = expr_var(context, var);
    return expr_let(context, var, value,
                    element_address(builder, buffer, (ExprList){items, indices.count}));
}

const Expr *element_address(IndexBuilder builder, const Buffer *buffer, ExprList indices) {
    const bool is_row_major = !has_own_layout(buffer) && buffer->strides.count == 0;
    for (size_t axis = 0; axis < indices.count && !is_row_major; axis++)
        if (indices.items[axis]->has_effect)
            return with_index_bound(builder, buffer, indices, axis);

    indices = admit_indices(&builder, buffer, indices);
    const Expr *address = is_row_major
                              ? row_major_number(&builder, buffer, indices, 0, indices.count)
                          : has_own_layout(buffer) ? through_layout(&builder, buffer, indices)
                                                   : strided(&builder, indices, buffer->strides);
    if (!expr_is_int(buffer->elem_offset, 0))
        address = index_binary(&builder, EXPR_ADD, address, buffer->elem_offset);
    return with_lanes_of(builder.context, index_finish(&builder, address), indices);
}

ExprList flat_indices(IndexBuilder builder, const Buffer *buffer, ExprList indices) {
    if (!buffer->axis_separators)
        return EXPR_LIST_OF(builder.context, element_address(builder, buffer, indices));
    indices = admit_indices(&builder, buffer, indices);
    const Expr *numbers[LIMIT_RANK];
    size_t count = 0;
    for (size_t first = 0, end = 1; first < indices.count; first = end++) {
        while (end < indices.count && !starts_group(buffer, end))
            end++;
        IndexBuilder own = builder;
        numbers[count++] = index_finish(&own, row_major_number(&own, buffer, indices, first, end));
    }
    return expr_list_copy(builder.context, numbers, count);
}

// The extent of a flat buffer. The customary one is the number of elements or, with strides, the
// first extent times the first stride. It is used where it provably covers every address, so that
// the text is what a reader of TVM's expects. Otherwise the extent is the span of the addresses.

// The addresses that a buffer reaches.
typedef struct {
    IndexBuilder *builder;
    const Expr *lowest, *highest;
    bool may_be_empty;
} AddressRange;

static const Expr *product(IndexBuilder *builder, ExprList factors) {
    const Expr *result = index_number(builder, 1);
    for (size_t i = 0; i < factors.count; i++)
        result = index_binary(builder, EXPR_MUL, result, factors.items[i]);
    return result;
}

static const Expr *plus(IndexBuilder *builder, const Expr *value, int64_t addend) {
    return index_binary(builder, addend < 0 ? EXPR_SUB : EXPR_ADD, value,
                        index_number(builder, addend < 0 ? -addend : addend));
}

// A stride about which nothing is known is the caller's, and is taken not to be negative.
static void add_digit(AddressRange *reach, const Expr *extent, const Expr *stride) {
    IndexBuilder *builder = reach->builder;
    const Bounds sign = facts_bounds(builder->facts, stride);
    if (sign.min < 0 && sign.max > 0 && sign.min != INT64_MIN)
        stride = index_binary(builder, EXPR_MAX, stride, index_number(builder, 0));
    const Expr **end = sign.max <= 0 ? &reach->lowest : &reach->highest;
    const Expr *step = index_binary(builder, EXPR_MUL, plus(builder, extent, -1), stride);
    *end = index_binary(builder, EXPR_ADD, *end, step);
    reach->may_be_empty |= facts_bounds(builder->facts, extent).min < 1;
}

// An offset that moves with a loop counts at its furthest, which keeps the extent a constant.
static void add_offset(AddressRange *reach, const Expr *offset) {
    IndexBuilder *builder = reach->builder;
    const int64_t most = facts_bounds(builder->facts, offset).max;
    reach->lowest = index_binary(builder, EXPR_ADD, reach->lowest, offset);
    reach->highest = index_binary(builder, EXPR_ADD, reach->highest,
                                  most == INT64_MAX ? offset : index_number(builder, most));
}

// A layout may have room for more elements than there are. `left` is how many values the digit
// and the slower ones take together, or 0 if that is not known.
static void add_shard(AddressRange *reach, LayoutIterList shard, const Expr *count) {
    int64_t left = count->kind == EXPR_INT ? count->integer : 0;
    for (size_t i = shard.count; i-- > 0;) {
        const Expr *extent = shard.items[i].extent;
        const int64_t size = extent->kind == EXPR_INT ? extent->integer : 0;
        if (left > 0 && (left < size || i == 0))
            extent = index_number(reach->builder, left);
        else if (i == 0 && size > 0 && count->kind != EXPR_INT && shard.count == 1)
            extent = count;
        left = left > 0 && size > 0 ? (left - 1) / size + 1 : 0;
        if (text_equal(shard.items[i].axis, MEMORY_AXIS))
            add_digit(reach, extent, shard.items[i].stride);
    }
}

// A swizzle moves an address only within an aligned block, and not at all while its key is 0.
static void add_swizzle(AddressRange *reach, Swizzle swizzle) {
    IndexBuilder *builder = reach->builder;
    const int key = swizzle.per_element + (swizzle.inner ? swizzle.atom_len : 0);
    if (swizzle.swizzle_len == 0 || facts_bounds(builder->facts, reach->highest).max < INT64_C(1)
                                                                                           << key)
        return;
    const int bits =
        swizzle.per_element + swizzle.swizzle_len + (swizzle.inner ? 0 : swizzle.atom_len);
    const Expr *block = index_number(builder, INT64_C(1) << bits);
    const Expr *last_block = index_binary(builder, EXPR_FLOOR_DIV, reach->highest, block);
    reach->highest = index_scaled_sum(builder, last_block, block, plus(builder, block, -1));
}

static void add_layout(AddressRange *reach, const Layout *layout, const Expr *count) {
    add_shard(reach, layout->shard, count);
    for (size_t i = 0; i < layout->replica.count; i++)
        if (text_equal(layout->replica.items[i].axis, MEMORY_AXIS))
            add_digit(reach, layout->replica.items[i].extent, layout->replica.items[i].stride);
    for (size_t i = 0; i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            add_offset(reach, layout->offsets[i].value);
    if (layout->swizzled)
        add_swizzle(reach, layout->swizzle);
}

// One more than the highest address.
static const Expr *span_of(IndexBuilder *builder, const Buffer *buffer, const Expr *count) {
    const Expr *zero = index_number(builder, 0);
    AddressRange reach = {builder, zero, zero, .may_be_empty = false};
    if (has_own_layout(buffer))
        add_layout(&reach, buffer->layout, count);
    else if (buffer->strides.count == 0)
        reach.highest = plus(builder, count, -1);
    else
        for (size_t axis = 0; axis < buffer->shape.count; axis++)
            add_digit(&reach, buffer->shape.items[axis], buffer->strides.items[axis]);
    add_offset(&reach, buffer->elem_offset);

    const int64_t lowest = facts_bounds(builder->facts, reach.lowest).max;
    if (lowest < 0)
        report_error(builder->context, buffer->span,
                     "'%.*s' has an element at the address %" PRId64
                     ", before the start of its data",
                     TEXT_ARGS(buffer->name), lowest);
    const Expr *span = plus(builder, reach.highest, 1);
    return reach.may_be_empty ? index_binary(builder, EXPR_MAX, span, zero) : span;
}

// A swizzle over a single digit is a pattern, which repeats for as long as the buffer lasts.
static void check_layout_size(IndexBuilder builder, const Buffer *buffer, const Expr *count) {
    const LayoutIterList shard = buffer->layout->shard;
    if (buffer->layout->swizzled && shard.count == 1)
        return;
    const Expr *size = index_number(&builder, 1);
    for (size_t i = 0; i < shard.count; i++)
        size = index_binary(&builder, EXPR_MUL, size, shard.items[i].extent);
    if (builder.past_int64 || !facts_compare(builder.facts, size, EXPR_LE, count) ||
        facts_compare(builder.facts, size, EXPR_EQ, count))
        return;
    if (size->kind == EXPR_INT && count->kind == EXPR_INT)
        report_error(builder.context, buffer->span,
                     "the layout of '%.*s' places %" PRId64 " elements, but its shape has %" PRId64,
                     TEXT_ARGS(buffer->name), size->integer, count->integer);
    else
        report_error(builder.context, buffer->span,
                     "the layout of '%.*s' places fewer elements than its shape has",
                     TEXT_ARGS(buffer->name));
}

static const Expr *flat_extent(IndexBuilder *builder, const Buffer *buffer) {
    const Expr *count = product(builder, buffer->shape);
    if (is_compact(buffer) || expr_is_int(count, 0))
        return count;
    if (has_own_layout(buffer))
        check_layout_size(*builder, buffer, count);
    const Expr *span = span_of(builder, buffer, count);
    if (has_own_layout(buffer) && layout_has_threads(buffer->layout))
        return span; // of what one thread holds

    IndexBuilder trial = *builder;
    const Expr *customary =
        buffer->strides.count == 0
            ? count
            : index_binary(&trial, EXPR_MUL, buffer->strides.items[0], buffer->shape.items[0]);
    const bool covers =
        !trial.past_int64 && facts_compare(builder->facts, customary, EXPR_GE, span);
    return covers ? customary : span;
}

ExprList flat_shape(IndexBuilder builder, const Buffer *buffer) {
    Context *context = builder.context;
    Facts *facts = builder.facts;
    const FactsMark mark = facts_mark(facts);
    facts_add_buffer(facts, buffer);
    const ExprList shape = buffer->shape;
    const Expr *extents[LIMIT_RANK];
    size_t count = 0;
    if (!buffer->axis_separators)
        extents[count++] = flat_extent(&builder, buffer);
    for (size_t first = 0, end = 1; buffer->axis_separators && first < shape.count; first = end++) {
        while (end < shape.count && !starts_group(buffer, end))
            end++;
        extents[count++] = product(&builder, (ExprList){shape.items + first, end - first});
    }

    if (buffer->axis_separators && !is_compact(buffer))
        report_error(context, buffer->span,
                     "'%.*s' has axis_separators, so it cannot also have strides, a layout or an "
                     "offset: they count in one flat memory",
                     TEXT_ARGS(buffer->name));
    if (builder.past_int64)
        report_error(context, buffer->span, "the size of '%.*s' does not fit in int64",
                     TEXT_ARGS(buffer->name));
    for (size_t i = 0; i < count; i++) {
        const bool is_negative = extents[i]->kind == EXPR_INT && extents[i]->integer < 0;
        extents[i] = index_finish(&builder, is_negative ? index_number(&builder, 0) : extents[i]);
    }
    facts_restore(facts, mark);
    return expr_list_copy(context, extents, count);
}
