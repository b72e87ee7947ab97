// The names that the Python around the kernels binds. Nothing is run or even parsed: a scope keeps,
// for each name, the statements that bind it and the blocks that those stand in. From that it can
// say which one statement decides what a name means at some place, or that only Python could tell.
#ifndef PARSER_DOCUMENT_SCOPE_H
#define PARSER_DOCUMENT_SCOPE_H

#include "ir/support/map.h"
#include "parser/document/document.h"

typedef enum {
    COMPOUND_BRANCH, // if, elif and else
    COMPOUND_LOOP,
    COMPOUND_OTHER, // try, match, and a loop with else
} CompoundKind;

// A statement whose blocks may not run, or may run again. A `with` is none.
typedef struct {
    CompoundKind kind;
    Span span;
} Compound;

// One header of such a statement, with its block.
typedef struct Clause Clause;
struct Clause {
    Compound *statement;
    Span span;
    Clause *outer; // in the same scope
};

typedef enum {
    OUTER_UNBOUND,
    OUTER_IMPORT,       // `path`, such as "tvm.script.tirx"; a dump's header counts as imports
    OUTER_VALUE,        // whatever it is after the statement at `span`
    OUTER_PARAMETER,    // of a function, or the target of a loop, at `span`: -D can give it
    OUTER_TYPE_VAR,     // a symbolic size: TypeVar(`path`), at `span`
    OUTER_FUNCTION,     // the `def` at `span`, with its decorators
    OUTER_MODULE,       // `module`
    OUTER_NEEDS_PYTHON, // bound at `span`, in a way that only running Python could follow
} OuterKind;

typedef struct {
    OuterKind kind;
    Span span;
    Text path;
    Span default_value; // of a parameter, or empty
    const Definition *module;
    const PythonScope *body;  // of a function, if it is known
    const PythonScope *scope; // where it is bound, and so where the names that it uses are found
    const Clause *clause;     // the innermost that it stands in, or NULL
} OuterName;

typedef enum { PYTHON_FILE, PYTHON_FUNCTION, PYTHON_CLASS } PythonScopeKind;

struct PythonScope {
    PythonScopeKind kind;
    PythonScope *parent;
    Span span;                // of a function
    VECTOR(Text) parameters;  // and those of its parameters that stand before any star
    TextMap names;            // to their bindings
    Clause *clause;           // while the file is indexed, the innermost that is open
    const Definition *module; // whose body this is, or NULL

    // A file or a module may have millions of definitions, so these are not among `names`: they
    // have a table of positions, counted from 1, that is built once.
    DefinitionList definitions;
    const uint32_t *slots;
    size_t slot_count;

    // Of the file alone.
    TextMap header_names; // to the OuterName that a dump's header would import
    TextMap mentions;     // see changes.h
};

PythonScope *python_scope_new(Arena *arena, PythonScopeKind kind, PythonScope *parent);
PythonScope *python_scope_file(PythonScope *scope);

// Gives the binding as it is kept. `import *` binds the name "*".
OuterName *python_scope_bind(Arena *arena, PythonScope *scope, Text name, OuterName meaning);

// Notes that the name may be bound at any time, as `global` allows.
void python_scope_unsettle(Arena *arena, PythonScope *scope, Text name, Span span);

bool python_scope_binds(const PythonScope *scope, Text name);
bool python_scope_has_parameter(const PythonScope *scope, Text name);

// Makes those of `definitions` that stand in `scope` known to it. They must not move again. Reports
// a name that a module defines twice.
void python_scope_adopt(Context *context, PythonScope *scope, DefinitionList definitions);

// Where some code stands, and when it runs.
typedef struct {
    const PythonScope *scope;
    uint32_t offset;
    bool runs_later; // it is in a function, which may be called after what stands below it
} Viewpoint;

// What `name` means to such code. A name that nothing binds is OUTER_UNBOUND, even T.
OuterName python_resolve(const Document *document, Viewpoint viewpoint, Text name);

// The same, for code that runs where it stands.
OuterName document_resolve(const Document *document, const PythonScope *scope, uint32_t offset,
                           Text name);

// Whether a dotted path has this component.
bool path_has(Text path, const char *component);

#endif
