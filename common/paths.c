#include "common/paths.h"

#include "common/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *variable, *below;
    const char *separators; /* where the variable may list several */
} places[] = {
    {"STATE_DIRECTORY", "", ":"},
    {"XDG_STATE_HOME", "/gpubench", ""},
    {"HOME", "/.local/state/gpubench", ""},
};

bool paths_state_file(const char *name, char path[PATH_MAX], struct error *error) {
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        const char *base = getenv(places[i].variable);
        if (!base || base[0] != '/')
            continue;
        int length = (int)strcspn(base, places[i].separators);
        if (snprintf(path, PATH_MAX, "%.*s%s/%s", length, base, places[i].below, name) >= PATH_MAX)
            return error_set(error, ERROR_INVALID, "$%s is too long a path", places[i].variable);
        return true;
    }
    return error_set(error, ERROR_INVALID,
                     "there is no state directory: none of $STATE_DIRECTORY, $XDG_STATE_HOME and "
                     "$HOME is an absolute path");
}
