// An index map is read from its lambda, applied to indices or to a whole shape, and then proved
// one-to-one.
#include "lower/index_map.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/layout/placement.h"
#include "ir/scalar.h"
#include "ir/support/limits.h"
#include "ir/support/map.h"

// Returns the number of parameters if the variable is none of them.
static size_t position_of(const IndexMap *map, const Var *var) {
    size_t position = 0;
    while (position < map->parameters.count && map->parameters.items[position] != var)
        position++;
    return position;
}

static bool is_index_arithmetic(const IndexMap *map, const Expr *expr) {
    if (!dtype_is_index(expr->dtype))
        return false;
    if (expr->kind == EXPR_VAR)
        return position_of(map, expr->var) < map->parameters.count;
    if (expr->kind == EXPR_CAST)
        return is_index_arithmetic(map, expr->operand);
    return expr->kind == EXPR_INT ||
           (expr_kind_is_binary(expr->kind) && is_index_arithmetic(map, expr->binary.left) &&
            is_index_arithmetic(map, expr->binary.right));
}

const char *index_map_read(Context *context, const Expr *lambda, IndexMap *map) {
    const Expr *body = lambda->lambda.body;
    const bool is_list = body->kind == EXPR_TUPLE || body->kind == EXPR_LIST;
    const ExprList items = is_list ? body->items : (ExprList){&lambda->lambda.body, 1};
    *map = (IndexMap){.parameters = lambda->lambda.parameters};
    ExprVector results = {0};
    for (size_t i = 0; i < items.count; i++) {
        const Expr *item = items.items[i];
        if (results.count == LIMIT_RANK)
            return "gives more axes than the limit of rank";
        if (item->kind != EXPR_STRING) {
            if (!is_index_arithmetic(map, item))
                return "must give integer arithmetic on its own parameters";
            VECTOR_PUSH(&context->arena, &results, item);
        } else if (i == 0 || i + 1 == items.count || items.items[i - 1]->kind == EXPR_STRING) {
            return "has an AXIS_SEPARATOR that is not between two axes";
        } else {
            map->axis_separators |= UINT64_C(1) << results.count;
        }
    }
    map->results = LIST_OF(ExprList, results);
    return NULL;
}

// Even constants are made anew, since those of the map have spans in another text.
static const Expr *applied(IndexBuilder *builder, const IndexMap *map, const Expr *expr,
                           ExprList indices) {
    if (expr->kind == EXPR_INT)
        return index_number(builder, expr->integer);
    if (expr->kind == EXPR_VAR)
        return indices.items[position_of(map, expr->var)];
    if (expr->kind == EXPR_CAST)
        return applied(builder, map, expr->operand, indices);
    const Expr *left = applied(builder, map, expr->binary.left, indices);
    return index_binary(builder, expr->kind, left,
                        applied(builder, map, expr->binary.right, indices));
}

const Expr *index_map_apply(IndexBuilder *builder, const IndexMap *map, size_t axis,
                            ExprList indices) {
    return applied(builder, map, map->results.items[axis], indices);
}

MapImage index_map_image(Context *context, const IndexMap *map, ExprList shape) {
    Facts *facts = facts_new(context);
    const Expr **indices = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
    for (size_t axis = 0; axis < shape.count; axis++) {
        const Var *var =
            var_new(context, map->parameters.items[axis]->name, type_of_dtype(INT64_DTYPE));
        facts_add_range(facts, var, NULL, shape.items[axis]);
        indices[axis] = expr_var(context, var);
    }
    const ExprList list = {indices, shape.count};
    IndexBuilder builder = {context, facts, .dtype = INT64_DTYPE};
    const Expr **results = ARENA_ARRAY(&context->arena, const Expr *, map->results.count);
    for (size_t axis = 0; axis < map->results.count; axis++)
        results[axis] = index_map_apply(&builder, map, axis, list);
    return (MapImage){context, facts, map, shape, list, {results, map->results.count}};
}

// A remainder gets its whole period even where the indices do not fill it: c % 4 pads 3 to 4.
const Expr *image_extent(const MapImage *image, size_t axis) {
    Context *context = image->context;
    const Expr *result = image->results.items[axis];
    if (!facts_compare(image->facts, result, EXPR_GE, fold_integer(context, 0)))
        return NULL;
    if (result->kind == EXPR_FLOOR_MOD && result->binary.right->kind == EXPR_INT)
        return result->binary.right;
    VECTOR(const Var *) vars = {0};
    for (size_t i = 0; i < image->indices.count; i++)
        VECTOR_PUSH(&context->arena, &vars, image->indices.items[i]->var);
    const Expr *max = facts_extremes(image->facts, result, LIST_OF(VarList, vars)).max;
    return max ? simplify_alone(context, fold_add(context, max, fold_integer(context, 1))) : NULL;
}

// A map is one-to-one if the indices can be worked out again from its results. A few rules of
// inference show that for the maps that people write, whatever the extents. Where they do not, the
// elements are tried one by one: all of them if there are few, and otherwise those near a corner.

enum { MOST_KNOWN = 512, MOST_TRIED = 1 << 18, SYMBOLIC_EXTENT = 64 };

// The expressions whose values follow from the results.
typedef struct {
    const MapImage *image;
    ExprVector known;
} Inference;

static bool is_listed(const Inference *inference, const Expr *expr) {
    for (size_t i = 0; i < inference->known.count; i++)
        if (expr_same(inference->known.items[i], expr))
            return true;
    return false;
}

static bool is_known(const Inference *inference, const Expr *expr) {
    expr = simplify(inference->image->facts, expr);
    return expr->kind == EXPR_INT || is_listed(inference, expr) ||
           (expr_kind_is_binary(expr->kind) && is_known(inference, expr->binary.left) &&
            is_known(inference, expr->binary.right));
}

static void learn(Inference *inference, const Expr *expr) {
    expr = simplify(inference->image->facts, expr);
    if (inference->known.count < MOST_KNOWN && !is_listed(inference, expr))
        VECTOR_PUSH(&inference->image->context->arena, &inference->known, expr);
}

// Whether the values of `part` lie within a window of this width, so that no two are congruent.
static bool is_narrower(Facts *facts, const Expr *part, int64_t width) {
    const Bounds bounds = facts_bounds(facts, part);
    return bounds_add_scaled(bounds, bounds, -1).max < width;
}

// Whether the value of a binary expression gives that of `part`, with `other` its other operand.
static bool reveals(const Inference *inference, ExprKind kind, const Expr *part,
                    const Expr *other) {
    Facts *facts = inference->image->facts;
    if (kind == EXPR_MUL)
        return other->kind == EXPR_INT && other->integer != 0;
    if (kind == EXPR_ADD || kind == EXPR_SUB)
        return is_known(inference, other) || is_narrower(facts, part, facts_divisor(facts, other));
    return kind == EXPR_BIT_XOR && is_known(inference, other);
}

// A quotient and its remainder give the dividend. So does the remainder alone, of a dividend that
// is something known plus something narrower than the divisor.
static bool reveals_dividend(const Inference *inference, const Expr *division) {
    const Expr *dividend = division->binary.left, *divisor = division->binary.right;
    const ExprKind twin = division->kind == EXPR_FLOOR_DIV ? EXPR_FLOOR_MOD : EXPR_FLOOR_DIV;
    if (divisor->kind != EXPR_INT || divisor->integer <= 0)
        return false;
    if (is_known(inference, expr_binary(inference->image->context, twin, dividend, divisor)))
        return true;
    if (division->kind != EXPR_FLOOR_MOD || dividend->kind != EXPR_ADD)
        return false;
    Facts *facts = inference->image->facts;
    const Expr *a = dividend->binary.left, *b = dividend->binary.right;
    return (is_known(inference, a) && is_narrower(facts, b, divisor->integer)) ||
           (is_known(inference, b) && is_narrower(facts, a, divisor->integer));
}

static void infer_from(Inference *inference, const Expr *expr) {
    if (!expr_kind_is_binary(expr->kind))
        return;
    const Expr *left = expr->binary.left, *right = expr->binary.right;
    const bool divides = expr->kind == EXPR_FLOOR_DIV || expr->kind == EXPR_FLOOR_MOD;
    if (divides ? reveals_dividend(inference, expr) : reveals(inference, expr->kind, left, right))
        learn(inference, left);
    if (reveals(inference, expr->kind, right, left))
        learn(inference, right);
}

static bool is_invertible(const MapImage *image) {
    Inference inference = {image, {0}};
    for (size_t i = 0; i < image->results.count; i++)
        learn(&inference, image->results.items[i]);
    for (size_t before = 0; before < inference.known.count;) {
        before = inference.known.count;
        for (size_t i = 0; i < inference.known.count; i++)
            infer_from(&inference, inference.known.items[i]);
    }
    for (size_t axis = 0; axis < image->indices.count; axis++)
        if (!is_known(&inference, image->indices.items[axis]))
            return false;
    return true;
}

static int64_t evaluate_index(const MapImage *image, const Expr *expr, const int64_t *indices) {
    if (expr->kind == EXPR_INT)
        return expr->integer;
    if (expr->kind == EXPR_VAR) {
        size_t axis = 0;
        while (image->indices.items[axis]->var != expr->var)
            axis++;
        return indices[axis];
    }
    int64_t value = 0;
    scalar_integer(expr->kind, INT64_DTYPE, evaluate_index(image, expr->binary.left, indices),
                   evaluate_index(image, expr->binary.right, indices), &value);
    return value;
}

// Tries every element of a box that starts at the origin.
static const char *search_box(const MapImage *image, Placement box) {
    Arena *arena = &image->context->arena;
    const size_t rank = image->results.count;
    TextMap seen = {0};
    for (int64_t number = 0; number < placement_count(&box); number++) {
        int64_t indices[LIMIT_RANK];
        placement_indices(&box, number, indices);
        int64_t *place = ARENA_ARRAY(arena, int64_t, rank + 1); // and then the element's number
        for (size_t axis = 0; axis < rank; axis++)
            place[axis] = evaluate_index(image, image->results.items[axis], indices);
        place[rank] = number;

        const Text key = {(const char *)place, rank * sizeof *place};
        const int64_t *earlier = text_map_get(&seen, key);
        if (earlier) {
            const char *second = indices_text(arena, indices, box.rank);
            placement_indices(&box, earlier[rank], indices);
            return arena_format(arena, "is not one-to-one: it sends both %s and %s to %s",
                                indices_text(arena, indices, box.rank), second,
                                indices_text(arena, place, rank))
                .bytes;
        }
        text_map_put(arena, &seen, key, place);
    }
    return NULL;
}

// Halves the longest side until the box is small. Returns whether it is still the whole shape.
static bool fit_box(ExprList shape, int64_t *extents) {
    bool is_whole = true;
    for (size_t axis = 0; axis < shape.count; axis++) {
        is_whole &= shape.items[axis]->kind == EXPR_INT;
        extents[axis] =
            shape.items[axis]->kind == EXPR_INT ? shape.items[axis]->integer : SYMBOLIC_EXTENT;
    }
    const Placement box = {.shape = extents, .rank = shape.count};
    for (; placement_count(&box) > MOST_TRIED; is_whole = false) {
        size_t longest = 0;
        for (size_t axis = 1; axis < shape.count; axis++)
            longest = extents[axis] > extents[longest] ? axis : longest;
        extents[longest] /= 2;
    }
    return is_whole;
}

const char *image_collision(const MapImage *image) {
    if (is_invertible(image))
        return NULL;
    int64_t extents[LIMIT_RANK];
    const bool is_whole = fit_box(image->shape, extents);
    const Placement box = {.shape = extents, .rank = image->indices.count};
    const char *collision = search_box(image, box);
    for (size_t axis = 0; axis < image->shape.count && !collision && !is_whole; axis++) {
        for (size_t i = 0; i < image->shape.count; i++)
            extents[i] = 1;
        fit_box((ExprList){&image->shape.items[axis], 1}, &extents[axis]);
        collision = search_box(image, box);
    }
    return collision || is_whole ? collision : "cannot be proved one-to-one";
}
