// The state of one indexing, shared by the files that do its parts. index.c walks the lines,
// bindings.c keeps track of Python's blocks, and definition.c takes over at a kernel or a module.
#ifndef PARSER_DOCUMENT_INDEXER_H
#define PARSER_DOCUMENT_INDEXER_H

#include "parser/document/scope.h"
#include "parser/document/words.h"

// A logical line that has code, or a comment that stands alone.
typedef struct {
    enum { LINE_CODE, LINE_COMMENT, LINE_END_OF_FILE } kind;
    uint32_t columns; // of its indentation
    uint32_t start;   // of its indentation
    Span code;        // or the comment
    uint32_t end;     // before its line ending
    bool is_unclosed; // it leaves a bracket or a string open, so its end is a guess
} Line;

typedef VECTOR(Definition) Definitions;

// What is needed to finish a module, which moves for as long as definitions are added.
typedef struct {
    size_t position;
    Definition *members;
    PythonScope *body;
} OpenModule;

typedef struct PythonBlocks PythonBlocks;

typedef struct {
    Context *context;
    Arena *arena;
    Document *document;
    Definitions definitions;
    VECTOR(OpenModule) modules;
    PythonBlocks *blocks; // those that the line stands in

    Scanner scanner;
    Line line; // the next one to be looked at

    PointerMap signs; // of each kernel that detect.c has scanned

    bool has_plain_lines;   // each ends with a line feed, and no string has triple quotes
    bool has_named_dialect; // so T and I are TVM's, from wherever they are imported
    enum { PROGRAM_UNKNOWN, PROGRAM_YES, PROGRAM_NO } is_program; // whether the text has imports

    size_t unclosed_lines; // how many have been met with a bracket or a string left open
    bool format_off;
    uint32_t format_off_columns; // the pragma ends with the block that it stands in
} Indexer;

// Where a statement stands.
typedef struct {
    PythonScope *scope;
    bool unindented;
} Standing;

static inline Words line_words(const Indexer *indexer) {
    return words_over(indexer->document->source, indexer->line.code);
}

static inline bool at_underline(const Indexer *indexer) {
    const char first = indexer->scanner.source.bytes[indexer->line.code.start];
    return first == '^' || first == '~';
}

// indexer.c

// Both move to a line that is not blank: the one after this, or the first from `offset` on.
void next_line(Indexer *indexer);
void seek_line(Indexer *indexer, uint32_t offset);

// Moves past the line, and all that follows and is indented by more than `columns`. Returns where
// the last of that ends.
uint32_t skip_block(Indexer *indexer, uint32_t columns);

// Lets the line turn formatting off or on.
void follow_pragmas(Indexer *indexer);

bool holds_format_pragma(Text source, Span span);

// strays.re

void note_unread(Indexer *indexer, UnreadKind kind, Span span, Text detail);

// Looks for decorators within a line that starts no definition. Returns true after moving to one.
bool seek_stray_definition(Indexer *indexer);

// The line is the first after a kernel whose body is indented by `columns`. If more of that body
// follows it, moves there and returns true.
bool seek_resumption(Indexer *indexer, uint32_t columns);

// Notes the line if it shows a kernel that no known decorator marks. `above` is the code before it.
void note_unmarked_kernel(Indexer *indexer, Span above);

// Notes the kernels in a block that a module has among its members.
void note_nested_kernels(Indexer *indexer, Span block);

// headers.c

// Notes the line if TVM's printers could have put it round a dump.
void note_generated_line(Indexer *indexer, PythonScope *file);

// bindings.c

void begin_python(Indexer *indexer, PythonScope *file);

// Closes the blocks of Python that the line is not in, and gives the scope that it is in.
PythonScope *enter_line(Indexer *indexer);

// Binds the names of that line, if it starts no definition, and opens its block.
void bind_line(Indexer *indexer);

// Binds the names of a line that is no `def` or `class`, and opens no block.
void bind_statements(Indexer *indexer, Words words, Standing place);

// Binds the name of the `def` or `class` at `header`. `span` is all of a function, or empty.
void bind_function(Indexer *indexer, Words header, PythonScope *scope, Span span);

// detect.c

// Gives every definition its dialect, which is worked out from signs unless it is `given`.
void assign_dialects(Indexer *indexer, Dialect given);

// imports.c

// Reads a statement from its `import` or `from`.
void bind_import(Indexer *indexer, Words words, Standing place);

// The release after 0.27 is the package tvm_tirx, whose names are those of tvm.
Text path_in_tvm(Arena *arena, Text path);

// definition.c

// If the line is the decorator of a kernel or a module, reads all of that and returns true.
bool read_definition(Indexer *indexer, PythonScope *scope);

// Ties modules and their members together, once no definition will move.
void link_definitions(Indexer *indexer, PythonScope *file);

#endif
