// What the files behind api/irc.h share. A public call runs in one of two ways: on the caller's
// stack between ENTER and library_leave, if it needs little; or through library_run, if it recurses
// over a function.
#ifndef API_LIBRARY_H
#define API_LIBRARY_H

#include <locale.h>

#include "api/irc.h"
#include "ir/comments.h"
#include "ir/stmt.h"
#include "ir/support/map.h"
#include "ir/support/stack.h"
#include "ir/support/writer.h"
#include "source/diff/units.h"

struct IrcContext {
    Context core;
    Diagnostics pending;      // of the call that is running
    const Document *document; // that their spans refer to, or NULL
    Writer out;               // here, so that running out of memory cannot leak it
    DeepStack stack;          // for library_run, as is the C locale
    locale_t locale;

    VECTOR(const IrcMessage *) messages;
    const char *error;
    VECTOR(Reader *) readers; // each has memory of its own
    PointerMap bound;         // the set of variables that some builder binds
};

struct IrcFunction {
    const Function *function;
    const char *name;
    Comments comments;

    // NULL for one that was built.
    IrcModule *module;
    const Definition *definition;

    const IrcFunction *source; // that it was lowered from, or NULL
    const Relayout *relayouts; // since then
    size_t relayout_count;
};

struct IrcModule {
    Reader *reader;
    VECTOR(IrcFunction) functions;
    size_t unread_count;
    Units units; // listed when a hash first needs them
};

// A leaf is kept as the parameter that it would make.
struct IrcType {
    Parameter leaf; // of kind PARAMETER_TUPLE, and otherwise empty, for a tuple
    const IrcType *const *fields;
    size_t field_count;
    size_t leaf_count, node_count, depth;
};

// Returns `failure` from the calling function if there is no context, or when memory runs out.
#define ENTER(context, failure)                                                                    \
    if (!(context))                                                                                \
        return failure;                                                                            \
    ON_OUT_OF_MEMORY return library_exhausted(context), failure

void library_exhausted(IrcContext *context);

// Turns what the call reported into messages. Returns `result`, or NULL if there was an error.
const void *library_leave(IrcContext *context, const void *result);

// One message for each diagnostic, with its place in the context's document.
IrcMessage *library_locate(IrcContext *context, const Diagnostics *diagnostics);

// Turns what the call has reported so far into messages, which then do not make it fail.
void library_forgive(IrcContext *context);

// Makes what a reader has reported the call's own.
void library_take_reports(IrcContext *context, Reader *reader);

// Runs `work` on a stack that is deep enough for any function, in the C locale, and then leaves.
const void *library_run(IrcContext *context,
                        const void *(*work)(IrcContext *context, const void *argument),
                        const void *argument);

// Reports an error, and returns NULL.
void *library_refuse(IrcContext *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The functions below take in a caller's arguments. Each reports what is wrong, and then gives a
// harmless stand-in, so that a call can take them all and then ask library_failed once.

static inline bool library_failed(const IrcContext *context) {
    return error_count(&context->core) > 0;
}

// A NULL that an earlier error explains fails the call, and adds no message.
bool take_handle(IrcContext *context, const void *handle);

const Expr *library_take_expr(IrcContext *context, const IrcExpr *expr);
ExprList library_take_list(IrcContext *context, IrcList list);
Text library_take_text(IrcContext *context, const char *text);
Text library_take_name(IrcContext *context, const char *name);
DType take_dtype(IrcContext *context, const char *name);

// A layout or a map, in whose text the call's spans then are; or NULL.
const Expr *take_lone_expression(IrcContext *context, const char *text);

// From then on, the call's spans are those of the function's text.
bool take_function(IrcContext *context, const IrcFunction *function);

// A buffer made from a caller's words, or NULL.
const Buffer *take_buffer(IrcContext *context, const char *name, const char *dtype, IrcList shape,
                          const char *scope);

// The text in `out`, which is emptied.
const char *library_output(IrcContext *context);

#endif
