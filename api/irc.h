// libirc: reads, builds, lowers, checks, runs, compares and prints the tensor programs of
// TVMScript.
//
// Memory   Everything that a call returns belongs to its context, never changes, and lasts until
//          irc_context_free. Arguments are copied. Handles of two contexts must not be mixed.
// Errors   A call that fails returns NULL or false, and leaves a message in the context. Given a
//          NULL handle it fails too, so calls can be nested and checked once, at the end. Nothing
//          aborts, exits or prints.
// Threads  Contexts share no state. A context is for one thread at a time.
// Dtypes   are spelled as in script: "float32", "int64", "bool", "float16x4".
#ifndef IRC_H
#define IRC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct IrcContext IrcContext;
typedef struct IrcModule IrcModule;
typedef struct IrcFunction IrcFunction;
typedef struct IrcBuilder IrcBuilder;
typedef struct IrcStmt IrcStmt;
typedef struct IrcExpr IrcExpr;
typedef struct IrcBuffer IrcBuffer;
typedef struct IrcType IrcType;

// A shape, the indices of an access, or the leaves of a tuple. The zero value is an empty list.
typedef struct {
    const IrcExpr *const *items;
    size_t count;
} IrcList;

// In C, the list of its arguments: IRC_LIST(i, j). Each is evaluated once.
#define IRC_LIST(...)                                                                              \
    ((IrcList){(const IrcExpr *[]){__VA_ARGS__},                                                   \
               sizeof((const IrcExpr *[]){__VA_ARGS__}) / sizeof(const IrcExpr *)})

// ---- Contexts and messages

// "0.2.0".
const char *irc_version(void);

// Returns NULL if there is no memory.
IrcContext *irc_context_new(void);
void irc_context_free(IrcContext *context);

typedef enum { IRC_NOTE = 0, IRC_WARNING = 1, IRC_ERROR = 2 } IrcSeverity;

// Later releases may add members at the end.
typedef struct {
    IrcSeverity severity;
    const char *text;
    size_t line, column; // from 1, with columns in characters; 0 if no source stands behind it
} IrcMessage;

// All that was reported since the messages were last cleared, in order. NULL past the end.
size_t irc_message_count(const IrcContext *context);
const IrcMessage *irc_message(const IrcContext *context, size_t index);

// The text of the first error among them, or NULL if there is none.
const char *irc_error(const IrcContext *context);

void irc_clear_messages(IrcContext *context);

// ---- Reading, lowering and printing

// Reads every kernel in UTF-8 text: a dump, a log or a Python file. Nothing is executed. `dialect`
// is a name such as "0.23", or NULL to work it out from the text.
const IrcModule *irc_parse(IrcContext *context, const char *text, size_t length,
                           const char *dialect);

// The zero value asks for what irc_parse does with no dialect.
typedef struct {
    const char *dialect;

    // As -D gives them: "n=64". It is an error if nothing uses one.
    const char *const *defines;
    size_t define_count;

    // Leave out a kernel that cannot be read. Its errors are among the messages, and the call does
    // not fail.
    bool skips_unreadable;
} IrcParseOptions;

const IrcModule *irc_parse_with(IrcContext *context, const char *text, size_t length,
                                IrcParseOptions options);

// How many kernels were left out.
size_t irc_unread_count(const IrcModule *module);

// In the order of the source. NULL past the end.
size_t irc_function_count(const IrcModule *module);
const IrcFunction *irc_function(const IrcModule *module, size_t index);

// The first function called "name" or "Module.name". It is an error if there is none.
const IrcFunction *irc_find_function(IrcContext *context, const IrcModule *module,
                                     const char *name);

const char *irc_function_name(const IrcFunction *function);

// The function with no blocks, and with flat buffers.
const IrcFunction *irc_lower(IrcContext *context, const IrcFunction *function);

// As --transform-layout gives it: {"A", "lambda i, j: (j, i)"}.
typedef struct {
    const char *buffer, *map;
} IrcLayoutMap;

// The zero value asks for what irc_lower does. The members are the options of `irc lower`.
typedef struct {
    const IrcLayoutMap *maps;
    size_t map_count;
    bool plans_storage;
    bool promises_int32; // --index-bits=32
} IrcLowerOptions;

const IrcFunction *irc_lower_with(IrcContext *context, const IrcFunction *function,
                                  IrcLowerOptions options);

// One pass of `irc lower --help`, such as "lower-blocks" or "plan-storage".
const IrcFunction *irc_run_pass(IrcContext *context, const IrcFunction *function, const char *name);

typedef enum { IRC_SCRIPT = 0, IRC_TREE = 1, IRC_JSON = 2 } IrcFormat;

// As `irc fmt`, `irc parse` and `irc parse --json` show a file that holds this function alone.
const char *irc_print(IrcContext *context, const IrcFunction *function, IrcFormat format);

// Whole files, as `irc fmt` and `irc lower` print them: what surrounds the kernels is carried.
const char *irc_format_text(IrcContext *context, const char *text, size_t length,
                            const char *dialect);
const char *irc_lower_text(IrcContext *context, const char *text, size_t length,
                           const char *dialect);

// As `irc hash` gives it: the same for functions that differ only in names and spelling.
const char *irc_hash(IrcContext *context, const IrcFunction *function);

// What `irc diff` prints, or "" if the programs are equal. The first compares two functions as
// irc_print gives them, and so takes a call by its name; the second compares whole files.
const char *irc_diff(IrcContext *context, const IrcFunction *before, const IrcFunction *after);
const char *irc_diff_text(IrcContext *context, const char *before, size_t before_length,
                          const char *after, size_t after_length, const char *dialect);

// ---- Checking, running and verifying

// Findings are warnings, each followed by its notes. They are not among the context's messages.
// Later releases may add members at the end.
typedef struct {
    size_t finding_count;
    const IrcMessage *messages;
    size_t message_count;
    const char *summary; // what was done, and what was not
} IrcReport;

// As `irc check`, which runs nothing.
const IrcReport *irc_check(IrcContext *context, const IrcFunction *function);

// What a parameter or a symbolic size is given: an array, or else a number.
typedef struct {
    const char *name;

    // Scalars in row-major order, each in whole bytes, as in a .npy file. The lanes of a vector are
    // a last axis. Every array is a storage of its own, even if two have one address.
    void *data;
    const char *dtype;
    const int64_t *shape;
    size_t rank;

    const char *number; // "3" or "0.5", where `data` is NULL; it fills a buffer
} IrcArgument;

typedef enum {
    IRC_BARRIERS_AUTO = 0,
    IRC_BARRIERS_IMPLIED = 1,
    IRC_BARRIERS_EXPLICIT = 2,
} IrcBarriers;

// All but the arguments may be zero.
typedef struct {
    const IrcArgument *arguments;
    size_t argument_count;
    IrcBarriers barriers;
    size_t jobs;   // threads; 0 is the caller's alone
    uint64_t seed; // for what is not given, and so is made up
} IrcRunOptions;

// As `irc run`. What the function writes is in the caller's arrays afterwards, whatever was found.
// It fails, and leaves them as they were, if anything cannot be executed.
const IrcReport *irc_run(IrcContext *context, const IrcFunction *function, IrcRunOptions options);

typedef enum {
    IRC_NOT_VERIFIED = 0, // they differ, or one cannot be executed; an error says which
    IRC_UNDECIDED = 1,    // `source` has a fault of its own, or writes nothing; a warning says so
    IRC_VERIFIED = 2,     // a note says what was compared
} IrcVerdict;

// As `irc lower --verify`: runs both on the same made-up inputs. If `result` was lowered from
// `source`, it allows for the layout maps between them.
IrcVerdict irc_verify(IrcContext *context, const IrcFunction *source, const IrcFunction *result);

// ---- Walking
//
// Any part of a function is a node, with the kind and the fields that it has in JSON. A node is
// passed by value, and is good for as long as its function.

typedef struct {
    const void *address; // the same wherever one variable or buffer is met; NULL for no node
    int opaque;
} IrcNode;

IrcNode irc_function_node(const IrcFunction *function);

// "for", "load", "buffer"; "" for no node.
const char *irc_node_kind(IrcNode node);

typedef enum {
    IRC_FIELD_NONE = 0,    // there is no such field
    IRC_FIELD_FLAG = 1,    // integer: 0 or 1
    IRC_FIELD_INTEGER = 2, // integer
    IRC_FIELD_SET = 3,     // integer: bit k is set if k is a member
    IRC_FIELD_REAL = 4,    // real
    IRC_FIELD_TEXT = 5,    // text
    IRC_FIELD_NODES = 6,   // count: see irc_node_child
} IrcFieldKind;

// Each kind uses the member named beside it.
typedef struct {
    IrcFieldKind kind;
    const char *name;
    int64_t integer;
    double real;
    const char *text; // `count` bytes, and then a NUL
    size_t count;
} IrcField;

// A field by its name, or by its number from 0.
IrcField irc_node_field(IrcContext *context, IrcNode node, const char *name);
IrcField irc_node_field_at(IrcContext *context, IrcNode node, size_t index);

// One of the nodes in a field, or no node.
IrcNode irc_node_child(IrcNode node, const char *field, size_t index);

// The bytes of the source that a node was read from. Returns false if there are none.
bool irc_node_span(IrcNode node, size_t *start, size_t *end);

typedef enum { IRC_WALK_INTO = 0, IRC_WALK_OVER = 1, IRC_WALK_STOP = 2 } IrcWalk;

typedef IrcWalk IrcVisitor(void *state, IrcNode node, size_t depth);

// Visits `root` and all below it, each node before its fields. A variable or a buffer is visited
// only where it is first met.
bool irc_walk(IrcContext *context, IrcNode root, IrcVisitor *visit, void *state);

// ---- Expressions
//
// Operands are promoted, and constants folded, as by the operators of script.

// An int32, or an int64 if it needs to be.
const IrcExpr *irc_int(IrcContext *context, int64_t value);
const IrcExpr *irc_float(IrcContext *context, const char *dtype, double value);
const IrcExpr *irc_string(IrcContext *context, const char *text);

// A variable that the caller of the function supplies, such as a symbolic size.
const IrcExpr *irc_var(IrcContext *context, const char *name, const char *dtype);

typedef enum {
    IRC_ADD = 0,
    IRC_SUB = 1,
    IRC_MUL = 2,
    IRC_DIV = 3, // rounds integers toward zero
    IRC_MOD = 4, // has the sign of the dividend
    IRC_FLOOR_DIV = 5,
    IRC_FLOOR_MOD = 6,
    IRC_MIN = 7,
    IRC_MAX = 8,
    IRC_BIT_AND = 9,
    IRC_BIT_OR = 10,
    IRC_BIT_XOR = 11,
    IRC_SHIFT_LEFT = 12,
    IRC_SHIFT_RIGHT = 13,
    IRC_EQ = 14,
    IRC_NE = 15,
    IRC_LT = 16,
    IRC_LE = 17,
    IRC_GT = 18,
    IRC_GE = 19,
    IRC_AND = 20,
    IRC_OR = 21,
} IrcOperator;

const IrcExpr *irc_binary(IrcContext *context, IrcOperator op, const IrcExpr *left,
                          const IrcExpr *right);
const IrcExpr *irc_add(IrcContext *context, const IrcExpr *left, const IrcExpr *right);
const IrcExpr *irc_sub(IrcContext *context, const IrcExpr *left, const IrcExpr *right);
const IrcExpr *irc_mul(IrcContext *context, const IrcExpr *left, const IrcExpr *right);
const IrcExpr *irc_not(IrcContext *context, const IrcExpr *condition);
const IrcExpr *irc_cast(IrcContext *context, const char *dtype, const IrcExpr *value);
const IrcExpr *irc_likely(IrcContext *context, const IrcExpr *condition);

// Only the chosen side is evaluated.
const IrcExpr *irc_if_then_else(IrcContext *context, const IrcExpr *condition,
                                const IrcExpr *if_true, const IrcExpr *if_false);

// As the last index of an access, a ramp makes it one of `lanes` elements.
const IrcExpr *irc_ramp(IrcContext *context, const IrcExpr *base, const IrcExpr *stride, int lanes);
const IrcExpr *irc_broadcast(IrcContext *context, const IrcExpr *value, int lanes);

// An intrinsic, named without its "T.", with all of its arguments in order: "exp", "call_extern".
const IrcExpr *irc_call(IrcContext *context, const char *name, IrcList arguments);

const char *irc_dtype(IrcContext *context, const IrcExpr *expr);

// ---- Buffers and statements

// A buffer carries its shape, and takes one index for each axis. A NULL scope is "global". A
// function can use one once irc_buffer_ptr or irc_allocate_like has given it storage.
const IrcBuffer *irc_buffer(IrcContext *context, const char *name, const char *dtype, IrcList shape,
                            const char *scope);

// Another buffer, like the first but for its strides, or for a layout such as
// "TileLayout(S[(4, 8):(1, 4)])".
const IrcBuffer *irc_with_strides(IrcContext *context, const IrcBuffer *buffer, IrcList strides);
const IrcBuffer *irc_with_layout(IrcContext *context, const IrcBuffer *buffer, const char *layout);

// The data pointer, for a call or an attribute.
const IrcExpr *irc_data(IrcContext *context, const IrcBuffer *buffer);

const IrcExpr *irc_load(IrcContext *context, const IrcBuffer *buffer, IrcList indices);

// The value must have the very dtype that a load would have: nothing is cast.
const IrcStmt *irc_store(IrcContext *context, const IrcBuffer *buffer, IrcList indices,
                         const IrcExpr *value);
const IrcStmt *irc_evaluate(IrcContext *context, const IrcExpr *call);

// ---- The builder
//
// It keeps a stack of open scopes, and emits to the end of the innermost. Once a call on a builder
// has failed, all later ones do, so a function is never made with a part missing. The exception is
// irc_get, which can be tried again.

IrcBuilder *irc_builder_new(IrcContext *context, const char *function_name);

// Each of these adds a parameter. irc_pointer is irc_buffer and then irc_buffer_ptr, which returns
// its argument and does nothing the second time.
const IrcBuffer *irc_pointer(IrcBuilder *builder, const char *name, const char *dtype,
                             IrcList shape, const char *scope);
const IrcBuffer *irc_buffer_ptr(IrcBuilder *builder, const IrcBuffer *buffer);
const IrcExpr *irc_parameter(IrcBuilder *builder, const char *name, const IrcType *type);

// Each of these holds to the end of the innermost scope. The `node` of an attribute may be NULL.
const IrcBuffer *irc_allocate(IrcBuilder *builder, const char *name, const char *dtype,
                              IrcList shape, const char *scope);
const IrcBuffer *irc_allocate_like(IrcBuilder *builder, const IrcBuffer *model);
const IrcExpr *irc_let(IrcBuilder *builder, const char *name, const IrcExpr *value);
bool irc_scope_attr(IrcBuilder *builder, const IrcExpr *node, const char *key,
                    const IrcExpr *value);

bool irc_emit(IrcBuilder *builder, const IrcStmt *stmt);

typedef enum { IRC_SERIAL = 0, IRC_PARALLEL = 1, IRC_VECTORIZED = 2, IRC_UNROLLED = 3 } IrcLoopKind;

// Each of these opens a scope, which irc_end closes. irc_for_range returns the variable, and with a
// NULL name calls it i, j, k, and then i_0, i_1. irc_else_scope comes right after the end of an if.
const IrcExpr *irc_for_range(IrcBuilder *builder, const char *name, const IrcExpr *begin,
                             const IrcExpr *end, IrcLoopKind kind);
bool irc_if_scope(IrcBuilder *builder, const IrcExpr *condition);
bool irc_else_scope(IrcBuilder *builder);
bool irc_new_scope(IrcBuilder *builder);
bool irc_end(IrcBuilder *builder);

// The function as it is so far. It is an error if a scope is open.
const IrcFunction *irc_get(IrcBuilder *builder);

// ---- Types and tuples
//
// A type is a scalar, a buffer, or a tuple of types. Its values are expressions.

const IrcType *irc_scalar_type(IrcContext *context, const char *dtype);
const IrcType *irc_buffer_type(IrcContext *context, const IrcBuffer *model);
const IrcType *irc_tuple_type(IrcContext *context, const IrcType *const *fields, size_t count);

size_t irc_parameter_count(const IrcFunction *function);
const IrcType *irc_parameter_type(IrcContext *context, const IrcFunction *function, size_t index);

// The fields of a tuple type; any other has none. NULL past the end.
size_t irc_field_count(const IrcType *type);
const IrcType *irc_field_type(const IrcType *type, size_t index);

// "(int32, (float32[4, n], bool))".
const char *irc_type_name(IrcContext *context, const IrcType *type);

// From a buffer to a value, and back.
const IrcExpr *irc_buffer_value(IrcContext *context, const IrcBuffer *buffer);
const IrcBuffer *irc_value_buffer(IrcContext *context, const IrcExpr *value);

const IrcExpr *irc_tuple(IrcContext *context, IrcList fields);
const IrcExpr *irc_tuple_field(IrcContext *context, const IrcExpr *tuple, size_t index);

// The leaves of a type, depth first, as a tuple type. One that is no tuple is its own only leaf.
const IrcType *irc_flatten_type(IrcContext *context, const IrcType *type);

// The leaves of a value of that type, in the same order; `items` is NULL after an error.
IrcList irc_split_value(IrcContext *context, const IrcType *type, const IrcExpr *value);

// The value of that type that has these leaves.
const IrcExpr *irc_rebuild_value(IrcContext *context, const IrcType *type, IrcList leaves);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
