// The names that the Python around the kernels binds. Nothing is run, so a scope keeps one fact for
// each name: what it was bound to, if that happened once, or else that only Python could tell.
#ifndef PARSER_DOCUMENT_SCOPE_H
#define PARSER_DOCUMENT_SCOPE_H

#include "ir/support/map.h"
#include "parser/document/document.h"

typedef enum {
    OUTER_UNBOUND,
    OUTER_IMPORT,       // `path`, such as "tvm.script.tirx"; a dump's header counts as imports
    OUTER_VALUE,        // assigned once and unindented, from the expression at `span`
    OUTER_TYPE_VAR,     // a symbolic size: TypeVar(`path`), at `span`
    OUTER_FUNCTION,     // the decorated `def` at `span`, which may be a T.inline or a T.macro
    OUTER_MODULE,       // `module`
    OUTER_NEEDS_PYTHON, // bound at `span`, in a way that only running Python could follow
} OuterKind;

typedef struct {
    OuterKind kind;
    Span span;
    Text path;
    int element; // of an OUTER_VALUE: its place in `M, N = 4, 8`, or -1 if it is the whole
    const Definition *module;
    const PythonScope *scope; // where it is bound, and so where the names that it uses are found
} OuterName;

// What `name` means to code that stands in `scope`, at `offset`. A name that nothing binds is
// OUTER_UNBOUND, even T.
OuterName document_resolve(const Document *document, const PythonScope *scope, uint32_t offset,
                           Text name);

typedef enum { PYTHON_FILE, PYTHON_FUNCTION, PYTHON_CLASS } PythonScopeKind;

struct PythonScope {
    PythonScopeKind kind;
    PythonScope *parent;
    TextMap names;            // to OuterName
    const Definition *module; // whose body this is, or NULL

    // A file or a module may have millions of definitions, so these are not among `names`: they
    // have a table of positions, counted from 1, that is built once.
    DefinitionList definitions;
    const uint32_t *slots;
    size_t slot_count;

    // Of the file alone.
    TextMap header_names; // to the OuterName that a dump's header would import
    TextMap changed;      // names whose object some statement may change, to an OuterName
};

PythonScope *python_scope_new(Arena *arena, PythonScopeKind kind, PythonScope *parent);
PythonScope *python_scope_file(PythonScope *scope);

void python_scope_bind(Arena *arena, PythonScope *scope, Text name, OuterName meaning);

// Notes a statement such as `shape[0] = 4` or `shape.append(4)`.
void python_scope_note_change(Arena *arena, PythonScope *scope, Text name, Span span);

// Makes those of `definitions` that stand in `scope` known to it. They must not move again. Reports
// a name that a module defines twice.
void python_scope_adopt(Context *context, PythonScope *scope, DefinitionList definitions);

// Whether a dotted path has this component.
bool path_has(Text path, const char *component);

#endif
