#include "tests/support/cases.h"

#include "analysis/equality/equal.h"

static const char *indented(const char *body) {
    Writer out = {0};
    for (const char *next = body; *next; next++) {
        if (next == body || next[-1] == '\n')
            write_string(&out, "    ");
        write_char(&out, *next);
    }
    write_char(&out, '\n');
    return test_take(&out);
}

const char *kernel_of(const char *head, const char *body) {
    return test_sprintf("%s\n%s", head, indented(body));
}

void expect_printed(const char *head, const Case *cases, size_t count) {
    for (const Case *next = cases; next < cases + count; next++) {
        const Function *function = test_parse(kernel_of(head, next->body));
        const char *printed = test_print(function);
        const char *body = strstr(printed, ":\n") + strlen(":\n");
        const char *expected = indented(next->expected ? next->expected : next->body);
        cr_expect(strcmp(body, expected) == 0, "%s\n--- expected\n%s--- actual\n%s", next->body,
                  expected, body);
        cr_expect(functions_equal(test_context(), function, test_parse(printed)),
                  "this is another program:\n%s", printed);
    }
}

void expect_refused(const char *head, const Case *cases, size_t count) {
    for (const Case *next = cases; next < cases + count; next++) {
        const char *messages = test_diagnose(kernel_of(head, next->body));
        const char *error = strstr(messages, "error: ");
        cr_expect(error && !strstr(error + 1, "error: ") && strstr(messages, next->expected),
                  "%s\n--- expected one error, with\n%s\n--- actual\n%s", next->body,
                  next->expected, messages);
    }
}
