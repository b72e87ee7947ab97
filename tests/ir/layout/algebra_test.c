// Each operation on seeded layouts, against what it should do to the place of every element. The
// places are worked out here, from the definition in docs/layouts.md.
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "ir/layout/placement.h"
#include "ir/layout/view.h"
#include "tests/support/dice.h"
#include "tests/support/script.h"

enum { ROUNDS = 1500, MOST_DIGITS = 4 };

static const char *const AXES[] = {"m", "laneid"};

static const Expr *number(int64_t value) {
    return fold_integer(test_context(), value);
}

static int64_t place(const Layout *layout, const char *axis, int64_t element) {
    int64_t sum = 0;
    for (size_t i = layout->shard.count; i-- > 0;) {
        const LayoutIter digit = layout->shard.items[i];
        if (text_is(digit.axis, axis))
            sum += element % digit.extent->integer * digit.stride->integer;
        element /= digit.extent->integer;
    }
    cr_assert_eq(element, 0, "the layout has too few elements");
    for (size_t i = 0; i < layout->offset_count; i++)
        sum += text_is(layout->offsets[i].axis, axis) ? layout->offsets[i].value->integer : 0;
    if (!layout->swizzled || strcmp(axis, "m") != 0)
        return sum;
    const Swizzle swizzle = layout->swizzle;
    const int64_t mask = ((INT64_C(1) << swizzle.swizzle_len) - 1) << swizzle.per_element;
    return sum ^
           (swizzle.inner ? sum >> swizzle.atom_len & mask : (sum & mask) << swizzle.atom_len);
}

// A layout of a matrix, in which a digit may straddle the two axes.
typedef struct {
    const Layout *layout;
    int64_t rows, columns, size;
    ExprList shape;
} Sample;

typedef enum { PLAIN = 0, THREADS = 1, SWIZZLES = 2 } Features;

static Sample sample(Dice *dice, int features) {
    static const int EXTENTS[] = {1, 2, 2, 3, 4, 4};
    LayoutIter digits[MOST_DIGITS];
    const size_t count = (size_t)roll(dice, 1, MOST_DIGITS);
    int64_t size = 1;
    for (size_t i = count; i-- > 0;) {
        const int extent = PICK(dice, EXTENTS);
        const bool is_thread = (features & THREADS) && one_in(dice, 4);
        digits[i] = (LayoutIter){number(extent), number(one_in(dice, 2) ? size : roll(dice, 0, 40)),
                                 text_of(AXES[is_thread])};
        size *= extent;
    }
    const LayoutOffset offset = {number(INT64_C(2) * roll(dice, 0, 4)), MEMORY_AXIS};
    const Layout fields = {{digits, count},
                           .offsets = &offset,
                           .offset_count = one_in(dice, 3),
                           .swizzled = (features & SWIZZLES) && one_in(dice, 3),
                           .swizzle = {roll(dice, 0, 2), roll(dice, 1, 2), 2, one_in(dice, 2)}};
    int64_t rows = roll(dice, 1, 12);
    while (size % rows != 0)
        rows--;
    return (Sample){layout_new(test_context(), &fields), rows, size / rows, size,
                    EXPR_LIST_OF(test_context(), number(rows), number(size / rows))};
}

static const char *shown(const Layout *layout) {
    return test_print_expr(expr_layout(test_context(), layout));
}

static void expect_moved(const Layout *before, int64_t from, const Layout *after, int64_t to) {
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        if (place(before, AXES[i], from) != place(after, AXES[i], to))
            cr_assert_fail("element %ld of %s is not element %ld of %s", (long)from, shown(before),
                           (long)to, shown(after));
}

// A property returns whether the operation had a result. Enough rounds must have one.
static void check(bool (*property)(Dice *dice), uint64_t least_percent) {
    const uint64_t rounds = seed_count(ROUNDS);
    uint64_t results = 0;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        test_reset();
        results += property(&(Dice){seed, 0});
    }
    cr_assert_geq(results * 100, rounds * least_percent, "only %lu results",
                  (unsigned long)results);
}

static bool canonical_keeps_places(Dice *dice) {
    const Sample s = sample(dice, THREADS | SWIZZLES);
    const Layout *canonical = layout_canonical(test_context(), s.layout);
    for (int64_t i = 0; i < s.size; i++)
        expect_moved(s.layout, i, canonical, i);
    cr_assert(layout_same(canonical, layout_canonical(test_context(), canonical)));
    return canonical->shard.count < s.layout->shard.count;
}

Test(algebra, canonical_form_keeps_every_place) {
    check(canonical_keeps_places, 30);
}

static bool measures_agree(Dice *dice) {
    const Sample s = sample(dice, THREADS);
    cr_assert_eq(layout_size(test_context(), s.layout, TEXT(""))->integer, s.size);
    for (size_t axis = 0; axis < COUNT_OF(AXES); axis++) {
        int64_t furthest = 0;
        for (int64_t i = 0; i < s.size; i++)
            furthest = place(s.layout, AXES[axis], i) > furthest ? place(s.layout, AXES[axis], i)
                                                                 : furthest;
        cr_assert_eq(layout_span(test_context(), s.layout, text_of(AXES[axis]))->integer,
                     furthest + 1);
    }
    const Layout *held = layout_storage(test_context(), s.layout);
    cr_assert_not(layout_has_threads(held));
    cr_assert(expr_same(layout_span(test_context(), held, TEXT("")),
                        layout_span(test_context(), s.layout, MEMORY_AXIS)));
    return layout_has_threads(s.layout);
}

Test(algebra, size_and_span_are_those_of_the_places) {
    check(measures_agree, 30);
}

static bool groups_keep_places(Dice *dice) {
    const Sample s = sample(dice, THREADS | SWIZZLES);
    Grouping grouping;
    if (!layout_group(test_context(), s.layout, s.shape, &grouping))
        return false;
    const Layout columns = {.shard = grouping_axis(&grouping, 1)};
    cr_assert_eq(layout_size(test_context(), &columns, TEXT(""))->integer, s.columns);
    const Layout *grouped = layout_with_shard(test_context(), s.layout, grouping.shard);
    for (int64_t i = 0; i < s.size; i++)
        expect_moved(s.layout, i, grouped, i);
    return true;
}

Test(algebra, grouping_keeps_every_place) {
    check(groups_keep_places, 60);
}

static bool slices_keep_places(Dice *dice) {
    Context *context = test_context();
    const Sample s = sample(dice, THREADS | SWIZZLES);
    const int top = roll(dice, 0, (int)s.rows - 1), left = roll(dice, 0, (int)s.columns - 1);
    const int rows = roll(dice, 1, (int)s.rows - top);
    const int columns = roll(dice, 1, (int)s.columns - left);
    const Layout *slice =
        layout_slice(context, s.layout, s.shape,
                     EXPR_LIST_OF(context, expr_range(context, number(top), number(rows)),
                                  expr_range(context, number(left), number(columns))));
    for (int i = 0; slice && i < rows * columns; i++)
        expect_moved(s.layout, (top + i / columns) * s.columns + left + i % columns, slice, i);
    return slice;
}

Test(algebra, a_slice_has_the_places_of_its_region) {
    check(slices_keep_places, 50);
}

static bool tiles_are_copies(Dice *dice) {
    const Sample grid = sample(dice, PLAIN), tile = sample(dice, PLAIN);
    const bool scaled = one_in(dice, 2);
    Layout outer = *grid.layout;
    outer.offset_count = 0;
    const Layout *whole =
        layout_nest(test_context(), &outer, grid.shape, tile.layout, tile.shape, scaled);
    const int64_t unit =
        scaled ? layout_span(test_context(), tile.layout, MEMORY_AXIS)->integer : 1;
    const int64_t columns = grid.columns * tile.columns;
    for (int round = 0; whole && round < 100; round++) {
        const int64_t i = roll(dice, 0, (int)(grid.size * tile.size) - 1);
        const int64_t row = i / columns, column = i % columns;
        const int64_t which = row / tile.rows * grid.columns + column / tile.columns;
        const int64_t within = row % tile.rows * tile.columns + column % tile.columns;
        cr_assert_eq(place(whole, "m", i),
                     place(&outer, "m", which) * unit + place(tile.layout, "m", within));
    }
    return whole;
}

Test(algebra, a_grid_of_tiles_has_each_at_the_place_of_the_grid) {
    check(tiles_are_copies, 40);
}

static bool packing_scales_places(Dice *dice) {
    const Sample s = sample(dice, SWIZZLES);
    const int64_t count = one_in(dice, 2) ? 2 : 4;
    const Layout *narrow = layout_unpack(test_context(), s.layout, count);
    const Layout *wide = layout_pack(test_context(), s.layout, count);
    const Layout *again = layout_pack(test_context(), narrow, count);
    for (int64_t i = 0; i < s.size * count; i++)
        cr_assert_eq(place(narrow, "m", i), place(s.layout, "m", i / count) * count + i % count);
    for (int64_t i = 0; i < s.size; i++) {
        expect_moved(s.layout, i, again, i);
        if (wide)
            cr_assert_eq(place(s.layout, "m", i), place(wide, "m", i / count) * count + i % count);
    }
    return wide;
}

Test(algebra, packing_and_unpacking_keep_every_byte) {
    check(packing_scales_places, 5);
}

static int64_t address(const Buffer *buffer, int64_t element) {
    return buffer->elem_offset->integer + place(buffer->layout, "m", element);
}

static bool views_keep_addresses(Dice *dice) {
    Context *context = test_context();
    const Sample s = sample(dice, SWIZZLES);
    const Buffer *whole = buffer_new(context, &(Buffer){.dtype = FLOAT32_DTYPE,
                                                        .shape = s.shape,
                                                        .elem_offset = number(roll(dice, 0, 5)),
                                                        .layout = s.layout});
    const int left = roll(dice, 0, (int)s.columns - 1);
    const int width = roll(dice, 1, (int)s.columns - left);
    const Buffer *column = view_select(context, whole, 1, number(left));
    const Buffer *band = view_narrow(context, whole, 1, number(left), number(width));
    const Buffer *turned = view_derive(
        context, &(View){VIEW_PERMUTE, whole, EXPR_LIST_OF(context, number(1), number(0)), NULL});
    for (int64_t row = 0; row < s.rows; row++) {
        for (int i = 0; i < width; i++) {
            const int64_t expected = address(whole, row * s.columns + left + i);
            cr_assert(!column || i > 0 || address(column, row) == expected, "%s", shown(s.layout));
            cr_assert(!band || address(band, row * width + i) == expected, "%s", shown(s.layout));
            cr_assert(!turned || address(turned, (left + i) * s.rows + row) == expected);
        }
    }
    return column && band && turned;
}

Test(algebra, a_view_has_the_addresses_of_its_parent) {
    check(views_keep_addresses, 50);
}

static bool share_a_place(const Layout *layout, int64_t a, int64_t b) {
    return place(layout, "m", a) == place(layout, "m", b) &&
           place(layout, "laneid", a) == place(layout, "laneid", b);
}

static bool collisions_are_found(Dice *dice) {
    Sample s = sample(dice, THREADS);
    Digit digits[MOST_DIGITS];
    for (size_t i = 0; i < s.layout->shard.count; i++) {
        const LayoutIter iter = s.layout->shard.items[i];
        digits[i] = (Digit){iter.extent->integer, iter.stride->integer, iter.axis};
    }
    const Placement placement = {&s.size, 1, digits, .digit_count = s.layout->shard.count};
    const Collision found = placement_collision(&test_context()->arena, &placement);
    bool collides = false;
    for (int64_t a = 0; a < s.size && !collides; a++)
        for (int64_t b = 0; b < a; b++)
            collides |= share_a_place(s.layout, a, b);
    cr_assert_eq(found.verdict, collides ? COLLISION_FOUND : COLLISION_NONE, "%s", shown(s.layout));
    cr_assert(!collides ||
              (found.first != found.second && share_a_place(s.layout, found.first, found.second)));
    return collides;
}

Test(algebra, a_collision_is_found_if_there_is_one) {
    check(collisions_are_found, 5);
}
