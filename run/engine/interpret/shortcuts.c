// Short ways for the loads and stores that inner loops are made of. Each checks that nothing is out
// of the ordinary: the active lanes have no gaps, all are in bounds, nothing is tainted or
// unwritten, and no race is possible. Otherwise it leaves the access to accesses.c.
#include "ir/float_format.h"
#include "run/engine/interpret/worker.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef enum {
    AS_FLOAT32,
    AS_FLOAT16,
    AS_INT32,
    AS_UINT32,
    AS_UINT16,
    AS_INT8,
    AS_UINT8
} ElementForm;

ALWAYS_INLINE size_t form_bytes(ElementForm form) {
    if (form == AS_INT8 || form == AS_UINT8)
        return 1;
    return form == AS_FLOAT16 || form == AS_UINT16 ? 2 : 4;
}

ALWAYS_INLINE void get(ElementForm form, Word *word, const uint8_t *bytes) {
    float single;
    int32_t integer;
    if (form == AS_FLOAT32) {
        memcpy(&single, bytes, sizeof single);
        word->real = single;
    } else if (form == AS_INT32) {
        memcpy(&integer, bytes, sizeof integer);
        word->integer = integer;
    } else if (form == AS_INT8) {
        word->integer = (*bytes ^ 0x80) - 0x80;
    } else if (form == AS_FLOAT16) {
        word->real = half_decode((uint16_t)load_bits(bytes, 2));
    } else {
        word->integer = (int64_t)load_bits(bytes, form_bytes(form));
    }
}

ALWAYS_INLINE void put(ElementForm form, uint8_t *bytes, const Word *word) {
    if (form == AS_FLOAT32) {
        const float single = (float)word->real;
        memcpy(bytes, &single, sizeof single);
    } else {
        store_bits(bytes, form_bytes(form),
                   form == AS_FLOAT16 ? half_encode(word->real) : (uint64_t)word->integer);
    }
}

WIDE static bool holds_throughout(const Worker *worker, const Instruction *condition) {
    const Word *values =
        worker->words + condition->place + (condition->varying ? worker->first : 0);
    const size_t count = condition->varying ? worker->active.count : 1;
    int64_t all = !worker->flagged[condition->place];
    for (size_t i = 0; i < count; i++)
        all &= values[i].integer;
    return all;
}

ALWAYS_INLINE bool is_ordinary(const Worker *worker, const Instruction *instruction,
                               const WorkerMemory *own) {
    const MemoryAccess *access = instruction->access;
    if (worker->end - worker->first != worker->active.count ||
        (access->watch.lanes && own->written_at >= worker->epoch) ||
        (access->guard && !holds_throughout(worker, access->guard)) ||
        (access->inside && !holds_throughout(worker, access->inside)))
        return false;
    if (access->writes && ((worker->hashing && access->decides_ending) || own->watched_place >= 0))
        return false;
    if (!worker->tainting)
        return true;
    worker->flagged[instruction->place] = false;
    return !is_flagged(worker, access->uniform) && !is_flagged(worker, access->varying) &&
           !is_flagged(worker, instruction->sources[0]);
}

// The place of the first active lane, where the others follow it. A uniform access has just one.
ALWAYS_INLINE size_t first_place(Worker *worker, const Instruction *instruction,
                                 const WorkerMemory *own, size_t size, size_t count) {
    const MemoryAccess *access = instruction->access;
    size_t place = (size_t)uniform_address(worker, access);
    if (access->varying)
        place += (size_t)worker->words[access->varying->place + worker->first].integer;
    else if (instruction->varying)
        place = place * (size_t)access->allocation->copy_count + worker->first * size;
    if (own->lazy)
        touch_pages(worker, own, place, count * size);
    return place;
}

ALWAYS_INLINE bool all_valid(const uint8_t *states, size_t count, uint8_t oldest_valid) {
    uint8_t lowest = UINT8_MAX;
    for (size_t i = 0; i < count; i++)
        lowest = (uint8_t)(states[i] + 1) < lowest ? (uint8_t)(states[i] + 1) : lowest;
    return lowest > oldest_valid;
}

ALWAYS_INLINE void get_row(ElementForm form, Word *restrict words, const uint8_t *restrict bytes,
                           size_t count) {
    for (size_t i = 0; i < count; i++)
        get(form, &words[i], bytes + i * form_bytes(form));
}

ALWAYS_INLINE void put_row(ElementForm form, uint8_t *restrict bytes, const Word *restrict words,
                           size_t count) {
    for (size_t i = 0; i < count; i++)
        put(form, bytes + i * form_bytes(form), &words[i]);
}

ALWAYS_INLINE bool load_row(Worker *worker, const Instruction *load, ElementForm form,
                            bool varying) {
    const WorkerMemory *own = &worker->memories[load->access->allocation->number];
    if (!is_ordinary(worker, load, own))
        return execute_load(worker, load);
    const size_t size = form_bytes(form), count = varying ? worker->active.count : 1;
    const size_t place = first_place(worker, load, own, size, count);
    if (own->checks_states && !all_valid(own->states + place / size, count, own->oldest_valid))
        return execute_load(worker, load);
    get_row(form, worker->words + load->place + (varying ? worker->first : 0), own->data + place,
            count);
    return true;
}

ALWAYS_INLINE bool store_row(Worker *worker, const Instruction *store, ElementForm form,
                             bool varying) {
    const WorkerMemory *own = &worker->memories[store->access->allocation->number];
    if (!is_ordinary(worker, store, own))
        return execute_store(worker, store);
    const size_t size = form_bytes(form), count = varying ? worker->active.count : 1;
    const size_t place = first_place(worker, store, own, size, count);
    put_row(form, own->data + place,
            worker->words + store->places[0] + (varying ? worker->first : 0), count);
    memset(own->states + place / size, own->generation, count);
    return true;
}

ALWAYS_INLINE bool load_scattered(Worker *worker, const Instruction *load, ElementForm form) {
    const MemoryAccess *access = load->access;
    const WorkerMemory *own = &worker->memories[access->allocation->number];
    if (own->lazy || !is_ordinary(worker, load, own))
        return execute_load(worker, load);
    const size_t base = (size_t)uniform_address(worker, access), count = worker->active.count;
    const Word *offsets = worker->words + access->varying->place + worker->first;
    Word *result = worker->words + load->place + worker->first;
    const uint8_t *data = own->data, *states = own->states;
    if (!own->checks_states) {
        for (size_t i = 0; i < count; i++)
            get(form, &result[i], data + (base + (size_t)offsets[i].integer));
        return true;
    }
    const uint8_t generation = own->generation;
    unsigned others = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t place = base + (size_t)offsets[i].integer;
        others |= states[place / form_bytes(form)] ^ generation;
        get(form, &result[i], data + place);
    }
    return others == 0 || execute_load(worker, load);
}

typedef struct {
    DType dtype;
    Handler *load_one, *load_row, *load_scattered, *store_one, *store_row;
} Shortcuts;

#define SHORTCUTS(name, form)                                                                      \
    static bool load_one_##name(Worker *worker, const Instruction *instruction) {                  \
        return load_row(worker, instruction, form, false);                                         \
    }                                                                                              \
    WIDE static bool load_row_##name(Worker *worker, const Instruction *instruction) {             \
        return load_row(worker, instruction, form, true);                                          \
    }                                                                                              \
    static bool load_scattered_##name(Worker *worker, const Instruction *instruction) {            \
        return load_scattered(worker, instruction, form);                                          \
    }                                                                                              \
    static bool store_one_##name(Worker *worker, const Instruction *instruction) {                 \
        return store_row(worker, instruction, form, false);                                        \
    }                                                                                              \
    WIDE static bool store_row_##name(Worker *worker, const Instruction *instruction) {            \
        return store_row(worker, instruction, form, true);                                         \
    }

SHORTCUTS(float32, AS_FLOAT32)
SHORTCUTS(float16, AS_FLOAT16)
SHORTCUTS(int32, AS_INT32)
SHORTCUTS(uint32, AS_UINT32)
SHORTCUTS(uint16, AS_UINT16)
SHORTCUTS(int8, AS_INT8)
SHORTCUTS(uint8, AS_UINT8)

#define ROW(name, code, bits)                                                                      \
    {                                                                                              \
        {code, bits, 1}, load_one_##name, load_row_##name, load_scattered_##name,                  \
            store_one_##name, store_row_##name                                                     \
    }

static const Shortcuts ROWS[] = {
    ROW(float32, DTYPE_FLOAT, 32), ROW(float16, DTYPE_FLOAT, 16), ROW(int32, DTYPE_INT, 32),
    ROW(uint32, DTYPE_UINT, 32),   ROW(uint16, DTYPE_UINT, 16),   ROW(int8, DTYPE_INT, 8),
    ROW(uint8, DTYPE_UINT, 8),
};

Handler *shortcut_for(const Instruction *instruction) {
    const MemoryAccess *access = instruction->access;
    const Allocation *allocation = access->allocation;
    const Shortcuts *row = NULL;
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        row = dtype_equal(ROWS[i].dtype, access->dtype) ? &ROWS[i] : row;
    if (!row || allocation->narrowest != allocation->widest || is_kept_sparse(allocation) ||
        access->owner || (is_watched(access) && !access->needs_no_record))
        return NULL;
    const bool has_copies = allocation->copy_count > 1;
    if (!instruction->varying)
        return access->writes ? row->store_one : row->load_one;
    if (has_copies ? allocation->copies == ONE_PER_LANE && !access->varying
                   : access->is_consecutive)
        return access->writes ? row->store_row : row->load_row;
    return !has_copies && !access->writes && access->varying ? row->load_scattered : NULL;
}
