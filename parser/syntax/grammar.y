// Python's grammar for one function or one expression. It knows no T. name, and its actions only
// build nodes (tree.h). Indentation is settled in lexer.c, and messages are worded in errors.c.

%require "3.8"
%expect 0
%locations
%param {Parser *parser}
%define api.prefix {grammar_}
%define api.pure full
%define api.location.type {Span}
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define parse.error custom

%code requires {
#include "parser/syntax/syntax.h"

typedef struct Parser Parser;

// A list that is still growing: its last node, whose `next` is the first.
typedef struct {
    Syntax *last;
} Ring;
}

%code {
#include "ir/support/limits.h"
#include "parser/syntax/lexer.h"
#include "parser/syntax/tree.h"

#define grammar_lex lexer_next

#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = (Span){(count) ? YYRHSLOC(parts, 1).start : YYRHSLOC(parts, 0).end,                 \
                      YYRHSLOC(parts, count).end})

// No level of an expression takes more than eight entries, so the stack fills only past the limit.
#define YYMAXDEPTH (8 * LIMIT_EXPRESSION_DEPTH)
#define YYMALLOC(size) arena_allocate(&parser->context->arena, size)
#define YYFREE(stack) ((void)(stack))

static void grammar_error(const Span *span, Parser *parser, const char *message);
}

// Each value is one word, since bison copies it at every step. A name is known by its place.
%union {
    Syntax *node;
    Ring ring;
    Operator operator;
}

%token END 0
%token START_STATEMENTS START_EXPRESSION
%token NEWLINE INDENT DEDENT
%token NAME
%token <node> INTEGER FLOAT IMAGINARY STRING
%token FALSE "False" NONE "None" TRUE "True" AND "and" AS "as" ASSERT "assert" BREAK "break"
%token CONTINUE "continue" DEF "def" ELIF "elif" ELSE "else" FOR "for" IF "if" IN "in" IS "is"
%token LAMBDA "lambda" NOT "not" OR "or" PASS "pass" RETURN "return" WHILE "while" WITH "with"
%token OPEN_ROUND "(" CLOSE_ROUND ")" OPEN_SQUARE "[" CLOSE_SQUARE "]"
%token OPEN_CURLY "{" CLOSE_CURLY "}"
%token COMMA "," COLON ":" SEMICOLON ";" DOT "." ELLIPSIS "..." ARROW "->" ASSIGN "=" WALRUS ":="
%token PLUS "+" MINUS "-" STAR "*" DOUBLE_STAR "**" SLASH "/" DOUBLE_SLASH "//" PERCENT "%" AT "@"
%token SHIFT_LEFT "<<" SHIFT_RIGHT ">>" AMPERSAND "&" BAR "|" CARET "^" TILDE "~"
%token EQ "==" NE "!=" LT "<" LE "<=" GT ">" GE ">=" AUGMENTED

// The bracket of `with (a as x, b as y):`, which takes more than one token of lookahead to tell.
%token OPEN_WITH_ITEMS

// A line that starts with a keyword that has no meaning in a kernel: `import`, `try`, `except`.
%token <node> FOREIGN FOREIGN_HEADER
%token FOREIGN_CLAUSE

// What shortcut.c has read already: a name with its attributes, calls and subscripts; and a call or
// an assignment that fills its line.
%token <node> OPERAND PLAIN_STATEMENT

// Each follows an error that has been reported.
%token RECOVERED MISSING_BLOCK STRAY_INDENT

// Only the scanner makes these.
%token COMMENT WIDE_NAME BAD_NUMBER UNCLOSED_STRING STRAY

%left "or"
%left "and"
%precedence "not"
%left "|"
%left "^"
%left "&"
%left "<<" ">>"
%left "+" "-"
%left "*" "/" "//" "%" "@"
%precedence "~"
%right "**"
%precedence "(" "[" "."

%type <node> statement foreign small_statement assigned if_statement function return_annotation
%type <node> with_item parameter lambda_parameter default
%type <node> values value expression condition logic comparison operand
%type <node> element marked_element marked_argument index subscript bound entry
%type <node> comprehension_clause targets target
%type <ring> statements line small_statements block else_block else_branch decorators
%type <ring> with_items with_item_list type_parameters parameters parameter_list
%type <ring> lambda_parameters lambda_parameter_list value_list strings elements element_list
%type <ring> arguments argument_list subscript_list entries entry_list comprehension target_list
%type <operator> comparator

%%

unit
    : START_STATEMENTS statements       { parser->result = ring_to_list($2); }
    | START_EXPRESSION values NEWLINE   { parser->result = (SyntaxList){$2, $2, 1}; }
    ;

// Statements

statements
    : line
    | statement                         { $$ = ring_of($1); }
    | statements line                   { $$ = ring_join($1, $2); }
    | statements statement              { $$ = ring_append($1, $2); }
    ;

line
    : small_statements NEWLINE
    | small_statements ";" NEWLINE
    ;

small_statements
    : small_statement                       { $$ = ring_of($1); }
    | small_statements ";" small_statement  { $$ = ring_append($1, $3); }
    ;

small_statement
    : values                            { $$ = tree_expression_statement(parser, @$, $1); }
    | values "=" assigned               { $$ = tree_assign(parser, @$, $1, NULL, $3); }
    | values ":" expression             { $$ = tree_assign(parser, @$, $1, $3, NULL); }
    | values ":" expression "=" values  { $$ = tree_assign(parser, @$, $1, $3, $5); }
    | values AUGMENTED values           { $$ = tree_augmented(parser, @$, @2, $1, $3); }
    | "assert" expression               { $$ = tree_pair(parser, @$, SYNTAX_ASSERT, $2, NULL); }
    | "assert" expression "," expression { $$ = tree_pair(parser, @$, SYNTAX_ASSERT, $2, $4); }
    | "return"                          { $$ = tree_value(parser, @$, SYNTAX_RETURN, NULL); }
    | "return" values                   { $$ = tree_value(parser, @$, SYNTAX_RETURN, $2); }
    | "break"                           { $$ = tree_leaf(parser, @$, SYNTAX_BREAK); }
    | "continue"                        { $$ = tree_leaf(parser, @$, SYNTAX_CONTINUE); }
    | "pass"                            { $$ = tree_leaf(parser, @$, SYNTAX_PASS); }
    | FOREIGN
    ;

assigned
    : values
    | values "=" assigned               { $$ = tree_assign(parser, @$, $1, NULL, $3); }
    ;

statement
    : "if" if_statement                 { $$ = tree_widen(parser, $2, @$); }
    | "while" element block             { $$ = tree_branch(parser, @$, SYNTAX_WHILE, $2, $3, NO_NODES); }
    | "for" targets "in" values block   { $$ = tree_loop(parser, @$, SYNTAX_FOR, $2, $4, $5); }
    | "while" element block else_block  { $$ = tree_unsupported(parser, @1, "a loop with 'else'"); }
    | "for" targets "in" values block else_block
                                        { $$ = tree_unsupported(parser, @1, "a loop with 'else'"); }
    | "with" with_items block           { $$ = tree_with(parser, @$, $2, $3); }
    | PLAIN_STATEMENT NEWLINE
    | function
    | decorators function               { $$ = tree_decorate(parser, @$, $1, $2); }
    | foreign
    | broken_line ignored_block         { $$ = tree_leaf(parser, @$, SYNTAX_ERROR); }
    | STRAY_INDENT statements DEDENT    { $$ = tree_leaf(parser, @$, SYNTAX_ERROR); }
    ;

block
    : ":" line                              { $$ = $2; }
    | ":" NEWLINE INDENT statements DEDENT  { $$ = $4; }
    | ":" NEWLINE MISSING_BLOCK             { $$ = ring_of(tree_leaf(parser, @$, SYNTAX_ERROR)); }
    ;

if_statement
    : element block                     { $$ = tree_branch(parser, @$, SYNTAX_IF, $1, $2, NO_NODES); }
    | element block else_branch         { $$ = tree_branch(parser, @$, SYNTAX_IF, $1, $2, $3); }
    ;

else_branch
    : "elif" if_statement               { $$ = ring_of(tree_widen(parser, $2, @$)); }
    | else_block
    ;

else_block
    : "else" block                      { $$ = $2; }
    ;

with_items
    : with_item_list
    | OPEN_WITH_ITEMS with_item_list comma ")"  { $$ = $2; }
    ;

with_item_list
    : with_item                         { $$ = ring_of($1); }
    | with_item_list "," with_item      { $$ = ring_append($1, $3); }
    ;

with_item
    : expression                        { $$ = tree_pair(parser, @$, SYNTAX_PAIR, $1, NULL); }
    | expression "as" target            { $$ = tree_pair(parser, @$, SYNTAX_PAIR, $1, $3); }
    ;

foreign
    : FOREIGN_HEADER NEWLINE ignored_block
    | foreign FOREIGN_CLAUSE NEWLINE ignored_block
    | foreign else_block
    ;

broken_line
    : error RECOVERED                   { yyerrok; }
    ;

// It is parsed only for its errors.
ignored_block
    : %empty
    | INDENT statements DEDENT
    ;

// Functions

decorators
    : "@" element NEWLINE               { $$ = ring_of($2); }
    | decorators "@" element NEWLINE    { $$ = ring_append($1, $3); }
    ;

function
    : "def" NAME type_parameters "(" parameters ")" return_annotation block
        { $$ = tree_function(parser, @$, @2, $3, $5, $7, $8); }
    ;

type_parameters
    : %empty                            { $$ = NO_NODES; }
    | "[" parameter_list comma "]"      { $$ = $2; }
    ;

return_annotation
    : %empty                            { $$ = NULL; }
    | "->" expression                   { $$ = $2; }
    ;

parameters
    : %empty                            { $$ = NO_NODES; }
    | parameter_list comma
    ;

parameter_list
    : parameter                         { $$ = ring_of($1); }
    | parameter_list "," parameter      { $$ = ring_append($1, $3); }
    ;

parameter
    : lambda_parameter
    | NAME ":" expression default       { $$ = tree_parameter(parser, @$, STARS_NONE, @1, $3, $4); }
    | "*" NAME ":" value                { $$ = tree_parameter(parser, @$, STARS_ONE, @2, $4, NULL); }
    | "**" NAME ":" expression          { $$ = tree_parameter(parser, @$, STARS_TWO, @2, $4, NULL); }
    ;

lambda_parameters
    : %empty                            { $$ = NO_NODES; }
    | lambda_parameter_list comma
    ;

lambda_parameter_list
    : lambda_parameter                              { $$ = ring_of($1); }
    | lambda_parameter_list "," lambda_parameter    { $$ = ring_append($1, $3); }
    ;

lambda_parameter
    : NAME default                      { $$ = tree_parameter(parser, @$, STARS_NONE, @1, NULL, $2); }
    | "*" NAME                          { $$ = tree_parameter(parser, @$, STARS_ONE, @2, NULL, NULL); }
    | "**" NAME                         { $$ = tree_parameter(parser, @$, STARS_TWO, @2, NULL, NULL); }
    | "*"                               { $$ = NULL; }
    | "/"                               { $$ = NULL; }
    ;

default
    : %empty                            { $$ = NULL; }
    | "=" expression                    { $$ = $2; }
    ;

// Expressions

values
    : value
    | value ","                         { $$ = tree_items(parser, @$, SYNTAX_TUPLE, ring_of($1)); }
    | value_list comma                  { $$ = tree_items(parser, @$, SYNTAX_TUPLE, $1); }
    ;

value_list
    : value "," value                   { $$ = ring_append(ring_of($1), $3); }
    | value_list "," value              { $$ = ring_append($1, $3); }
    ;

value
    : expression
    | "*" operand                       { $$ = tree_value(parser, @$, SYNTAX_STAR, $2); }
    ;

// Most expressions are a lone operand, and a reduction costs as much as a token. So a rule names
// `operand` or `expression` itself, where it could reach it through a chain of others.
expression
    : operand
    | logic
    | condition "if" condition "else" expression    { $$ = tree_conditional(parser, @$, $3, $1, $5); }
    | "lambda" lambda_parameters ":" expression     { $$ = tree_lambda(parser, @$, $2, $4); }
    ;

condition
    : operand
    | logic
    ;

logic
    : comparison
    | "not" condition                   { $$ = tree_unary(parser, @$, OPERATOR_NOT, $2); }
    | condition "and" condition         { $$ = tree_binary(parser, @$, OPERATOR_AND, $1, $3); }
    | condition "or" condition          { $$ = tree_binary(parser, @$, OPERATOR_OR, $1, $3); }
    ;

comparison
    : operand comparator operand        { $$ = tree_binary(parser, @$, $2, $1, $3); }
    | comparison comparator operand     { $$ = tree_chain(parser, @$, $2, $1, $3); }
    ;

comparator
    : "=="                              { $$ = OPERATOR_EQ; }
    | "!="                              { $$ = OPERATOR_NE; }
    | "<"                               { $$ = OPERATOR_LT; }
    | "<="                              { $$ = OPERATOR_LE; }
    | ">"                               { $$ = OPERATOR_GT; }
    | ">="                              { $$ = OPERATOR_GE; }
    | "is"                              { $$ = OPERATOR_IS; }
    | "is" "not"                        { $$ = OPERATOR_IS_NOT; }
    | "in"                              { $$ = OPERATOR_IN; }
    | "not" "in"                        { $$ = OPERATOR_NOT_IN; }
    ;

operand
    : NAME                              { $$ = tree_name(parser, @$); }
    | OPERAND
    | INTEGER
    | FLOAT
    | IMAGINARY
    | strings                           { $$ = tree_strings(parser, @$, $1); }
    | "True"                            { $$ = tree_leaf(parser, @$, SYNTAX_TRUE); }
    | "False"                           { $$ = tree_leaf(parser, @$, SYNTAX_FALSE); }
    | "None"                            { $$ = tree_leaf(parser, @$, SYNTAX_NONE); }
    | "..."                             { $$ = tree_ellipsis(parser, @$); }

    | "(" ")"                           { $$ = tree_round_tuple(parser, @$, NO_NODES); }
    | "(" element ")"                   { $$ = tree_parenthesize($2); }
    | "(" element "," ")"               { $$ = tree_round_tuple(parser, @$, ring_of($2)); }
    | "(" element "," element_list comma ")"
                                        { $$ = tree_round_tuple(parser, @$, ring_join(ring_of($2), $4)); }
    | "(" element comprehension ")"     { $$ = tree_generator(parser, @$, $2, $3); }
    | "[" elements "]"                  { $$ = tree_items(parser, @$, SYNTAX_LIST, $2); }
    | "[" element comprehension "]"     { $$ = tree_comprehension(parser, @$, $2, $3); }
    | "{" entries "}"                   { $$ = tree_items(parser, @$, SYNTAX_DICT, $2); }
    | "{" entry comprehension "}"       { $$ = tree_comprehension(parser, @$, $2, $3); }
    | "{" element_list comma "}"        { $$ = tree_items(parser, @$, SYNTAX_SET, $2); }
    | "{" element comprehension "}"     { $$ = tree_unsupported(parser, @$, "a set"); }

    | operand "." NAME                  { $$ = tree_named(parser, @$, SYNTAX_ATTRIBUTE, @3, $1); }
    | operand "[" index "]"             { $$ = tree_subscript(parser, @$, $1, $3); }
    | operand "(" arguments ")"         { if (!($$ = tree_call(parser, @$, $1, $3))) YYERROR; }

    | "-" operand %prec "~"             { $$ = tree_unary(parser, @$, OPERATOR_NEGATE, $2); }
    | "+" operand %prec "~"             { $$ = tree_unary(parser, @$, OPERATOR_PLUS, $2); }
    | "~" operand                       { $$ = tree_unary(parser, @$, OPERATOR_INVERT, $2); }
    | operand "**" operand              { $$ = tree_binary(parser, @$, OPERATOR_POWER, $1, $3); }
    | operand "*" operand               { $$ = tree_binary(parser, @$, OPERATOR_MUL, $1, $3); }
    | operand "/" operand               { $$ = tree_binary(parser, @$, OPERATOR_DIV, $1, $3); }
    | operand "//" operand              { $$ = tree_binary(parser, @$, OPERATOR_FLOOR_DIV, $1, $3); }
    | operand "%" operand               { $$ = tree_binary(parser, @$, OPERATOR_MOD, $1, $3); }
    | operand "@" operand               { $$ = tree_binary(parser, @$, OPERATOR_MATMUL, $1, $3); }
    | operand "+" operand               { $$ = tree_binary(parser, @$, OPERATOR_ADD, $1, $3); }
    | operand "-" operand               { $$ = tree_binary(parser, @$, OPERATOR_SUB, $1, $3); }
    | operand "<<" operand              { $$ = tree_binary(parser, @$, OPERATOR_SHIFT_LEFT, $1, $3); }
    | operand ">>" operand              { $$ = tree_binary(parser, @$, OPERATOR_SHIFT_RIGHT, $1, $3); }
    | operand "&" operand               { $$ = tree_binary(parser, @$, OPERATOR_BIT_AND, $1, $3); }
    | operand "^" operand               { $$ = tree_binary(parser, @$, OPERATOR_BIT_XOR, $1, $3); }
    | operand "|" operand               { $$ = tree_binary(parser, @$, OPERATOR_BIT_OR, $1, $3); }
    ;

strings
    : STRING                            { $$ = ring_of($1); }
    | strings STRING                    { $$ = ring_append($1, $2); }
    ;

elements
    : %empty                            { $$ = NO_NODES; }
    | element_list comma
    ;

element_list
    : element                           { $$ = ring_of($1); }
    | element_list "," element          { $$ = ring_append($1, $3); }
    ;

element
    : expression
    | marked_element
    ;

marked_element
    : "*" expression                    { $$ = tree_value(parser, @$, SYNTAX_STAR, $2); }
    | NAME ":=" expression              { $$ = tree_unsupported(parser, @2, "':='"); }
    ;

arguments
    : %empty                            { $$ = NO_NODES; }
    | argument_list
    | argument_list ","
    | element comprehension             { $$ = ring_of(tree_generator(parser, @$, $1, $2)); }
    ;

argument_list
    : expression                        { $$ = ring_of($1); }
    | marked_argument                   { $$ = ring_of($1); }
    | argument_list "," expression      { $$ = ring_append($1, $3); }
    | argument_list "," marked_argument { $$ = ring_append($1, $3); }
    ;

marked_argument
    : marked_element
    | NAME "=" expression               { $$ = tree_named(parser, @$, SYNTAX_KEYWORD, @1, $3); }
    // It is not Python, but tilelang prints it: tl.phase=0.
    | operand "." NAME "=" expression   { if (!($$ = tree_dotted_keyword(parser, @$, @3, $5))) YYERROR; }
    | "**" expression                   { $$ = tree_value(parser, @$, SYNTAX_DOUBLE_STAR, $2); }
    ;

index
    : subscript                         { $$ = tree_lone_index(parser, $1); }
    | subscript ","                     { $$ = tree_items(parser, @$, SYNTAX_TUPLE, ring_of($1)); }
    | subscript_list comma              { $$ = tree_items(parser, @$, SYNTAX_TUPLE, $1); }
    ;

subscript_list
    : subscript "," subscript           { $$ = ring_append(ring_of($1), $3); }
    | subscript_list "," subscript      { $$ = ring_append($1, $3); }
    ;

subscript
    : expression
    | marked_element
    | ":" bound                         { $$ = tree_slice(parser, @$, NULL, $2, NULL); }
    | ":" bound ":" bound               { $$ = tree_slice(parser, @$, NULL, $2, $4); }
    | expression ":" bound              { $$ = tree_slice(parser, @$, $1, $3, NULL); }
    | expression ":" bound ":" bound    { $$ = tree_slice(parser, @$, $1, $3, $5); }
    ;

bound
    : %empty                            { $$ = NULL; }
    | expression
    ;

entries
    : %empty                            { $$ = NO_NODES; }
    | entry_list comma
    ;

entry_list
    : entry                             { $$ = ring_of($1); }
    | entry_list "," entry              { $$ = ring_append($1, $3); }
    ;

entry
    : expression ":" expression         { $$ = tree_pair(parser, @$, SYNTAX_PAIR, $1, $3); }
    | "**" operand                      { $$ = tree_value(parser, @$, SYNTAX_DOUBLE_STAR, $2); }
    ;

// A `for` clause is a SYNTAX_PAIR, and an `if` clause is its condition.
comprehension
    : comprehension_clause                  { $$ = ring_of($1); }
    | comprehension comprehension_clause    { $$ = ring_append($1, $2); }
    | comprehension "if" condition          { $$ = ring_append($1, $3); }
    ;

comprehension_clause
    : "for" targets "in" condition      { $$ = tree_pair(parser, @$, SYNTAX_PAIR, $2, $4); }
    ;

targets
    : target
    | target ","                        { $$ = tree_items(parser, @$, SYNTAX_TUPLE, ring_of($1)); }
    | target_list comma                 { $$ = tree_items(parser, @$, SYNTAX_TUPLE, $1); }
    ;

target_list
    : target "," target                 { $$ = ring_append(ring_of($1), $3); }
    | target_list "," target            { $$ = ring_append($1, $3); }
    ;

target
    : operand
    | "*" operand                       { $$ = tree_value(parser, @$, SYNTAX_STAR, $2); }
    ;

comma
    : %empty
    | ","
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *state, Parser *parser) {
    yysymbol_kind_t symbols[YYNTOKENS];
    bool expected[YYNTOKENS] = {false};
    const int count = yypcontext_expected_tokens(state, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++)
        expected[symbols[i]] = true;
    reject_unexpected_token(parser, expected);
    return 0;
}

// With custom messages, bison comes here only when its stack is full.
static void grammar_error(const Span *span, Parser *parser, const char *message) {
    (void)message;
    reject_deep_expression(parser, *span);
}
