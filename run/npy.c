#include "run/npy.h"

#include <errno.h>
#include <sys/stat.h>

#include "ir/support/checked.h"
#include "run/show.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    HEADER_ALIGNMENT = 64,
    LONGEST_HEADER = 1 << 16,
    WIDEST_ELEMENT = 8,
};

typedef struct {
    Context *context;
    FILE *file;
    const char *name;
    const char *at; // in the header, which a NUL ends

    Text descr;
    bool fortran_order;
    int64_t shape[LIMIT_RANK + 1];
    size_t rank;
} NpyReader;

__attribute__((format(printf, 2, 3))) static bool refuse(NpyReader *reader, const char *format,
                                                         ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text cause = arena_vformat(&reader->context->arena, format, arguments);
    va_end(arguments);
    report_error(reader->context, (Span){0}, "'%s' %s", reader->name, cause.bytes);
    return false;
}

static bool read_header_bytes(NpyReader *reader, void *bytes, size_t count) {
    return fread(bytes, 1, count, reader->file) == count ||
           refuse(reader, "is cut off inside its header");
}

static bool read_magic(NpyReader *reader) {
    char magic[MAGIC_BYTES] = {0};
    const size_t count = fread(magic, 1, sizeof magic, reader->file);
    if (ferror(reader->file))
        return refuse(reader, "cannot be read: %s", strerror(errno));
    if (count == 0)
        return refuse(reader, "is empty");
    if (text_starts_with((Text){magic, count}, "PK"))
        return refuse(reader, "is a zip archive, as numpy.savez and torch.save write; save each "
                              "array with numpy.save");
    return memcmp(magic, MAGIC, count) == 0 ||
           refuse(reader, "is not a .npy file; numpy.save writes one");
}

static bool read_header_text(NpyReader *reader) {
    uint8_t version[2];
    uint32_t length = 0;
    if (!read_magic(reader) || !read_header_bytes(reader, version, sizeof version))
        return false;
    if (version[0] < 1 || version[0] > 3)
        return refuse(reader, "is a .npy file of version %d, and irc reads 1 to 3", version[0]);
    if (!read_header_bytes(reader, &length, version[0] == 1 ? sizeof(uint16_t) : sizeof length))
        return false;
    if (length > LONGEST_HEADER)
        return refuse(reader, "has a header of %u bytes, past the limit of %d", length,
                      LONGEST_HEADER);
    char *text = arena_zeroed(&reader->context->arena, length + 1);
    reader->at = text;
    return read_header_bytes(reader, text, length);
}

static bool take(NpyReader *reader, const char *token) {
    reader->at += strspn(reader->at, " \t\r\n");
    const bool is_next = strncmp(reader->at, token, strlen(token)) == 0;
    reader->at += is_next ? strlen(token) : 0;
    return is_next;
}

static bool take_string(NpyReader *reader, Text *string) {
    if (!take(reader, "'") && !take(reader, "\""))
        return false;
    const char *end = strchr(reader->at, reader->at[-1]);
    if (!end)
        return false;
    *string = (Text){reader->at, (size_t)(end - reader->at)};
    reader->at = end + 1;
    return true;
}

static bool take_shape(NpyReader *reader) {
    if (!take(reader, "("))
        return false;
    for (reader->rank = 0; !take(reader, ")"); reader->rank++) {
        const size_t digits = strspn(reader->at, "0123456789");
        if (digits == 0 || reader->rank == COUNT_OF(reader->shape))
            return false;
        int64_t extent = 0;
        for (size_t i = 0; i < digits; i++)
            extent = checked_add(checked_mul(extent, 10), *reader->at++ - '0');
        reader->shape[reader->rank] = extent;
        take(reader, "L"); // from Python 2
        take(reader, ",");
    }
    return true;
}

static bool parse_header(NpyReader *reader) {
    bool has_order = false;
    bool has_shape = false;
    bool sound = take(reader, "{");
    for (Text key; sound && !take(reader, "}"); take(reader, ",")) {
        if (!take_string(reader, &key) || !take(reader, ":"))
            key = TEXT("");
        if (text_is(key, "descr") && take(reader, "["))
            return refuse(reader, "holds records, and not numbers");
        if (text_is(key, "descr")) {
            sound = take_string(reader, &reader->descr);
        } else if (text_is(key, "fortran_order")) {
            reader->fortran_order = take(reader, "True");
            sound = has_order = reader->fortran_order || take(reader, "False");
        } else {
            sound = has_shape = text_is(key, "shape") && take_shape(reader);
        }
    }
    return (sound && has_order && has_shape && reader->descr.length > 0) ||
           refuse(reader,
                  "has a damaged header: expected a dict of descr, fortran_order and shape");
}

// What follows the byte order in a descr. The first row that fits a dtype is how it is written.
static const struct {
    const char *descr;
    DType dtype;
} spellings[] = {
    {"b1", {DTYPE_BOOL, 8, 1}},   {"i1", {DTYPE_INT, 8, 1}},    {"i2", {DTYPE_INT, 16, 1}},
    {"i4", {DTYPE_INT, 32, 1}},   {"i8", {DTYPE_INT, 64, 1}},   {"u1", {DTYPE_UINT, 8, 1}},
    {"u2", {DTYPE_UINT, 16, 1}},  {"u4", {DTYPE_UINT, 32, 1}},  {"u8", {DTYPE_UINT, 64, 1}},
    {"f2", {DTYPE_FLOAT, 16, 1}}, {"f4", {DTYPE_FLOAT, 32, 1}}, {"f8", {DTYPE_FLOAT, 64, 1}},
    {"V1", {DTYPE_VOID, 8, 1}},   {"V2", {DTYPE_VOID, 16, 1}},  {"f1", {DTYPE_FLOAT8_E5M2, 8, 1}},
};

static const char *spelling_of(DType dtype) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (dtype_equal(spellings[i].dtype, dtype))
            return spellings[i].descr;
    return element_bytes(dtype) == 1 ? "V1" : "V2";
}

bool npy_holds(DType stored, DType wanted) {
    const char *spelling = spelling_of(wanted);
    const bool numpy_lacks_it = spelling[0] == 'V' || strcmp(spelling, "f1") == 0;
    const bool is_bits = stored.code == DTYPE_VOID || stored.code == DTYPE_UINT;
    return dtype_equal(stored, wanted) ||
           (numpy_lacks_it && is_bits && element_bytes(stored) == element_bytes(wanted));
}

static bool read_dtype(NpyReader *reader, DType *dtype) {
    const Text kind = text_after(reader->descr, strchr("<>|=", reader->descr.bytes[0]) != NULL);
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (text_is(kind, spellings[i].descr)) {
            *dtype = spellings[i].dtype;
            return true;
        }
    }
    const char *what = text_starts_with(kind, "O")   ? "Python objects"
                       : text_starts_with(kind, "c") ? "complex numbers"
                                                     : "elements";
    return refuse(reader, "holds %s ('%.*s'), for which TVM has no dtype", what,
                  TEXT_ARGS(reader->descr));
}

static Array *refuse_length(NpyReader *reader, int64_t wanted, int64_t present) {
    refuse(reader, "is cut off: shape %s takes %lld bytes, and it has %lld",
           shape_text(&reader->context->arena, reader->shape, reader->rank), (long long)wanted,
           (long long)present);
    return NULL;
}

// The size of a file on a disk shows that it is cut off before any memory is asked for.
static Array *read_elements(NpyReader *reader, DType dtype) {
    int64_t size = (int64_t)element_bytes(dtype);
    for (size_t i = 0; i < reader->rank; i++)
        size = checked_mul(size, reader->shape[i]);
    struct stat status;
    const bool on_disk = fstat(fileno(reader->file), &status) == 0 && S_ISREG(status.st_mode);
    if (size != TOO_LARGE && on_disk && status.st_size - ftell(reader->file) < size)
        return refuse_length(reader, size, status.st_size - ftell(reader->file));
    Array *array = size == TOO_LARGE ? NULL : array_new(dtype, reader->shape, reader->rank);
    if (!array) {
        refuse(reader, "has shape %s, which does not fit in memory",
               shape_text(&reader->context->arena, reader->shape, reader->rank));
        return NULL;
    }
    const int64_t present = (int64_t)fread(array->bytes, 1, (size_t)size, reader->file);
    if (present == size)
        return array;
    array_free(array);
    return refuse_length(reader, size, present);
}

static void swap_bytes(Array *array) {
    const size_t unused_bits = 8 * (WIDEST_ELEMENT - element_bytes(array->dtype));
    for (size_t i = 0; i < array->count; i++)
        array_put_bits(array, i, __builtin_bswap64(array_bits(array, i)) >> unused_bits);
}

// Frees `stored`, in which the first axis runs fastest.
static Array *in_row_major_order(Array *stored) {
    Array *array = array_new(stored->dtype, stored->shape, stored->rank);
    for (size_t i = 0; array && i < stored->count; i++) {
        size_t number = 0;
        for (size_t axis = 0, rest = i; axis < stored->rank; axis++) {
            const size_t extent = (size_t)stored->shape[axis];
            number = number * extent + rest % extent;
            rest /= extent;
        }
        array_put_bits(array, number, array_bits(stored, i));
    }
    array_free(stored);
    if (!array)
        out_of_memory();
    return array;
}

Array *npy_read(Context *context, FILE *file, const char *name) {
    NpyReader reader = {.context = context, .file = file, .name = name};
    DType dtype = VOID_DTYPE;
    if (!read_header_text(&reader) || !parse_header(&reader) || !read_dtype(&reader, &dtype))
        return NULL;
    Array *array = read_elements(&reader, dtype);
    if (array && reader.descr.bytes[0] == '>')
        swap_bytes(array);
    return array && reader.fortran_order ? in_row_major_order(array) : array;
}

bool npy_write(FILE *file, Array *array) {
    const char *spelling = spelling_of(array->dtype);
    const bool has_order = element_bytes(array->dtype) > 1 || strchr("fV", spelling[0]);
    Arena arena = {0};
    const Text dict = arena_format(
        &arena, "{'descr': '%c%s', 'fortran_order': False, 'shape': %s, }", has_order ? '<' : '|',
        spelling, shape_text(&arena, array->shape, array->rank));
    const size_t before = MAGIC_BYTES + 2 + sizeof(uint16_t);
    const size_t length =
        (before + dict.length + HEADER_ALIGNMENT) / HEADER_ALIGNMENT * HEADER_ALIGNMENT - before;
    const size_t size = array->count * element_bytes(array->dtype);
    array_touch(array, 0, size);
    const bool written = fprintf(file, MAGIC "\1%c%c%c%-*s\n", 0, (int)(length & UINT8_MAX),
                                 (int)(length >> 8), (int)length - 1, dict.bytes) > 0 &&
                         fwrite(array->bytes, 1, size, file) == size;
    arena_free(&arena);
    return written;
}
