#include "source/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/support/limits.h"
#include "ir/support/memory.h"

enum { BLOCK_BYTES = 64 << 10 };

bool wait_to_retry(int descriptor, bool writes) {
    struct pollfd wanted = {descriptor, writes ? POLLOUT : POLLIN, 0};
    return errno == EINTR || (errno == EAGAIN && (poll(&wanted, 1, -1) >= 0 || errno == EINTR));
}

static int read_to_end(int descriptor, Writer *into) {
    const size_t start = into->length;
    while (into->length - start <= LIMIT_FILE_BYTES) {
        char block[BLOCK_BYTES];
        const size_t room = into->capacity - into->length;
        const ssize_t count = room > 0 ? read(descriptor, into->bytes + into->length, room)
                                       : read(descriptor, block, sizeof block);
        if (count < 0 && !wait_to_retry(descriptor, false))
            return errno;
        if (count == 0)
            return 0;
        if (count > 0 && room > 0)
            into->length += (size_t)count;
        else if (count > 0)
            write_text(into, (Text){block, (size_t)count});
    }
    return EFBIG;
}

int read_all(int descriptor, Writer *into) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (S_ISREG(status.st_mode) && status.st_size > LIMIT_FILE_BYTES)
        return EFBIG;
    ON_OUT_OF_MEMORY return ENOMEM;
    writer_reserve(into, S_ISREG(status.st_mode) ? (size_t)status.st_size + 1 : BLOCK_BYTES);
    return read_to_end(descriptor, into);
}

int read_file(const char *path, Writer *into) {
    if (strcmp(path, "-") == 0)
        return read_all(STDIN_FILENO, into);
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return errno;
    const int error = read_all(descriptor, into);
    close(descriptor);
    return error;
}

void report_unreadable(Context *context, int error) {
    if (error == EFBIG)
        report_error(context, (Span){0}, "the file is larger than the limit of 1 GiB");
    else
        report_error(context, (Span){0}, "cannot read it: %s", strerror(error));
}
