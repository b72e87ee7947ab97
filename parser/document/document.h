// What the index of a file holds: its definitions, the names that they can see, and their dialect.
// index.h makes one, and the parser reads the definitions one at a time.
#ifndef PARSER_DOCUMENT_DOCUMENT_H
#define PARSER_DOCUMENT_DOCUMENT_H

#include "ir/context.h"
#include "ir/dialect.h"
#include "parser/document/origin.h"

typedef enum {
    DEFINITION_KERNEL,    // a @T.prim_func
    DEFINITION_MODULE,    // an @I.ir_module class
    DEFINITION_RELAX,     // in a module: a Relax function, which is carried as text
    DEFINITION_EXTERN,    // in a module: name = ...
    DEFINITION_ATTRIBUTE, // in a module: I.module_attrs(...) or I.module_global_infos(...)
    DEFINITION_OTHER,     // in a module: anything else, such as a docstring or a macro
} DefinitionKind;

typedef struct Definition Definition;
typedef struct PythonScope PythonScope;

typedef struct {
    const Definition *items;
    size_t count;
} DefinitionList;

struct Definition {
    DefinitionKind kind;
    Dialect dialect;
    bool dialect_is_guessed; // neither an option nor an import says so
    Text name;
    Span name_span;

    // From the start of its first line to the end of its last, without the line ending. Comments
    // that follow and are indented under it are inside; those above it are not.
    Span span;

    uint32_t header_end; // where the line of `def` or `class` ends
    bool format_off;     // `# fmt: off` or `# fmt: skip` covers some of it
    bool is_broken;      // of a module: its text is not Python, so where its members end is a guess
    Span returns;        // of a kernel: the annotation after ->, or empty

    // Of a kernel: why it cannot be read, where the index has seen that already.
    const char *flaw;
    Span flaw_span;

    DefinitionList members;   // of a module, in the order of the source
    const Definition *module; // the module that this is a member of, or NULL
    const PythonScope *scope; // where it stands
    const PythonScope *body;  // of a module: where its members stand
};

typedef enum {
    GENERATED_FUTURE,   // from __future__ import annotations
    GENERATED_HEADER,   // # from tvm.script import ..., and its kin for Axis and TypeVar
    GENERATED_TYPE_VAR, // n = TypeVar("n")
    GENERATED_METADATA, // # Metadata omitted. ...
} GeneratedKind;

// A line of the kind that TVM's printers put round a dump. In a source, a person may have typed it.
typedef struct {
    GeneratedKind kind;
    Span span; // without the line ending; from the line's start, unless a log's prefix is there
    Text path; // what a line of a header imports, or the name of a size
} GeneratedLine;

// One name that a real import statement binds.
typedef struct {
    Text name, path; // "T" and "tvm.script.tir"; "annotations" and "__future__.annotations"
    Span statement;  // from `import` or `from` to the last token
    Span item;       // `tir as T`
    bool unindented; // it is in no function, class or other block
} Import;

typedef enum {
    UNREAD_IN_STRING,
    UNREAD_TILELANG, // its Python source, which is another language
    UNREAD_FOREIGN,  // `detail` is the import that gave the decorator
    UNREAD_PREFIXED, // `detail` is what stands before its `def`
    UNREAD_SKIPPED,  // TVM has printed only the lines round a place
    UNREAD_UNMARKED, // it has a kernel's parameters, and no decorator that irc knows
    UNREAD_NESTED,   // in a module, under an `if` or another block
    UNREAD_SHOWN,    // in the prose or the outputs of a notebook; it has no span
    UNREAD_KIND_COUNT
} UnreadKind;

// Something that looks like a kernel, and is not among the definitions.
typedef struct {
    UnreadKind kind;
    Span span; // of its decorator
    Text detail;
} Unread;

typedef struct {
    Origin origin;
    Text source;                // all of the file, cleaned; spans count from its first byte
    DefinitionList definitions; // kernels and modules, at any depth, in the order of the source
    bool imports_tvm;           // it is somebody's source, and not a dump
    const PythonScope *scope;   // of its top level

    // Both are in the order of the source, and outside every definition.
    VECTOR(GeneratedLine) generated;
    VECTOR(Import) imports;

    VECTOR(Unread) unread;
    bool has_underlines;
    bool other_encoding; // a comment tells Python that the file is not in UTF-8

    // The start of the first line of code that is not the file's docstring, or the file's end. A
    // byte-order mark is before it, as it is before every other span.
    uint32_t code_start;
} Document;

extern const char tilelang_source_message[];

// With those in modules.
size_t count_kernels(DefinitionList definitions);

// Reports each of the document's unread kernels. One that is in a string, unmarked or only shown is
// at most a note, unless there is no other kernel.
void document_report_unread(Context *context, const Document *document, Severity severity);

// The member of a module with this name, or NULL. It takes constant time.
const Definition *document_member(const Definition *module, Text name);

#endif
