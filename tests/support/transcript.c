#include "tests/support/transcript.h"

#include <unistd.h>

// Removes the first line from `rest`, and returns it with its line ending.
static Text take_line(Text *rest) {
    const char *end = memchr(rest->bytes, '\n', rest->length);
    const Text line = {rest->bytes, end ? (size_t)(end - rest->bytes) + 1 : rest->length};
    *rest = text_after(*rest, line.length);
    return line;
}

// Removes the lines up to the next command or the end of the block.
static Text take_result(Text *rest) {
    const char *start = rest->bytes;
    while (rest->length && !text_starts_with(*rest, "$ ") && !text_starts_with(*rest, "```"))
        take_line(rest);
    return (Text){start, (size_t)(rest->bytes - start)};
}

static void replay(Writer *page, const char *command, Text shown) {
    const char *name = text_starts_with(text_of(command), "cat ") ? command + strlen("cat ") : NULL;
    if (name && !strchr(name, ' ') && access(scratch_path(name), F_OK) != 0)
        scratch_write(name, test_sprintf("%.*s", TEXT_ARGS(shown)));
    const Exit result = run(test_sprintf("exec 2>&1; %s", command), NULL);
    write_string(page, result.out);
    if (result.status != 0)
        write_format(page, "[exit %d]\n", result.status);
}

size_t assert_transcript(const char *path) {
    scratch_renew();
    Text rest = text_of(test_read_file(path));
    Writer page = {0};
    writer_reserve(&page, rest.length);
    size_t commands = 0;
    bool in_session = false;
    while (rest.length) {
        const Text line = take_line(&rest);
        write_text(&page, line);
        if (text_starts_with(line, "```"))
            in_session = text_is(line, "```console\n");
        if (in_session && text_starts_with(line, "$ ")) {
            const Text command = {line.bytes + 2, line.length - 3};
            replay(&page, test_sprintf("%.*s", TEXT_ARGS(command)), take_result(&rest));
            commands++;
        }
    }
    assert_golden(test_take(&page), path);
    return commands;
}
