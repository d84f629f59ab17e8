/* One job, from its claim to its line in the log. */
#pragma once

#include "api/api.h"
#include "core/health/checkup.h"
#include "core/plan/plan.h"
#include "storage/queue.h"

struct job {
    struct storage *storage;
    struct api *api;
    int64_t id; /* 0 once it has ended */
    double started_at;
    cJSON *request;
    struct plan *plan;
    struct survey survey;
    size_t done;     /* results recorded, and so the index of the item in hand */
    size_t promised; /* of a job that goes on after a pause: the results that it was to have */
    bool urgent, discovering, measured_on_gpu;
    struct checkup checkup;
    int64_t cancelled_id; /* the last job's id if it was cancelled, else 0 */
    double gpu_used_at;   /* on clock_seconds(); kept from job to job */
};

/* Each of these ends the job, or pauses it for a restart or an urgent job, and says whether that is
 * on record. If not, it is still `running` there, for record_recover(). `storage` and `api` must be
 * set. */

/* For the worker. It takes over the claimed request. */
bool job_execute(struct job *job, struct claimed_job *claimed);

/* For a job whose end is not on record: stores its cancel, if the API could not. */
bool job_store_cancel(const struct job *job, struct error *error);

/* For the main thread, once it has abandoned the worker in this job. */
bool job_abandon(struct job *job, const struct error *cause);

/* Ends a claimed job without running it. It takes over the claimed request. */
bool job_refuse(struct job *job, struct claimed_job *claimed, const struct error *cause);
