// What the files of the script printer share. The printer writes straight to its output, line by
// line, and keeps a frame for each body that it is in. A frame owns the names that are bound in it,
// and takes the declarations (n = T.int32()) of what the text uses and nothing binds.
#ifndef PRINTER_SCRIPT_PRINTER_H
#define PRINTER_SCRIPT_PRINTER_H

#include "ir/support/lines.h"
#include "ir/support/map.h"
#include "printer/release.h"
#include "printer/script.h"

typedef struct Identifier Identifier;
typedef struct ScriptFrame ScriptFrame;
typedef struct Symbol Symbol;
typedef struct UseScope UseScope;

// How a variable, a buffer or a tuple parameter is written.
struct Symbol {
    Text spelling;    // a name, or a path such as A.strides[0] or p[1][0]
    Identifier *name; // NULL for a path
    Symbol *next;     // in the same frame
    bool in_scope;
    bool was_bound;   // in some frame, open or not
    bool was_matched; // the last to introduce it was a T.match_buffer
    bool loose;       // it is used beyond the reach of whatever binds it, if anything does
    bool launched;    // some T.launch_thread binds it; known after locate_uses
    bool announced;   // the signature has shown it already
    bool is_array;    // it could be a scalar, and is written as a buffer of one element
    const Loop *loop; // the open loop that it counts

    const UseScope *scope; // the smallest body that holds every use; known after locate_uses
};

struct ScriptFrame {
    ScriptFrame *outer;
    const StmtList *body; // NULL while the frame takes no declarations
    size_t indentation;
    Symbol *symbols;
    size_t statement_start; // in the output: where the declarations that wait will go
    VECTOR(Text) declarations;
};

typedef struct {
    const Comment *items;
    size_t count;
    bool *printed;
    size_t first_unprinted;
} CommentQueue;

typedef struct {
    Context *context;
    Writer *out;
    const ScriptOptions *options;
    const Function *function; // NULL for a lone expression, where nothing is declared
    Dialect dialect;
    ScriptNeeds needs;

    ScriptFrame *frame, *function_frame;
    PointerMap symbols;
    TextMap names;
    CommentQueue comments;
    bool in_signature;
    bool spells_out_logic; // T.And, T.Or and T.Not, in place of Python's words

    // Most functions bind all that they use, so the first attempt assumes it. One that does not is
    // walked, to learn where each declaration belongs, and printed again.
    bool found_loose, knows_uses;

    // The first thing that the release cannot express.
    struct {
        const char *space, *name;
        Span span;
    } lack;
} Printer;

#define PUT(printer, literal) write_text((printer)->out, TEXT(literal))

// Writes ", " before every item but the first.
static inline void print_separator(Printer *printer, size_t index) {
    if (index > 0)
        PUT(printer, ", ");
}

static inline bool has(const Printer *printer, Feature feature) {
    return release_has(printer->dialect, feature);
}

// No text in the canonical spelling means anything to the release after 0.27.
static inline bool is_strict(const Printer *printer) {
    return printer->options->strict || has(printer, FEATURE_TENSORS);
}

// Canonical script follows TVM's printer, at a commit before 0.27. Text that was asked for by
// release, or that is somebody's source, keeps to what the releases themselves read.
static inline bool is_for_a_release(const Printer *printer) {
    return is_strict(printer) || printer->options->as_source;
}

static inline bool was_typed(const Printer *printer, Span span, const char *sign) {
    const Text source = printer->options->source;
    return span.end <= source.length && find_text(text_in(source, span), sign);
}

// Whether canonical script would be a risk here, which the text at `span` does not show to be safe.
static inline bool needs_care(const Printer *printer, Span span, const char *sign) {
    return (printer->options->as_source || printer->options->replaces_source) &&
           !was_typed(printer, span, sign);
}

static inline void note_lack(Printer *printer, const char *space, const char *name, Span span) {
    if (!printer->lack.name && is_strict(printer)) {
        printer->lack.space = space;
        printer->lack.name = name;
        printer->lack.span = span;
    }
}

static inline void require(Printer *printer, Feature feature, Span span) {
    if (!has(printer, feature))
        note_lack(printer, "", feature_name(feature), span);
}

// ---- frames.c

// A frame is as deep as the one around it, or with `indented` one level deeper.
void frame_open(Printer *printer, ScriptFrame *frame, bool indented);
void frame_close(Printer *printer);

// Ends the line, and indents the next as the current frame is.
void new_line(Printer *printer);

// Both start the line of a new statement in the current frame, below the comments that stood above
// `span`. A clause is a line whose place is fixed wherever it was written, such as T.reads(...).
void begin_statement(Printer *printer, Span span);
void begin_clause(Printer *printer, Span span);

// Takes back what was written from `start` on.
Text take_output(Printer *printer, size_t start);

// Takes back what was written from `start` on, to be a line above the frame's current statement.
void defer_declaration(Printer *printer, ScriptFrame *frame, size_t start);

// ---- names.c

// The record of a variable, buffer or parameter, made if there is none.
Symbol *printed_symbol_of(Printer *printer, const void *thing);

// Each does nothing to what is in scope already.
Symbol *bind_name(Printer *printer, ScriptFrame *frame, const void *thing, Text hint);
Symbol *bind_var(Printer *printer, ScriptFrame *frame, const Var *var);
Symbol *bind_buffer(Printer *printer, ScriptFrame *frame, const Buffer *buffer);
Symbol *bind_path(Printer *printer, ScriptFrame *frame, const void *thing, Text path);

void unbind(Symbol *symbol);

// ---- declarations.c

// Write a use. What is not in scope is declared first.
void print_var(Printer *printer, const Var *var);
void print_buffer_name(Printer *printer, const Buffer *buffer);

// T.int32(), T.handle("int8", "shared").
void print_type_instance(Printer *printer, Type type);

// What declares a variable that nothing binds.
void print_var_creation(Printer *printer, const Var *var);

// Whether a variable that is not in scope can be bound by the statement at hand, in `frame`, with
// all its uses in reach. Only matches may each bind the same variable, in frames of their own.
bool may_introduce(Printer *printer, const ScriptFrame *frame, const Var *var, bool is_match);

// Finds, for every variable and buffer, the smallest body that holds all its uses.
void locate_uses(Printer *printer);

// ---- comments.c

void comments_reset(Printer *printer);

// Prints the comments before `span` that no line has taken, but for those right above it.
void print_stray_comments(Printer *printer, Span span);

// Prints the comments right above `span`, and those inside it.
void print_leading_comments(Printer *printer, Span span);

// Appends the comment that follows `span` on its line.
void print_trailing_comment(Printer *printer, Span span);

// Appends the comment that follows the header of the statement at `span`.
void print_header_comment(Printer *printer, Span span, StmtList body);

// Prints the comments that end a body. `span` runs from its header to its last statement.
void print_closing_comments(Printer *printer, Span span);

// Prints the comments that come next after `span`, with no code between.
void print_following_comments(Printer *printer, Span span);

void print_remaining_comments(Printer *printer);

// The place where a span starts, as a span that holds no comment.
static inline Span span_head(Span span) {
    return (Span){span.start, span.start + (span.end > span.start)};
}

// The one that starts first, if both stand for some text.
static inline Span span_earlier(Span a, Span b) {
    return a.end == a.start || (b.end > b.start && b.start < a.start) ? b : a;
}

static inline Span body_start(StmtList body) {
    return body.count > 0 ? span_head(body.items[0]->span) : (Span){0};
}

// ---- literal.c

void print_string(Printer *printer, Text string);

// The key of an attribute, which may start with the name of TVM's own module.
void print_key(Printer *printer, Text key);

// An EXPR_INT or EXPR_FLOAT: 1, T.int64(1), T.float32("inf"); and as Python's own 1, 0.5 or True.
void print_constant(Printer *printer, const Expr *constant);
void print_plain_constant(Printer *printer, const Expr *constant);

// "float32" in quotes, and T.float32.
void print_dtype_string(Printer *printer, DType dtype);
void print_dtype(Printer *printer, DType dtype);

void print_type(Printer *printer, Type type);

// ---- expr.c

// Python's, loosest first.
typedef enum {
    PRECEDENCE_LAMBDA,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_ATOM,
} Precedence;

// Writes an expression, in parentheses if it binds more loosely than `least`.
void print_operand(Printer *printer, const Expr *expr, Precedence least);

static inline void print_value(Printer *printer, const Expr *expr) {
    print_operand(printer, expr, PRECEDENCE_LAMBDA);
}

// Separated by commas; in square brackets; as a tuple.
void print_values(Printer *printer, ExprList values);
void print_list(Printer *printer, ExprList values);
void print_tuple(Printer *printer, ExprList values);

// ---- call.c

void print_call(Printer *printer, const Expr *call);

// T.break_loop() and T.continue_loop(), where the release has only Python's words for them.
bool print_as_jump(Printer *printer, const Expr *call);

// ---- next.c

// Returns false, and prints nothing, if the release after 0.27 has no form for this attribute.
bool print_attribute_as_next(Printer *printer, const Stmt *attr);

// ---- access.c

// An EXPR_LOAD, as a value or as the target of an assignment.
void print_load(Printer *printer, const Expr *load);
void print_indexed_load(Printer *printer, const Expr *load);
void print_store(Printer *printer, const Expr *target, const Expr *value);

// An EXPR_REGION, EXPR_BUFFER or EXPR_DATA.
void print_buffer_reference(Printer *printer, const Expr *expr);

// Whether this EXPR_LOAD is written as a bare name.
bool is_scalar_access(Printer *printer, const Expr *access);

// For a use of a scalar that no release reads. Text for a release is then printed again, with that
// scalar as an array.
void prefer_array(Printer *printer, const Buffer *buffer);

// The end of the range [min, min + extent).
void print_range_end(Printer *printer, const Expr *min, const Expr *extent);

// ---- layout.c

void print_layout(Printer *printer, const Layout *layout);

// ---- buffer.c

// The T.Buffer(...) of a parameter, and the line that declares a free buffer in `frame`.
void print_buffer_annotation(Printer *printer, const Buffer *buffer);
void print_free_buffer(Printer *printer, ScriptFrame *frame, const Buffer *buffer);

// The line that matches a parameter which was passed as `handle`.
void print_parameter_match(Printer *printer, const Buffer *buffer, Text handle);

// The line that allocates or matches a buffer of a block.
void print_block_buffer(Printer *printer, const Buffer *buffer);

// The line of a STMT_BUFFER, and whether that is of the form `x: T.int32`.
void print_buffer_definition(Printer *printer, const Stmt *stmt);
bool defines_local_scalar(Printer *printer, const Stmt *stmt);

// Whether the buffer is written with no index.
bool goes_as_scalar(Printer *printer, const Buffer *buffer);

// ---- stmt.c

// Prints a body into the current frame. `hoisted` is for the body of a branch or of T.init: if that
// is a single loop or scope, TVM declares above it what would be declared inside it.
void print_statements(Printer *printer, StmtList body, bool hoisted);

// Prints the body of the statement at `span`, and closes the frame that the caller opened for it.
// The frame takes declarations unless `key`, the body as locate_uses knows it, is NULL.
void finish_suite(Printer *printer, Span span, StmtList body, const StmtList *key);

// A branch or a T.init, from the colon on.
void print_branch(Printer *printer, Span span, const StmtList *body);

// ---- loop.c, scope.c, block.c

// With `hoisted`, the statement takes no declarations. With `alone`, it is the whole of its body.
void print_loop(Printer *printer, const Stmt *stmt, bool hoisted);
void print_scope(Printer *printer, const Stmt *stmt, bool alone, bool hoisted);
void print_block(Printer *printer, const Stmt *stmt);

// The block that is the function's whole body and that the reader would supply, or NULL.
const Block *implied_root_block(const Printer *printer);
void print_implied_root_block(Printer *printer, const Block *root);

// Where the first line of what was written inside a block starts.
Span block_start(const Block *block);

#endif
