// --transform-layout moves the elements of a parameter, so the source and the result want different
// arrays. A Move says where an element of the one lies in the other, by evaluating the user's maps.
#ifndef RUN_MOVE_H
#define RUN_MOVE_H

#include "run/signature.h"

typedef struct {
    const Relayout *items;
    size_t count;
} RelayoutList;

typedef struct Move Move;

// NULL if no relayout is of this parameter. The move keeps `sizes` and `storage`.
Move *move_new(Context *context, Sizes *sizes, const Port *port, const PortStorage *storage,
               RelayoutList relayouts);

// From an index into the source's array to one into the result's. It uses the move's own memory,
// so only one thread at a time may ask.
size_t move_index(Move *move, size_t index);

#endif
