/* Whether the database's paths still name the files that are open, for the rest of `storage/` only.
 * SQLite goes on writing to a file that has been deleted, and what it writes there is lost. */
#pragma once

#include "common/error.h"

enum file_state {
    FILES_UNCHANGED,
    FILES_DETACHED,    /* the open files are intact, but a path no longer names its file */
    FILES_OVERWRITTEN, /* another program has written over the open database file */
};

struct file_check;

/* Records the files of a database that is open in WAL mode. `path` is as the user gave it,
 * `real_path` as SQLite was given it, and `descriptor` is the file's, which must stay open. */
struct file_check *file_check_create(const char *path, const char *real_path, int descriptor,
                                     struct error *error);
/* Takes NULL. */
void file_check_destroy(struct file_check *check);

/* Sets ERROR_DATABASE_MISSING unless it returns FILES_UNCHANGED. Thread-safe. */
enum file_state file_check_run(const struct file_check *check, struct error *error);
