#define _GNU_SOURCE // environ
#include "cli/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/input.h"

enum { PERMISSION_BITS = 07777 };

int write_all(int descriptor, Text text) {
    while (text.length > 0) {
        const ssize_t count = write(descriptor, text.bytes, text.length);
        if (count < 0 && !wait_to_retry(descriptor, true))
            return errno;
        text = text_after(text, count > 0 ? (size_t)count : 0);
    }
    return 0;
}

static int close_after(int descriptor, int error) {
    return close(descriptor) != 0 && !error ? errno : error;
}

static int fill(int descriptor, Text text, const struct stat *like) {
    // Only root may give a file away, but anyone may keep its group.
    const bool keeps_owner = fchown(descriptor, like->st_uid, like->st_gid) == 0 ||
                             fchown(descriptor, (uid_t)-1, like->st_gid) == 0;
    const mode_t mode = like->st_mode & (keeps_owner ? PERMISSION_BITS : ACCESSPERMS);
    const int error = write_all(descriptor, text);
    if (error)
        return error;
    return fchmod(descriptor, mode) != 0 || fsync(descriptor) != 0 ? errno : 0;
}

// The temporary file is hidden, so one that a kill leaves behind is never taken for input.
static int rename_over(const char *target, Text text, const struct stat *like) {
    char temporary[PATH_MAX + sizeof "/.irc-XXXXXX"];
    const int folder_length = (int)(strrchr(target, '/') - target);
    (void)snprintf(temporary, sizeof temporary, "%.*s/.irc-XXXXXX", folder_length, target);
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return errno;
    int error = close_after(descriptor, fill(descriptor, text, like));
    if (!error && rename(temporary, target) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

// A new file would part one name from the others, so the old one is written over. The room is
// claimed first, so that a full disk cannot stop that halfway.
static int write_over(int descriptor, Text text, off_t old_size) {
    int error = text.length > 0 ? posix_fallocate(descriptor, 0, (off_t)text.length) : 0;
    if (error)
        return ftruncate(descriptor, old_size) != 0 ? errno : error;
    error = write_all(descriptor, text);
    if (!error && (ftruncate(descriptor, (off_t)text.length) != 0 || fsync(descriptor) != 0))
        error = errno;
    return error;
}

// Opening the file finds out whether it may be written, and gives a new one the usual mode.
int replace_file(const char *path, Text text) {
    const bool is_new = access(path, F_OK) != 0;
    const int descriptor = open(path, O_WRONLY | O_CREAT, DEFFILEMODE);
    struct stat status;
    if (descriptor < 0)
        return errno;
    if (fstat(descriptor, &status) != 0)
        return close_after(descriptor, errno);
    if (!S_ISREG(status.st_mode))
        return close_after(descriptor, write_all(descriptor, text));
    if (status.st_nlink > 1)
        return close_after(descriptor, write_over(descriptor, text, status.st_size));
    close(descriptor);
    char target[PATH_MAX];
    if (!realpath(path, target))
        return errno;
    const int error = rename_over(target, text, &status);
    if (error && is_new)
        unlink(target);
    return error;
}

typedef enum { STREAM_BEFORE, STREAM_AFTER, STREAM_RESULT, STREAM_COUNT } Stream;

// A name as patch reads it: up to a tab if it has a space, and in quotes if it has anything odder.
static void write_label(Writer *label, const char *name) {
    bool is_odd = name[0] == '"' || name[0] == ' ' || (name[0] && name[strlen(name) - 1] == ' ');
    for (const char *at = name; *at; at++)
        is_odd |= iscntrl((unsigned char)*at) != 0;
    if (!is_odd) {
        write_format(label, "%s%s", name, strchr(name, ' ') ? "\t" : "");
        return;
    }
    write_char(label, '"');
    for (const char *at = name; *at; at++)
        if (iscntrl((unsigned char)*at) || *at == '"' || *at == '\\')
            write_format(label, "\\%03o", (unsigned)*at);
        else
            write_char(label, *at);
    write_char(label, '"');
}

static int run_diff_program(char *label, const int streams[STREAM_COUNT]) {
    char words[][sizeof "/dev/fd/2147483647"] = {"diff", "-au", "--label", "", ""};
    (void)snprintf(words[3], sizeof words[3], "/dev/fd/%d", streams[STREAM_BEFORE]);
    (void)snprintf(words[4], sizeof words[4], "/dev/fd/%d", streams[STREAM_AFTER]);
    char *const arguments[] = {words[0], words[1], words[2], label, words[2],
                               label,    words[3], words[4], NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, streams[STREAM_RESULT], STDOUT_FILENO);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return error;
    int status = 0;
    if (waitpid(child, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) && WEXITSTATUS(status) <= 1 ? 0 : EIO;
}

int write_unified_diff(Writer *out, const char *name, Text before, Text after) {
    const Text texts[STREAM_COUNT] = {[STREAM_BEFORE] = before, [STREAM_AFTER] = after};
    FILE *files[STREAM_COUNT] = {0};
    int streams[STREAM_COUNT] = {0};
    int error = 0;
    for (size_t i = 0; i < STREAM_COUNT && !error; i++) {
        files[i] = tmpfile();
        streams[i] = files[i] ? fileno(files[i]) : -1;
        error = files[i] ? write_all(streams[i], texts[i]) : errno;
    }
    Writer label = {0};
    write_label(&label, name);
    write_char(&label, '\0');
    if (!error)
        error = run_diff_program(label.bytes, streams);
    writer_free(&label);
    if (!error)
        error = lseek(streams[STREAM_RESULT], 0, SEEK_SET) < 0
                    ? errno
                    : read_all(streams[STREAM_RESULT], out);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (files[i])
            (void)fclose(files[i]);
    return error;
}
