#include "storage/file_check.h"

#include "common/array.h"
#include "storage/storage.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of SQLite's file header. */
struct header {
    /* The magic string, the page size and the journal mode, none of which changes in WAL mode. A
     * backup from VACUUM INTO has another journal mode. */
    char fixed[20];
    char unused[20];
    /* Big-endian. SQLite only ever increments it, and a new file from `.backup` has 1. */
    char schema_cookie[4];
};

static const struct {
    const char *suffix, *description;
} kinds[] = {{"", "the database file"},
             {"-wal", "the database's -wal file"},
             {"-shm", "the database's -shm file"}};

struct file_check {
    int descriptor;
    struct header header;
    struct {
        char path[PATH_MAX];
        struct stat status;
    } files[ARRAY_LENGTH(kinds)];
};

struct file_check *file_check_create(const char *path, const char *real_path, int descriptor,
                                     struct error *error) {
    struct file_check *check = calloc(1, sizeof *check);
    if (!check) {
        error_out_of_memory(error);
        return NULL;
    }
    check->descriptor = descriptor;
    bool ok = pread(descriptor, &check->header, sizeof check->header, 0) == sizeof check->header;
    for (size_t i = 0; ok && i < ARRAY_LENGTH(kinds); i++) {
        snprintf(check->files[i].path, PATH_MAX, "%s%s", i == 0 ? path : real_path,
                 kinds[i].suffix);
        ok = stat(check->files[i].path, &check->files[i].status) == 0;
    }
    if (ok)
        return check;
    error_set(error, ERROR_STORAGE, "cannot identify its files: %s", strerror(errno));
    free(check);
    return NULL;
}

void file_check_destroy(struct file_check *check) {
    free(check);
}

/* What has happened to the file that `path` named, or NULL if nothing has. */
static const char *describe_change(const char *path, const struct stat *opened) {
    struct stat named;
    if (stat(path, &named) != 0)
        return errno == ENOENT || errno == ENOTDIR ? "was deleted or renamed" : "is not accessible";
    return named.st_dev == opened->st_dev && named.st_ino == opened->st_ino ? NULL : "was replaced";
}

/* The messages have no path, since /healthz shows them without a token. */
static bool check_path(const char *description, const char *path, const struct stat *opened,
                       struct error *error) {
    const char *change = describe_change(path, opened);
    return !change || error_set(error, ERROR_DATABASE_MISSING,
                                "%s %s while the daemon ran, so writes are refused; move it back, "
                                "or restart the daemon",
                                description, change);
}

static bool report_overwritten(struct error *error) {
    return error_set(
        error, ERROR_DATABASE_MISSING,
        "the database file was overwritten while the daemon ran, so writes are refused; "
        "stop the daemon, delete the -wal and -shm files, and restore a backup");
}

static bool is_overwritten(const struct file_check *check) {
    const struct header *opened = &check->header;
    struct header current = {0};
    return pread(check->descriptor, &current, sizeof current, 0) >= 0 &&
           (memcmp(current.fixed, opened->fixed, sizeof current.fixed) != 0 ||
            memcmp(current.schema_cookie, opened->schema_cookie, sizeof current.schema_cookie) < 0);
}

enum file_state file_check_run(const struct file_check *check, struct error *error) {
    if (is_overwritten(check)) {
        report_overwritten(error);
        return FILES_OVERWRITTEN;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (!check_path(kinds[i].description, check->files[i].path, &check->files[i].status, error))
            return FILES_DETACHED;
    return FILES_UNCHANGED;
}

bool storage_check_handed_over(const char *path, int lock_descriptor, struct error *error) {
    struct stat opened;
    return fstat(lock_descriptor, &opened) == 0
               ? check_path(kinds[0].description, path, &opened, error)
               : report_overwritten(error);
}
