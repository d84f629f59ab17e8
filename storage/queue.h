/* A job's life: queued, running, ended. */
#pragma once

#include "storage/storage.h"

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT,
};

const char *job_state_name(enum job_state state);

static inline bool job_state_ended(enum job_state state) {
    return state > JOB_RUNNING;
}

struct new_job {
    const char *request;         /* JSON */
    const char *outline;         /* a JSON object: what a list shows of the request */
    const char *idempotency_key; /* or NULL */
    int64_t total;               /* results that it will have */
    bool urgent;                 /* it goes ahead of all that are not */
    int64_t merge_key;           /* 0, or equal for requests that one job can answer */
};

/* Gives the id of the job that was sent with this key, or 0. Fails with ERROR_CONFLICT if that
 * job's request was another. */
bool queue_find_key(struct storage *storage, const char *idempotency_key, const char *request,
                    int64_t *id, struct error *error);

/* Adds a job, unless queue_find_key() finds it or one with its merge key has yet to end. Fails with
 * ERROR_OVERLOADED if `max_queued` jobs are waiting already; urgent ones are counted apart. */
bool queue_add(struct storage *storage, const struct new_job *job, int64_t max_queued, int64_t *id,
               struct error *error);

struct claimed_job {
    int64_t id;    /* 0: the queue is empty */
    char *request; /* JSON, which the caller frees */
    bool urgent;
    /* Of a job that was paused: its results so far, how many it is to have, and whether it has been
     * cancelled. */
    int64_t done, total;
    bool cancel_asked;
};

/* Hands out the oldest job that is queued or paused, the urgent ones first, and marks it as
 * running. While the disk is full this fails with ERROR_DISK_FULL: try again in a second or so. */
bool queue_claim(struct storage *storage, struct claimed_job *job, struct error *error);

/* Gives a running job back between two results, for an urgent job or a restart. To clients it is
 * still running, record_recover() leaves it alone, and queue_claim() hands it out again. */
bool queue_pause(struct storage *storage, int64_t id, struct error *error);

/* Cancels a queued job, or notes that a running one is to be cancelled. Gives the state that the
 * job was in. */
bool queue_cancel(struct storage *storage, int64_t id, enum job_state *state, struct error *error);

bool queue_is_paused(struct storage *storage, int64_t id, bool *paused, struct error *error);

bool queue_cancel_asked(struct storage *storage, int64_t id, bool *asked, struct error *error);

/* Fails with ERROR_CONFLICT unless the job is running. */
bool queue_require_running(struct storage *storage, int64_t id, struct error *error);

struct job_outcome {
    enum job_state state;
    struct error error; /* ERROR_NONE unless it failed */
};

/* Ends a running job, within storage_write(). `summary` is a JSON object that
 * job_texts_stage_summary() has been given, and `sentence` its gist; both may be NULL. */
bool queue_end(struct storage *storage, int64_t id, const struct job_outcome *outcome,
               const char *summary, const char *sentence, struct error *error);

struct queue_status {
    int64_t queued;
    int64_t urgent;                /* those that are queued or paused */
    int64_t running_id, paused_id; /* 0: none */
};
bool queue_status(struct storage *storage, struct queue_status *status, struct error *error);

enum tally_kind {
    TALLY_JOBS,    /* `value` is the job_state that they ended in */
    TALLY_RESULTS, /* `value` is their result_status */
};

/* How many there have ever been, pruned or not. */
bool queue_tally(struct storage *storage, enum tally_kind kind, int value, int64_t *count,
                 struct error *error);
