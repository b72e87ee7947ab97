// The release after 0.27 has no T.attr. What the attributes of a GPU kernel said, it says with a
// call or a scope of its own, and the reader turns each back into the attribute.
#include "ir/fold.h"
#include "ir/machine.h"
#include "ir/op/effects.h"
#include "printer/script/printer.h"

// T.Lambda([T.float32, T.float32], lambda x, y: (x + y,))
static void print_typed_lambda(Printer *printer, const Expr *lambda) {
    const VarList parameters = lambda->lambda.parameters;
    PUT(printer, "T.Lambda([");
    for (size_t i = 0; i < parameters.count; i++) {
        print_separator(printer, i);
        print_type(printer, parameters.items[i]->type);
    }
    PUT(printer, "], ");
    Context *context = printer->context;
    const Expr *body = lambda->lambda.body;
    if (body->kind != EXPR_TUPLE)
        body = expr_sequence(context, EXPR_TUPLE, EXPR_LIST_OF(context, body));
    print_value(printer, expr_lambda(context, parameters, body));
    PUT(printer, ")");
}

static bool is_reducer(const Expr *node) {
    return node && node->kind == EXPR_CALL && strcmp(node->call.op->name, "comm_reducer") == 0;
}

static bool print_allreduce(Printer *printer, const Stmt *attr) {
    Allreduce allreduce;
    if (!is_reducer(attr->attr.node) || attr->attr.body.count != 1 ||
        attr->attr.body.items[0]->kind != STMT_EVALUATE ||
        !call_as_allreduce(attr->attr.body.items[0]->value, &allreduce))
        return false;
    const ExprList reducer = attr->attr.node->call.arguments;
    begin_statement(printer, attr->span);
    PUT(printer, "T.gpu_thread_allreduce(");
    print_typed_lambda(printer, reducer.items[0]);
    PUT(printer, ", ");
    print_tuple(printer, reducer.items[1]->items);
    PUT(printer, ", ");
    print_tuple(printer, allreduce.values);
    PUT(printer, ", ");
    print_value(printer, allreduce.condition);
    PUT(printer, ", ");
    print_tuple(printer, allreduce.results);
    PUT(printer, ", ");
    print_tuple(printer, allreduce.threads);
    PUT(printer, ")");
    print_trailing_comment(printer, attr->span);
    return true;
}

// Each scope id is a call. The first three take a dimension, and their extents are the launch.
static const struct {
    const char *scope_id, *call, *field;
} IDS[] = {
    {"cta_id", "block_idx", "grid"},
    {"thread_id", "thread_idx", "block"},
    {"cta_id_in_cluster", "cluster_cta_id", "cluster"},
    {"cluster_id", "cluster_id", NULL},
    {"cta_id_in_pair", "cta_pair_id", NULL},
    {"lane_id", "lane_id", NULL},
    {"thread_id_in_wg", "thread_in_warpgroup", NULL},
    {"warp_id", "warp_id", NULL},
    {"warp_id_in_wg", "warp_in_warpgroup", NULL},
    {"warpgroup_id", "warpgroup_id", NULL},
};

enum { ID_GRID, ID_BLOCK, ID_CLUSTER, LAUNCH_LEVELS, IDS_WITH_DIMENSION };

typedef struct {
    ExprList extents[LAUNCH_LEVELS];
    ExprVector values, names, kernel_attributes;
    StmtList body;
} DeviceEntry;

static size_t id_row(const Stmt *ids) {
    size_t row = 0;
    while (row < COUNT_OF(IDS) &&
           strcmp(IDS[row].scope_id, ids->scope_ids.call->call.op->name) != 0)
        row++;
    return row;
}

// Lets the variables be known by the calls that give them, and notes what their extents say.
static void bind_scope_ids(Printer *printer, DeviceEntry *entry, const Stmt *ids) {
    Context *context = printer->context;
    const size_t row = id_row(ids);
    const VarList vars = ids->scope_ids.vars;
    const ExprList arguments = ids->scope_ids.call->call.arguments;
    if (row == COUNT_OF(IDS) || arguments.count > 1 ||
        vars.count > (row < IDS_WITH_DIMENSION ? THREAD_DIMENSIONS : 1)) {
        note_lack(printer, "such T.", ids->scope_ids.call->call.op->name, ids->span);
        return;
    }
    for (size_t i = 0; i < vars.count; i++)
        bind_path(printer, printer->frame, vars.items[i],
                  row < IDS_WITH_DIMENSION
                      ? arena_format(&context->arena, "T.cuda.%s(\"%c\")", IDS[row].call, "xyz"[i])
                      : arena_format(&context->arena, "T.cuda.%s()", IDS[row].call));
    if (arguments.count == 0 || arguments.items[0]->kind != EXPR_LIST ||
        arguments.items[0]->items.count == 0)
        return;
    const ExprList extents = arguments.items[0]->items;
    const ScopeId id = scope_id_of(ids);
    if (row < LAUNCH_LEVELS)
        entry->extents[row] = extents;
    else if (id.whole == A_BLOCK && entry->extents[ID_BLOCK].count == 0)
        entry->extents[ID_BLOCK] = EXPR_LIST_OF(
            context, fold_mul(context, extents.items[0], fold_integer(context, id.part)));
}

static bool is_kernel_attribute(Text name) {
    return text_is(name, "min_blocks_per_sm") || text_is(name, "max_blocks_per_cluster") ||
           text_is(name, "max_registers_per_thread") || text_is(name, "required_block_size");
}

static void add_field(Context *context, DeviceEntry *entry, Text name, const Expr *value) {
    const Expr *key = expr_string(context, name);
    if (is_kernel_attribute(name) && expr_is_constant(value)) {
        VECTOR_PUSH(&context->arena, &entry->kernel_attributes,
                    expr_entry(context, key, expr_unary(context, EXPR_PLAIN, value)));
    } else {
        VECTOR_PUSH(&context->arena, &entry->names, key);
        VECTOR_PUSH(&context->arena, &entry->values, value);
    }
}

static const Stmt *only_cuda_attribute(StmtList body) {
    const Stmt *only = body.count == 1 ? body.items[0] : NULL;
    return only && only->kind == STMT_ATTR && text_starts_with(only->attr.key, "cuda.") ? only
                                                                                        : NULL;
}

static DeviceEntry gather_entry(Printer *printer, const Stmt *attr) {
    Context *context = printer->context;
    DeviceEntry entry = {0};
    StmtList body = attr->attr.body;
    while (only_cuda_attribute(body))
        body = body.items[0]->attr.body;
    StmtVector rest = {0};
    for (size_t i = 0; i < body.count; i++) {
        if (body.items[i]->kind == STMT_SCOPE_IDS)
            bind_scope_ids(printer, &entry, body.items[i]);
        else
            VECTOR_PUSH(&context->arena, &rest, body.items[i]);
    }
    entry.body = LIST_OF(StmtList, rest);
    if (entry.extents[ID_BLOCK].count == 0)
        note_lack(printer, "", "launch without a number of threads", span_head(attr->span));
    for (size_t level = 0; level < LAUNCH_LEVELS; level++) {
        const ExprList extents = entry.extents[level];
        for (size_t i = 0; i < THREAD_DIMENSIONS && (level != ID_CLUSTER || extents.count > 0); i++)
            add_field(context, &entry,
                      arena_format(&context->arena, "%s.%c", IDS[level].field, "xyz"[i]),
                      i < extents.count ? extents.items[i] : fold_integer(context, 1));
    }
    for (const Stmt *field = attr; (field = only_cuda_attribute(field->attr.body));)
        add_field(context, &entry, text_after(field->attr.key, strlen("cuda.")), field->attr.value);
    return entry;
}

static void print_device_entry(Printer *printer, const Stmt *attr) {
    begin_statement(printer, span_head(attr->span));
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    const DeviceEntry entry = gather_entry(printer, attr);
    PUT(printer, "with T.device_entry(");
    print_values(printer, LIST_OF(ExprList, entry.values));
    PUT(printer, ", attrs={\"cuda.kernel_attrs\": {");
    print_values(printer, LIST_OF(ExprList, entry.kernel_attributes));
    PUT(printer, "}, \"cuda.launch_fields\": ");
    print_list(printer, LIST_OF(ExprList, entry.names));
    PUT(printer, "}):");
    finish_suite(printer, attr->span, entry.body, NULL);
}

static void print_region(Printer *printer, const Stmt *attr, const char *opening,
                         ExprList arguments, StmtList body) {
    begin_statement(printer, span_head(attr->span));
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    write_string(printer->out, opening);
    print_values(printer, arguments);
    PUT(printer, "):");
    finish_suite(printer, attr->span, body, NULL);
}

bool print_attribute_as_next(Printer *printer, const Stmt *attr) {
    const StmtList body = attr->attr.body;
    const Stmt *inner = body.count == 1 && body.items[0]->kind == STMT_ATTR ? body.items[0] : NULL;
    if (text_is(attr->attr.key, "tirx.device_entry"))
        print_device_entry(printer, attr);
    else if (text_is(attr->attr.key, "compute_scope"))
        print_region(printer, attr, "with T.compute_scope(", (ExprList){&attr->attr.value, 1},
                     body);
    else if (text_is(attr->attr.key, "device_id") && inner &&
             text_is(inner->attr.key, "device_type"))
        print_region(printer, attr, "with T.device_context(",
                     EXPR_LIST_OF(printer->context, inner->attr.value, attr->attr.value),
                     inner->attr.body);
    else
        return print_allreduce(printer, attr);
    return true;
}
