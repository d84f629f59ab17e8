/* Reading jobs. Here as elsewhere in `storage/`, what a visitor is shown lasts until it returns. */
#pragma once

#include "storage/queue.h"

struct stored_job {
    int64_t id;
    enum job_state state;
    int64_t submitted_at, started_at, ended_at; /* milliseconds since 1970; 0: not yet */
    int64_t total, ok, skipped, wrong, error;
    const char *error_code, *error_detail, *summary_text; /* or NULL */
    const char *outline;
    /* From jobs_get() only. A text is NULL if it may be large: see storage/job_texts.h. */
    bool has_summary;
    const char *request, *summary;
};

typedef void job_visitor(void *context, const struct stored_job *job);

/* These three fail with ERROR_NOT_FOUND. */
bool jobs_require(struct storage *storage, int64_t id, struct error *error);
bool jobs_state(struct storage *storage, int64_t id, enum job_state *state, struct error *error);
bool jobs_get(struct storage *storage, int64_t id, job_visitor *visit, void *context,
              struct error *error);

/* A `state` of JOB_STATE_COUNT lists them all. */
bool jobs_list(struct storage *storage, enum job_state state, const struct page *page,
               job_visitor *visit, void *context, struct error *error);
/* The page's limit is ignored. */
bool jobs_count(struct storage *storage, enum job_state state, const struct page *page,
                struct list_extent *extent, struct error *error);
