// The tables are searched by bisection and read by one binder, which trust their form.
#include "parser/builtins/builtins.h"
#include "parser/builtins/python.h"
#include "parser/builtins/spellings.h"
#include "tests/support/cases.h"

static void expect_ascending(const char *before, const char *after) {
    cr_expect(strcmp(before, after) < 0, "'%s' must come after '%s'", before, after);
}

static void expect_bindable(const char *name, const char *parameters) {
    size_t count = 0;
    for (Formal formal; next_formal(&parameters, &formal);)
        count++;
    cr_expect(count <= MOST_PARAMETERS, "%s has too many parameters", name);
}

static void check_builtins(BuiltinList rows) {
    for (size_t i = 0; i < rows.count; i++) {
        if (i > 0)
            expect_ascending(rows.items[i - 1].name, rows.items[i].name);
        expect_bindable(rows.items[i].name, rows.items[i].parameters);
    }
}

Test(tables, of_builtins_are_sorted) {
    for (size_t i = 0; i < script_table_count(); i++)
        check_builtins(script_table(i));
    check_builtins(buffer_methods());
    check_builtins(view_methods());
    check_builtins(layout_methods());
    check_builtins(python_builtins());
}

Test(tables, of_operations_are_sorted) {
    const OpList parts[] = {op_core_rows(), op_device_rows()};
    for (const OpList *rows = parts; rows < parts + COUNT_OF(parts); rows++) {
        for (size_t i = 0; i < rows->count; i++) {
            const Op *op = &rows->items[i];
            cr_expect_eq(op_find(text_of(op->name)), op, "%s is out of order", op->name);
            expect_bindable(op->name, op->parameters);
        }
    }
}

Test(tables, of_tilelang_are_sorted_and_have_a_letter_for_each_parameter) {
    const OpList rows = op_tilelang_rows();
    for (size_t i = 0; i < rows.count; i++) {
        const Op *op = &rows.items[i];
        if (i > 0)
            expect_ascending(rows.items[i - 1].name, op->name);
        size_t count = 0;
        const char *parameters = op->parameters;
        for (Formal formal; next_formal(&parameters, &formal);)
            count++;
        cr_expect(op->role == OP_REGION || strlen(op->uses) == count, "%s", op->name);
    }
}

Test(tables, of_spellings_are_sorted_and_lead_to_known_names) {
    const SpellingList rows = spellings();
    for (size_t i = 0; i < rows.count; i++) {
        if (i > 0)
            expect_ascending(rows.items[i - 1].name, rows.items[i].name);
        cr_expect(lone_name(text_of(rows.items[i].canonical)).kind == VALUE_PATH,
                  "'%s' is not known", rows.items[i].canonical);
    }
}

static const char HEAD[] = "@T.prim_func\ndef f(x: T.float16, n: T.int64):";

Test(intrinsics, have_the_type_of_their_row) {
    expect_printed(
        HEAD,
        CASES(
            {"y: T.let = T.exp(x)\nT.evaluate(y)", "y: T.let[T.float16] = T.exp(x)\nT.evaluate(y)"},
            {"y: T.let = T.clz(n)\nT.evaluate(y)", "y: T.let[T.int32] = T.clz(n)\nT.evaluate(y)"},
            {"y: T.let = T.call_extern('uint8', 'g', n)\nT.evaluate(y)",
             "y: T.let[T.uint8] = T.call_extern(\"uint8\", \"g\", n)\nT.evaluate(y)"}));
}

Test(intrinsics, bind_their_arguments_as_python_does) {
    expect_printed(HEAD, CASES({"T.atan2(x2=x, x1=-x)", "T.atan2(x * T.float16(-1.0), x)"}));
    expect_refused(HEAD, CASES({"T.exp()", "T.exp needs the argument 'x'"},
                               {"T.exp(x, x)", "at most 1 positional argument"},
                               {"T.exp(x, x=x)", "is given 'x' twice"},
                               {"T.exp(y=x)", "T.exp has no parameter 'y'"}));
}

Test(intrinsics, read_back_without_the_operands_that_are_not_printed) {
    static const char printed[] = "T.tile.gemm_async(A[0:4], A[0:4], A[0:4], False, True, False)";
    expect_printed("@T.prim_func\ndef f(A: T.Buffer((4,))):",
                   CASES({"T.tile.gemm_async(A, A, A, transB=True)", printed}, {printed, NULL}));
}

Test(intrinsics, need_their_dtype_when_called_by_name) {
    expect_refused(HEAD,
                   CASES({"T.Call('tirx.call_extern', ['f'])", "needs the argument 'dtype'"}));
}

Test(intrinsics, keep_a_none_that_is_no_default) {
    expect_printed(HEAD, CASES({"T.cuda.make_float2(x, None)", NULL},
                               {"T.nvshmem.wait_until(n, \"eq\", 0, None)", NULL}));
}

Test(intrinsics, are_carried_when_unknown) {
    expect_printed(HEAD, CASES({"T.my_vendor.spin(n + 0, mode=\"fast\")",
                                "T.my_vendor.spin(n, mode=\"fast\")"}));
    assert_text(test_diagnose(kernel_of(HEAD, "T.my_vendor.spin(n)")), "");
    assert_text(test_diagnose(kernel_of(HEAD, "T.sigmiod(x)")),
                "3:5: warning: T.sigmiod is not known; did you mean 'sigmoid'?\n");
}

Test(intrinsics, take_the_arguments_of_their_python_functions) {
    expect_printed(
        "@T.prim_func\ndef f(A: T.Buffer((4,), \"uint8\"), v: T.int8x4):",
        CASES({"A[0] = T.ceildiv(A[1], A[2])", "A[0] = (A[1] + A[2] - T.uint8(1)) // A[2]"},
              {"T.evaluate(T.dp4a(v, v))", "T.dp4a(\"int32\", v, v, 0)"},
              {"T.tile.reduce_negate(A[0], A, 'sum', [0], True)",
               "T.tile.reduce_negate(A[0], A[0:4], [0], True, I.Op(\"tirx.tile.sum\"))"},
              {"T.cuda.ldg(A.data, 'int32', dst=(A.data, A.data), vec='v2')",
               "T.cuda.ldg(A.data, A.data, A.data, \"int32\", \"v2\", 2)"}));
}

Test(intrinsics, of_ptx_are_named_by_attributes_or_a_string) {
    expect_printed(HEAD, CASES({"T.ptx[\"ld.shared::cta.2d\"](n)", NULL},
                               {"T.ptx.mov.b64(T.ptx.SINK, x, T.ptx.SINK, n)",
                                "T.ptx.mov.b64(x, n, \"s0,s2\")"}));
    expect_refused(HEAD, CASES({"T.ptx['a\"](); b'](n)", "the name of a PTX instruction"}));
}

Test(intrinsics, name_a_scope_id_by_its_whole_and_its_part) {
    expect_printed(HEAD, CASES({"w = T.scope_id([4], 'cta', 'warp')\nT.evaluate(w)",
                                "w = T.warp_id([4])\nT.evaluate(w)"}));
    expect_refused(HEAD, CASES({"w = T.scope_id([4], 'warp', 'cta')", "each 'cta' of a 'warp'"}));
}
