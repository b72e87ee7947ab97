#include "run/move.h"

struct Move {
    const Sizes *sizes;
    const PortStorage *before;
    PortStorage after;
    VECTOR(const Expr *) maps;
    int64_t indices[LIMIT_RANK]; // the parameters of every map have their values here
};

// Passes rebuild buffers, so a parameter is known by its name.
Move *move_new(Context *context, Sizes *sizes, const Port *port, const PortStorage *storage,
               RelayoutList relayouts) {
    Move *move = ARENA_NEW(&context->arena, Move);
    Port moved = *port;
    for (size_t number = 0; number < relayouts.count; number++) {
        const Relayout *relayout = &relayouts.items[number];
        if (relayout->before->origin != BUFFER_PARAMETER ||
            !text_equal(relayout->before->name, port->name))
            continue;
        const VarList parameters = relayout->map->lambda.parameters;
        for (size_t i = 0; i < parameters.count; i++)
            pointer_map_put(&context->arena, &sizes->values, parameters.items[i],
                            &move->indices[i]);
        VECTOR_PUSH(&context->arena, &move->maps, relayout->map);
        moved.buffer = relayout->after;
    }
    move->sizes = sizes;
    move->before = storage;
    return move->maps.count > 0 && port_storage(context, sizes, &moved, &move->after) ? move : NULL;
}

static void apply_map(Move *move, const Expr *map) {
    const Expr *body = map->lambda.body;
    const bool is_list = body->kind == EXPR_TUPLE || body->kind == EXPR_LIST;
    const ExprList results = is_list ? body->items : (ExprList){&body, 1};
    int64_t mapped[LIMIT_RANK];
    size_t rank = 0;
    for (size_t i = 0; i < results.count && rank < LIMIT_RANK; i++)
        rank += sizes_evaluate(move->sizes, results.items[i], &mapped[rank]); // but a separator
    memcpy(move->indices, mapped, rank * sizeof *mapped);
}

size_t move_index(Move *move, size_t index) {
    const size_t lanes = (size_t)move->before->lanes;
    const int64_t number = storage_number(move->before, index);
    if (number < 0)
        return 0;
    placement_indices(&move->before->placement, number / (int64_t)lanes, move->indices);
    for (size_t i = 0; i < move->maps.count; i++)
        apply_map(move, move->maps.items[i]);
    return (size_t)placement_address(&move->after.placement, move->indices) * lanes + index % lanes;
}
