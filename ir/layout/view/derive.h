// What the files of ir/layout/view/ share.
#ifndef IR_LAYOUT_VIEW_DERIVE_H
#define IR_LAYOUT_VIEW_DERIVE_H

#include "ir/layout/view.h"

// The fields of a declaration over all of `parent`, shaped and laid out as it is.
Buffer view_alias(Context *context, const Buffer *parent);

// Fills in the fields that a view stands for. Returns NULL, or else what is wrong with the view.
const char *view_fields(Context *context, const View *view, Buffer *fields);

#endif
