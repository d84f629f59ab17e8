#include "kernels/platform/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `first` keeps the earliest failure. */
static void *open_path(const struct library *library, const char *path, struct error *first) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle && first->code == ERROR_NONE)
        error_set(first, ERROR_UNAVAILABLE, "%s cannot be loaded (%s); %s", library->title,
                  dlerror(), library->cure);
    return handle;
}

static void *open_file(const struct library *library, const char *file, struct error *first) {
    void *handle = library->only_in_folders ? NULL : open_path(library, file, first);
    for (const char *const *folder = library->folders; !handle && *folder; folder++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", *folder, file);
        handle = open_path(library, path, first);
    }
    return handle;
}

/* The name of the file, with its symbolic links resolved, includes the library's version. */
static bool report_missing_symbol(const struct library *library, void *handle, const char *symbol,
                                  struct error *error) {
    struct link_map *map = NULL;
    char path[PATH_MAX];
    dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map);
    return error_set(
        error, ERROR_UNAVAILABLE, "%s in %s has no %s, so it is too old or is another library; %s",
        library->title, realpath(map->l_name, path) ? path : map->l_name, symbol, library->cure);
}

bool library_load(struct library *library, struct error *error) {
    if (library->handle)
        return true;
    struct error first = {0};
    void *handle = NULL;
    for (const char *const *file = library->files; !handle && *file; file++)
        handle = open_file(library, *file, &first);
    if (!handle) {
        *error = first;
        return false;
    }
    for (const struct symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address && !symbol->optional)
            return report_missing_symbol(library, handle, symbol->name, error);
        memcpy(symbol->pointer, &address, sizeof address);
    }
    library->handle = handle;
    return true;
}
