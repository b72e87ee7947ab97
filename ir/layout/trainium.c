// Layouts for the on-chip memories of AWS Trainium. They have 128 partitions (the axis P), each a
// row of elements (F). A row of the partial-sum memory is further cut into banks.
#include "ir/layout/algebra.h"

#include "ir/fold.h"

enum { PARTITIONS = 128, BANK_ELEMENTS = 512 };

static size_t count_letter(Text letters, char letter) {
    size_t count = 0;
    for (size_t i = 0; i < letters.length; i++)
        count += letters.bytes[i] == letter;
    return count;
}

const Layout *tiling_trainium(Context *context, Text letters, ExprList shape) {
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
    const Expr *banks_per_step = tiling_quotient(context, iter.stride, bank);
    if (banks_per_step) {
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){iter.extent, banks_per_step, TEXT("Bank")});
        return true;
    }
    const Expr *steps = tiling_quotient(context, bank, iter.stride);
    if (!steps || steps->kind != EXPR_INT || iter.extent->kind != EXPR_INT)
        return false;
    if (iter.extent->integer >= steps->integer) {
        const Expr *banks = tiling_quotient(context, iter.extent, steps);
        if (!banks)
            return false;
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){banks, fold_integer(context, 1), TEXT("Bank")});
        iter.extent = steps;
    }
    VECTOR_PUSH(&context->arena, shard, iter);
    return true;
}

const Layout *tiling_banked(Context *context, const Layout *layout) {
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
