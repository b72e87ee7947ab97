#include "ir/layout/targets.h"

#include "ir/fold.h"
#include "ir/layout/algebra.h"

// The layouts that NVIDIA's tensor cores ask for: of operands in shared memory, of accumulators in
// tensor memory, and of the registers that tensor memory is loaded into.

enum {
    CHUNK_BITS = 128, // what a swizzle moves as one piece
    ATOM_ROWS = 8,
    ATOM_ROW_BITS = 3,
    REGISTER_BITS = 32,
    GROUP_THREADS = 128,
};

typedef struct {
    int64_t extent, stride;
    const char *axis;
} FixedIter;

// A digit of extent 0 is left out.
static const Layout *of_digits(Context *context, const FixedIter *digits, size_t count) {
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < count; i++)
        if (digits[i].extent != 0)
            VECTOR_PUSH(&context->arena, &shard,
                        (LayoutIter){fold_integer(context, digits[i].extent),
                                     fold_integer(context, digits[i].stride),
                                     text_of(digits[i].axis)});
    return layout_new(context, &(Layout){.shard = LIST_OF(LayoutIterList, shard)});
}

// With no swizzle, each column of chunks lies in one piece.
static const Layout *chunk_columns(Context *context, ExprList shape, const Expr *chunk) {
    const Layout *rows = layout_row_major(context, shape);
    const Expr *height = shape.items[shape.count - 2];
    const Expr *chunks = exact_quotient(context, shape.items[shape.count - 1], chunk);
    if (!chunks)
        return layout_canonical(context, rows);
    const LayoutIter matrix[] = {{height, chunk, MEMORY_AXIS},
                                 {chunks, fold_mul(context, height, chunk), MEMORY_AXIS},
                                 {chunk, fold_integer(context, 1), MEMORY_AXIS}};
    LayoutIterVector shard = {0};
    layout_append_iters(context, &shard, (LayoutIterList){rows->shard.items, shape.count - 2});
    layout_append_iters(context, &shard, (LayoutIterList){matrix, COUNT_OF(matrix)});
    return layout_canonical(context,
                            layout_with_shard(context, rows, LIST_OF(LayoutIterList, shard)));
}

const Layout *layout_shared_operand(Context *context, int bits, int swizzle_len, ExprList shape) {
    if (shape.count < 2 || bits < 1 || CHUNK_BITS % bits != 0 || swizzle_len < 0 ||
        swizzle_len > ATOM_ROW_BITS)
        return NULL;
    const unsigned chunk = (unsigned)(CHUNK_BITS / bits);
    if (swizzle_len == 0)
        return chunk_columns(context, shape, fold_integer(context, chunk));

    const Expr **atom = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
    const Expr **strip = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
    for (size_t i = 0; i < shape.count; i++)
        atom[i] = strip[i] = fold_integer(context, 1);
    atom[shape.count - 2] = fold_integer(context, ATOM_ROWS);
    strip[shape.count - 2] = shape.items[shape.count - 2];
    atom[shape.count - 1] = strip[shape.count - 1] = fold_integer(context, chunk << swizzle_len);

    const Layout swizzle = {.swizzled = true,
                            .swizzle = {__builtin_ctz(chunk), swizzle_len, ATOM_ROW_BITS, true}};
    const ExprList strip_shape = {strip, shape.count};
    const Layout *strips =
        layout_repeat(context, &swizzle, (ExprList){atom, shape.count}, strip_shape);
    return strips ? layout_repeat(context, strips, strip_shape, shape) : NULL;
}

const Layout *layout_datapath(Context *context, Text name, int64_t rows, int64_t columns,
                              bool upper_half) {
    if (columns < 1)
        return NULL;
    if (text_is(name, "C") || text_is(name, "F")) {
        const FixedIter digits[] = {{4, 32, "TLane"}, {16, 1, "TLane"}, {columns, 1, "TCol"}};
        const Layout *layout = rows == 64 ? of_digits(context, digits, COUNT_OF(digits)) : NULL;
        return layout && upper_half
                   ? layout_moved(context, layout, TEXT("TLane"), fold_integer(context, 16))
                   : layout;
    }
    // The others fill all the lanes, by cutting the columns into parts when there are few rows.
    const int64_t parts = text_is(name, "A") || text_is(name, "D")   ? 1
                          : text_is(name, "B") || text_is(name, "E") ? 2
                          : text_is(name, "G")                       ? 4
                                                                     : 0;
    if (parts == 0 || upper_half || rows != GROUP_THREADS / parts || columns % parts != 0)
        return NULL;
    const FixedIter digits[] = {
        {rows, 1, "TLane"}, {parts > 1 ? parts : 0, rows, "TLane"}, {columns / parts, 1, "TCol"}};
    return of_digits(context, digits, COUNT_OF(digits));
}

// Each thread holds one row, or half of one.
static const Layout *fragment_of_rows(Context *context, int64_t rows, int64_t columns) {
    const int64_t parts = GROUP_THREADS / rows;
    const FixedIter digits[] = {{rows, 1, "tid_in_wg"},
                                {parts > 1 ? parts : 0, rows, "tid_in_wg"},
                                {columns / parts, 1, "m"}};
    return columns % parts == 0 ? of_digits(context, digits, COUNT_OF(digits)) : NULL;
}

const Layout *layout_fragment(Context *context, Text instruction, int64_t rows, int64_t columns,
                              int bits) {
    if ((bits != 16 && bits != 32) || (rows != 64 && rows != 128) || columns < 1 ||
        columns > INT32_MAX)
        return NULL;
    if (text_is(instruction, "32x32b"))
        return fragment_of_rows(context, rows, columns);

    // A warp moves atoms of 16 rows, and each of its threads gets `registers` of each.
    const int64_t registers = text_is(instruction, "16x64b")    ? 1
                              : text_is(instruction, "16x128b") ? 2
                              : text_is(instruction, "16x256b") ? 4
                                                                : 0;
    const int64_t packed = REGISTER_BITS / bits;
    const int64_t held = registers * packed;
    if (held == 0 || columns % (2 * held) != 0)
        return NULL;
    const int64_t atoms = columns / (2 * held);
    const bool narrow = registers == 1;
    const FixedIter digits[] = {
        {4, 1, "wid_in_wg"},
        {rows == 128 ? 2 : 0, atoms * held, "m"},
        narrow ? (FixedIter){2, 1, "laneid"} : (FixedIter){2, held / 2, "m"},
        {8, 4, "laneid"},
        {atoms, held, "m"},
        narrow ? (FixedIter){2, 2, "laneid"} : (FixedIter){4, 1, "laneid"},
        {registers == 4 ? 2 : 0, packed, "m"},
        {packed > 1 ? packed : 0, 1, "m"},
    };
    return of_digits(context, digits, COUNT_OF(digits));
}

const Layout *layout_row_per_thread(Context *context, const Expr *rows, const Expr *columns) {
    const Expr *one = fold_integer(context, 1);
    const LayoutIter shard[] = {{rows, one, TEXT("tid_in_wg")}, {columns, one, MEMORY_AXIS}};
    return layout_new(context, &(Layout){.shard = {shard, COUNT_OF(shard)}});
}

// Layouts for the on-chip memories of AWS Trainium. They have 128 partitions (the axis P), each a
// row of elements (F). A row of the partial-sum memory is further cut into banks.

enum { PARTITIONS = 128, BANK_ELEMENTS = 512 };

static size_t count_letter(Text letters, char letter) {
    size_t count = 0;
    for (size_t i = 0; i < letters.length; i++)
        count += letters.bytes[i] == letter;
    return count;
}

const Layout *layout_trainium(Context *context, Text letters, ExprList shape) {
    const size_t partition_axes = count_letter(letters, 'P');
    if (letters.length != shape.count || partition_axes + count_letter(letters, 'F') != shape.count)
        return NULL;

    LayoutIter *iters = ARENA_ARRAY(&context->arena, LayoutIter, shape.count);
    const Expr *row = fold_integer(context, 1);
    const Expr *partitions = row;
    for (size_t i = shape.count; i-- > 0;) {
        const bool across = letters.bytes[i] == 'P';
        const Expr **stride = across ? &partitions : &row;
        iters[i] = (LayoutIter){shape.items[i], *stride, across ? TEXT("P") : TEXT("F")};
        *stride = fold_mul(context, *stride, shape.items[i]);
    }
    if (partitions->kind != EXPR_INT)
        return NULL;
    const bool wraps = partitions->integer > PARTITIONS;
    if (wraps && (partition_axes > 1 || partitions->integer % PARTITIONS != 0))
        return NULL;

    // An axis that is longer than the partitions goes round them again, a whole row further on.
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < shape.count; i++) {
        if (wraps && letters.bytes[i] == 'P') {
            const Expr *rounds = fold_integer(context, partitions->integer / PARTITIONS);
            VECTOR_PUSH(&context->arena, &shard, (LayoutIter){rounds, row, TEXT("F")});
            iters[i].extent = fold_integer(context, PARTITIONS);
        }
        VECTOR_PUSH(&context->arena, &shard, iters[i]);
    }
    return layout_new(context, &(Layout){.shard = LIST_OF(LayoutIterList, shard)});
}

static bool append_banked(Context *context, LayoutIterVector *shard, LayoutIter iter) {
    const Expr *bank = fold_integer(context, BANK_ELEMENTS);
    const Expr *banks_per_step = exact_quotient(context, iter.stride, bank);
    if (banks_per_step) {
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){iter.extent, banks_per_step, TEXT("Bank")});
        return true;
    }
    const Expr *steps = exact_quotient(context, bank, iter.stride);
    if (!steps || steps->kind != EXPR_INT || iter.extent->kind != EXPR_INT)
        return false;
    if (iter.extent->integer >= steps->integer) {
        const Expr *banks = exact_quotient(context, iter.extent, steps);
        if (!banks)
            return false;
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){banks, fold_integer(context, 1), TEXT("Bank")});
        iter.extent = steps;
    }
    VECTOR_PUSH(&context->arena, shard, iter);
    return true;
}

const Layout *layout_banked(Context *context, const Layout *layout) {
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < layout->shard.count; i++) {
        const LayoutIter iter = layout->shard.items[i];
        if (!text_is(iter.axis, "F"))
            VECTOR_PUSH(&context->arena, &shard, iter);
        else if (!append_banked(context, &shard, iter))
            return NULL;
    }
    return layout_new(context, &(Layout){.shard = LIST_OF(LayoutIterList, shard)});
}
