// Python's syntax, as a small generic tree that knows no T. name, and the parser that builds it.
#ifndef PARSER_SYNTAX_SYNTAX_H
#define PARSER_SYNTAX_SYNTAX_H

#include "ir/comments.h"
#include "ir/context.h"

typedef struct Syntax Syntax;

// A chain through Syntax.next.
typedef struct {
    Syntax *first, *last;
    size_t count;
} SyntaxList;

typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUB,
    OPERATOR_MUL,
    OPERATOR_DIV,
    OPERATOR_FLOOR_DIV,
    OPERATOR_MOD,
    OPERATOR_POWER,
    OPERATOR_MATMUL,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_BIT_AND,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_EQ,
    OPERATOR_NE,
    OPERATOR_LT,
    OPERATOR_LE,
    OPERATOR_GT,
    OPERATOR_GE,
    OPERATOR_IS,
    OPERATOR_IS_NOT,
    OPERATOR_IN,
    OPERATOR_NOT_IN,
    OPERATOR_NEGATE,
    OPERATOR_PLUS,
    OPERATOR_INVERT,
    OPERATOR_NOT,
    OPERATOR_COUNT
} Operator;

// Each kind is followed by the member of Syntax that it uses.
typedef enum {
    SYNTAX_ERROR,       // a statement that did not parse, and was reported
    SYNTAX_UNSUPPORTED, // text: valid Python with no meaning in a kernel, such as "an f-string"

    SYNTAX_NAME,    // text, in NFKC
    SYNTAX_INTEGER, // integer
    SYNTAX_FLOAT,   // real
    SYNTAX_STRING,  // text, with escapes decoded and neighbours joined
    SYNTAX_JOIN,    // items: an f-string, as its pieces of text and its fields
    SYNTAX_TRUE,
    SYNTAX_FALSE,
    SYNTAX_NONE,
    SYNTAX_TUPLE,         // items
    SYNTAX_LIST,          // items
    SYNTAX_SET,           // items
    SYNTAX_DICT,          // items, each a SYNTAX_PAIR or a SYNTAX_DOUBLE_STAR
    SYNTAX_PAIR,          // pair
    SYNTAX_ATTRIBUTE,     // named: value.name
    SYNTAX_KEYWORD,       // named: name=value, in a call
    SYNTAX_STAR,          // value
    SYNTAX_DOUBLE_STAR,   // value
    SYNTAX_CALL,          // call
    SYNTAX_SUBSCRIPT,     // subscript: the index of A[i, j] is a SYNTAX_TUPLE
    SYNTAX_SLICE,         // slice
    SYNTAX_UNARY,         // operation, with only `left`
    SYNTAX_BINARY,        // operation: arithmetic, `and`, `or`, or one comparison
    SYNTAX_CHAIN,         // operation: in a < b < c, `left` is a < b (or a chain) and `right` is c
    SYNTAX_CONDITIONAL,   // conditional
    SYNTAX_LAMBDA,        // lambda
    SYNTAX_COMPREHENSION, // comprehension: a list, a generator, or of a SYNTAX_PAIR a dictionary
    SYNTAX_PARAMETER,     // parameter

    SYNTAX_EXPRESSION, // value, as a statement
    SYNTAX_ASSIGN,     // assign: the value of a = b = c is another SYNTAX_ASSIGN
    SYNTAX_AUGMENTED,  // operation: left += right
    SYNTAX_IF,         // branch: `elif` is a SYNTAX_IF alone in else_body
    SYNTAX_WHILE,      // branch
    SYNTAX_FOR,        // loop
    SYNTAX_WITH,       // loop: `with source as target`; further items are nested in the body
    SYNTAX_ASSERT,     // pair: the condition, and the message or NULL
    SYNTAX_RETURN,     // value, or NULL
    SYNTAX_BREAK,
    SYNTAX_CONTINUE,
    SYNTAX_PASS,     // also `...` or a string as a statement; the string is kept as a comment
    SYNTAX_FUNCTION, // function
} SyntaxKind;

// Groups of kinds, to be written after `case`.
// clang-format off
#define SYNTAX_PART_KINDS                                                                          \
    SYNTAX_PAIR: case SYNTAX_KEYWORD: case SYNTAX_STAR: case SYNTAX_DOUBLE_STAR:                   \
    case SYNTAX_PARAMETER
#define SYNTAX_EXPRESSION_KINDS                                                                    \
    SYNTAX_NAME: case SYNTAX_INTEGER: case SYNTAX_FLOAT: case SYNTAX_STRING: case SYNTAX_JOIN:     \
    case SYNTAX_TRUE: case SYNTAX_FALSE: case SYNTAX_NONE: case SYNTAX_TUPLE: case SYNTAX_LIST:    \
    case SYNTAX_SET: case SYNTAX_DICT: case SYNTAX_ATTRIBUTE: case SYNTAX_CALL:                    \
    case SYNTAX_SUBSCRIPT: case SYNTAX_SLICE: case SYNTAX_UNARY: case SYNTAX_BINARY:               \
    case SYNTAX_CHAIN: case SYNTAX_CONDITIONAL: case SYNTAX_LAMBDA: case SYNTAX_COMPREHENSION:     \
    case SYNTAX_PART_KINDS
#define SYNTAX_STATEMENT_KINDS                                                                     \
    SYNTAX_EXPRESSION: case SYNTAX_ASSIGN: case SYNTAX_AUGMENTED: case SYNTAX_IF:                  \
    case SYNTAX_WHILE: case SYNTAX_FOR: case SYNTAX_WITH: case SYNTAX_ASSERT: case SYNTAX_RETURN:  \
    case SYNTAX_BREAK: case SYNTAX_CONTINUE: case SYNTAX_PASS: case SYNTAX_FUNCTION
// clang-format on

typedef enum { STARS_NONE, STARS_ONE, STARS_TWO } Stars;

typedef struct {
    Text name;
    Span name_span;
    SyntaxList decorators;
    SyntaxList type_parameters, parameters; // of SYNTAX_PARAMETER
    const Syntax *returns;                  // or NULL
    SyntaxList body;
} SyntaxFunction;

struct Syntax {
    SyntaxKind kind;
    uint16_t depth; // at most LIMIT_EXPRESSION_DEPTH; that of a statement counts only statements
    bool parenthesized;
    Span span; // of a compound statement, to the end of its body
    Syntax *next;
    union {
        Text text;
        uint64_t integer; // a longer literal is reported
        double real;
        const Syntax *value;
        SyntaxList items;
        const SyntaxFunction *function;
        struct {
            const Syntax *first, *second;
        } pair;
        struct {
            const Syntax *value;
            Text name;
        } named;
        struct {
            const Syntax *callee;
            SyntaxList arguments;
        } call;
        struct {
            const Syntax *value, *index;
        } subscript;
        struct {
            const Syntax *start, *stop, *step; // each may be NULL
        } slice;
        struct {
            Operator operator;
            const Syntax *left, *right;
        } operation;
        struct {
            const Syntax *condition, *if_true, *if_false;
        } conditional;
        struct {
            const Syntax *body;
            SyntaxList parameters;
        } lambda;
        struct {
            const Syntax *element;
            const Syntax *clauses; // a `for` is a SYNTAX_PAIR, and an `if` is its condition
            bool is_generator;
        } comprehension;
        struct {
            Text name;
            const Syntax *annotation, *default_value; // each may be NULL
            Stars stars;                              // a bare * or / is left out of the list
        } parameter;
        struct {
            const Syntax *target, *annotation, *value; // one of the last two may be NULL
        } assign;
        struct {
            const Syntax *condition;
            const Syntax *then_body, *else_body; // the first statement of each, or NULL
        } branch;
        struct {
            const Syntax *target; // NULL in a `with` that has no `as`
            const Syntax *source;
            const Syntax *body; // its first statement
        } loop;
    };
};

// Parses the decorated `def` at `span` of `source`, which starts at the beginning of a line and may
// be indented as a whole. Appends its comments to `comments`, if that is not NULL. After an error
// it goes on with the next statement; it returns NULL if the `def` line itself is broken, or
// past a limit.
const Syntax *syntax_parse_function(Context *context, Text source, Span span, Comments *comments);

// Parses `span` of `source` as one expression, or returns NULL with an error reported. A NUL must
// follow `source`, here as above.
const Syntax *syntax_parse_expression(Context *context, Text source, Span span);

// Parses one expression or one statement; a compound one starts at the beginning of its line. For
// text that is not in the file that messages are about, such as an option or another module, `site`
// is not empty: it is then the span of every node, and the places of errors mean nothing.
const Syntax *syntax_parse_part(Context *context, Text source, Span span, Span site,
                                bool is_expression);

// How Python spells it.
const char *operator_spelling(Operator operation);

#endif
