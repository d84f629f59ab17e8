/* Pruning works in short transactions, so that other writes proceed between them. A job that does
 * not fit in one is recorded as PARTLY_PRUNED_JOB, which hides it and its results from readers
 * until the rest is deleted, even after a crash. Only its series lose their points batch by batch.
 */
#include "storage/prune.h"

#include "common/clock.h"
#include "storage/query.h"

#include <stdio.h>

enum {
    BATCH_RESULTS = 500,      /* of one job */
    BATCH_SUMMARY_CHUNKS = 8, /* of one job */
    BATCH_ROWS = 100,         /* a transaction that has deleted this many takes no further job */
    VACUUM_BATCH_PAGES = 256,
};

struct pruning {
    struct storage *storage;
    const struct retention *retention;
    int64_t deleted_jobs; /* by the latest batch */
};

static bool find_expired_job(const struct pruning *pruning, int64_t *id, struct error *error) {
    double days = pruning->retention->keep_days;
    return days <= 0 ||
           query_run(pruning->storage,
                     "SELECT id FROM jobs WHERE ended_at < ? ORDER BY ended_at LIMIT 1",
                     VALUES(REAL((double)clock_unix_milliseconds() - days * 86400e3)), id, error);
}

/* The oldest ended job, if the database is too large and a newer job has ended. An urgent job that
 * overtook it is no newer. The ids of their results show that, whatever the clock did. A job
 * without results has the id 0 in that comparison. */
static bool find_excess_job(const struct pruning *pruning, int64_t *id, struct error *error) {
    double max_bytes = pruning->retention->max_bytes;
    return max_bytes <= 0 ||
           query_run(pruning->storage,
                     "SELECT id FROM (SELECT id FROM jobs NOT INDEXED"
                     "  WHERE ended_at IS NOT NULL ORDER BY id LIMIT 1) AS oldest"
                     " WHERE ? < (SELECT (page_count - freelist_count) * page_size"
                     "  FROM pragma_page_count, pragma_freelist_count, pragma_page_size)"
                     " AND EXISTS (SELECT 1 FROM jobs NOT INDEXED"
                     "  WHERE id > oldest.id AND ended_at IS NOT NULL AND (NOT urgent"
                     "   OR (SELECT coalesce(max(id), 0) FROM results WHERE job = jobs.id)"
                     "    >= (SELECT coalesce(max(id), 0) FROM results WHERE job = oldest.id)))",
                     VALUES(REAL(max_bytes)), id, error);
}

/* `id` is 0 if no job is due. */
static bool find_victim(const struct pruning *pruning, int64_t *id, struct error *error) {
    return prune_get_partial_job(pruning->storage, id, error) &&
           (*id || find_expired_job(pruning, id, error)) &&
           (*id || find_excess_job(pruning, id, error));
}

/* Deletes a batch of the job's results and summary chunks, and the job if those were the last. */
static bool delete_from_job(struct pruning *pruning, int64_t id, int64_t *row_count,
                            struct error *error) {
    struct storage *storage = pruning->storage;
    if (!query_run(storage,
                   "DELETE FROM results WHERE id IN"
                   " (SELECT id FROM results WHERE job = ? ORDER BY id LIMIT ?)",
                   VALUES(INTEGER(id), INTEGER(BATCH_RESULTS)), NULL, error))
        return false;
    *row_count += 1 + sqlite3_changes(storage->writer->handle);
    int64_t is_partial;
    if (!query_run(storage,
                   "DELETE FROM summary_chunks WHERE rowid IN"
                   " (SELECT rowid FROM summary_chunks WHERE job = ? LIMIT ?)",
                   VALUES(INTEGER(id), INTEGER(BATCH_SUMMARY_CHUNKS)), NULL, error) ||
        !query_run(storage,
                   "SELECT EXISTS (SELECT 1 FROM results WHERE job = ?1)"
                   " OR EXISTS (SELECT 1 FROM summary_chunks WHERE job = ?1)",
                   VALUES(INTEGER(id)), &is_partial, error))
        return false;
    pruning->deleted_jobs += !is_partial;
    return query_run(storage,
                     is_partial ? "DELETE FROM idempotency_keys WHERE job = ?"
                                : "DELETE FROM jobs WHERE id = ?",
                     VALUES(INTEGER(id)), NULL, error) &&
           storage_set_counter(storage, PARTLY_PRUNED_COUNTER, is_partial ? id : 0, error);
}

static bool delete_batch(void *context, struct error *error) {
    struct pruning *pruning = context;
    pruning->deleted_jobs = 0;
    for (int64_t row_count = 0, id = 0; row_count < BATCH_ROWS;) {
        if (!find_victim(pruning, &id, error))
            return false;
        if (!id)
            break;
        if (!delete_from_job(pruning, id, &row_count, error))
            return false;
    }
    return true;
}

static bool vacuum_batch(void *context, struct error *error) {
    const struct storage *storage = context;
    char sql[48];
    snprintf(sql, sizeof sql, "PRAGMA incremental_vacuum(%d)", VACUUM_BATCH_PAGES);
    return connection_execute(storage->writer, sql, error);
}

/* The number of batches is fixed first, since other writes may free more pages meanwhile. */
static bool shrink_file(struct storage *storage, int64_t page_count, struct error *error) {
    for (; page_count > 0; page_count -= VACUUM_BATCH_PAGES)
        if (!storage_write(storage, vacuum_batch, storage, error))
            return false;
    /* The file shrinks only when the log is folded into it. */
    write_lock_acquire(&storage->write_lock);
    bool folded = connection_execute(storage->writer, "PRAGMA wal_checkpoint(PASSIVE)", error);
    write_lock_release(&storage->write_lock);
    return folded;
}

/* An interrupted pruning leaves free pages too. The few that other writes free are left for reuse,
 * unless the file is over `max_bytes`. */
static bool shrink_file_if_due(const struct pruning *pruning, bool has_deleted,
                               struct error *error) {
    struct storage *storage = pruning->storage;
    double max_bytes = pruning->retention->max_bytes;
    int64_t page_count;
    if (!query_run(storage, "PRAGMA freelist_count", NULL, &page_count, error))
        return false;
    bool is_due =
        has_deleted || page_count >= VACUUM_BATCH_PAGES ||
        (page_count > 0 && max_bytes > 0 && (double)storage_size_bytes(storage) > max_bytes);
    return !is_due || shrink_file(storage, page_count, error);
}

bool storage_prune(struct storage *storage, const struct retention *retention,
                   int64_t *deleted_jobs, struct error *error) {
    struct pruning pruning = {.storage = storage, .retention = retention};
    *deleted_jobs = 0;
    for (int64_t id; find_victim(&pruning, &id, error); *deleted_jobs += pruning.deleted_jobs) {
        if (!id)
            return shrink_file_if_due(&pruning, *deleted_jobs > 0, error);
        if (!storage_write(storage, delete_batch, &pruning, error))
            return false;
    }
    return false;
}

bool prune_get_partial_job(struct storage *storage, int64_t *id, struct error *error) {
    return storage_get_counter(storage, PARTLY_PRUNED_COUNTER, id, error);
}
