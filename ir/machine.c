#include "ir/machine.h"

#include <stdlib.h>

#include "ir/op/op.h"

static const struct {
    const char *tag;
    ThreadAxis axis;
    const char *name, *short_name; // that printers and people give its variable
} AXES[] = {
    {"blockIdx.x", {THREAD_AXIS_BLOCK, 0}, "blockIdx_x", "bx"},
    {"blockIdx.y", {THREAD_AXIS_BLOCK, 1}, "blockIdx_y", "by"},
    {"blockIdx.z", {THREAD_AXIS_BLOCK, 2}, "blockIdx_z", "bz"},
    {"threadIdx.x", {THREAD_AXIS_THREAD, 0}, "threadIdx_x", "tx"},
    {"threadIdx.y", {THREAD_AXIS_THREAD, 1}, "threadIdx_y", "ty"},
    {"threadIdx.z", {THREAD_AXIS_THREAD, 2}, "threadIdx_z", "tz"},
    {"vthread.x", {THREAD_AXIS_VIRTUAL, 0}, "vthread_x", NULL},
    {"vthread.y", {THREAD_AXIS_VIRTUAL, 1}, "vthread_y", NULL},
    {"vthread.z", {THREAD_AXIS_VIRTUAL, 2}, "vthread_z", NULL},
    {"vthread", {THREAD_AXIS_VIRTUAL, NO_DIMENSION}, "vthread", NULL},
    {"cthread", {THREAD_AXIS_VIRTUAL, NO_DIMENSION}, "cthread", NULL},
    {"clusterCtaIdx.x", {THREAD_AXIS_CLUSTER, 0}, "clusterCtaIdx_x", NULL},
    {"clusterCtaIdx.y", {THREAD_AXIS_CLUSTER, 1}, "clusterCtaIdx_y", NULL},
    {"clusterCtaIdx.z", {THREAD_AXIS_CLUSTER, 2}, "clusterCtaIdx_z", NULL},
    {"preferredClusterCtaIdx.x", {THREAD_AXIS_CLUSTER, 0}, NULL, NULL},
    {"preferredClusterCtaIdx.y", {THREAD_AXIS_CLUSTER, 1}, NULL, NULL},
    {"preferredClusterCtaIdx.z", {THREAD_AXIS_CLUSTER, 2}, NULL, NULL},
};

static const ThreadAxis UNKNOWN_AXIS = {THREAD_AXIS_UNKNOWN, NO_DIMENSION};

ThreadAxis thread_axis_of(Text tag) {
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        if (text_is(tag, AXES[i].tag))
            return AXES[i].axis;
    return UNKNOWN_AXIS;
}

Text thread_axis_tag(ThreadAxis axis) {
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        if (AXES[i].axis.kind == axis.kind && AXES[i].axis.dimension == axis.dimension)
            return text_of(AXES[i].tag);
    return (Text){0};
}

void thread_axis_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        suggestion_offer(suggestion, text_of(AXES[i].tag));
}

// Whether `name` is `stem`, with or without suffixes such as the _1 that a printer adds.
static bool has_stem(Text name, const char *stem) {
    if (!stem || !text_starts_with(name, stem))
        return false;
    for (size_t i = strlen(stem); i < name.length; i++)
        if (name.bytes[i] != '_' && (name.bytes[i] < '0' || name.bytes[i] > '9'))
            return false;
    return true;
}

ThreadAxis var_thread_axis(const Var *var) {
    if (var->thread.length > 0)
        return thread_axis_of(var->thread);
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        if (has_stem(var->name, AXES[i].name) || has_stem(var->name, AXES[i].short_name))
            return AXES[i].axis;
    return UNKNOWN_AXIS;
}

bool stmt_thread_binding(const Stmt *stmt, ThreadBinding *binding) {
    if (stmt->kind == STMT_LAUNCH) {
        *binding = (ThreadBinding){var_thread_axis(stmt->launch.var), stmt->launch.var, NULL,
                                   stmt->launch.extent, stmt->launch.body};
        return true;
    }
    if (stmt->kind != STMT_FOR || stmt->loop.kind != LOOP_THREAD)
        return false;
    const Loop *loop = &stmt->loop;
    *binding = (ThreadBinding){thread_axis_of(loop->thread), loop->var, loop->min, loop->extent,
                               loop->body};
    return true;
}

ScopeId scope_id_of(const Stmt *scope_ids) {
    enum { WARPGROUP_SIZE = 4 * WARP_SIZE };
    static const struct {
        const char *name;
        ScopeId id;
    } ids[] = {
        {"cluster_id", {A_CLUSTER, THE_GRID}},
        {"cta_id", {A_BLOCK, THE_GRID}},
        {"cta_id_in_cluster", {A_BLOCK, A_CLUSTER}},
        {"cta_id_in_pair", {A_BLOCK, A_PAIR_OF_BLOCKS}},
        {"warpgroup_id", {WARPGROUP_SIZE, A_BLOCK}},
        {"warp_id", {WARP_SIZE, A_BLOCK}},
        {"warp_id_in_wg", {WARP_SIZE, WARPGROUP_SIZE}},
        {"thread_id", {1, A_BLOCK}},
        {"thread_id_in_wg", {1, WARPGROUP_SIZE}},
        {"lane_id", {1, WARP_SIZE}},
    };
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (strcmp(scope_ids->scope_ids.call->call.op->name, ids[i].name) == 0)
            return ids[i].id;
    abort(); // every row with the role OP_SCOPE_ID is above
}

bool tiles_are_dealt_out(const Function *function) {
    return dict_get(function->attributes, TEXT("tl.has_tma")) != NULL;
}

bool binds_thread_placeholder(const Stmt *stmt) {
    return stmt->kind == STMT_BIND && stmt->bind.value->kind == EXPR_CALL &&
           strcmp(stmt->bind.value->call.op->name, "launch_thread_idx") == 0;
}
