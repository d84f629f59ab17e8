#include "daemon/worker.h"

#include "common/clock.h"
#include "core/results/record.h"
#include "daemon/events.h"
#include "daemon/heartbeat.h"
#include "daemon/job.h"
#include "daemon/log.h"
#include "daemon/machine.h"
#include "daemon/watchdog.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

static const double RETRY_SECONDS = 1;
static const double PRUNE_SECONDS = 3600;
static const double CLEAN_UP_SECONDS = 30;
/* How long a stop waits for a worker that is in no call, but perhaps in a long write. */
static const double STOP_SECONDS = 5;

static const struct options *settings;
static struct job job;
static bool job_left_running = true;
static atomic_bool thread_ended;

static bool recover(struct error *error) {
    int64_t id = 0;
    if (job_left_running &&
        !(job_store_cancel(&job, error) && record_recover(job.storage, &id, error)))
        return false;
    job_left_running = false;
    if (id)
        log_line("job %" PRId64 " was interrupted, and is not run again", id);
    if (id && job.api)
        api_job_changed(job.api, id);
    return true;
}

void worker_prepare(struct storage *storage, const struct options *options) {
    settings = options;
    job.storage = storage;
    struct error tried_again_later;
    recover(&tried_again_later);
}

/* Logs a failure once, however often it is retried. */
static bool claim(struct claimed_job *claimed) {
    static bool failing;
    struct error error;
    bool ok = recover(&error) && queue_claim(job.storage, claimed, &error);
    if (!ok && !failing)
        log_line("the queue waits: %s", error.message);
    failing = !ok;
    return ok;
}

/* Gives the time by which to call it again. */
static double prune(void) {
    const struct retention *retention = &settings->retention;
    int64_t deleted_jobs = 0;
    struct error error;
    if (!storage_prune(job.storage, retention, &deleted_jobs, &error))
        log_line("cannot prune the history: %s", error.message);
    if (deleted_jobs > 0)
        log_line("pruned the oldest jobs: %" PRId64, deleted_jobs);
    return retention->keep_days > 0 ? clock_seconds() + PRUNE_SECONDS : INFINITY;
}

static double release_time(void) {
    return kernels_gpu_state() == GPU_UNTOUCHED ? INFINITY
                                                : job.gpu_used_at + settings->idle_release_seconds;
}

static const char *reason_to_restart(void) {
    enum gpu_state state = kernels_gpu_state();
    if (watchdog_evicted())
        return "to leave a GPU that is under a hold";
    if (state == GPU_BROKEN)
        return "to start CUDA afresh";
    if (state == GPU_EXCLUSIVE)
        return "to free a GPU in exclusive mode";
    return clock_seconds() >= release_time() ? "to release the idle GPU" : NULL;
}

static void call_watched(void (*call)(void)) {
    watchdog_enter(CLEAN_UP_SECONDS);
    call();
    watchdog_leave();
}

static bool has_work(void) {
    struct queue_status status;
    struct error reported_by_claim;
    return job_left_running || !queue_status(job.storage, &status, &reported_by_claim) ||
           status.queued > 0 || status.paused_id;
}

/* A survey in progress is waited out before the claim, while a cancel still takes no one's help. */
static bool run_next_job(void) {
    machine_set_busy(true);
    struct claimed_job claimed = {0};
    bool ok = events_stop_asked() || claim(&claimed);
    if (ok && claimed.id) {
        job_left_running = !job_execute(&job, &claimed);
        if (!watchdog_evicted())
            call_watched(kernels_end_job);
    }
    machine_set_busy(false);
    return ok;
}

static void take_turn(void) {
    double prune_at = prune();
    if (!has_work())
        events_await(EVENT_JOB_QUEUED, fmin(prune_at, release_time()));
    else if (!run_next_job())
        events_await(EVENT_JOB_QUEUED, clock_seconds() + RETRY_SECONDS);
}

static void *work(void *unused) {
    const char *reason = NULL;
    while (!events_stop_asked() && !(reason = reason_to_restart()))
        take_turn();
    machine_set_busy(true);
    if (reason)
        log_line("restarting in place, %s", reason);
    else
        call_watched(kernels_stop);
    thread_ended = true;
    events_raise(EVENT_WORKER_CHANGED);
    return unused;
}

/* Returns true once the thread has ended, and false if it had to be given up. */
static bool watch_over_thread(struct error *cause) {
    double check_again_at = INFINITY, stop_by = INFINITY;
    while (!thread_ended) {
        if (watchdog_check(cause, &check_again_at)) {
            if (job.id)
                job_abandon(&job, cause);
            return false;
        }
        if (events_stop_asked()) {
            stop_by = fmin(stop_by, clock_seconds() + STOP_SECONDS);
            if (clock_seconds() > stop_by)
                return false;
            clock_sleep(0.005);
        }
        events_await(EVENT_WORKER_CHANGED, fmin(check_again_at, heartbeat_give()));
    }
    return true;
}

/* An exec would hang with the thread, so the daemon stays up to say what is wrong. */
static void outlast_stuck_thread(void) {
    struct error cause;
    error_set(&cause, ERROR_GPU_FAILED,
              "a call is stuck in the kernel (state D), so nothing can be measured until it "
              "returns; see dmesg, then reset the GPU or reboot");
    machine_fail_gpus(cause.message);
    static struct job refused;
    refused.storage = job.storage;
    refused.api = job.api;
    do {
        struct claimed_job claimed;
        while (!events_stop_asked() && claim(&claimed) && claimed.id)
            job_left_running = !job_refuse(&refused, &claimed, &cause);
    } while (!events_stop_asked() && watchdog_worker_stuck());
    machine_look_for_gpus();
}

static enum worker_ending after_abandoning(const struct error *cause) {
    if (!events_stop_asked() && watchdog_worker_stuck())
        outlast_stuck_thread();
    if (events_stop_asked())
        return WORKER_LEFT_RUNNING;
    log_line("restarting in place, to end a call that outlived %s",
             cause->code == ERROR_TIMEOUT ? "its deadline"
             : cause->code == ERROR_HELD  ? "a hold"
                                          : "a cancel");
    return WORKER_WANTS_RESTART;
}

bool worker_run(struct api *api, enum worker_ending *ending, struct error *error) {
    job.api = api;
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, work, NULL);
    if (failure)
        return error_set(error, ERROR_SYSTEM, "cannot start the worker: %s", strerror(failure));
    struct error cause = {0};
    if (watch_over_thread(&cause)) {
        pthread_join(thread, NULL);
        *ending = events_stop_asked() ? WORKER_STOPPED : WORKER_WANTS_RESTART;
    } else {
        *ending = after_abandoning(&cause);
    }
    return true;
}
