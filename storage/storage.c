#include "storage/ballast.h"
#include "storage/file_check.h"
#include "storage/readers.h"
#include "storage/schema.h"
#include "storage/sqlite_check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-id128.h>
#include <time.h>
#include <unistd.h>

/* A file that was closed in good order is sealed: the nanoseconds of its modification time are set
 * to this. Any later write breaks the seal, and a copy does not have it. */
static long seal_of(const struct stat *file) {
    return 1 + (long)((file->st_ino + (uint64_t)file->st_size) % 999983);
}

static void seal(int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) == 0)
        futimens(descriptor,
                 (const struct timespec[]){{.tv_nsec = UTIME_OMIT}, {time(NULL), seal_of(&file)}});
}

static bool is_sealed(int descriptor) {
    struct stat file;
    return fstat(descriptor, &file) == 0 && file.st_mtim.tv_nsec == seal_of(&file);
}

/* The lock is on the database itself, so that no other name for the file gets round it. It belongs
 * to the open file, so it survives an exec, and covers a byte that SQLite never locks. */
static bool lock_file(struct storage *storage, const char *path, struct error *error) {
    if (storage->lock_descriptor < 0)
        storage->lock_descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (storage->lock_descriptor < 0)
        return error_set(error, ERROR_STORAGE, "%s", strerror(errno));
    fcntl(storage->lock_descriptor, F_SETFD, FD_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    if (fcntl(storage->lock_descriptor, F_OFD_SETLK, &lock) == 0)
        return true;
    if (errno == EAGAIN || errno == EACCES)
        return error_set(error, ERROR_CONFLICT, "it is in use by another gpubenchd");
    return error_set(error, ERROR_STORAGE, "cannot lock it: %s", strerror(errno));
}

static bool open_writer(struct storage *storage, bool thorough, struct error *error) {
    connection_close(storage->writer);
    storage->writer = connection_open(storage->path, true, error);
    if (!storage->writer)
        return false;
    sqlite3 *handle = storage->writer->handle;
    /* Closing would otherwise fold the log into a file that we go on to refuse. */
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!schema_check(storage->writer, thorough, error))
        return false;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* Keeping the log's index file keeps the room that opening needs on a full disk. */
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    return connection_execute(storage->writer, "PRAGMA synchronous = FULL", error) &&
           schema_migrate(storage->writer, error) &&
           connection_execute(storage->writer,
                              "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304;"
                              "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
                              "SELECT id FROM identity",
                              error);
}

static bool read_id(struct storage *storage, struct error *error) {
    struct query query = query_open(storage, "SELECT id FROM identity", NULL);
    if (query_next(&query))
        snprintf(storage->id, sizeof storage->id, "%s", query_text(&query, 0));
    return query_close(&query, error);
}

static bool read_boot_id(struct storage *storage, struct error *error) {
    sd_id128_t id;
    int status = sd_id128_get_boot(&id);
    if (status < 0)
        return error_set(error, ERROR_SYSTEM, "cannot read the boot id: %s", strerror(-status));
    sd_id128_to_string(id, storage->boot_id);
    return true;
}

static bool open_file(struct storage *storage, const char *path, struct error *error) {
    bool fresh = storage->lock_descriptor < 0;
    if ((!fresh && !storage_check_handed_over(path, storage->lock_descriptor, error)) ||
        !lock_file(storage, path, error))
        return false;
    /* An absolute path is never taken for ":memory:" or a URI. */
    storage->path = realpath(path, NULL);
    if (!storage->path)
        return error_set(error, ERROR_STORAGE, "%s", strerror(errno));
    storage->ballast = ballast_create(storage->path);
    if (!storage->ballast)
        return error_out_of_memory(error);
    bool thorough = fresh && !is_sealed(storage->lock_descriptor);
    bool opened = open_writer(storage, thorough, error);
    for (int round = 0;
         !opened && error->code == ERROR_DISK_FULL && ballast_release(storage->ballast, round);
         round++)
        opened = open_writer(storage, thorough, error);
    storage->readers = opened ? readers_create(storage->path, error) : NULL;
    if (!storage->readers || !read_id(storage, error) || !read_boot_id(storage, error))
        return false;
    storage->file_check = file_check_create(path, storage->path, storage->lock_descriptor, error);
    if (!storage->file_check)
        return false;
    futimens(storage->lock_descriptor, NULL); /* so that a crash leaves no seal */
    return storage_has_room(storage, error) || error->code == ERROR_DISK_FULL;
}

struct storage *storage_open(const char *path, int lock_descriptor, struct error *error) {
    /* Counting memory takes one lock for all threads. Once SQLite has started, this does nothing.
     */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!sqlite_check_library(error))
        return NULL;
    struct storage *storage = calloc(1, sizeof *storage);
    if (!storage) {
        error_out_of_memory(error);
        return NULL;
    }
    storage->lock_descriptor = lock_descriptor;
    storage->write_lock = WRITE_LOCK_INITIALIZER;
    if (open_file(storage, path, error))
        return storage;
    error_set(error, error->code, "cannot open the database %s: %s", path, error->message);
    storage_close(storage);
    return NULL;
}

void storage_close(struct storage *storage) {
    if (!storage)
        return;
    readers_destroy(storage->readers);
    if (storage->file_check)
        storage_check_files(storage, &(struct error){0});
    file_check_destroy(storage->file_check);
    connection_close(storage->writer);
    if (*storage->id && !query_found_fault())
        seal(storage->lock_descriptor);
    /* Last, since closing any descriptor of a file drops the locks that SQLite holds on it. */
    if (storage->lock_descriptor >= 0)
        close(storage->lock_descriptor);
    ballast_destroy(storage->ballast);
    free(storage->path);
    free(storage);
}

int storage_hand_over(struct storage *storage) {
    write_lock_acquire(&storage->write_lock);
    query_check_files(storage, &(struct error){0});
    if (file_check_run(storage->file_check, &(struct error){0}) == FILES_OVERWRITTEN)
        return -1;
    fcntl(storage->lock_descriptor, F_SETFD, 0);
    return storage->lock_descriptor;
}

const char *storage_id(const struct storage *storage) {
    return storage->id;
}

int64_t storage_size_bytes(struct storage *storage) {
    int64_t pages, page_bytes;
    query_run(storage, "PRAGMA page_count", NULL, &pages, &(struct error){0});
    query_run(storage, "PRAGMA page_size", NULL, &page_bytes, &(struct error){0});
    return pages * page_bytes;
}

/* The write lock is taken only after a failure, so that /healthz waits for no write. */
bool storage_check_files(struct storage *storage, struct error *error) {
    if (file_check_run(storage->file_check, error) == FILES_UNCHANGED)
        return true;
    write_lock_acquire(&storage->write_lock);
    bool unchanged = query_check_files(storage, error);
    write_lock_release(&storage->write_lock);
    return unchanged;
}

bool storage_has_room(struct storage *storage, struct error *error) {
    return ballast_ensure(storage->ballast, error);
}

bool storage_get_counter(struct storage *storage, const char *name, int64_t *value,
                         struct error *error) {
    return query_run(storage, "SELECT value FROM counters WHERE name = ?", VALUES(TEXT(name)),
                     value, error);
}

bool storage_set_counter(struct storage *storage, const char *name, int64_t value,
                         struct error *error) {
    return query_write(storage, "REPLACE INTO counters VALUES (?, ?)",
                       VALUES(TEXT(name), INTEGER(value)), NULL, error);
}
