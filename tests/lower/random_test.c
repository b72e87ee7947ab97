// Seeded random kernels: copies between random buffers and views, under plain, split and fused
// loops, with blocks, matched regions, vectors and indices that are read from memory.
#include "tests/lower/lowered.h"
#include "tests/lower/random_buffer.h"

enum { MOST_BUFFERS = 5, MOST_COUNTERS = 2 * MOST_AXES + 1 };

typedef struct {
    Dice dice;
    Writer out;
    bool has_blocks;
    RandomBuffer buffers[MOST_BUFFERS];
    int buffer_count;

    // Of the statement that is being written.
    size_t depth;
    const char *counters[MOST_COUNTERS]; // each is small enough to be multiplied
    int counter_count;
    const char *guard; // or NULL
} Author;

static void line(Author *author, const char *text) {
    write_spaces(&author->out, 4 * author->depth);
    write_format(&author->out, "%s\n", text);
    author->depth += text[strlen(text) - 1] == ':';
}

static const char *open_loop(Author *author, const char *extent) {
    static const char *const KINDS[] = {"range", "range",    "range",
                                        "range", "T.unroll", "T.parallel"};
    const char *name = test_sprintf("i%d", author->counter_count);
    if (one_in(&author->dice, 12))
        line(author,
             test_sprintf("for %s in T.thread_binding(%s, thread=\"threadIdx.x\"):", name, extent));
    else
        line(author, test_sprintf("for %s in %s(%s):", name, PICK(&author->dice, KINDS), extent));
    author->counters[author->counter_count++] = name;
    return name;
}

// Opens loops, and returns an expression that runs from 0 to `extent` under them.
static const char *sweep(Author *author, const char *extent) {
    if (!one_in(&author->dice, 3))
        return open_loop(author, extent);
    const int factor = roll(&author->dice, 1, 5);
    const char *outer =
        open_loop(author, test_sprintf("(%s + %d) // %d", extent, factor - 1, factor));
    const char *index =
        test_sprintf("(%s * %d + %s)", outer, factor, open_loop(author, extent_text(factor)));
    const char *guard = test_sprintf("%s < %s", index, extent);
    author->guard = author->guard ? test_sprintf("%s and %s", author->guard, guard) : guard;
    return index;
}

static void sweep_shape(Author *author, const RandomBuffer *buffer, const char **indices) {
    if (buffer->rank < 2 || buffer->is_huge || !one_in(&author->dice, 3)) {
        for (int axis = 0; axis < buffer->rank; axis++)
            indices[axis] = sweep(author, extent_text(buffer->shape[axis]));
        return;
    }
    const char *count = "1";
    for (int axis = 0; axis < buffer->rank; axis++)
        count = test_sprintf("%s * %s", count, extent_text(buffer->shape[axis]));
    const char *rest = sweep(author, count);
    for (int axis = buffer->rank - 1; axis >= 0; axis--) {
        const char *extent = extent_text(buffer->shape[axis]);
        indices[axis] = axis == 0 ? rest : test_sprintf("%s %% %s", rest, extent);
        rest = test_sprintf("%s // %s", rest, extent);
    }
}

static const char *random_number(Author *author, int depth) {
    Dice *dice = &author->dice;
    if (depth == 0)
        return author->counter_count == 0
                   ? "n"
                   : author->counters[roll(dice, 0, author->counter_count - 1)];
    const char *a = random_number(author, depth - 1), *b = random_number(author, 0);
    const int constant = roll(dice, 2, 8);
    switch (roll(dice, 0, 5)) {
    case 0:
        return test_sprintf("(%s - %d)", a, constant);
    case 1:
        return test_sprintf("(%s * %d + %s)", a, constant, b);
    case 2:
        return test_sprintf("(%s // %d)", a, constant);
    case 3:
        return test_sprintf("(%s - %s)", b, a);
    case 4:
        return test_sprintf("(ids[%s %% 2, %s %% 3] + %s)", a, b, b);
    default:
        return a;
    }
}

static const char *random_index(Author *author, const char *extent) {
    const char *number = random_number(author, roll(&author->dice, 0, 2));
    if (one_in(&author->dice, 6))
        return test_sprintf("T.max(T.min(%s, %s - 1), 0)", number, extent);
    return test_sprintf("%s %% %s", number, extent);
}

static const char *access_text(const char *name, const char **indices, int rank) {
    return test_sprintf("%s[%s]", name, tuple_text(indices, rank));
}

static int last_extent(const RandomBuffer *buffer) {
    return buffer->rank > 0 ? buffer->shape[buffer->rank - 1] : 0;
}

static const char *vector_at(const char *start, int lanes) {
    return lanes == 1 ? start : test_sprintf("T.Ramp(%s, 1, %d)", start, lanes);
}

static const char *random_load(Author *author, const RandomBuffer *buffer, int lanes) {
    const char *indices[MOST_AXES] = {0};
    for (int axis = 0; axis < buffer->rank; axis++)
        indices[axis] = random_index(author, extent_text(buffer->shape[axis]));
    if (lanes > 1) {
        const int step = one_in(&author->dice, 4) ? 1 : lanes;
        const char *start =
            random_index(author, extent_text((last_extent(buffer) - lanes) / step + 1));
        indices[buffer->rank - 1] = vector_at(test_sprintf("%s * %d", start, step), lanes);
    }
    return access_text(buffer->name, indices, buffer->rank);
}

// The target's indices become the axes of the block. It may reduce, or match the element it writes.
static void write_block(Author *author, const RandomBuffer *target, const char **indices,
                        const char *value) {
    const char *reduced = one_in(&author->dice, 3) ? open_loop(author, "3") : NULL;
    line(author, "with T.sblock(\"b\"):");
    const char *corner[MOST_AXES] = {0};
    for (int axis = 0; axis < target->rank; axis++) {
        line(author, test_sprintf("v%d = T.axis.spatial(%s, %s)", axis,
                                  extent_text(target->shape[axis]), indices[axis]));
        indices[axis] = test_sprintf("v%d", axis);
        corner[axis] = test_sprintf("v%d // 2:v%d + 1", axis, axis);
    }
    if (reduced)
        line(author, test_sprintf("r = T.axis.reduce(3, %s)", reduced));
    if (author->guard)
        line(author, test_sprintf("T.where(%s)", author->guard));
    const char *element = access_text(target->name, indices, target->rank);
    if (target->rank == 2 && one_in(&author->dice, 2)) {
        line(author, test_sprintf("M = T.match_buffer(%s[%s, %s], (v0 + 1 - v0 // 2, v1 + 1 - v1 "
                                  "// 2), offset_factor=1)",
                                  target->name, corner[0], corner[1]));
        element = "M[v0 - v0 // 2, v1 - v1 // 2]";
    }
    if (reduced) {
        line(author, "with T.init():");
        line(author, test_sprintf("%s = T.float32(0)", element));
        author->depth--;
    }
    line(author, test_sprintf("%s = %s + %s", element, element, value));
}

static void write_copy(Author *author) {
    Dice *dice = &author->dice;
    author->depth = 1;
    author->counter_count = 0;
    author->guard = NULL;
    RandomBuffer target = author->buffers[roll(dice, 0, author->buffer_count - 1)];
    const RandomBuffer *source = &author->buffers[roll(dice, 0, author->buffer_count - 1)];
    const int width = 2 << roll(dice, 0, 1);
    const bool is_vector =
        last_extent(&target) >= width && last_extent(source) >= width && one_in(dice, 2);
    const int lanes = is_vector ? width : 1;
    if (is_vector)
        target.shape[target.rank - 1] /= lanes;

    const char *indices[MOST_AXES] = {0};
    sweep_shape(author, &target, indices);
    const char *value = random_load(author, source, lanes);
    if (is_vector)
        indices[target.rank - 1] =
            vector_at(test_sprintf("%s * %d", indices[target.rank - 1], lanes), lanes);
    if (author->has_blocks && !is_vector) {
        write_block(author, &target, indices, value);
        return;
    }
    if (author->guard)
        line(author, test_sprintf("if %s:", author->guard));
    line(author, test_sprintf("%s = %s", access_text(target.name, indices, target.rank), value));
}

static const char *random_kernel(uint64_t seed) {
    Author author = {.dice = {seed, 0}, .buffer_count = 3};
    Dice *dice = &author.dice;
    author.has_blocks = one_in(dice, 2);
    RandomBuffer *buffers = author.buffers;
    buffers[0] = random_buffer(dice, "A");
    buffers[1] = random_buffer(dice, "B");
    buffers[2] = random_buffer(dice, "C");
    write_string(&author.out, author.has_blocks ? BLOCKS : PLAIN);
    line(&author, test_sprintf("def f(n: T.int32, ids: T.Buffer((2, 3), \"int32\"), A: "
                               "T.Buffer(%s), B: T.Buffer(%s)):",
                               buffers[0].arguments, buffers[1].arguments));
    line(&author, test_sprintf("C = T.alloc_buffer(%s)", buffers[2].arguments));
    for (int i = 0; i < 2; i++) {
        const RandomBuffer view = random_view(dice, i == 0 ? "V" : "W", &buffers[roll(dice, 0, 2)]);
        if (!view.name)
            continue;
        line(&author, test_sprintf("%s = %s", view.name, view.arguments));
        buffers[author.buffer_count++] = view;
    }
    for (int copies = roll(dice, 1, 2); copies > 0; copies--)
        write_copy(&author);
    return test_take(&author.out);
}

// The seeds are dealt out among a few tests, which run side by side.
static void lower_seeds(uint64_t first, uint64_t step) {
    uint64_t tried = 0, compared = 0;
    for (uint64_t seed = first; seed < seed_count(3000); seed += step, tried++) {
        test_reset();
        const TraceComparison comparison =
            lower_checked(random_kernel(seed), (Lowering){0}).comparison;
        compared += comparison.events > 0 && !comparison.is_cut;
    }
    cr_assert_gt(compared, tried * 98 / 100, "only %llu of %llu kernels ran to their end",
                 (unsigned long long)compared, (unsigned long long)tried);
}

Test(random_lowering, even_seeds) {
    lower_seeds(0, 2);
}

Test(random_lowering, odd_seeds) {
    lower_seeds(1, 2);
}

Test(random_lowering, each_pass_works_alone_and_reads_back) {
    const PassList passes = lower_passes();
    for (uint64_t seed = 0; seed < 150; seed++) {
        test_reset();
        const char *kernel = random_kernel(seed);
        for (size_t i = 0; i < passes.count; i++)
            if (keeps_addresses(&passes.items[i]))
                after_pass(passes.items[i].name, kernel);
    }
}
