/* The database: the queue and the history, in one SQLite file.
 *
 * Any thread may call anything in `storage/`. Writes go through one connection, one at a time, and
 * are on disk when the call returns; reads use other connections and never wait for a write.
 *
 * A ballast file beside the database reserves room. When the disk fills, slices are given up so
 * that the running job can be recorded. Until it fits again no job is accepted or started. A write
 * that fails with ERROR_DISK_FULL has changed nothing, and can be repeated later. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct storage;

enum {
    /* Reads that can run at once. Each connection has two descriptors, and up to 2 MB of cache. */
    STORAGE_READER_COUNT = 16
};

/* Opens the file, creating it if need be (its folder must exist). One that is damaged, foreign,
 * newer or in another daemon's hands is refused and left as it was. `lock_descriptor` is -1, or
 * what storage_hand_over() gave before an exec, in which case the file is not checked again.
 * Nor is one that is as storage_close() left it, since the check reads all of it. */
struct storage *storage_open(const char *path, int lock_descriptor, struct error *error);
void storage_close(struct storage *storage);

/* Before an exec, in place of storage_close(): waits for the write in progress, blocks all later
 * ones, and returns the descriptor that holds the lock, which will survive the exec. It returns -1
 * if the file has been overwritten. */
int storage_hand_over(struct storage *storage);

/* After the exec: fails with ERROR_DATABASE_MISSING unless `path` names the file of
 * `lock_descriptor`, which storage_hand_over() returned. */
bool storage_check_handed_over(const char *path, int lock_descriptor, struct error *error);

/* Random, and fixed when the file is made: ids mean the same only under the same database id. */
const char *storage_id(const struct storage *storage);
int64_t storage_size_bytes(struct storage *storage);

/* Whether there is room for new work. Fails with ERROR_DISK_FULL. */
bool storage_has_room(struct storage *storage, struct error *error);

/* Fails with ERROR_DATABASE_MISSING, as every write then does, if one of the database's files has
 * been deleted, renamed or replaced. Reads go on from the open files. */
bool storage_check_files(struct storage *storage, struct error *error);

/* Makes one transaction of all that `change` reads and writes on this thread. It may be called
 * twice, the first attempt having been undone. Every other write waits for it, so its work must
 * not grow with the size of a job. */
bool storage_write(struct storage *storage, bool (*change)(void *context, struct error *error),
                   void *context, struct error *error);

/* Until storage_end_read(), this thread's reads see one snapshot of the database. Calls nest, and
 * each needs its storage_end_read(), even if it failed. An open snapshot occupies a reader and
 * keeps the -wal file from being reused, so it must not span a wait for a client. */
bool storage_begin_read(struct storage *storage, struct error *error);
void storage_end_read(struct storage *storage);

/* Named numbers that outlive the process. One that was never set is 0. */
bool storage_get_counter(struct storage *storage, const char *name, int64_t *value,
                         struct error *error);
bool storage_set_counter(struct storage *storage, const char *name, int64_t value,
                         struct error *error);

/* A stretch of a list, by id. */
struct page {
    int64_t after, before; /* exclusive; 0: no bound */
    bool oldest_first;
    int64_t limit; /* 0: none */
};

/* The rows of a list that lie within a page's bounds. */
struct list_extent {
    int64_t row_count, highest_id;
};

struct retention {
    double keep_days; /* 0: no limit */
    double max_bytes; /* 0: no limit */
};

/* Deletes the jobs that ended over `keep_days` ago, then the oldest ended jobs until `max_bytes`
 * holds, each with its results, and gives the room back. The newest ended job is never deleted for
 * size, and verdicts and baselines never are. It is cheap when there is nothing to do. */
bool storage_prune(struct storage *storage, const struct retention *retention,
                   int64_t *deleted_jobs, struct error *error);
