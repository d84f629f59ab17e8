/* Takes control back from a call that does not return.
 *
 * The worker brackets each call into `kernels/` with enter and leave. If the call outlives its
 * deadline, or a cancel, the main thread abandons the worker: from then on the job is the main
 * thread's to record, the worker never gets past leave, and only a new process can measure again.
 */
#pragma once

#include "kernels/kernels.h"

/* For the worker. Job 0 is none. */
void watchdog_set_job(int64_t id);
struct watch *watchdog_enter(double allowed_seconds);
void watchdog_leave(void);

/* Whether the job is to stop, with ERROR_CANCELLED or ERROR_INTERRUPTED, or to give way to a
 * hold, with ERROR_HELD. */
bool watchdog_halted(struct error *cause);

/* Sleeps, unless the job is halted. */
bool watchdog_sleep(double seconds, struct error *cause);

/* For any thread. It does nothing unless this job is the one that is set. */
void watchdog_cancel(int64_t id);

/* For any thread: halts whatever the worker does, since the process must leave its GPUs. */
void watchdog_evict(void);
bool watchdog_evicted(void);

/* For the main thread, after each EVENT_WORKER_CHANGED or stop, and by `check_again_at`. Says
 * whether it has just abandoned the worker, and why. */
bool watchdog_check(struct error *cause, double *check_again_at);

/* Whether the abandoned worker is in a sleep that no signal ends, so that an exec would hang. A
 * cancelled call has until its deadline to come out of it. */
bool watchdog_worker_stuck(void);
