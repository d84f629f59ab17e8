#include "storage/sqlite_check.h"

#include <sqlite3.h>
#include <stddef.h>

enum {
    SQLITE_MINIMUM_VERSION = 3037000 /* the first with STRICT tables */
};

/* They are a compile-time option: off by default before 3.38, and on by default since. */
static bool has_json_functions(void) {
    sqlite3 *handle = NULL;
    bool found = sqlite3_open(":memory:", &handle) == SQLITE_OK &&
                 sqlite3_exec(handle, "SELECT json_extract(value, '$') FROM json_each('[1]')", NULL,
                              NULL, NULL) == SQLITE_OK;
    sqlite3_close(handle);
    return found;
}

bool sqlite_check_library(struct error *error) {
    if (sqlite3_libversion_number() < SQLITE_MINIMUM_VERSION)
        return error_set(error, ERROR_STORAGE,
                         "SQLite %s is too old: version 3.37 or newer is required; upgrade "
                         "libsqlite3, or add the directory of a newer one to LD_LIBRARY_PATH",
                         sqlite3_libversion());
    return has_json_functions() ||
           error_set(error, ERROR_STORAGE,
                     "SQLite %s was built without its JSON functions, which are required; use the "
                     "distribution's libsqlite3, or one built with SQLITE_ENABLE_JSON1",
                     sqlite3_libversion());
}
