/* How the worker writes down what it has done. A call that fails can be repeated, as
 * after ERROR_DISK_FULL, ERROR_OVERLOADED or ERROR_DATABASE_MISSING. Any thread may call. Follow
 * record_end() with api_job_changed().
 *
 * An analysis that grows with the job runs outside the write lock, and is stored in batches. */
#pragma once

#include "core/plan/plan.h"
#include "kernels/kernels.h"
#include "storage/queue.h"

/* Stores the result of `plan->items[index]`, and brings the job's speed-ups up to date. Fails with
 * ERROR_CONFLICT if the job is no longer running. */
bool record_result(struct storage *storage, int64_t job, const struct plan *plan, size_t index,
                   const struct measurement *measurement, struct error *error);

/* Ends a running job, with its summary. `cause` is why it stopped short (ERROR_CANCELLED makes it
 * cancelled, and anything else failed), or NULL if it ran through: then its results decide. Fails
 * with ERROR_CONFLICT if the job is no longer running. */
bool record_end(struct storage *storage, int64_t job, const struct error *cause,
                struct job_outcome *outcome, struct error *error);

/* Ends the job as cancelled if it is paused, since the worker would not until its turn came. */
bool record_cancel_paused(struct storage *storage, int64_t job, struct error *error);

/* At each start, before the first queue_claim(): ends the job that an earlier process left
 * running, as interrupted (or as cancelled, if that had been asked). `job` is its id, or 0. */
bool record_recover(struct storage *storage, int64_t *job, struct error *error);

/* Notes which GPUs are here now. One that is known and not listed is kept, as absent. */
bool record_devices(struct storage *storage, const struct gpu_list *gpus, struct error *error);
