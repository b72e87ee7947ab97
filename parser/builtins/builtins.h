// The meaning of TVMScript's names. Each file has a table of the functions that it defines, sorted
// by name; a T. function that is in none of them is a row of the table of operations, or unknown.
// No value that reaches these functions is invalid.
#ifndef PARSER_BUILTINS_BUILTINS_H
#define PARSER_BUILTINS_BUILTINS_H

#include "ir/op/op.h"
#include "parser/elaborate/calls.h"

#define TABLE_OF(rows) ((BuiltinList){rows, COUNT_OF(rows)})

// Finding what a path means (paths.c).

Value call_path(Elaborator *elaborator, Value path, Call *call);

// The same, for a call that has its name already, in one of the spaces of TVMScript's functions.
Value call_in_script(Elaborator *elaborator, Space space, Call *call);

Value keyword_value(const Call *call, const char *name); // or VALUE_ABSENT
bool has_keyword(const Call *call, const char *name);
void put_first(Elaborator *elaborator, Call *call, Value argument);

// T.S[...], T.let[...], T.float32[...], metadata[...].
Value subscript_path(Elaborator *elaborator, Value path, Value index);
Value subscript_metadata(Elaborator *elaborator, ExprList subscripts, Value index);

// Module.name, which can only be called.
Value module_member(Elaborator *elaborator, const Definition *module, Text name, Span span);

// What a bare name means in an expression that stands alone.
Value lone_name(Text name);

// The tables of T. functions, in the order in which they are searched.
size_t script_table_count(void);
BuiltinList script_table(size_t index);

// Constants and variables (variables.c).

BuiltinList variable_builtins(void);

// T.int32(), which makes a variable, and T.int32(x), which casts.
Value call_dtype(Elaborator *elaborator, DType dtype, const Call *call);

// A Python number from "inf", "-inf" or "nan". Any value but a string is given back.
Value value_to_number(Elaborator *elaborator, Value value);

// The uint64 that no constant can hold, as a call on its two halves.
const Expr *large_unsigned(Context *context, uint64_t value);

// Expressions: the nodes that are built as they are (nodes.c), and those that fold (math.c).

BuiltinList node_builtins(void);
BuiltinList math_builtins(void);

// The value of `body`, in which `var` stands for `value`.
Value let_expression(Elaborator *elaborator, Value var, Value value, Value body);

// Buffers (buffers.c), and their attributes and methods with those of other values (members.c).

BuiltinList buffer_builtins(void);

// Emits the definition of a scalar, and gives its load.
Value emit_scalar(Elaborator *elaborator, DType dtype, Text scope);

// The annotations of an allocation hold bools and floats as constants of the IR.
bool read_allocation_annotations(Elaborator *elaborator, Value dict, const Expr **result);

// x: T.float32[shape]
Value emit_local_array(Elaborator *elaborator, Value dtype, Value shape);

BuiltinList buffer_methods(void);
Value call_method(Elaborator *elaborator, const Call *call);
Value read_attribute(Elaborator *elaborator, Value receiver, Text name, Span name_span);

// Views of buffers (views.c).

BuiltinList view_methods(void);

// A.sub, which is a VALUE_CUTTER; and the subscript of any such value.
Value sub_cutter(Elaborator *elaborator, const Buffer *buffer);
Value cut_view(Elaborator *elaborator, Value cutter, Value index);

// Layouts: how they are written (layouts.c), and what can be computed from them (layout_algebra.c).

BuiltinList layout_builtins(void);

// T.S[...] and T.R[...].
Value subscript_digits(Elaborator *elaborator, bool is_replica, Value index);

// Any use of `@`, and any operator of which an operand is a VALUE_OBJECT.
Value apply_layout_operator(Elaborator *elaborator, Operator operation, Value left, Value right);

// T.TileLayout(parts).
Value tile_layout_of(Elaborator *elaborator, Value parts);

// These return NULL or false after an error. An axis is Axis.laneid or its name.
const Layout *value_to_layout(Elaborator *elaborator, Value value);
bool value_to_axis(Elaborator *elaborator, Value value, Text *axis);

// A layout that was computed, or if it is NULL, an error that says that the call has no result.
Value computed_layout(Elaborator *elaborator, const Layout *layout);

BuiltinList device_layout_builtins(void);
BuiltinList layout_methods(void);

// Statements: loops.c, blocks.c, scopes.c and statements.c.

BuiltinList loop_builtins(void);
BuiltinList block_builtins(void);
BuiltinList scope_builtins(void);
BuiltinList statement_builtins(void);

// The opening of nested attributes of `node`, which may be NULL: a key, its value, the next key.
Value open_attributes(Elaborator *elaborator, const Expr *node, ValueList pairs);

// Python's range(...).
Value run_range(Elaborator *elaborator, const Arguments *arguments);

// The EXPR_RANGE that an extent, a pair of bounds or a T.Range stands for.
const Expr *value_to_range(Elaborator *elaborator, Value value);

// Adds the entries of `more` to a dictionary of attributes. No key may change its value.
void merge_attributes(Elaborator *elaborator, const Expr **attributes, Value more);

// `kind` may be absent.
void emit_assertion(Elaborator *elaborator, Value condition, Value kind, Value message);

// Targets (targets.c), and the functions of I. (module.c).

BuiltinList target_builtins(void);
const Expr *target_description(Elaborator *elaborator, Value target);

Value call_ir_function(Elaborator *elaborator, const Call *call);

// What only the dialect after 0.27 has (next.c).

BuiltinList next_builtins(void);

// Calls that stay calls (intrinsics.c), and their arguments (operands.c).

Value call_intrinsic(Elaborator *elaborator, const Op *op, Call *call);

// The functions that are another way to write such a call (shorthands.c).
BuiltinList shorthand_builtins(void);

// The operation of a tile primitive such as cta.copy, or NULL.
const Op *tile_primitive(Elaborator *elaborator, Text name);

// A call whose arguments are carried as they are written.
ExprList carried_operands(Elaborator *elaborator, const Call *call);
Value call_carried(Elaborator *elaborator, const Op *op, const Call *call, Type type);

// A call of a T. name that has no row in the table of operations, and no value.
const Expr *void_call(Elaborator *elaborator, const char *name, ExprList arguments);

// A type as the argument of a call: a dtype is its name.
const Expr *type_operand(Elaborator *elaborator, Type type);

// T.type_annotation("int8").
const Expr *type_annotation(Elaborator *elaborator, DType dtype);

// Appends what one argument becomes under the conversion that its parameter names.
void append_operand(Elaborator *elaborator, ExprVector *operands, const Formal *formal,
                    Value value);

// Appends keywords in the order of their names, as attributes.
void append_options(Elaborator *elaborator, ExprVector *operands, KeywordList options);

#endif
