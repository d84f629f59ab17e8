#include "storage/job_texts.h"

#include "storage/jobs.h"
#include "storage/query.h"

#include <string.h>

/* In one snapshot with the job's row, so that a missing chunk means the end of the summary. */
static bool read_summary_chunk(struct storage *storage, struct job_text_cursor *cursor, FILE *out,
                               struct error *error) {
    struct query query =
        query_open(storage, "SELECT bytes FROM summary_chunks WHERE job = ? AND offset_bytes = ?",
                   VALUES(INTEGER(cursor->job), INTEGER(cursor->offset_bytes)));
    cursor->ended = !query_next(&query);
    if (!cursor->ended) {
        const void *bytes = sqlite3_column_blob(query.statement, 0);
        int size_bytes = sqlite3_column_bytes(query.statement, 0);
        fwrite(bytes, 1, (size_t)size_bytes, out);
        cursor->offset_bytes += size_bytes;
    }
    return query_close(&query, error) && jobs_require(storage, cursor->job, error);
}

static bool read_chunk(struct storage *storage, struct job_text_cursor *cursor, FILE *out,
                       struct error *error) {
    char chunk[JOB_TEXT_CHUNK_BYTES];
    struct slice slice = {.table = "job_texts",
                          .column = cursor->text == JOB_TEXT_REQUEST ? "request" : "summary",
                          .row = cursor->job,
                          .offset_bytes = cursor->offset_bytes,
                          .size_bytes = sizeof chunk};
    if (!query_read_slice(storage, &slice, chunk, error))
        return false;
    if (slice.total_bytes == 0)
        return read_summary_chunk(storage, cursor, out, error);
    fwrite(chunk, 1, (size_t)slice.size_bytes, out);
    cursor->offset_bytes += slice.size_bytes;
    cursor->ended = cursor->offset_bytes == slice.total_bytes;
    return true;
}

bool job_texts_read_chunk(struct storage *storage, struct job_text_cursor *cursor, FILE *out,
                          struct error *error) {
    bool read = storage_begin_read(storage, error) && read_chunk(storage, cursor, out, error);
    storage_end_read(storage);
    return read;
}

static bool needs_chunks(const char *summary) {
    return summary && strnlen(summary, JOB_TEXT_CHUNK_BYTES) == JOB_TEXT_CHUNK_BYTES;
}

bool job_texts_stage_summary(struct storage *storage, int64_t job, const char *summary,
                             struct error *error) {
    if (!needs_chunks(summary))
        return true;
    /* An attempt that was interrupted may have left chunks. */
    bool stored = queue_require_running(storage, job, error) &&
                  query_write(storage, "DELETE FROM summary_chunks WHERE job = ?",
                              VALUES(INTEGER(job)), NULL, error);
    for (size_t offset_bytes = 0, size_bytes; stored && summary[offset_bytes];
         offset_bytes += size_bytes) {
        size_bytes = strnlen(summary + offset_bytes, JOB_TEXT_CHUNK_BYTES);
        stored = query_write(
            storage, "INSERT INTO summary_chunks VALUES (?, ?, ?)",
            VALUES(INTEGER(job), INTEGER(offset_bytes), BLOB(summary + offset_bytes, size_bytes)),
            NULL, error);
    }
    return stored;
}

bool job_texts_set_summary(struct storage *storage, int64_t job, const char *summary,
                           struct error *error) {
    return query_run(storage, "UPDATE job_texts SET summary = ? WHERE id = ?",
                     VALUES(TEXT(needs_chunks(summary) ? "" : summary), INTEGER(job)), NULL, error);
}
