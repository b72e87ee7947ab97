// Python's tokens. Bytes outside ASCII are taken for letters here, and looked at in name.c. No
// rule reads on past a NUL, so the one after the source is the only bounds check within a token.
#include "parser/syntax/scanner.h"

/*!re2c
    re2c:define:YYCTYPE = uint8_t;
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;
    re2c:sentinel = 0;
    re2c:flags:bit-vectors = 1;

    newline   = "\r\n" | [\r\n];
    name      = [a-zA-Z_] [a-zA-Z_0-9]*;
    wide_name = [a-zA-Z_\x80-\xFF] [a-zA-Z_0-9\x80-\xFF]*;

    digits   = [0-9] ("_"? [0-9])*;
    integer  = [1-9] ("_"? [0-9])* | "0" ("_"? "0")*
             | '0x' ("_"? [0-9a-fA-F])+ | '0o' ("_"? [0-7])+ | '0b' ("_"? [01])+;
    exponent = 'e' [+-]? digits;
    float    = (digits? "." digits | digits ".") exponent? | digits exponent;

    // These need no space after a number. What a rule only looks at must have one length.
    keyword_2 = "if" | "in" | "is" | "or";
    keyword_3 = "and" | "for" | "not";

    plain_prefix     = 'r' | 'u' | 'b' | 'br' | 'rb';
    formatted_prefix = [fFtT] 'r'? | 'r' [fFtT];
    augmented        = ([-+*/%@&|^] | "//" | "**" | "<<" | ">>") "=";
*/

static TokenKind finish_string(Scanner *scanner, const uint8_t **cursor, bool formatted) {
    const uint8_t *const base = (const uint8_t *)scanner->source.bytes;
    scanner->cursor = (uint32_t)(*cursor - 1 - base);
    // The text to scan may itself be in quotes, and end with a name that could prefix a string.
    if (scanner->cursor >= scanner->limit) {
        *cursor = base + scanner->limit;
        return TOKEN_NAME;
    }
    const bool closed = skip_string(scanner, formatted);
    *cursor = base + scanner->cursor;
    return closed ? TOKEN_STRING : TOKEN_UNCLOSED_STRING;
}

Token scan_token(Scanner *scanner) {
    const uint8_t *const base = (const uint8_t *)scanner->source.bytes;
    const uint8_t *cursor = base + scanner->cursor;
    const uint8_t *start = NULL;
    const uint8_t *marker = NULL;
    TokenKind kind = TOKEN_END;
    for (;;) {
        while (*cursor == ' ')
            cursor++;
        start = cursor;
        if (start >= base + scanner->limit)
            return (Token){{scanner->limit, scanner->limit}, TOKEN_END};
        /*!re2c
            [\t\f] | "\\" newline { continue; }
            newline               { kind = TOKEN_NEWLINE; break; }
            "#" [^\r\n\x00]*      { kind = TOKEN_COMMENT; break; }

            "False"    { kind = TOKEN_FALSE; break; }
            "None"     { kind = TOKEN_NONE; break; }
            "True"     { kind = TOKEN_TRUE; break; }
            "and"      { kind = TOKEN_AND; break; }
            "as"       { kind = TOKEN_AS; break; }
            "assert"   { kind = TOKEN_ASSERT; break; }
            "break"    { kind = TOKEN_BREAK; break; }
            "continue" { kind = TOKEN_CONTINUE; break; }
            "def"      { kind = TOKEN_DEF; break; }
            "elif"     { kind = TOKEN_ELIF; break; }
            "else"     { kind = TOKEN_ELSE; break; }
            "for"      { kind = TOKEN_FOR; break; }
            "if"       { kind = TOKEN_IF; break; }
            "in"       { kind = TOKEN_IN; break; }
            "is"       { kind = TOKEN_IS; break; }
            "lambda"   { kind = TOKEN_LAMBDA; break; }
            "not"      { kind = TOKEN_NOT; break; }
            "or"       { kind = TOKEN_OR; break; }
            "pass"     { kind = TOKEN_PASS; break; }
            "return"   { kind = TOKEN_RETURN; break; }
            "while"    { kind = TOKEN_WHILE; break; }
            "with"     { kind = TOKEN_WITH; break; }

            "await" | "del" | "from" | "global" | "import" | "nonlocal" | "raise" | "yield"
                                      { kind = TOKEN_FOREIGN; break; }
            "async" | "class" | "try" { kind = TOKEN_FOREIGN_HEADER; break; }
            "except" | "finally"      { kind = TOKEN_FOREIGN_CLAUSE; break; }

            name      { kind = TOKEN_NAME; break; }
            wide_name { kind = TOKEN_WIDE_NAME; break; }

            integer                         { kind = TOKEN_INTEGER; break; }
            float                           { kind = TOKEN_FLOAT; break; }
            (float | digits) 'j'            { kind = TOKEN_IMAGINARY; break; }
            integer / keyword_2             { kind = TOKEN_INTEGER; break; }
            integer / keyword_3             { kind = TOKEN_INTEGER; break; }
            integer / "else"                { kind = TOKEN_INTEGER; break; }
            float / keyword_2               { kind = TOKEN_FLOAT; break; }
            float / keyword_3               { kind = TOKEN_FLOAT; break; }
            float / "else"                  { kind = TOKEN_FLOAT; break; }
            (float | [0-9]) [a-zA-Z_0-9]+   { kind = TOKEN_BAD_NUMBER; break; }

            plain_prefix? ["']    { kind = finish_string(scanner, &cursor, false); break; }
            formatted_prefix ["'] { kind = finish_string(scanner, &cursor, true); break; }

            "("   { kind = TOKEN_OPEN_ROUND; break; }
            ")"   { kind = TOKEN_CLOSE_ROUND; break; }
            "["   { kind = TOKEN_OPEN_SQUARE; break; }
            "]"   { kind = TOKEN_CLOSE_SQUARE; break; }
            "{"   { kind = TOKEN_OPEN_CURLY; break; }
            "}"   { kind = TOKEN_CLOSE_CURLY; break; }
            ","   { kind = TOKEN_COMMA; break; }
            ":"   { kind = TOKEN_COLON; break; }
            ";"   { kind = TOKEN_SEMICOLON; break; }
            "."   { kind = TOKEN_DOT; break; }
            "..." { kind = TOKEN_ELLIPSIS; break; }
            "->"  { kind = TOKEN_ARROW; break; }
            "="   { kind = TOKEN_ASSIGN; break; }
            ":="  { kind = TOKEN_WALRUS; break; }
            "+"   { kind = TOKEN_PLUS; break; }
            "-"   { kind = TOKEN_MINUS; break; }
            "*"   { kind = TOKEN_STAR; break; }
            "**"  { kind = TOKEN_DOUBLE_STAR; break; }
            "/"   { kind = TOKEN_SLASH; break; }
            "//"  { kind = TOKEN_DOUBLE_SLASH; break; }
            "%"   { kind = TOKEN_PERCENT; break; }
            "@"   { kind = TOKEN_AT; break; }
            "<<"  { kind = TOKEN_SHIFT_LEFT; break; }
            ">>"  { kind = TOKEN_SHIFT_RIGHT; break; }
            "&"   { kind = TOKEN_AMPERSAND; break; }
            "|"   { kind = TOKEN_BAR; break; }
            "^"   { kind = TOKEN_CARET; break; }
            "~"   { kind = TOKEN_TILDE; break; }
            "=="  { kind = TOKEN_EQ; break; }
            "!="  { kind = TOKEN_NE; break; }
            "<"   { kind = TOKEN_LT; break; }
            "<="  { kind = TOKEN_LE; break; }
            ">"   { kind = TOKEN_GT; break; }
            ">="  { kind = TOKEN_GE; break; }

            augmented   { kind = TOKEN_AUGMENTED; break; }
            "&&" | "||" { kind = TOKEN_STRAY; break; }
            *           { kind = TOKEN_STRAY; break; }
        */
    }
    scanner->cursor = (uint32_t)(cursor - base);
    return (Token){{(uint32_t)(start - base), scanner->cursor}, kind};
}

bool comment_is_generated(Text comment) {
    const uint8_t *cursor = (const uint8_t *)comment.bytes;
    const uint8_t *const end = cursor + comment.length;
    const uint8_t *marker = NULL;
    /*!re2c
        "# with " [a-zA-Z_0-9]+ "." "s"? "block(" ["] "root" ["] ")" ":"? { return cursor == end; }
        *                                                                 { return false; }
    */
}
