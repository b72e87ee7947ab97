// The elaborator turns the syntax tree of a kernel into IR. It evaluates each Python expression to
// a Value, and each T. function that it meets builds a piece of IR or adds a statement to the body
// that is open. Nothing of the input is run. This folder has the meaning of Python's constructs,
// and parser/builtins has that of TVMScript's names.
//
// A function that finds a fault reports it and returns VALUE_INVALID, an EXPR_INVALID or false;
// given one of those, it reports nothing more.
#ifndef PARSER_ELABORATE_ELABORATOR_H
#define PARSER_ELABORATE_ELABORATOR_H

#include "ir/support/limits.h"
#include "ir/support/map.h"
#include "parser/elaborate/value.h"
#include "parser/parser.h"
#include "parser/syntax/syntax.h"

typedef struct Activation Activation;
typedef struct Frame Frame;
typedef struct Name Name;
typedef struct Signature Signature;

// What -D has yet to give.
typedef struct {
    VECTOR(Text) names;
    Span first;
    size_t uses;
} Missing;

// An attempt to do without the value that -D gives a name.
typedef struct {
    Text name;
    size_t number; // from 1
} DefineTrial;

typedef struct {
    Context *context; // while a T. function runs, it has the span of the call
    Arena *arena;     // the context's
    const Document *document;
    const Definition *definition; // NULL for an expression that stands alone
    Text source;
    DefineList defines;
    const Importer *importer; // or NULL
    Dialect dialect;
    bool s_tir;

    TextMap names;
    VECTOR(Name *) bound;   // the names that the open scopes bind, innermost last
    size_t level;           // how many scopes are open
    Activation *activation; // whose code is being read
    PointerMap outer_runs;  // from the text of a statement of the file to what it has bound
    Missing missing;
    size_t earlier_errors; // of other kernels
    size_t hinted_errors;  // how many there were when -D was last suggested
    Text last_fixed;       // the size that -D was last given for
    DefineTrial trial;     // the innermost that is under way
    size_t trial_count;

    Frame *frame;         // the innermost body that is open, or NULL outside the kernel's body
    Signature *signature; // of the function so far, or NULL
    Span statement;       // for what is emitted; inside a macro, that of the call
    size_t block_number;  // a macro's blocks are numbered from its second use
    bool infers_access;   // some block leaves out its T.reads or T.writes
    PointerMap raw_allocations; // those of T.allocate that no buffer has taken over yet

    Loss loss;
    size_t loss_count, losses_before_statement;
    bool needs_python;
    bool has_gap; // a statement did not parse, so a name may lack its binding through no fault

    size_t expanded; // nodes made by inlining and compile-time evaluation
    int expansions;  // the macros, lambdas and comprehensions that are under way
    int depth;       // of the evaluation
    bool abandoned;  // a limit was passed
} Elaborator;

// Reports (reports.c).

// These two return VALUE_INVALID. The second is for what TVM could read by running Python: such a
// kernel is not at fault, and `fmt -w` leaves it.
Value refuse(Elaborator *elaborator, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
Value refuse_without_python(Elaborator *elaborator, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Says "expected `wanted`, found a tuple" at the value, unless that is invalid. Returns false.
bool refuse_value(Elaborator *elaborator, Value value, const char *wanted);

// Reports a limit, and ends the elaboration.
void abandon(Elaborator *elaborator, const char *what, int limit);

// "a tuple", "the buffer 'A'", "a value of float32".
const char *describe_value(Elaborator *elaborator, Value value);

// The source at `span`, cut short if it is long or has several lines.
const char *quote_source(Elaborator *elaborator, Span span);

// Notes that the canonical text will not show what stands at `span`. `what` is put before a quote
// of it: "the constant", "the call".
void note_loss(Elaborator *elaborator, const char *what, Span span);

// Errors, and uses of what is missing. Something failed if this grew.
static inline size_t failure_count(const Elaborator *elaborator) {
    return error_count(elaborator->context) + elaborator->missing.uses;
}

// What had been reported when something was begun whose errors will not matter.
typedef struct {
    size_t reports, errors;
    bool needs_python, abandoned;
} Attempt;

Attempt attempt_begin(const Elaborator *elaborator);
void attempt_retract(Elaborator *elaborator, Attempt attempt);

// Adds to `depth`, from which the caller later takes as much. Returns false past the limit. One
// expression is within that already, but macros and constants can stack several.
static inline bool descend(Elaborator *elaborator, int levels) {
    elaborator->depth += levels;
    if (elaborator->depth > LIMIT_EXPRESSION_DEPTH + LIMIT_NESTED_BRACKETS)
        abandon(elaborator, "this expression is nested", LIMIT_EXPRESSION_DEPTH);
    return !elaborator->abandoned;
}

// Counts nodes against LIMIT_EXPANDED_NODES. Returns false once that is passed.
bool charge(Elaborator *elaborator, size_t nodes);

// Conversions (values.c).

// A VALUE_TUPLE, VALUE_LIST, VALUE_DICT or other kind with items. It borrows them, and is invalid
// if one of them is.
Value value_of_items(Elaborator *elaborator, ValueKind kind, ValueList items);
Value value_around(Elaborator *elaborator, ValueKind kind, Value item);
Value value_of_exprs(Elaborator *elaborator, ExprList exprs);

// A variable or a buffer that the next assignment names.
Value value_of_new_var(Elaborator *elaborator, Var *var);
Value value_of_new_buffer(Buffer *buffer);

// As an operand: Python's numbers become int32 (or int64 if they must), float32 and bool constants,
// a region the load of it, and a buffer of one element the load of that.
const Expr *value_to_expr(Elaborator *elaborator, Value value);

// The same, but a Python number takes `dtype` where it can.
const Expr *value_to_expr_like(Elaborator *elaborator, Value value, DType dtype);

// As a scalar integer, such as a bound; `role` names it in the message.
const Expr *value_to_index(Elaborator *elaborator, Value value, const char *role);

// As a scalar bool.
const Expr *value_to_condition(Elaborator *elaborator, Value value);

// Each of value_items as an operand.
bool value_to_exprs(Elaborator *elaborator, Value value, ExprList *exprs);

// As an argument that is carried, not computed with: a region, a buffer, a list, a dictionary and
// None stay what they are, and T.float32 becomes "float32". Numbers are as in value_to_expr.
const Expr *value_to_argument(Elaborator *elaborator, Value value);

// The same, as TVM holds an attribute: numbers are EXPR_PLAIN, and tuples are lists.
const Expr *value_to_attribute(Elaborator *elaborator, Value value);

// From a region, a load or a whole buffer.
const Expr *value_to_region(Elaborator *elaborator, Value value);

// The buffer that a value names, which for a scalar is the one behind it; or NULL, in silence.
const Buffer *value_buffer(Value value);

// These leave the result as it is when the value is not given, so that it can hold the default.
bool value_to_integer(Elaborator *elaborator, Value value, int64_t *integer);
bool value_to_bool(Elaborator *elaborator, Value value, bool *truth);
bool value_to_text(Elaborator *elaborator, Value value, Text *text);
bool value_to_dtype(Elaborator *elaborator, Value value, DType *dtype); // "int8" or T.int8
bool value_to_type(Elaborator *elaborator, Value value, Type *type);    // also T.handle("int8")
bool value_to_annotations(Elaborator *elaborator, Value value, const Expr **dict); // NULL if empty

// Whether a path is T.float32 or its like.
bool path_is_dtype(Value path, DType *dtype);

Value value_of_dtype(Elaborator *elaborator, DType dtype);

// Expressions (evaluate.c).

// The place of what is made from `syntax`: for the code of another file, the kernel's statement.
Span place_of(const Elaborator *elaborator, const Syntax *syntax);

Value evaluate(Elaborator *elaborator, const Syntax *syntax);

// The same, for a value that is only handed on: it may be VALUE_UNKNOWN.
Value evaluate_lazily(Elaborator *elaborator, const Syntax *syntax);

// Operators (operators.c).

// As Python would apply them in a kernel: to numbers, or by TVM's promotion and folding.
Value apply_binary(Elaborator *elaborator, Operator operation, Value left, Value right);
Value apply_unary(Elaborator *elaborator, Operator operation, Value operand);

// fold_binary, on operands that may be Python's numbers.
Value apply_folding(Elaborator *elaborator, ExprKind kind, Value left, Value right);

// Ranges and subscripts (subscripts.c).

Value apply_subscript(Elaborator *elaborator, Value base, Value index);

// The extent from `start` to `stop`, such that start + extent is printed as `stop` was written.
const Expr *extent_between(Elaborator *elaborator, const Expr *start, const Expr *stop);

// buffer[indices] as an EXPR_LOAD, in which a slice is a ramp. `predicate` may be NULL.
const Expr *load_at(Elaborator *elaborator, const Buffer *buffer, Value indices,
                    const Expr *predicate);

// The load of the first element, and that of a whole EXPR_REGION, in which a range is a ramp.
const Expr *load_first(Elaborator *elaborator, const Buffer *buffer);
const Expr *load_region(Elaborator *elaborator, const Expr *region);

// The lanes of a vector as DType has them, from 4 or T.vscale() * 4.
bool lanes_from(Elaborator *elaborator, const Expr *count, int *lanes);

// Statements (statements.c and assignments.c).

// Reads the statements from `first` on into the body that is open. Stops at a `return` of a macro,
// and gives its value; otherwise gives VALUE_ABSENT.
Value elaborate_statements(Elaborator *elaborator, const Syntax *first);

void elaborate_assignment(Elaborator *elaborator, const Syntax *syntax);
void elaborate_augmented(Elaborator *elaborator, const Syntax *syntax);

typedef enum {
    BINDING_PLAIN,
    BINDING_COUNTER, // of a loop
    BINDING_FRESH,   // in plain Python, of a list or a dictionary that the assignment made
    BINDING_HELD,    // by a variable or a scalar that an assignment made
} BindingRole;

// Gives the names of a `for`, a `with` or a comprehension their values. Nothing is stored.
void bind_target(Elaborator *elaborator, const Syntax *target, Value value, BindingRole role);

#endif
