// Strings, numbers and types.
#include "printer/quote.h"
#include "printer/script/printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

static bool stands_for_itself(char character) {
    return character >= ' ' && character <= '~' && character != '"' && character != '\\';
}

static void write_escape(Writer *out, uint32_t code_point) {
    static const char *const SHORT_FORMS[] = {
        ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\",
    };
    if (code_point < COUNT_OF(SHORT_FORMS) && SHORT_FORMS[code_point])
        write_string(out, SHORT_FORMS[code_point]);
    else if (code_point <= 0xFF)
        write_format(out, "\\x%02" PRIX32, code_point);
    else if (code_point <= 0xFFFF)
        write_format(out, "\\u%04" PRIX32, code_point);
    else
        write_format(out, "\\U%08" PRIX32, code_point);
}

// Writes the first character of `text`, which is not plain ASCII, and returns its length.
static size_t write_special_character(Writer *out, Text text) {
    int32_t code_point = 0;
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.bytes,
                                                     (utf8proc_ssize_t)text.length, &code_point);
    if (length <= 1) {
        write_escape(out, (unsigned char)text.bytes[0]);
        return 1;
    }
    if (is_invisible(code_point))
        write_escape(out, (uint32_t)code_point);
    else
        write_text(out, (Text){text.bytes, (size_t)length});
    return (size_t)length;
}

void print_string(Printer *printer, Text string) {
    PUT(printer, "\"");
    while (string.length > 0) {
        size_t length = 0;
        while (length < string.length && stands_for_itself(string.bytes[length]))
            length++;
        write_text(printer->out, (Text){string.bytes, length});
        if (length < string.length)
            length += write_special_character(printer->out, text_after(string, length));
        string = text_after(string, length);
    }
    PUT(printer, "\"");
}

void print_key(Printer *printer, Text key) {
    if (!has(printer, FEATURE_TIRX) && text_starts_with(key, "tirx."))
        key = arena_format(&printer->context->arena, "tir.%.*s",
                           TEXT_ARGS(text_after(key, strlen("tirx."))));
    print_string(printer, key);
}

// The host program's locale may have another decimal mark, of any length.
static void write_with_decimal_point(Writer *out, const char *number) {
    const size_t whole = strspn(number, "-0123456789");
    const size_t mark = strcspn(number + whole, "0123456789e");
    write_text(out, (Text){number, whole});
    if (mark > 0)
        write_char(out, '.');
    write_string(out, number + whole + mark);
}

// A whole number has all its digits, and any other has 17.
static void write_real(Writer *out, double value) {
    if (isnan(value)) {
        write_string(out, "\"nan\"");
    } else if (isinf(value)) {
        write_string(out, value < 0 ? "\"-inf\"" : "\"inf\"");
    } else if (value != trunc(value)) {
        char number[64];
        (void)snprintf(number, sizeof number, "%.17g", value);
        write_with_decimal_point(out, number);
    } else if (fabs(value) < 0x1p63) {
        if (signbit(value))
            write_char(out, '-');
        write_integer(out, (int64_t)fabs(value));
        write_string(out, ".0");
    } else {
        write_format(out, "%.0f.0", value);
    }
}

static void write_number(Writer *out, const Expr *constant) {
    if (constant->kind == EXPR_FLOAT)
        write_real(out, constant->real);
    else if (constant->dtype.code == DTYPE_BOOL)
        write_string(out, constant->integer ? "True" : "False");
    else if (constant->dtype.code == DTYPE_UINT && constant->integer < 0)
        write_format(out, "%" PRIu64, (uint64_t)constant->integer);
    else
        write_integer(out, constant->integer);
}

void print_constant(Printer *printer, const Expr *constant) {
    if (dtype_equal(constant->dtype, INT32_DTYPE)) {
        write_integer(printer->out, constant->integer);
        return;
    }
    print_dtype(printer, constant->dtype);
    PUT(printer, "(");
    write_number(printer->out, constant);
    PUT(printer, ")");
}

void print_plain_constant(Printer *printer, const Expr *constant) {
    const bool has_no_literal = constant->kind == EXPR_FLOAT && !isfinite(constant->real);
    if (has_no_literal)
        PUT(printer, "float(");
    write_number(printer->out, constant);
    if (has_no_literal)
        PUT(printer, ")");
}

void print_dtype_string(Printer *printer, DType dtype) {
    PUT(printer, "\"");
    write_string(printer->out, dtype_name(dtype).text);
    PUT(printer, "\"");
}

void print_dtype(Printer *printer, DType dtype) {
    PUT(printer, "T.");
    write_string(printer->out, dtype_name(dtype).text);
}

static void print_ptr(Printer *printer, Type type) {
    PUT(printer, "T.Ptr(");
    print_dtype(printer, type.dtype);
    if (type.scope.length > 0 && !text_is(type.scope, "global")) {
        PUT(printer, ", ");
        print_string(printer, type.scope);
    }
    PUT(printer, ")");
}

static void print_handle(Printer *printer, Type type) {
    PUT(printer, "T.handle");
    if (type.dtype.code != DTYPE_VOID) {
        PUT(printer, "(");
        print_dtype_string(printer, type.dtype);
        if (type.scope.length > 0) {
            PUT(printer, ", ");
            print_string(printer, type.scope);
        }
        PUT(printer, ")");
    } else if (!text_is(type.scope, "global")) {
        PUT(printer, "(storage_scope=");
        print_string(printer, type.scope);
        PUT(printer, ")");
    }
}

void print_type(Printer *printer, Type type) {
    switch (type.kind) {
    case TYPE_SCALAR:
        print_dtype(printer, type.dtype);
        break;
    case TYPE_POINTER:
        if (has(printer, FEATURE_TENSORS))
            print_ptr(printer, type);
        else
            print_handle(printer, type);
        break;
    case TYPE_TENSOR_MAP:
        write_string(printer->out, has(printer, FEATURE_TENSOR_MAP_TYPE)
                                       ? "T.TensorMap()"
                                       : "T.handle(\"tensormap\")");
        break;
    case TYPE_TUPLE:
        require(printer, FEATURE_TUPLES, (Span){0});
        PUT(printer, "T.Tuple(");
        for (size_t i = 0; i < type.field_count; i++) {
            print_separator(printer, i);
            print_type(printer, type.fields[i]);
        }
        PUT(printer, ")");
        break;
    }
}
