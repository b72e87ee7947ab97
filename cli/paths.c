#define _DEFAULT_SOURCE // the types of a folder's entries
#include "cli/paths.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages.h"
#include "ir/support/map.h"

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, extension) == 0;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static bool has_type(int (*inspect)(const char *, struct stat *), const char *path, mode_t type) {
    struct stat status;
    return inspect(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

// Other people's packages live there.
static bool is_environment(Arena *arena, const char *folder, const char *name) {
    static const char *const names[] = {"site-packages", "dist-packages", "node_modules"};
    static const char *const signs[] = {"pyvenv.cfg", "conda-meta"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (access(arena_format(arena, "%s/%s", folder, signs[i]).bytes, F_OK) == 0)
            return true;
    return false;
}

typedef struct {
    Arena *arena;
    const Options *options;
    bool rewrites;
    Inputs *inputs;
    TextMap seen; // the device and the number of each file
} FileSearch;

// Two threads must not write one file.
static void add_file(FileSearch *search, Input input) {
    struct stat status;
    if (search->options->write && stat(input.path, &status) == 0) {
        const uint64_t identity[] = {status.st_dev, status.st_ino};
        const Text key = {arena_copy(search->arena, identity, sizeof identity), sizeof identity};
        if (text_map_get(&search->seen, key))
            return;
        text_map_put(search->arena, &search->seen, key, search);
    }
    VECTOR_PUSH(search->arena, search->inputs, input);
}

// irc never sets a locale, so alphasort orders by bytes.
static Status add_folder(FileSearch *search, const char *folder) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0)
        return fail(search->options, "cannot read the folder '%s': %s", folder, strerror(errno));
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    Status status = STATUS_DONE;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const char *path = arena_format(search->arena, "%s%s%s", folder, separator, name).bytes;
        const bool is_file = entries[i]->d_type == DT_REG;
        if (!is_file && has_type(lstat, path, S_IFDIR)) {
            if (!is_environment(search->arena, path, name))
                status = worse_status(status, add_folder(search, path));
        } else if ((has_extension(name, ".tir") || is_python_path(name)) &&
                   (is_file || has_type(search->rewrites ? lstat : stat, path, S_IFREG))) {
            add_file(search, (Input){path, true});
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

Status find_inputs(Arena *arena, const Options *options, bool rewrites, Inputs *inputs) {
    if (options->operands.count == 0 && isatty(STDIN_FILENO))
        return fail(options, "name a file or a folder, or - to read the terminal");
    if (options->operands.count == 0)
        VECTOR_PUSH(arena, inputs, (Input){"-", false});
    FileSearch search = {arena, options, rewrites, inputs, {0}};
    Status status = STATUS_DONE;
    for (size_t i = 0; i < options->operands.count; i++) {
        const char *path = options->operands.items[i];
        if (strcmp(path, "-") != 0 && has_type(stat, path, S_IFDIR))
            status = worse_status(status, add_folder(&search, path));
        else
            add_file(&search, (Input){path, false});
    }
    return status;
}
