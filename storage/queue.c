#include "storage/queue.h"

#include "common/clock.h"
#include "storage/job_texts.h"
#include "storage/jobs.h"
#include "storage/query.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Queued or paused, spelt as in the index. */
#define IN_TURN "(state = 0 OR state = 1 AND paused)"

const char *job_state_name(enum job_state state) {
    static const char *const names[] = {"queued", "running", "done", "failed", "cancelled"};
    return names[state];
}

bool queue_find_key(struct storage *storage, const char *idempotency_key, const char *request,
                    int64_t *id, struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT job, coalesce(keys.request, job_texts.request) = ?"
                   " FROM idempotency_keys AS keys JOIN job_texts ON id = job WHERE key = ?",
                   VALUES(TEXT(request), TEXT(idempotency_key)));
    bool found = query_next(&query), same = !found || query_integer(&query, 1);
    *id = found ? query_integer(&query, 0) : 0;
    return query_close(&query, error) &&
           (same || error_set(error, ERROR_CONFLICT,
                              "this Idempotency-Key was used for job %" PRId64
                              ", whose request differs; send a new key with a new request",
                              *id));
}

struct addition {
    struct storage *storage;
    const struct new_job *job;
    int64_t max_queued;
    int64_t *id;
};

static bool insert_job(const struct addition *addition, struct error *error) {
    struct storage *storage = addition->storage;
    const struct new_job *job = addition->job;
    struct queue_status status;
    if (!storage_has_room(storage, error) || !queue_status(storage, &status, error))
        return false;
    int64_t waiting = job->urgent ? status.urgent : status.queued;
    if (waiting >= addition->max_queued)
        return error_set(error, ERROR_OVERLOADED,
                         "the queue is full, with %" PRId64
                         " jobs; try again later, or cancel some",
                         status.queued);
    return query_run(storage,
                     "INSERT INTO jobs (submitted_at, total, urgent, merge_key, outline)"
                     " VALUES (?, ?, ?, ?, ?) RETURNING id",
                     VALUES(INTEGER(clock_unix_milliseconds()), INTEGER(job->total),
                            INTEGER(job->urgent), INTEGER(job->merge_key), TEXT(job->outline)),
                     addition->id, error) &&
           query_run(storage, "INSERT INTO job_texts (id, request) VALUES (?, ?)",
                     VALUES(INTEGER(*addition->id), TEXT(job->request)), NULL, error);
}

static bool add_job(void *context, struct error *error) {
    const struct addition *addition = context;
    struct storage *storage = addition->storage;
    const struct new_job *job = addition->job;
    int64_t *id = addition->id;
    if (!queue_find_key(storage, job->idempotency_key, job->request, id, error))
        return false;
    if (*id)
        return true;
    if (job->merge_key &&
        !query_run(
            storage,
            "SELECT id FROM jobs WHERE state IN (?, ?) AND merge_key = ? AND NOT cancel_asked",
            VALUES(INTEGER(JOB_QUEUED), INTEGER(JOB_RUNNING), INTEGER(job->merge_key)), id, error))
        return false;
    const char *merged_request = *id ? job->request : NULL;
    return (*id || insert_job(addition, error)) &&
           (!job->idempotency_key ||
            query_run(storage, "INSERT INTO idempotency_keys VALUES (?, ?, ?)",
                      VALUES(TEXT(job->idempotency_key), INTEGER(*id), TEXT(merged_request)), NULL,
                      error));
}

bool queue_add(struct storage *storage, const struct new_job *job, int64_t max_queued, int64_t *id,
               struct error *error) {
    return storage_write(storage, add_job, &(struct addition){storage, job, max_queued, id}, error);
}

struct claim {
    struct storage *storage;
    struct claimed_job *job;
};

static void forget_claim(struct claimed_job *job) {
    free(job->request);
    *job = (struct claimed_job){0};
}

static bool claim_job(void *context, struct error *error) {
    const struct claim *claim = context;
    struct claimed_job *job = claim->job;
    forget_claim(job);
    struct query query =
        query_open(claim->storage,
                   "SELECT id, request, urgent, ok + skipped + wrong + error, total, cancel_asked"
                   " FROM jobs INDEXED BY jobs_in_turn CROSS JOIN job_texts USING (id)"
                   " WHERE " IN_TURN " ORDER BY urgent DESC, id LIMIT 1",
                   NULL);
    if (query_next(&query))
        *job = (struct claimed_job){.id = query_integer(&query, 0),
                                    .request = strdup(query_text(&query, 1)),
                                    .urgent = query_integer(&query, 2) != 0,
                                    .done = query_integer(&query, 3),
                                    .total = query_integer(&query, 4),
                                    .cancel_asked = query_integer(&query, 5) != 0};
    if (!query_close(&query, error))
        return false;
    if (!job->id)
        return true;
    if (!job->request)
        return error_out_of_memory(error);
    return storage_has_room(claim->storage, error) &&
           query_run(
               claim->storage,
               "UPDATE jobs SET state = ?, paused = 0, started_at = coalesce(started_at, ?) WHERE "
               "id = ?",
               VALUES(INTEGER(JOB_RUNNING), INTEGER(clock_unix_milliseconds()), INTEGER(job->id)),
               NULL, error);
}

bool queue_claim(struct storage *storage, struct claimed_job *job, struct error *error) {
    *job = (struct claimed_job){0};
    if (storage_write(storage, claim_job, &(struct claim){storage, job}, error))
        return true;
    forget_claim(job);
    return false;
}

bool queue_pause(struct storage *storage, int64_t id, struct error *error) {
    int64_t paused;
    return query_write(storage, "UPDATE jobs SET paused = 1 WHERE id = ? AND state = ? RETURNING 1",
                       VALUES(INTEGER(id), INTEGER(JOB_RUNNING)), &paused, error) &&
           (paused || error_set(error, ERROR_CONFLICT, "job %" PRId64 " is not running", id));
}

bool queue_is_paused(struct storage *storage, int64_t id, bool *paused, struct error *error) {
    int64_t value;
    bool read = query_run(storage, "SELECT paused FROM jobs WHERE id = ? AND state = ?",
                          VALUES(INTEGER(id), INTEGER(JOB_RUNNING)), &value, error);
    *paused = value != 0;
    return read;
}

struct cancellation {
    struct storage *storage;
    int64_t id;
    enum job_state *state;
};

static bool cancel_job(void *context, struct error *error) {
    const struct cancellation *cancellation = context;
    struct storage *storage = cancellation->storage;
    if (!jobs_state(storage, cancellation->id, cancellation->state, error))
        return false;
    if (*cancellation->state == JOB_QUEUED)
        return query_run(storage, "UPDATE jobs SET state = ?, ended_at = ? WHERE id = ?",
                         VALUES(INTEGER(JOB_CANCELLED), INTEGER(clock_unix_milliseconds()),
                                INTEGER(cancellation->id)),
                         NULL, error);
    return query_run(storage, "UPDATE jobs SET cancel_asked = 1 WHERE id = ? AND state = ?",
                     VALUES(INTEGER(cancellation->id), INTEGER(JOB_RUNNING)), NULL, error);
}

bool queue_cancel(struct storage *storage, int64_t id, enum job_state *state, struct error *error) {
    return storage_write(storage, cancel_job, &(struct cancellation){storage, id, state}, error);
}

bool queue_cancel_asked(struct storage *storage, int64_t id, bool *asked, struct error *error) {
    int64_t value;
    bool read = query_run(storage, "SELECT cancel_asked FROM jobs WHERE id = ?",
                          VALUES(INTEGER(id)), &value, error);
    *asked = value != 0;
    return read;
}

bool queue_require_running(struct storage *storage, int64_t id, struct error *error) {
    enum job_state state;
    return jobs_state(storage, id, &state, error) &&
           (state == JOB_RUNNING ||
            error_set(error, ERROR_CONFLICT, "job %" PRId64 " is %s, not running", id,
                      job_state_name(state)));
}

bool queue_end(struct storage *storage, int64_t id, const struct job_outcome *outcome,
               const char *summary, const char *sentence, struct error *error) {
    bool failed = outcome->error.code != ERROR_NONE;
    return queue_require_running(storage, id, error) &&
           query_run(storage,
                     "UPDATE jobs SET state = ?, ended_at = ?, error_code = ?, error_detail = ?,"
                     " summary_text = ? WHERE id = ?",
                     VALUES(INTEGER(outcome->state), INTEGER(clock_unix_milliseconds()),
                            TEXT(failed ? error_code_name(outcome->error.code) : NULL),
                            TEXT(failed ? outcome->error.message : NULL), TEXT(sentence),
                            INTEGER(id)),
                     NULL, error) &&
           job_texts_set_summary(storage, id, summary, error);
}

bool queue_status(struct storage *storage, struct queue_status *status, struct error *error) {
    struct query query = query_open(
        storage,
        "SELECT (SELECT count(*) FROM jobs WHERE state = 0),"
        " (SELECT count(*) FROM jobs INDEXED BY jobs_in_turn WHERE " IN_TURN " AND urgent = 1),"
        " min(iif(paused, NULL, id)), min(iif(paused, id, NULL)) FROM jobs WHERE state = 1",
        NULL);
    *status = (struct queue_status){0};
    if (query_next(&query))
        *status = (struct queue_status){.queued = query_integer(&query, 0),
                                        .urgent = query_integer(&query, 1),
                                        .running_id = query_integer(&query, 2),
                                        .paused_id = query_integer(&query, 3)};
    return query_close(&query, error);
}

bool queue_tally(struct storage *storage, enum tally_kind kind, int value, int64_t *count,
                 struct error *error) {
    return query_run(storage, "SELECT count FROM tallies WHERE kind = ? AND value = ?",
                     VALUES(INTEGER(kind), INTEGER(value)), count, error);
}
