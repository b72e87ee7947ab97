// Where an allocation's bytes and states are. None takes memory until it is touched: a result is a
// lazy copy of its argument, and a buffer that a schedule has left at the size of the whole problem
// gets room only for the chunks that one part uses.
#include <stdlib.h>

#include "run/engine/interpret/worker.h"

enum {
    MOST_DENSE_UNITS = 1 << 19,      // in all the copies of an allocation
    MOST_DENSE_LANE_UNITS = 1 << 10, // in the copy of one lane
    MOST_EAGER_BYTES = 1 << 22,      // of a lazy array that is filled at once
    LAST_GENERATION = STATE_TAINTED - 2,
};

static int narrowest_unit(const Allocation *allocation) {
    return allocation->narrowest < allocation->widest ? allocation->narrowest : allocation->widest;
}

static Array *plain_array(int bits, int64_t count) {
    return array_new((DType){DTYPE_UINT, (uint8_t)bits, 1}, &count, 1);
}

static void copy_argument(const void *state, Array *array, size_t first, size_t count) {
    Array *const *argument = state;
    const size_t size = element_bytes(array->dtype);
    array_touch(*argument, first * size, (first + count) * size);
    memcpy(array->bytes + first * size, (*argument)->bytes + first * size, count * size);
}

bool memory_open(Memory *memory, const Allocation *allocation, const RunRequest *request) {
    const bool is_given = allocation->parameter != NO_PARAMETER;
    memory->unit = narrowest_unit(allocation);
    memory->argument = is_given ? request->arguments[allocation->parameter].array : NULL;
    if (is_given && !allocation->written)
        return true;
    const int64_t units = (allocation->bytes >> memory->unit) + 1;
    const Array *given = memory->argument;
    memory->data = given ? array_new_lazy(given->dtype, given->shape, given->rank, copy_argument,
                                          &memory->argument)
                         : plain_array(8, allocation->bytes);
    memory->states = plain_array(8, units);
    memory->taints = plain_array(64, !is_given || request->budget ? units : 0);
    memory->footprints = plain_array(64, allocation->watched ? units / CHUNK_UNITS + 1 : 0);
    return memory->data && memory->states && memory->taints && memory->footprints;
}

void memory_close(Memory *memory) {
    array_free(memory->data);
    array_free(memory->states);
    array_free(memory->taints);
    array_free(memory->footprints);
    *memory = (Memory){0};
}

static void share_memory(WorkerMemory *own, Memory *memory, const RunRequest *request) {
    const Allocation *allocation = own->allocation;
    Array *data = memory->data ? memory->data : memory->argument;
    own->memory = memory;
    own->data = data->bytes;
    own->units = (size_t)allocation->bytes >> own->unit;
    if (data->ready && allocation->bytes > MOST_EAGER_BYTES)
        own->lazy = data;
    else if (allocation->first_access != SIZE_MAX)
        array_touch(data, 0, (size_t)allocation->bytes);
    if (memory->data) {
        own->states = memory->states->bytes;
        own->taints = (Taint *)(void *)memory->taints->bytes;
    }
    if (allocation->parameter == NO_PARAMETER)
        return;
    own->oldest_valid = 0;
    own->checks_states = allocation->written && request->budget;
    if (request->watch && request->watch->parameter == (size_t)allocation->parameter)
        own->watched_place = (int64_t)(request->watch->element * element_bytes(data->dtype));
}

static void *grown(void *items, size_t before, size_t units, size_t item_size) {
    return reserve_zeroed(items, &before, units, item_size);
}

// `units` is at least twice what there is room for.
static void make_room(WorkerMemory *own, size_t units) {
    own->data = grown(own->data, own->units, units, (size_t)1 << own->unit);
    own->states = grown(own->states, own->units, units, 1);
    if (own->taints)
        own->taints = grown(own->taints, own->units, units, sizeof *own->taints);
    if (own->allocation->watched)
        own->cells = grown(own->cells, own->units, units, sizeof *own->cells);
    own->units = units;
}

void worker_memory_open(WorkerMemory *own, const Allocation *allocation,
                        const Execution *execution) {
    *own = (WorkerMemory){allocation,
                          .unit = narrowest_unit(allocation),
                          .granule = allocation->widest,
                          .generation = 1,
                          .oldest_valid = 1,
                          .checks_states = true,
                          .is_fresh = true,
                          .is_sparse = is_kept_sparse(allocation),
                          .watched_place = -1};
    if (allocation->copies == ONE_FOR_ALL) {
        share_memory(own, execution->memories[allocation->number], execution->request);
    } else if (!own->is_sparse && allocation->first_access != SIZE_MAX) {
        const int64_t granules = ((allocation->bytes - 1) >> own->granule) + 1;
        make_room(own, (size_t)(granules * allocation->copy_count) << (own->granule - own->unit));
    }
}

bool is_kept_sparse(const Allocation *allocation) {
    const int64_t units = allocation->bytes >> narrowest_unit(allocation);
    return allocation->copies != ONE_FOR_ALL &&
           (units * allocation->copy_count > MOST_DENSE_UNITS ||
            (allocation->copies == ONE_PER_LANE && units > MOST_DENSE_LANE_UNITS));
}

void worker_memory_close(WorkerMemory *own) {
    if (!own->memory) {
        free(own->data);
        free(own->states);
        free(own->taints);
        free(own->cells);
    }
    sparse_free(&own->index);
    free(own->shadow);
}

void worker_memory_reset(WorkerMemory *own) {
    if (own->is_sparse)
        sparse_clear(&own->index);
    else if (!own->is_fresh && own->units > 0)
        memset(own->states, 0, own->units);
    own->is_fresh = false;
    own->generation = own->oldest_valid = 1;
}

void begin_generation(WorkerMemory *own) {
    if (own->generation++ < LAST_GENERATION)
        return;
    for (size_t unit = 0; unit < own->units; unit++)
        if (own->states[unit] != 0 && own->states[unit] != STATE_TAINTED)
            own->states[unit] = 1 + state_is_valid(own->states[unit], own->oldest_valid);
    own->oldest_valid = own->oldest_valid > 1 ? 2 : own->oldest_valid;
    own->generation = 3;
}

int64_t sparse_place(WorkerMemory *own, int64_t address, size_t copy) {
    const size_t chunk_bytes = (size_t)CHUNK_UNITS << own->unit;
    const uint64_t key = ((uint64_t)address >> own->unit) / CHUNK_UNITS * MOST_BLOCK_THREADS + copy;
    const size_t count = own->index.count, chunk = sparse_number(&own->index, key);
    if (chunk == count) {
        if ((chunk + 1) * CHUNK_UNITS > own->units)
            make_room(own, 2 * (chunk + 1) * CHUNK_UNITS);
        memset(own->states + chunk * CHUNK_UNITS, 0, CHUNK_UNITS);
        if (own->cells)
            memset(own->cells + chunk * CHUNK_UNITS, 0, CHUNK_UNITS * sizeof *own->cells);
    }
    return (int64_t)(chunk * chunk_bytes + ((size_t)address & (chunk_bytes - 1)));
}

Taint *taints_of(WorkerMemory *own) {
    if (!own->taints)
        own->taints = grown(NULL, 0, own->units, sizeof *own->taints);
    return own->taints;
}
