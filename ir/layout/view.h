// Views: the declarations that A.view(...), A.permute(...) and A.local(...) stand for. The reader
// derives a declaration from a view, and the printer finds the view that derives a declaration.
#ifndef IR_LAYOUT_VIEW_H
#define IR_LAYOUT_VIEW_H

#include "ir/buffer.h"

typedef enum {
    VIEW_RESHAPE,     // A.view(*arguments, layout=layout); one extent may be -1
    VIEW_REINTERPRET, // A.view("dtype"), with that string as its one argument
    VIEW_PERMUTE,     // A.permute(*arguments)
    VIEW_LOCAL,       // A.local(*arguments, layout=layout): the part that one thread holds
    VIEW_PARTITION,   // A.partition(num_tiles=(...)), with that keyword as its one argument
} ViewKind;

// It is written parent.method(arguments), with layout=layout last unless that is NULL.
typedef struct {
    ViewKind kind;
    const Buffer *parent;
    ExprList arguments;
    const Layout *layout;
} View;

// "view", "permute", "local" or "partition".
const char *view_method(ViewKind kind);

// The declaration that a view stands for, still unnamed; or NULL, with an error reported.
Buffer *view_derive(Context *context, const View *view);

// Whether TVM writes this declaration as a view, and that view derives it again. Reports nothing.
// The caller must check that view->parent is in scope.
bool view_recognize(Context *context, const Buffer *buffer, View *view);

// The two below drop or shorten an axis, and move the offset to match. They return NULL, with an
// error reported, if the layout cannot be cut there. Neither is ever printed as a view.
Buffer *view_select(Context *context, const Buffer *parent, size_t axis, const Expr *index);
Buffer *view_narrow(Context *context, const Buffer *parent, size_t axis, const Expr *start,
                    const Expr *extent);

#endif
