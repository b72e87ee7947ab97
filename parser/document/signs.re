// A new sign of a dialect is a new alternative here. The space of a name is not checked, since a
// file may import T under any alias.
#include "parser/document/signs.h"

#include "parser/syntax/scanner.h"

/*!re2c
    re2c:define:YYCTYPE = uint8_t;
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;
    re2c:flags:bit-vectors = 1;

    blank    = [ \t]*;
    name     = [a-zA-Z_\x80-\xFF] [a-zA-Z_0-9\x80-\xFF]*;
    space    = name ".";
    inert    = [^a-zA-Z_\x80-\xFF"'#@(\x00]; // no sign starts with one

    of_0_11 = "@tvm.script.ir_module" | space ("Buffer[" | "Ptr[")
            | space ("var" | "buffer_var" | "buffer_decl") "(";
    of_only_0_11 = space "preflattened_buffer(";
    of_0_23 = space ("block" | "block_attr" | "allocate" | "allocate_const" | "LetStmt") "(";
    of_0_24 = space "sblock" ("_attr" | "_alloc_buffer")? "(";
    of_0_26 = "s_tir" blank "=" blank ("True" | "False") | space "let[" | "layout="
            | space? ("Tile" | "Compose" | "Swizzle") "Layout(" | "Axis." name | "@" space "jit";
    of_0_27 = "def " blank name blank "[" | "T.Tuple" [([];
    new_in_0_27 = "unroll=" [0-9] | space ("masked_load(" | "masked_store(")
                | "T." ("ptx_legacy" | "s_tir") ("." name)+ "(";
    of_next = "@" space "function" | "Ts" ("." name)+ "("? | "T.Tensor" [([]
            | space ("alloc_tensor" | "decl_tensor" | "dynamic") "(";

    label = "# " ("body" | "function attr dict" | "buffer definition" | "var definition");
*/

static Signs signs_of_string(Scanner *scanner) {
    const Text rest = text_after(scanner->source, scanner->cursor + 1);
    (void)skip_string(scanner, false);
    if (text_starts_with(rest, "tirx."))
        return SIGN_TIRX;
    if (text_starts_with(rest, "tl.") || text_starts_with(rest, "tl::")) // tilelang's
        return SIGN_OLD_SCOPE;
    return text_starts_with(rest, "tir.") ? SIGN_0_23 : 0;
}

Signs signs_in(Text source, Span span) {
    const uint8_t *const base = (const uint8_t *)source.bytes;
    const uint8_t *marker = NULL;
    Scanner strings = scanner_over(source, span);
    Signs signs = 0;
    for (const uint8_t *cursor = base + span.start; cursor < base + span.end;) {
        /*!re2c
            of_next { signs |= SIGN_NEXT; continue; }
            of_0_27 { signs |= SIGN_0_27 | SIGN_0_26; continue; }
            of_0_26 { signs |= SIGN_0_26; continue; }
            of_0_24 { signs |= SIGN_0_24 | SIGN_OLD_SCOPE; continue; }
            of_0_23 { signs |= SIGN_0_23 | SIGN_OLD_SCOPE; continue; }
            of_0_11 { signs |= SIGN_0_11; continue; }

            of_only_0_11 { signs |= SIGN_0_11 | SIGN_ONLY_0_11 | SIGN_OLD_SCOPE; continue; }
            new_in_0_27 { signs |= SIGN_0_27; continue; }
            label blank  { signs |= SIGN_LABEL; continue; }
            "(private="  { signs |= SIGN_PRIVATE; continue; }

            ["'] {
                strings.cursor = (uint32_t)(cursor - 1 - base);
                signs |= signs_of_string(&strings);
                cursor = base + strings.cursor;
                continue;
            }

            name ("." name)* | inert+ | "#" [^\r\n\x00]* { continue; }
            *                                            { continue; }
        */
    }
    return signs;
}

bool comment_is_label(Text comment) {
    return signs_in(comment, (Span){0, (uint32_t)comment.length}) & SIGN_LABEL;
}

Pragma comment_pragma(const char *hash) {
    const uint8_t *cursor = (const uint8_t *)hash;
    const uint8_t *marker = NULL;
    /*!re2c
        "#" blank ("fmt:" blank "off" | "yapf:" blank "disable") [^a-z] { return PRAGMA_OFF; }
        "#" blank ("fmt:" blank "on" | "yapf:" blank "enable") [^a-z]   { return PRAGMA_ON; }
        "#" blank "fmt:" blank "skip" [^a-z]                            { return PRAGMA_SKIP; }
        *                                                               { return PRAGMA_NONE; }
    */
}
