#include "analysis/eval/tenancy.h"

#include <inttypes.h>

Tenant *tenant_of(Arena *arena, Storage *source) {
    if (!source->note)
        source->note = arena_copy(arena, &(Tenant){.storage = source}, sizeof(Tenant));
    return source->note;
}

Host *host_of(Arena *arena, Storage *result) {
    if (!result->note)
        result->note = ARENA_NEW(arena, Host);
    return result->note;
}

static const char *say(Machine *machine, const Storage *subject, const char *verb,
                       const Storage *object) {
    return arena_format(machine->arena, "'%.*s' %s '%.*s'", TEXT_ARGS(subject->name), verb,
                        TEXT_ARGS(object->name))
        .bytes;
}

static const char *check_room(Machine *machine, const Storage *source, const Storage *host,
                              int64_t distance) {
    if (!text_equal(source->buffer->scope, host->buffer->scope))
        return say(machine, source, "has moved to another scope, in", host);
    if (host->concurrency < source->concurrency)
        return say(machine, source, "was private to a parallel loop, whose iterations now share",
                   host);
    const int64_t end = checked_add(distance, source->bits);
    if (distance < 0 || (host->bits > 0 && end > host->bits))
        return arena_format(machine->arena,
                            "'%.*s' needs bytes %" PRId64 " to %" PRId64
                            " of '%.*s', which has %" PRId64,
                            TEXT_ARGS(source->name), distance / 8, end / 8, TEXT_ARGS(host->name),
                            host->bits / 8)
            .bytes;
    return NULL;
}

const char *tenant_move_in(Machine *machine, Value source, Value result, bool may_share) {
    Tenant *tenant = tenant_of(machine->arena, source.storage);
    Host *host = host_of(machine->arena, result.storage);
    if (!may_share && host->tenants.count > 0)
        return say(machine, source.storage, "shares its storage with",
                   host->tenants.items[0]->storage);
    tenant->host = result.storage;
    tenant->distance = may_share ? result.integer - source.integer : 0;
    host->last_writer = NULL;

    size_t slot = 0;
    while (slot < host->tenants.count &&
           host->tenants.items[slot]->storage->buffer != source.storage->buffer)
        slot++;
    machine_spend(machine, (int64_t)slot / 8);
    if (slot == host->tenants.count)
        VECTOR_PUSH(machine->arena, &host->tenants, tenant);
    host->tenants.items[slot] = tenant;
    return check_room(machine, source.storage, result.storage, tenant->distance);
}

static bool overlap(const Tenant *a, const Tenant *b) {
    return a != b && a->distance < checked_add(b->distance, b->storage->bits) &&
           b->distance < checked_add(a->distance, a->storage->bits);
}

// A write spoils the whole of every tenant that shares a byte with the writer. That holds a plan to
// the lives of whole buffers, which a sample of iterations can see as well as a full run.
const char *tenant_write(Machine *machine, Tenant *tenant) {
    Host *host = host_of(machine->arena, tenant->host);
    tenant->written_at = machine->clock + 1;
    if (host->last_writer == tenant)
        return NULL;
    host->last_writer = tenant;
    machine_spend(machine, (int64_t)host->tenants.count / 8);
    for (size_t i = 0; i < host->tenants.count; i++) {
        Tenant *other = host->tenants.items[i];
        if (!overlap(tenant, other))
            continue;
        if (other->escaped && machine->clock < other->storage->open_until)
            return say(machine, tenant->storage, "overwrites, after its address has escaped,",
                       other->storage);
        if (text_starts_with(other->storage->buffer->scope, "shared"))
            return say(machine, tenant->storage,
                       "reuses bytes that other threads may still read in", other->storage);
        other->overwritten_at = tenant->written_at;
        other->overwriter = tenant;
    }
    return NULL;
}

const char *tenant_read(Machine *machine, const Tenant *tenant, int64_t written_at) {
    const int64_t since = written_at ? written_at : tenant->written_at;
    if (since == 0 || tenant->overwritten_at <= since)
        return NULL;
    return say(machine, tenant->overwriter->storage, "has overwritten a live value of",
               tenant->storage);
}
