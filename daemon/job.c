#include "daemon/job.h"

#include "common/clock.h"
#include "common/units.h"
#include "core/results/record.h"
#include "daemon/backoff.h"
#include "daemon/battery.h"
#include "daemon/heartbeat.h"
#include "daemon/log.h"
#include "daemon/machine.h"
#include "daemon/occupancy.h"
#include "daemon/surveyor.h"
#include "daemon/watchdog.h"
#include "storage/devices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double STORAGE_RETRY_SECONDS = 1;

static bool wants_gpu(const struct plan_item *item) {
    return item->problem.variant->site == SITE_GPU;
}

static bool plan_wants_gpu(const struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        if (wants_gpu(&plan->items[i]))
            return true;
    return false;
}

/* A driver that starts afresh does not count a card that has gone, but "all" still covers it. */
static bool count_absent_as_lost(struct job *job, struct error *error) {
    struct gpu_list *gpus = &job->survey.gpus;
    char uuid[sizeof gpus->items[0].uuid];
    if (gpus->count == 0 || gpus->lost.code != ERROR_NONE)
        return true;
    if (!devices_find_absent(job->storage, uuid, sizeof uuid, error))
        return false;
    if (*uuid)
        error_set(&gpus->lost, ERROR_GPU_FAILED,
                  "a GPU is missing; if it was removed, delete device %s", uuid);
    return true;
}

static bool make_plan(struct job *job, struct error *error) {
    machine_copy(&job->survey);
    if (!count_absent_as_lost(job, error))
        return false;
    plan_destroy(job->plan);
    job->plan = plan_create(job->request, &job->survey, error);
    return job->plan != NULL;
}

static bool begin(struct job *job, struct claimed_job *claimed, struct error *error) {
    job->id = claimed->id;
    job->started_at = clock_seconds();
    job->done = (size_t)claimed->done;
    job->promised = (size_t)claimed->total;
    job->urgent = claimed->urgent;
    job->checkup =
        (struct checkup){.storage = job->storage, .job = job->id, .gpus = &job->survey.gpus};
    for (size_t i = 0; i < GPUS_MAX; i++)
        job->checkup.conditions[i] = kernels_unknown_condition();
    job->measured_on_gpu = false;
    job->cancelled_id = 0;
    job->request = plan_read_request(claimed->request, strlen(claimed->request), error);
    free(claimed->request);
    return job->request && make_plan(job, error);
}

static bool is_free(const struct job *job, const struct gpu *gpu) {
    return occupancy_check_free(job->storage, gpu->uuid, &(struct error){0});
}

static void read_conditions(struct job *job) {
    const struct gpu_list *gpus = &job->survey.gpus;
    for (size_t i = 0; i < gpus->count; i++)
        if (is_free(job, &gpus->items[i])) {
            job->checkup.conditions[i] = kernels_read_condition(&gpus->items[i]);
            job->checkup.inspected[i] = true;
        }
}

static bool discover_gpus(struct job *job, struct error *error) {
    double rest_seconds = job->survey.gpus.count > 0 ? backoff_seconds(job->storage) : 0;
    if (rest_seconds > 0)
        log_line("job %" PRId64 " waits %s, since the GPU keeps faulting", job->id,
                 units_seconds(rest_seconds).text);
    if (!watchdog_sleep(rest_seconds, error))
        return false;
    bool was_released = kernels_gpu_state() == GPU_UNTOUCHED;
    job->discovering = true;
    watchdog_enter(SURVEYOR_TIMEOUT_SECONDS + 2);
    machine_discover();
    machine_copy(&job->survey);
    if (checkup_applies(job->plan))
        read_conditions(job);
    watchdog_leave();
    job->discovering = false;
    if (was_released)
        job->gpu_used_at = clock_seconds();
    return make_plan(job, error);
}

static bool find_gpu(const struct job *job, const char *uuid, const struct gpu **gpu,
                     struct error *error) {
    const struct gpu_list *gpus = &job->survey.gpus;
    for (size_t i = 0; i < gpus->count; i++)
        if (strcmp(gpus->items[i].uuid, uuid) == 0) {
            *gpu = &gpus->items[i];
            return true;
        }
    const struct error *missing = &job->plan->missing_gpu;
    if (gpus->count > 0)
        return error_set(error, ERROR_GPU_FAILED, "%s",
                         missing->code != ERROR_NONE ? missing->message : gpus->lost.message);
    *error = gpus->trouble;
    return false;
}

/* A library that is merely missing is tried again, but not one that may bring the daemon down. */
static bool library_is_safe(const struct survey *survey, const struct variant *variant,
                            struct error *error) {
    return survey_offers(survey, variant, error) || error->code != ERROR_LIBRARY;
}

/* Says whether it was attempted. */
static bool measure_item(struct job *job, struct measurement *measurement) {
    const struct plan_item *item = &job->plan->items[job->done];
    struct measure_request request = {item->problem, .allow_busy = job->plan->allow_busy,
                                      .patience_seconds =
                                          job->checkup.plan ? CHECKUP_PATIENCE_SECONDS : 0};
    struct error error;
    if ((wants_gpu(item) && !find_gpu(job, item->device, &request.gpu, &error)) ||
        (job->checkup.plan && !checkup_still_wants(&job->checkup, item->device, &error)) ||
        !problem_supported(&item->problem, &error) ||
        !library_is_safe(&job->survey, item->problem.variant, &error) ||
        !survey_fits(&job->survey, &item->problem, request.gpu, &error) ||
        (request.gpu && !occupancy_take(job->storage, request.gpu->uuid, &error))) {
        measurement_failed(measurement, &error);
        return false;
    }
    measure(&request, watchdog_enter(SURVEYOR_TIMEOUT_SECONDS), measurement);
    watchdog_leave();
    /* Retries on a busy GPU must not put off its release, which also resets the memory baseline. */
    if (request.gpu && measurement->error.code != ERROR_BUSY) {
        job->gpu_used_at = clock_seconds();
        job->measured_on_gpu |= measurement->status == RESULT_OK;
    }
    return true;
}

static bool store(struct job *job, const struct measurement *measurement, struct error *error) {
    if (!record_result(job->storage, job->id, job->plan, job->done, measurement, error))
        return false;
    job->done++;
    return true;
}

static bool will_pass(const struct error *error) {
    return error->code == ERROR_DISK_FULL || error->code == ERROR_OVERLOADED ||
           error->code == ERROR_DATABASE_MISSING;
}

/* A measurement is never dropped for a full disk, or a locked or moved database: the job waits. */
static bool store_patiently(struct job *job, const struct measurement *measurement,
                            struct error *error) {
    for (int tries = 0; !store(job, measurement, error); tries++) {
        if (!will_pass(error))
            return false;
        if (tries == 0)
            log_line("job %" PRId64 " waits: %s", job->id, error->message);
        if (!watchdog_sleep(STORAGE_RETRY_SECONDS, error))
            return false;
    }
    return true;
}

/* After the result of a fault or a hang, which takes a restart. A checkup then only pauses, so that
 * one bad card does not keep the others from their verdicts. */
static void pause_for_other_gpus(struct job *job, struct error *cause) {
    if (job->checkup.plan && checkup_has_others_left(&job->checkup, job->done - 1) &&
        checkup_conclude(&job->checkup, &(struct error){0}))
        cause->code = ERROR_HELD;
}

static bool run_item(struct job *job, struct error *error) {
    static struct measurement measurement;
    bool on_gpu = wants_gpu(&job->plan->items[job->done]);
    bool broke_gpu = measure_item(job, &measurement) && on_gpu &&
                     measurement.status == RESULT_ERROR && kernels_gpu_state() == GPU_BROKEN;
    /* A halt kills the Python child, say, so any failure may be its doing. */
    if (measurement.status != RESULT_OK && measurement.status != RESULT_WRONG && !broke_gpu &&
        watchdog_halted(error))
        return false;
    if (broke_gpu)
        backoff_note_fault(job->storage);
    if (!store_patiently(job, &measurement, error))
        return false;
    *error = measurement.error;
    if (broke_gpu)
        pause_for_other_gpus(job, error);
    return !broke_gpu;
}

static bool gives_way(const struct job *job, struct error *cause) {
    struct queue_status status;
    if (job->urgent || job->done == job->plan->count ||
        !queue_status(job->storage, &status, cause) || status.urgent == 0)
        return false;
    error_set(cause, ERROR_HELD, "an urgent job goes first");
    return true;
}

/* A checkup that was paused among its repeats is past the end of its plan. */
static bool check_same_plan(const struct job *job, struct error *error) {
    return job->done == 0 || job->promised == job->plan->count ||
           (checkup_applies(job->plan) && job->done == job->promised &&
            job->done > job->plan->count) ||
           error_set(error, ERROR_INTERRUPTED, "the GPUs changed while the job was paused");
}

/* The plan grows only with a result, so that it is whole wherever the job stops. */
static bool repeat_item(struct job *job, size_t index, struct error *error) {
    struct plan *plan = job->plan;
    struct plan_item *items = reallocarray(plan->items, plan->count + 1, sizeof *items);
    if (!items)
        return error_out_of_memory(error);
    plan->items = items;
    items[plan->count] = items[index];
    items[plan->count++].round = plan->rounds + 1;
    bool ok = run_item(job, error);
    plan->count = job->done;
    return ok;
}

static bool confirm_losses(struct job *job, struct error *error) {
    static struct suspects suspects;
    job->checkup.on_battery |= battery_in_use();
    if (job->done > job->plan->count)
        return true;
    if (!checkup_find_suspects(&job->checkup, &suspects, error))
        return false;
    for (size_t i = 0; i < suspects.count; i++)
        if (!watchdog_sleep(i == 0 ? suspects.pause_seconds : 0, error) ||
            !repeat_item(job, suspects.items[i], error))
            return false;
    return true;
}

static bool run_plan(struct job *job, struct error *error) {
    if ((plan_wants_gpu(job->plan) && !discover_gpus(job, error)) || !check_same_plan(job, error))
        return false;
    if (checkup_applies(job->plan)) {
        job->checkup.plan = job->plan;
        job->checkup.planned = job->plan->count;
        job->checkup.on_battery = battery_in_use();
    }
    while (job->done < job->plan->count)
        if (watchdog_halted(error) || !run_item(job, error) || gives_way(job, error))
            return false;
    if (job->checkup.plan && !confirm_losses(job, error))
        return false;
    if (job->measured_on_gpu)
        backoff_note_success(job->storage);
    return true;
}

static const char *subject(const struct plan *plan) {
    if (!plan || plan->count == 0)
        return "no plan";
    if (plan->suite)
        return plan->suite;
    return plan->steps > 1 ? "steps" : plan->items[0].problem.variant->workload->name;
}

static void log_outcome(const struct job *job, const struct job_outcome *outcome) {
    char cause[sizeof outcome->error.message + 32] = "", note[PLAN_NOTE_BYTES_MAX + 16] = "";
    if (outcome->state == JOB_FAILED)
        snprintf(cause, sizeof cause, "; %s: %s", error_code_name(outcome->error.code),
                 outcome->error.message);
    if (job->plan && job->plan->note)
        snprintf(note, sizeof note, "; note: %s", job->plan->note);
    log_line("job %" PRId64 " %s: %s, %zu of %zu results in %s%s%s", job->id,
             job_state_name(outcome->state), subject(job->plan), job->done,
             job->plan ? job->plan->count : 0,
             units_seconds(clock_seconds() - job->started_at).text, cause, note);
}

static bool record(struct job *job, const struct error *cause, struct error *error) {
    struct job_outcome outcome;
    if (job->checkup.plan && !checkup_conclude(&job->checkup, error))
        return false;
    job->checkup.plan = NULL;
    if (!record_end(job->storage, job->id, cause, &outcome, error))
        return false;
    log_outcome(job, &outcome);
    api_job_changed(job->api, job->id);
    return true;
}

/* A hold ends the wait, so that the daemon leaves the GPU. While the database's files are missing
 * it does not, since the hold's own request then gets 503. */
static bool wait_to_retry(const struct error *error) {
    struct error halt;
    if (!will_pass(error))
        return false;
    if (gettid() == getpid()) /* the main thread has abandoned the worker */
        heartbeat_give();
    if (watchdog_sleep(STORAGE_RETRY_SECONDS, &halt))
        return true;
    if (halt.code != ERROR_HELD || error->code != ERROR_DATABASE_MISSING)
        return false;
    clock_sleep(STORAGE_RETRY_SECONDS);
    return true;
}

/* ERROR_HELD, as the cause, only pauses it. */
static bool end(struct job *job, const struct error *cause) {
    struct error error;
    bool pauses = cause && cause->code == ERROR_HELD, recorded;
    for (int attempt = 0;; attempt++) {
        recorded = pauses ? queue_pause(job->storage, job->id, &error) : record(job, cause, &error);
        if (!recorded && attempt == 0)
            log_line("cannot record the %s of job %" PRId64 ": %s", pauses ? "pause" : "end",
                     job->id, error.message);
        if (recorded || !wait_to_retry(&error))
            break;
    }
    job->id = 0;
    return recorded;
}

static void release(struct job *job) {
    plan_destroy(job->plan);
    cJSON_Delete(job->request);
    job->plan = NULL;
    job->request = NULL;
}

/* The API's word of a cancel is lost unless the job is set by then, but its note is not. */
static void set_job(const struct job *job, int64_t id) {
    watchdog_set_job(id);
    bool asked = false;
    if (queue_cancel_asked(job->storage, id, &asked, &(struct error){0}) && asked)
        watchdog_cancel(id);
}

bool job_execute(struct job *job, struct claimed_job *claimed) {
    struct error error;
    set_job(job, claimed->id);
    bool ran_through = begin(job, claimed, &error) && run_plan(job, &error);
    bool recorded = end(job, ran_through ? NULL : &error);
    job->cancelled_id = watchdog_halted(&error) && error.code == ERROR_CANCELLED ? claimed->id : 0;
    watchdog_set_job(0);
    release(job);
    return recorded;
}

bool job_store_cancel(const struct job *job, struct error *error) {
    return !job->cancelled_id ||
           queue_cancel(job->storage, job->cancelled_id, &(enum job_state){0}, error);
}

static void record_hang(struct job *job, struct error *cause) {
    if (job->discovering) {
        error_set(cause, ERROR_TIMEOUT, "listing the GPUs: %s", cause->message);
        machine_fail_gpus(cause->message);
        return;
    }
    const struct plan_item *item = &job->plan->items[job->done];
    if (wants_gpu(item))
        backoff_note_fault(job->storage);
    static struct measurement measurement;
    measurement_failed(&measurement, cause);
    error_set(cause, ERROR_TIMEOUT, "%s on %s: %s", item->problem.variant->name,
              problem_describe(&item->problem).text, cause->message);
    struct error error;
    if (store(job, &measurement, &error))
        pause_for_other_gpus(job, cause);
    else
        log_line("cannot record a result of job %" PRId64 ": %s", job->id, error.message);
}

/* The plan is not released, since the worker's call may still read it. */
bool job_abandon(struct job *job, const struct error *cause) {
    struct error named = *cause;
    if (cause->code == ERROR_TIMEOUT)
        record_hang(job, &named);
    return end(job, &named);
}

bool job_refuse(struct job *job, struct claimed_job *claimed, const struct error *cause) {
    struct error unplanned;
    begin(job, claimed, &unplanned);
    bool recorded = end(job, cause);
    release(job);
    return recorded;
}
