#include "core/results/record.h"

#include "common/clock.h"
#include "core/analysis/analysis.h"
#include "core/analysis/describe.h"
#include "core/hash.h"
#include "core/health/verdict.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "core/results/document.h"
#include "kernels/platform/host.h"
#include "storage/devices.h"
#include "storage/job_texts.h"
#include "storage/verdicts.h"

#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_PEER_COUNT = 64, /* up to this many results are ranked inside the write transaction */
    SPEEDUPS_PER_BATCH = 250,
    LARGE_RESULT_COUNT = 1000,
};

struct speedup_batch {
    struct storage *storage;
    const cJSON *first_result, *next_result;
};

static bool store_speedup_batch(void *context, struct error *error) {
    struct speedup_batch *batch = context;
    const cJSON *result = batch->first_result;
    for (int count = 0; result && count < SPEEDUPS_PER_BATCH; count++, result = result->next) {
        const cJSON *speedup = field(result, "speedup");
        char *text = cJSON_IsNull(speedup) ? NULL : cJSON_PrintUnformatted(speedup);
        bool stored =
            (text || cJSON_IsNull(speedup) || error_out_of_memory(error)) &&
            results_set_speedup(batch->storage, (int64_t)field_number(result, "id"), text, error);
        free(text);
        if (!stored)
            return false;
    }
    batch->next_result = result;
    return true;
}

static bool store_speedups(struct storage *storage, cJSON *results, struct error *error) {
    if (!analysis_add_speedups(results))
        return error_out_of_memory(error);
    struct speedup_batch batch = {storage, .first_result = results->child};
    for (; batch.first_result; batch.first_result = batch.next_result)
        if (!storage_write(storage, store_speedup_batch, &batch, error))
            return false;
    return true;
}

/* Ranking a problem's results afresh after each one takes quadratic time. So past 64 of them, which
 * takes many rounds or seeds, it is done eight times for each doubling, and when the job ends. */
static bool is_time_to_rank(int64_t peer_count) {
    int64_t stride = 1;
    while (peer_count > SMALL_PEER_COUNT && peer_count >= 16 * stride)
        stride *= 2;
    return peer_count % stride == 0;
}

struct recording {
    struct storage *storage;
    struct new_result result;
    int64_t peer_count;
};

static bool rank_peers(const struct recording *recording, struct error *error) {
    const struct result_filter peers = {.job = recording->result.job,
                                        .peers = recording->result.peers};
    cJSON *results = document_load_all(recording->storage, &peers, error);
    bool ranked = results && store_speedups(recording->storage, results, error);
    cJSON_Delete(results);
    return ranked;
}

static bool add_result(void *context, struct error *error) {
    struct recording *recording = context;
    return results_add(recording->storage, &recording->result, &recording->peer_count, error) &&
           (recording->peer_count > SMALL_PEER_COUNT || rank_peers(recording, error));
}

static bool store_result(struct recording *recording, struct error *error) {
    if (!storage_write(recording->storage, add_result, recording, error))
        return false;
    /* The result is stored, so a failure must not make the caller repeat it. The job's end ranks
     * all results again. */
    if (recording->peer_count > SMALL_PEER_COUNT && is_time_to_rank(recording->peer_count))
        rank_peers(recording, &(struct error){0});
    return true;
}

static char *params_text(const struct problem *problem, enum param_role last) {
    struct facts params;
    problem_facts(problem, last, &params);
    return json_finish(json_of_facts(&params));
}

/* A collision only makes the analysis read results that it then tells apart. */
static int64_t peers_of(const struct workload *workload, const char *problem_params) {
    return hash_text(hash_text(0, workload->name), problem_params);
}

/* Numbers, such as the threads used, follow from the series. */
static char *software_text(const struct facts *environment) {
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < environment->count; i++)
        if (environment->items[i].type == FACT_TEXT)
            field_add_text(json, environment->items[i].name, environment->items[i].text);
    return json_finish(json);
}

/* The label is left empty if the result says nothing of what its device can do. */
static struct headline headline_of(const struct problem *problem,
                                   const struct measurement *measurement, const cJSON *document) {
    const struct workload *workload = problem->variant->workload;
    bool on_gpu = problem->variant->site == SITE_GPU;
    struct headline headline = {.rate_kind = workload->rate, .sustained = problem->sustain > 0};
    if (on_gpu)
        headline.rate_kind = measurement->unit >= UNIT_MEMORY ? RATE_BYTES : RATE_FLOPS;
    bool in_bytes = headline.rate_kind == RATE_BYTES;
    headline.rate = in_bytes ? measurement->gbps : measurement->gflops;
    if (measurement->status != RESULT_OK || !(headline.rate > 0) ||
        (measurement->flags & (FLAG_CONTENDED | (in_bytes ? FLAG_CACHE_RESIDENT : 0))))
        return headline;
    const char *type = field_text(field(document, "params"), "dtype");
    if (!on_gpu)
        snprintf(headline.label, sizeof headline.label, "%s%s%s", workload->name, type ? " " : "",
                 type ? type : "");
    else if (measurement->unit != UNIT_NONE)
        snprintf(headline.label, sizeof headline.label, "%s", unit_name(measurement->unit));
    return headline;
}

bool record_result(struct storage *storage, int64_t job, const struct plan *plan, size_t index,
                   const struct measurement *measurement, struct error *error) {
    const struct plan_item *item = &plan->items[index];
    const struct problem *problem = &item->problem;
    int64_t at = clock_unix_milliseconds();
    cJSON *json = document_create(item, measurement, at);
    struct headline headline = headline_of(problem, measurement, json);
    char *document = json_finish(json), *software = software_text(&measurement->environment);
    char *problem_params = params_text(problem, ROLE_PROBLEM);
    char *series_params = params_text(problem, ROLE_SETTING);
    char *params = params_text(problem, ROLE_CONTROL);
    struct recording recording = {
        storage, .result = {.job = job,
                            .job_total = (int64_t)plan->count,
                            .peers = peers_of(problem->variant->workload, problem_params),
                            .at = at,
                            .workload = problem->variant->workload->name,
                            .variant = problem->variant->name,
                            .device = item->device,
                            .method = problem_get_method(problem),
                            .first_method = variant_get_first_method(problem->variant),
                            .series_params = series_params,
                            .params = params,
                            .software = software,
                            .document = document,
                            .measurement = measurement,
                            .headline = headline}};
    bool recorded = document && software && problem_params && series_params && params
                        ? store_result(&recording, error)
                        : error_out_of_memory(error);
    free(document);
    free(software);
    free(problem_params);
    free(series_params);
    free(params);
    return recorded;
}

/* The first result with this status, or NULL. */
static const cJSON *find_status(const cJSON *results, enum result_status status, int *count) {
    const cJSON *result, *first = NULL;
    *count = 0;
    cJSON_ArrayForEach(result, results) {
        if (field_is(result, "status", result_status_name(status)) && (*count)++ == 0)
            first = result;
    }
    return first;
}

static enum error_code code_of(const cJSON *result) {
    enum error_code code = ERROR_NONE;
    while (code < ERROR_SYSTEM && !field_is(result, "code", error_code_name(code)))
        code++;
    return code;
}

static struct job_outcome judge(const cJSON *results, const struct error *cause) {
    if (cause && cause->code == ERROR_CANCELLED)
        return (struct job_outcome){.state = JOB_CANCELLED};
    if (cause)
        return (struct job_outcome){.state = JOB_FAILED, .error = *cause};
    int count, total = cJSON_GetArraySize(results);
    const char *fault = "wrong";
    const cJSON *culprit = find_status(results, RESULT_WRONG, &count);
    if (!culprit) {
        fault = "in error";
        culprit = find_status(results, RESULT_ERROR, &count);
    }
    if (!culprit && find_status(results, RESULT_OK, &count))
        return (struct job_outcome){.state = JOB_DONE};
    struct job_outcome outcome = {.state = JOB_FAILED};
    if (culprit)
        error_set(&outcome.error, code_of(culprit), "%d of %d results %s %s; %s: %s", count, total,
                  count == 1 ? "is" : "are", fault, field_text(culprit, "variant"),
                  field_text(culprit, "reason"));
    else if (total > 0)
        error_set(&outcome.error, code_of(results->child), "nothing was measured; %s: %s",
                  field_text(results->child, "variant"), field_text(results->child, "reason"));
    else
        error_set(&outcome.error, ERROR_SYSTEM, "nothing was measured");
    return outcome;
}

struct ending {
    struct storage *storage;
    int64_t job;
    const struct error *cause;
    struct job_outcome *outcome;
    bool only_if_paused;
    const char *summary, *sentence;
};

/* Jobs end one at a time, so that one summary is in memory, and one thread stages a job's. */
static pthread_mutex_t ending_lock = PTHREAD_MUTEX_INITIALIZER;

struct verdicts_told {
    int64_t job;
    struct prose prose;
};

static void tell_verdict(void *context, const struct judged_gpu *gpu) {
    struct verdicts_told *told = context;
    const struct stored_verdict *verdict = &gpu->verdict;
    if (verdict->job != told->job)
        return;
    prose_add(&told->prose, "%sGPU %d: %s", told->prose.length ? " " : "", gpu->index,
              health_status_name((enum health_status)verdict->status));
    prose_add(&told->prose, *verdict->reason ? " (%s)." : ".", verdict->reason);
}

static bool check_applies(const struct ending *ending, bool *applies, struct error *error) {
    *applies = true;
    return !ending->only_if_paused || queue_is_paused(ending->storage, ending->job, applies, error);
}

/* The worker may have claimed a paused job during its analysis, and then ends it itself. */
static bool commit_end(void *context, struct error *error) {
    const struct ending *ending = context;
    bool applies;
    return check_applies(ending, &applies, error) &&
           (!applies || queue_end(ending->storage, ending->job, ending->outcome, ending->summary,
                                  ending->sentence, error));
}

static bool end_with_summary(struct ending *ending, const cJSON *results, struct error *error) {
    *ending->outcome = judge(results, ending->cause);
    struct verdicts_told told = {.job = ending->job};
    if (!verdicts_list(ending->storage, tell_verdict, &told, error))
        return false;
    cJSON *summary = analysis_summarize(results);
    bool whole = told.prose.length == 0 || analysis_open_with(summary, told.prose.text);
    char *text = whole ? json_text_of(summary) : NULL;
    ending->summary = text;
    ending->sentence = cJSON_GetStringValue(cJSON_GetArrayItem(field(summary, "sentences"), 0));
    bool ended = (text || error_out_of_memory(error)) &&
                 job_texts_stage_summary(ending->storage, ending->job, text, error) &&
                 storage_write(ending->storage, commit_end, ending, error);
    free(text);
    cJSON_Delete(summary);
    return ended;
}

static bool analyze_and_end(struct ending *ending, struct error *error) {
    cJSON *results =
        document_load_all(ending->storage, &(struct result_filter){.job = ending->job}, error);
    bool ended = results && store_speedups(ending->storage, results, error) &&
                 end_with_summary(ending, results, error);
    bool is_large = cJSON_GetArraySize(results) > LARGE_RESULT_COUNT;
    cJSON_Delete(results);
    if (is_large)
        malloc_trim(0); /* or this thread's arena would keep the memory */
    return ended;
}

static bool end_job(struct ending ending, struct error *error) {
    bool applies;
    pthread_mutex_lock(&ending_lock);
    bool ok =
        check_applies(&ending, &applies, error) && (!applies || analyze_and_end(&ending, error));
    pthread_mutex_unlock(&ending_lock);
    return ok;
}

bool record_end(struct storage *storage, int64_t job, const struct error *cause,
                struct job_outcome *outcome, struct error *error) {
    /* A copy, since `cause` may be `error`. */
    const struct error kept = cause ? *cause : (struct error){0};
    return end_job((struct ending){storage, job, cause ? &kept : NULL, .outcome = outcome}, error);
}

bool record_cancel_paused(struct storage *storage, int64_t job, struct error *error) {
    const struct error cause = {.code = ERROR_CANCELLED};
    struct ending ending = {storage, job, &cause, &(struct job_outcome){0}, .only_if_paused = true};
    bool paused;
    /* The first check keeps the cancel of an unpaused job from waiting for another job's end. */
    return queue_is_paused(storage, job, &paused, error) && (!paused || end_job(ending, error));
}

bool record_recover(struct storage *storage, int64_t *job, struct error *error) {
    struct queue_status status;
    bool cancelled;
    *job = 0;
    if (!queue_status(storage, &status, error))
        return false;
    if (!status.running_id)
        return true;
    *job = status.running_id;
    if (!queue_cancel_asked(storage, *job, &cancelled, error))
        return false;
    const struct error cause = {cancelled ? ERROR_CANCELLED : ERROR_INTERRUPTED,
                                "the daemon stopped while this job was running"};
    return record_end(storage, *job, &cause, &(struct job_outcome){0}, error);
}

static char *gpu_text(const struct gpu *gpu) {
    char capability[24];
    snprintf(capability, sizeof capability, "%d.%d", gpu->capability / 10, gpu->capability % 10);
    cJSON *json = cJSON_CreateObject();
    field_add_text(json, "id", gpu->uuid);
    field_add_text(json, "kind", "gpu");
    field_add_text(json, "name", gpu->name);
    field_add_number(json, "index", gpu->index);
    field_add_text(json, "pci_address", gpu->pci_address);
    field_add_text(json, "capability", capability);
    field_add_number(json, "multiprocessors", gpu->multiprocessors);
    field_add_number(json, "memory_bytes", gpu->memory_bytes);
    field_add_number(json, "cache_bytes", gpu->cache_bytes);
    cJSON_AddBoolToObject(json, "display", gpu->display);
    cJSON_AddBoolToObject(json, "integrated", gpu->integrated);
    cJSON_AddBoolToObject(json, "mig", gpu->mig);
    cJSON *peaks = cJSON_AddObjectToObject(json, "peaks");
    for (enum unit unit = UNIT_NONE + 1; unit < UNIT_COUNT; unit++)
        if (gpu->peak[unit] > 0)
            field_add_number(peaks, unit_name(unit), gpu->peak[unit]);
    return json_finish(json);
}

struct sighting {
    struct storage *storage;
    const struct gpu_list *gpus;
};

static bool see_gpus(void *context, struct error *error) {
    const struct sighting *sighting = context;
    bool seen = devices_see_cpu(sighting->storage, host_get()->cpu_name, error) &&
                devices_mark_absent(sighting->storage, error);
    for (size_t i = 0; seen && i < sighting->gpus->count; i++) {
        const struct gpu *gpu = &sighting->gpus->items[i];
        char *text = gpu_text(gpu);
        seen = text ? devices_see(sighting->storage, gpu->uuid, text, error)
                    : error_out_of_memory(error);
        free(text);
    }
    return seen;
}

bool record_devices(struct storage *storage, const struct gpu_list *gpus, struct error *error) {
    return storage_write(storage, see_gpus, &(struct sighting){storage, gpus}, error);
}
