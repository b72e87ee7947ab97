// Which allocation of the source lives where in the allocations of the result. Names, order and
// offsets may all have changed, so this is learnt from the accesses: the first one that the two
// functions have in common makes a source allocation the tenant of a host, at a fixed distance.
// Tenants that share bytes are then watched, so that none overwrites a value that another needs.
#ifndef ANALYSIS_EVAL_TENANCY_H
#define ANALYSIS_EVAL_TENANCY_H

#include "analysis/eval/machine.h"

typedef struct Tenant Tenant;

// The note of an allocation of the source.
struct Tenant {
    Storage *storage;
    Storage *host;    // NULL until it is known
    int64_t distance; // in bits, from the start of the host
    int64_t written_at, overwritten_at;
    const Tenant *overwriter;
    bool escaped; // a pointer to it has left the function
};

// The note of an allocation of the result. Of the tenants that one definition made, it keeps the
// last.
typedef struct {
    VECTOR(Tenant *) tenants;
    const Tenant *last_writer;
} Host;

Tenant *tenant_of(Arena *arena, Storage *source);
Host *host_of(Arena *arena, Storage *result);

// Each function below returns NULL, or says what is wrong.

// Makes the source's allocation a tenant, so that the two pointers name one place.
const char *tenant_move_in(Machine *machine, Value source, Value result, bool may_share);

const char *tenant_write(Machine *machine, Tenant *tenant);

// `written_at` is when the place was written, or 0 if that is not known.
const char *tenant_read(Machine *machine, const Tenant *tenant, int64_t written_at);

#endif
