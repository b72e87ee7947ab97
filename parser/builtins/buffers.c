// The ways to make a buffer: as a parameter, an allocation, a declaration or a match.
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "ir/visit.h"
#include "parser/builtins/builtins.h"
#include "parser/builtins/fields.h"
#include "parser/builtins/storage.h"
#include "parser/elaborate/frames.h"
#include "parser/elaborate/signature.h"

#define LEADING_FIELDS "dtype=, data=, strides=, elem_offset=, "
#define TRAILING_FIELDS                                                                            \
    "scope=, align=, offset_factor=, buffer_type=, axis_separators=, layout=, allocated_addr="
#define ALL_FIELDS "shape, " LEADING_FIELDS "byte_offset=, " TRAILING_FIELDS
#define BLOCK_FIELDS LEADING_FIELDS TRAILING_FIELDS

// Puts the arguments of a function that takes no byte_offset in the places of all the fields.
static void spread_fields(const Value *given, Value fields[FIELD_COUNT]) {
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = i == FIELD_BYTE_OFFSET ? value_of_kind(VALUE_ABSENT)
                                           : given[i - (i > FIELD_BYTE_OFFSET)];
}

static bool is_same_size(Context *context, const Buffer *a, const Buffer *b) {
    if (expr_lists_same(a->shape, b->shape))
        return true;
    for (size_t i = 0; i < b->shape.count; i++)
        if (b->shape.items[i]->kind != EXPR_INT)
            return false;
    return extents_equal(context, extents_product(context, a->shape),
                         extents_product(context, b->shape));
}

// T.allocate makes storage, and a buffer over it gives that a name and a shape. The two are now one
// statement, so the first buffer that covers the storage exactly takes its place.
static Buffer *take_over_allocation(Elaborator *elaborator, const Buffer *view) {
    const Buffer *parent = buffer_parent(view);
    Buffer *storage = parent ? pointer_map_get(&elaborator->raw_allocations, parent) : NULL;
    if (!storage || !dtype_equal(storage->dtype, view->dtype) || view->strides.count > 0 ||
        !expr_is_int(view->elem_offset, 0) || (view->layout && !view->default_layout) ||
        !is_same_size(elaborator->context, storage, view))
        return NULL;
    pointer_map_put(elaborator->arena, &elaborator->raw_allocations, parent, NULL);
    const Buffer before = *storage;
    *storage = *view;
    storage->origin = BUFFER_ALLOCATED;
    storage->data = NULL;
    storage->scope = before.scope;
    storage->span = before.span;
    storage->id = before.id;
    return storage;
}

// The free buffer whose fragments this frame describes, if nothing stands in the frame yet.
static const Buffer *described_fragment(const Frame *frame) {
    const Stmt *header = &frame->header;
    if (frame->kind != FRAME_STATEMENT || header->kind != STMT_ATTR || frame->body.count > 0 ||
        !header->attr.node || !text_starts_with(header->attr.key, "fragment_"))
        return NULL;
    const Buffer *buffer = expr_named_buffer(header->attr.node);
    return buffer && buffer->origin == BUFFER_FREE && !buffer->data ? buffer : NULL;
}

// TVM's InferFragment puts attributes round an allocation alone, which outlives them. Its printer
// then declares the buffer a first time for the attributes. The allocation moves in front of them.
static bool allocate_before_attributes(Elaborator *elaborator, const Buffer *buffer,
                                       const Expr *annotations) {
    Frame *inner = elaborator->frame;
    const Buffer *named = inner ? described_fragment(inner) : NULL;
    if (!named || buffer->origin != BUFFER_ALLOCATED || !text_equal(named->scope, buffer->scope) ||
        !dtype_equal(named->dtype, buffer->dtype) || !expr_lists_same(named->shape, buffer->shape))
        return false;
    while (described_fragment(elaborator->frame) == named)
        elaborator->frame = elaborator->frame->outer;
    emit(elaborator, (Stmt){STMT_BUFFER, .definition = {buffer, annotations}});
    elaborator->frame = inner;
    rewriter_replace_buffer(&elaborator->signature->late_changes, buffer, buffer);
    rewriter_replace_buffer(&elaborator->signature->late_changes, named, buffer);
    elaborator->signature->has_late_changes = true;
    return true;
}

static Value define(Elaborator *elaborator, Buffer *buffer, const Expr *annotations) {
    if (!buffer)
        return value_of_kind(VALUE_INVALID);
    if (allocate_before_attributes(elaborator, buffer, annotations))
        return value_of_new_buffer(buffer);
    Buffer *storage = take_over_allocation(elaborator, buffer);
    return storage ? value_of_new_buffer(storage) : emit_buffer(elaborator, buffer, annotations);
}

static Value run_decl_buffer(Elaborator *elaborator, const Arguments *arguments) {
    const Value *fields = arguments->values;
    const bool in_tensor_memory =
        fields[FIELD_SCOPE].kind == VALUE_STRING && text_is(fields[FIELD_SCOPE].text, "tmem");
    const bool has_data = value_is_given(fields[FIELD_DATA]);
    if (in_tensor_memory && !has_data && !value_is_given(fields[FIELD_ALLOCATED_ADDR]))
        return refuse(elaborator, arguments->call->span,
                      "a declaration in \"tmem\" needs allocated_addr");
    const Buffer draft = {.origin =
                              has_data || in_tensor_memory ? BUFFER_DECLARED : BUFFER_ALLOCATED};
    return define(elaborator, buffer_from_fields(elaborator, draft, fields), NULL);
}

static bool has_unallocated_data(const Value *fields) {
    return fields[FIELD_DATA].kind == VALUE_EXPR && unallocated_storage(fields[FIELD_DATA].expr);
}

// In a body, and over storage, it is the undeclared alias of older dialects.
static Value run_buffer(Elaborator *elaborator, const Arguments *arguments) {
    if (elaborator->frame && value_is_given(arguments->values[FIELD_DATA]) &&
        !has_unallocated_data(arguments->values))
        return run_decl_buffer(elaborator, arguments);
    Buffer *buffer =
        buffer_from_fields(elaborator, (Buffer){.origin = BUFFER_FREE}, arguments->values);
    if (!buffer)
        return value_of_kind(VALUE_INVALID);
    Value value = value_of_new_buffer(buffer);
    value.is_free = true;
    return value;
}

typedef enum { IN_GLOBAL, IN_SHARED, IN_LOCAL, IN_TMEM } DefaultScope;

static Text scope_name(int variant) {
    static const char *const NAMES[] = {
        [IN_GLOBAL] = "global", [IN_SHARED] = "shared", [IN_LOCAL] = "local", [IN_TMEM] = "tmem"};
    return text_of(NAMES[variant]);
}

bool read_allocation_annotations(Elaborator *elaborator, Value dict, const Expr **result) {
    if (dict.kind == VALUE_DICT) {
        Value *items =
            arena_copy(elaborator->arena, dict.items.items, dict.items.count * sizeof dict);
        for (size_t i = 1; i < dict.items.count; i += 2)
            if (value_is_number(items[i]))
                items[i] = value_of_expr(value_to_expr(elaborator, items[i]));
        dict.items.items = items;
    }
    return value_to_annotations(elaborator, dict, result);
}

static bool has_no_data(Elaborator *elaborator, const Value *fields) {
    if (value_is_given(fields[FIELD_DATA]))
        refuse(elaborator, fields[FIELD_DATA].span,
               "an allocation owns its storage; to use other data, write T.decl_buffer");
    return !value_is_given(fields[FIELD_DATA]);
}

static Value run_alloc_buffer(Elaborator *elaborator, const Arguments *arguments) {
    Value fields[FIELD_COUNT + 1]; // and the annotations
    memcpy(fields, arguments->values, sizeof fields);
    // In 0.24 the dtype was followed by the scope and the annotations.
    if (fields[FIELD_DATA].kind == VALUE_STRING && !value_is_given(fields[FIELD_SCOPE])) {
        fields[FIELD_SCOPE] = fields[FIELD_DATA];
        fields[FIELD_DATA].kind = VALUE_ABSENT;
        if (fields[FIELD_STRIDES].kind == VALUE_DICT) {
            fields[FIELD_COUNT] = fields[FIELD_STRIDES];
            fields[FIELD_STRIDES].kind = VALUE_ABSENT;
        }
    }
    const Expr *annotations = NULL;
    if (!has_no_data(elaborator, fields) ||
        !read_allocation_annotations(elaborator, fields[FIELD_COUNT], &annotations))
        return value_of_kind(VALUE_INVALID);
    const Buffer draft = {.origin = BUFFER_ALLOCATED, .scope = scope_name(arguments->variant)};
    return define(elaborator, buffer_from_fields(elaborator, draft, fields), annotations);
}

static Value run_allocate(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    bool always = true;
    if (value_is_given(given[3]) && (!value_to_bool(elaborator, given[3], &always) || !always))
        return always ? value_of_kind(VALUE_INVALID)
                      : refuse(elaborator, given[3].span, "an allocation can have no condition");
    const Value fields[FIELD_COUNT] = {
        [FIELD_SHAPE] = given[0], [FIELD_DTYPE] = given[1], [FIELD_SCOPE] = given[2]};
    Buffer *storage = buffer_from_fields(elaborator, (Buffer){.origin = BUFFER_ALLOCATED}, fields);
    const Expr *annotations = NULL;
    if (!storage || !read_allocation_annotations(elaborator, given[4], &annotations))
        return value_of_kind(VALUE_INVALID);
    emit_buffer(elaborator, storage, annotations);
    pointer_map_put(elaborator->arena, &elaborator->raw_allocations, storage, storage);
    Value pointer = value_of_expr(expr_data(elaborator->context, storage));
    pointer.name = &storage->name;
    return pointer;
}

// A pointer that an attribute names before its allocation becomes the data of a free buffer.
static void name_storage(Elaborator *elaborator, Value *fields) {
    const Var *pointer = fields[FIELD_DATA].expr->var;
    const Expr *data = pointer_map_get(&elaborator->signature->late_changes.vars, pointer);
    if (!data && !signature_defines(elaborator, pointer)) {
        Buffer *storage = buffer_from_fields(elaborator, (Buffer){.origin = BUFFER_FREE}, fields);
        if (!storage)
            return;
        storage->name = pointer->name;
        storage->data = NULL;
        signature_replace_pointer(elaborator, pointer, storage);
        data = expr_data(elaborator->context, storage);
    }
    if (data)
        fields[FIELD_DATA].expr = data;
}

// TVM's printer gives an allocation `data` when it has met the storage before: see storage.h.
static Value run_block_alloc_buffer(Elaborator *elaborator, const Arguments *arguments) {
    Value fields[FIELD_COUNT];
    spread_fields(arguments->values, fields);
    if (!require_body(elaborator))
        return value_of_kind(VALUE_INVALID);
    if (!elaborator->s_tir)
        return refuse(elaborator, arguments->call->callee,
                      "only a function with s_tir=True has block buffers; write T.alloc_buffer");
    const Value *data = &fields[FIELD_DATA];
    if (value_is_expr(*data, EXPR_VAR))
        name_storage(elaborator, fields);
    if (value_is_expr(*data, EXPR_DATA) && data->expr->buffer->origin == BUFFER_ALLOCATED) {
        const Buffer alias = {.origin = BUFFER_DECLARED};
        return define(elaborator, buffer_from_fields(elaborator, alias, fields), NULL);
    }
    const bool was_named = has_unallocated_data(fields);
    const Buffer draft = {.origin = was_named ? BUFFER_FREE : BUFFER_ALLOCATED};
    Buffer *buffer = was_named || has_no_data(elaborator, fields)
                         ? buffer_from_fields(elaborator, draft, fields)
                         : NULL;
    if (!buffer)
        return value_of_kind(VALUE_INVALID);
    elaborator->signature->has_named_storage |= was_named;
    BlockDraft *block = block_for_clause(elaborator, &elaborator->signature->root);
    VECTOR_PUSH(elaborator->arena, &block->allocated, buffer);
    return value_of_new_buffer(buffer);
}

// With no shape, a match has the extents and the dtype of its region.
static Buffer draft_of_match(Elaborator *elaborator, const Expr *region, bool has_shape) {
    Buffer draft = {.origin = BUFFER_MATCHED, .region = region};
    if (has_shape)
        return draft;
    const ExprList ranges = region->access.indices;
    const Expr **extents = ARENA_ARRAY(elaborator->arena, const Expr *, ranges.count);
    for (size_t i = 0; i < ranges.count; i++)
        extents[i] = ranges.items[i]->range.extent;
    draft.shape = (ExprList){extents, ranges.count};
    draft.dtype = region->access.buffer->dtype;
    return draft;
}

static Buffer *match_region(Elaborator *elaborator, Value source, Value *fields) {
    BlockDraft *block = block_for_clause(elaborator, NULL);
    const Expr *region = value_to_region(elaborator, source);
    if (expr_is_invalid(region))
        return NULL;
    if (!block) {
        refuse(elaborator, source.span, "a region can be matched only in a block");
        return NULL;
    }
    if (!value_is_given(fields[FIELD_SHAPE]))
        fields[FIELD_SHAPE].kind = fields[FIELD_DTYPE].kind = VALUE_ABSENT;
    Buffer *buffer = buffer_from_fields(
        elaborator, draft_of_match(elaborator, region, value_is_given(fields[FIELD_SHAPE])),
        fields);
    if (buffer)
        VECTOR_PUSH(elaborator->arena, &block->matched, buffer);
    return buffer;
}

static Buffer *match_parameter(Elaborator *elaborator, Value handle, const Value *fields) {
    if (!value_is_given(fields[FIELD_SHAPE])) {
        refuse(elaborator, elaborator->context->span, "the buffer of a parameter needs a shape");
        return NULL;
    }
    Buffer *buffer = buffer_from_fields(elaborator, (Buffer){.origin = BUFFER_MATCHED}, fields);
    if (!buffer)
        return NULL;
    buffer->origin = BUFFER_PARAMETER;
    if (signature_match(elaborator, handle.expr->var, buffer))
        return buffer;
    refuse(elaborator, handle.span, "'%.*s' is not a T.handle parameter that is still unmatched",
           TEXT_ARGS(handle.expr->var->name));
    return NULL;
}

static Value run_match_buffer(Elaborator *elaborator, const Arguments *arguments) {
    const Value source = arguments->values[0];
    Value fields[FIELD_COUNT];
    spread_fields(&arguments->values[1], fields);
    if (!require_body(elaborator))
        return value_of_kind(VALUE_INVALID);
    Buffer *buffer = value_is_expr(source, EXPR_VAR) ? match_parameter(elaborator, source, fields)
                                                     : match_region(elaborator, source, fields);
    if (!buffer)
        return value_of_kind(VALUE_INVALID);
    // Here `data` only gives the pointer a name.
    if (buffer->data && buffer->data->kind == EXPR_VAR)
        signature_replace_pointer(elaborator, buffer->data->var, buffer);
    buffer->data = NULL;
    return value_of_new_buffer(buffer);
}

// Up to v0.11 a lowered function had flat parameters, and kept their shapes on the side.
static Value run_preflattened(Elaborator *elaborator, const Arguments *arguments) {
    const Value flat = arguments->values[0];
    Value fields[FIELD_COUNT];
    spread_fields(&arguments->values[1], fields);
    fields[FIELD_DATA].kind = VALUE_ABSENT;
    Buffer *shaped =
        require_body(elaborator)
            ? buffer_from_fields(elaborator, (Buffer){.origin = BUFFER_PARAMETER}, fields)
            : NULL;
    if (!shaped)
        return value_of_kind(VALUE_INVALID);
    if (flat.kind != VALUE_BUFFER || !signature_reshape(elaborator, flat.buffer, shaped))
        return refuse(elaborator, flat.span, "expected a buffer parameter");
    return value_of_kind(VALUE_NONE);
}

static Value scalar_from_fields(Elaborator *elaborator, Buffer draft, Value *fields) {
    Context *context = elaborator->context;
    draft.shape = EXPR_LIST_OF(context, fold_integer(context, 1));
    fields[FIELD_LAYOUT] =
        value_of_expr(expr_layout(context, layout_row_major(context, draft.shape)));
    Buffer *buffer = buffer_from_fields(elaborator, draft, fields);
    if (!buffer)
        return value_of_kind(VALUE_INVALID);
    emit_buffer(elaborator, buffer, NULL);
    Value scalar = value_of_expr(load_first(elaborator, buffer));
    scalar.name = &buffer->name;
    return scalar;
}

Value emit_scalar(Elaborator *elaborator, DType dtype, Text scope) {
    Value fields[FIELD_COUNT] = {0};
    const Buffer draft = {.origin = BUFFER_ALLOCATED, .dtype = dtype, .scope = scope};
    return scalar_from_fields(elaborator, draft, fields);
}

static Value run_alloc_scalar(Elaborator *elaborator, const Arguments *arguments) {
    Value fields[FIELD_COUNT] = {
        [FIELD_DTYPE] = arguments->values[0], [FIELD_SCOPE] = arguments->values[1]};
    const Buffer draft = {.origin = BUFFER_ALLOCATED, .scope = scope_name(arguments->variant)};
    return scalar_from_fields(elaborator, draft, fields);
}

static Value run_decl_scalar(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    Value fields[FIELD_COUNT] = {[FIELD_DTYPE] = given[0],
                                 [FIELD_DATA] = given[1],
                                 [FIELD_SCOPE] = given[2],
                                 [FIELD_ELEM_OFFSET] = given[3],
                                 [FIELD_BYTE_OFFSET] = given[4]};
    const BufferOrigin origin = value_is_given(given[1]) ? BUFFER_DECLARED : BUFFER_ALLOCATED;
    return scalar_from_fields(elaborator, (Buffer){.origin = origin}, fields);
}

Value emit_local_array(Elaborator *elaborator, Value dtype, Value shape) {
    const Value fields[FIELD_COUNT] = {[FIELD_SHAPE] = shape, [FIELD_DTYPE] = dtype};
    const Buffer draft = {.origin = BUFFER_ALLOCATED, .scope = TEXT("local")};
    return define(elaborator, buffer_from_fields(elaborator, draft, fields), NULL);
}

static const Builtin ROWS[] = {
    {"Buffer", ALL_FIELDS, run_buffer, 0},
    {"alloc_buffer", ALL_FIELDS ", annotations=", run_alloc_buffer, IN_GLOBAL},
    {"alloc_local", ALL_FIELDS ", annotations=", run_alloc_buffer, IN_LOCAL},
    {"alloc_scalar", "dtype=, scope=", run_alloc_scalar, IN_GLOBAL},
    {"alloc_shared", ALL_FIELDS ", annotations=", run_alloc_buffer, IN_SHARED},
    {"allocate", "extents, dtype, scope=, condition=, annotations=", run_allocate, 0},
    {"decl_buffer", ALL_FIELDS, run_decl_buffer, 0},
    {"decl_scalar", "dtype, data, scope, elem_offset=, byte_offset=", run_decl_scalar, 0},
    {"local_scalar", "dtype=, *, scope=", run_alloc_scalar, IN_LOCAL},
    {"match_buffer", "param, shape=, " BLOCK_FIELDS, run_match_buffer, 0},
    {"preflattened_buffer", "postflattened, shape, " BLOCK_FIELDS, run_preflattened, 0},
    {"sblock_alloc_buffer", "shape, " BLOCK_FIELDS, run_block_alloc_buffer, 0},
    {"shared_scalar", "dtype=, *, scope=", run_alloc_scalar, IN_SHARED},
    {"tmem", ALL_FIELDS ", annotations=", run_alloc_buffer, IN_TMEM},
};

BuiltinList buffer_builtins(void) {
    return TABLE_OF(ROWS);
}
