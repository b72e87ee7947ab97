#include "source/modules.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "ir/support/map.h"
#include "parser/document/index.h"
#include "source/input.h"

typedef struct {
    Importer importer;
    Context *context;
    Arena *arena;       // the context's
    TextMap documents;  // by their real paths
    PointerMap folders; // from a document to the path of its folder, with a slash at the end
} Modules;

static void note_folder(Modules *modules, const Document *document, const char *path) {
    const char *slash = strrchr(path, '/');
    const Text folder = slash ? (Text){path, (size_t)(slash + 1 - path)} : TEXT("./");
    pointer_map_put(modules->arena, &modules->folders, document,
                    arena_text(modules->arena, folder).bytes);
}

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

// What is wrong with a module is not the business of a command about another file.
static const Document *read_module(Modules *modules, const char *path) {
    Writer bytes = {0};
    const bool is_read = read_file(path, &bytes) == 0;
    const Text source = arena_text(modules->arena, writer_text(&bytes));
    writer_free(&bytes);
    Diagnostics *const diagnostics = modules->context->diagnostics;
    Diagnostics ignored = {0};
    modules->context->diagnostics = &ignored;
    const Document *document =
        is_read ? document_index(modules->context, source, DIALECT_DETECT) : NULL;
    modules->context->diagnostics = diagnostics;
    diagnostics_free(&ignored);
    return document;
}

static const Document *module_at(Modules *modules, Text spelling) {
    char real[PATH_MAX];
    if (!is_file(spelling.bytes) || !realpath(spelling.bytes, real))
        return NULL;
    const Document *document = text_map_get(&modules->documents, text_of(real));
    if (!document && (document = read_module(modules, real))) {
        text_map_put(modules->arena, &modules->documents, arena_text(modules->arena, text_of(real)),
                     document);
        note_folder(modules, document, real);
    }
    return document;
}

// `name` has no dot in front, and is empty for the package that the folder is.
static const Document *module_in(Modules *modules, const char *folder, Text name) {
    char *stem =
        arena_copy(modules->arena, arena_text(modules->arena, name).bytes, name.length + 1);
    for (char *dot = stem; (dot = strchr(dot, '.'));)
        *dot = '/';
    const Document *package =
        module_at(modules, arena_format(modules->arena, "%s%s/__init__.py", folder, stem));
    return package ? package
                   : module_at(modules, arena_format(modules->arena, "%s%s.py", folder, stem));
}

static const Document *find_module(const Importer *importer, const Document *from, Text name) {
    enum { DEEPEST_PACKAGE = 32 };
    Modules *modules = importer->state;
    Arena *arena = modules->arena;
    const char *folder = pointer_map_get(&modules->folders, from);
    if (text_starts_with(name, ".")) {
        for (name = text_after(name, 1); text_starts_with(name, "."); name = text_after(name, 1))
            folder = arena_format(arena, "%s../", folder).bytes;
        return module_in(modules, folder, name);
    }
    // A script imports from its own folder, and a module from the one that holds its package.
    for (int depth = 0;
         depth < DEEPEST_PACKAGE && is_file(arena_format(arena, "%s__init__.py", folder).bytes);
         depth++)
        folder = arena_format(arena, "%s../", folder).bytes;
    return module_in(modules, folder, name);
}

const Importer *importer_new(Context *context, const char *path, const Document *document) {
    Arena *arena = &context->arena;
    Modules *modules = ARENA_NEW(arena, Modules);
    *modules = (Modules){{find_module, modules}, .context = context, .arena = arena};
    note_folder(modules, document, path);
    return &modules->importer;
}
