#include "core/health/checkup.h"

#include "common/array.h"
#include "core/health/speed.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "core/results/document.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A card gets over earlier load in a second, or in longer if it is hot. */
static const double PAUSE_SECONDS = 1, AILING_PAUSE_SECONDS = 5;

enum outcome {
    OUTCOME_OPEN,    /* it did not run, or its run does not count */
    OUTCOME_BEYOND,  /* this card cannot do it */
    OUTCOME_SUSPECT, /* slow, and not yet repeated */
    OUTCOME_SETTLED,
};

struct finding {
    size_t item;
    enum unit unit;
    enum outcome outcome;
    bool ailing;
    struct health_check check;
    char reason[sizeof((struct speed){0}).reason]; /* what follows the check's name */
};

/* What one job found on one GPU. */
struct examination {
    const struct checkup *checkup;
    const cJSON *results;
    const struct gpu *gpu;
    const struct gpu_condition *condition;
    bool inspected;
    struct verdict last;
    bool ran; /* something was attempted, with the card to ourselves or not */
    size_t count;
    struct finding findings[HEALTH_CHECKS_MAX];
};

bool checkup_applies(const struct plan *plan) {
    return plan->suite &&
           (strcmp(plan->suite, SUITE_HEALTH) == 0 || strcmp(plan->suite, SUITE_HEALTH_DEEP) == 0);
}

bool checkup_has_others_left(const struct checkup *checkup, size_t index) {
    const struct plan_item *items = checkup->plan->items;
    for (size_t later = index + 1; later < checkup->planned; later++)
        if (strcmp(items[later].device, items[index].device) != 0)
            return true;
    return false;
}

bool checkup_still_wants(const struct checkup *checkup, const char *uuid, struct error *error) {
    struct verdict verdict;
    return verdict_load(checkup->storage, uuid, &verdict, error) &&
           (verdict.job != checkup->job || verdict.status != HEALTH_FAILED ||
            error_set(error, ERROR_UNAVAILABLE, "the GPU has already failed in this job"));
}

static const struct health_check *find_check(const struct verdict *verdict, const char *name) {
    for (size_t i = 0; i < verdict->check_count; i++)
        if (strcmp(verdict->checks[i].name, name) == 0)
            return &verdict->checks[i];
    return NULL;
}

static const char *text_of(const struct facts *facts, const char *name) {
    for (size_t i = 0; name && i < facts->count; i++)
        if (strcmp(facts->items[i].name, name) == 0)
            return facts->items[i].text;
    return "";
}

/* No size is in a name, so that a metric's label outlasts a change to the suite. */
static void name_check(const struct problem *problem, struct health_check *check) {
    static const struct {
        const char *workload, *title, *told_apart_by;
    } titles[] = {{"gemm", "GEMM", "dtype"},
                  {"fft", "FFT", NULL},
                  {"vector_add", "memory bandwidth", NULL},
                  {"transfer", "transfer", "direction"}};
    const char *workload = problem->variant->workload->name, *title = workload, *kind = "";
    struct facts params;
    problem_facts(problem, ROLE_SETTING, &params);
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        if (strcmp(titles[i].workload, workload) == 0) {
            title = titles[i].title;
            kind = text_of(&params, titles[i].told_apart_by);
        }
    if (strcmp(workload, "memtest") == 0 && problem->bytes == 0)
        kind = "full";
    snprintf(check->name, sizeof check->name, "%s%.12s%s%.20s",
             problem->sustain > 0 ? "sustained " : "", kind, *kind ? " " : "", title);
}

static int64_t whole(const cJSON *result, const char *key) {
    return (int64_t)field_number(result, key);
}

static bool has_status(const cJSON *result, enum result_status status) {
    return field_is(result, "status", result_status_name(status));
}

static bool has_code(const cJSON *result, enum error_code code) {
    return field_is(result, "code", error_code_name(code));
}

/* Trouble with a library, the disk or the host says nothing of the card. */
static bool shows_fault(const cJSON *result) {
    return has_status(result, RESULT_WRONG) || has_code(result, ERROR_CUDA) ||
           has_code(result, ERROR_GPU_FAILED) || has_code(result, ERROR_TIMEOUT);
}

static bool counts(const struct checkup *checkup, const cJSON *result) {
    return has_status(result, RESULT_OK) && !checkup->on_battery &&
           !field_lists(field(result, "flags"), result_flag_name(FLAG_CONTENDED));
}

/* What a card has done before is not beyond it, whatever stops it now. */
static bool is_beyond(const struct examination *examination, const struct health_check *check,
                      const cJSON *result) {
    const struct health_check *last = find_check(&examination->last, check->name);
    return has_status(result, RESULT_SKIPPED) && !has_code(result, ERROR_BUSY) &&
           !has_code(result, ERROR_HELD) && check->baseline_runs == 0 &&
           !(last && last->status >= HEALTH_DEGRADED);
}

static void point_at(struct health_check *check, const cJSON *result) {
    check->result = whole(result, "id");
    check->at = json_read_time(result, "at");
}

static void note_fault(struct finding *finding, const cJSON *result) {
    finding->outcome = OUTCOME_SETTLED;
    finding->check.status = HEALTH_FAILED;
    point_at(&finding->check, result);
    snprintf(finding->reason, sizeof finding->reason, "%s; %.170s",
             has_status(result, RESULT_WRONG) ? "gave a wrong result" : "faulted",
             field_text(result, "reason"));
}

static void note_speed(struct finding *finding, const struct speed *speed, bool repeated) {
    struct health_check *check = &finding->check;
    check->rate = speed->rate;
    check->baseline = speed->baseline;
    check->floor = speed->floor;
    check->tolerance = speed->tolerance;
    check->status = speed->slow ? HEALTH_DEGRADED : HEALTH_OK;
    finding->outcome = speed->doubtful && !repeated ? OUTCOME_SUSPECT : OUTCOME_SETTLED;
    finding->ailing = speed->ailing;
    if (speed->slow)
        snprintf(finding->reason, sizeof finding->reason, "%s", speed->reason);
}

/* A fault in any of the check's results decides, and otherwise the latest of them. */
static bool examine_check(struct examination *examination, struct finding *finding,
                          struct error *error) {
    const struct checkup *checkup = examination->checkup;
    struct health_check *check = &finding->check;
    const cJSON *first = cJSON_GetArrayItem(examination->results, (int)finding->item);
    if (!field_is(first, "device", examination->gpu->uuid))
        return true;
    struct baseline baseline;
    check->series = whole(first, "series");
    if (!baselines_get(checkup->storage, check->series, &baseline, error))
        return false;
    check->baseline_runs = baseline.runs;
    const cJSON *latest = first;
    size_t index = finding->item, latest_index = index;
    for (const cJSON *result = first; result; result = result->next, index++) {
        if (whole(result, "series") != check->series)
            continue;
        examination->ran |= !has_status(result, RESULT_SKIPPED);
        if (shows_fault(result)) {
            note_fault(finding, result);
            return true;
        }
        latest = result;
        latest_index = index;
    }
    point_at(check, latest);
    if (counts(checkup, latest)) {
        struct speed speed = speed_judge(latest, finding->unit, &baseline, examination->condition);
        note_speed(finding, &speed, latest_index >= checkup->planned);
    } else if (latest_index < checkup->planned && is_beyond(examination, check, latest)) {
        finding->outcome = OUTCOME_BEYOND;
    }
    return true;
}

static struct finding open_finding(const struct plan *plan, size_t item) {
    const struct problem *problem = &plan->items[item].problem;
    enum unit unit = problem->variant->unit ? problem->variant->unit(problem) : UNIT_NONE;
    struct finding finding = {.item = item,
                              .unit = unit,
                              .check = {.status = HEALTH_UNKNOWN,
                                        .rate_kind = speed_rate_kind(unit),
                                        .rate = NAN,
                                        .baseline = NAN,
                                        .floor = NAN,
                                        .tolerance = NAN}};
    name_check(problem, &finding.check);
    return finding;
}

static bool examine_checks(struct examination *examination, struct error *error) {
    const struct plan *plan = examination->checkup->plan;
    examination->count = 0;
    for (size_t item = 0; item < plan->count && plan->items[item].round == 1; item++) {
        if (strcmp(plan->items[item].device, examination->gpu->uuid) != 0 ||
            examination->count == HEALTH_CHECKS_MAX)
            continue;
        struct finding *finding = &examination->findings[examination->count++];
        *finding = open_finding(plan, item);
        if (!examine_check(examination, finding, error))
            return false;
    }
    return true;
}

static cJSON *load_results(const struct checkup *checkup, struct error *error) {
    return document_load_all(checkup->storage, &(struct result_filter){.job = checkup->job}, error);
}

static bool examine_gpus(const struct checkup *checkup, const cJSON *results,
                         bool (*visit)(struct examination *, void *context, struct error *),
                         void *context, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < checkup->gpus->count; i++) {
        struct examination examination = {checkup, results, &checkup->gpus->items[i],
                                          .condition = &checkup->conditions[i],
                                          .inspected = checkup->inspected[i]};
        ok = verdict_load(checkup->storage, examination.gpu->uuid, &examination.last, error) &&
             examine_checks(&examination, error) && visit(&examination, context, error);
    }
    return ok;
}

static bool add_suspects(struct examination *examination, void *context, struct error *error) {
    (void)error;
    struct suspects *suspects = context;
    for (size_t i = 0; i < examination->count; i++) {
        const struct finding *finding = &examination->findings[i];
        if (finding->outcome != OUTCOME_SUSPECT)
            continue;
        suspects->items[suspects->count++] = finding->item;
        suspects->pause_seconds =
            fmax(suspects->pause_seconds, finding->ailing ? AILING_PAUSE_SECONDS : PAUSE_SECONDS);
    }
    return true;
}

bool checkup_find_suspects(const struct checkup *checkup, struct suspects *suspects,
                           struct error *error) {
    suspects->count = 0;
    suspects->pause_seconds = 0;
    cJSON *results = load_results(checkup, error);
    bool found = results && examine_gpus(checkup, results, add_suspects, suspects, error);
    cJSON_Delete(results);
    return found;
}

static bool add_clean_runs(const struct examination *examination, const struct finding *finding,
                           struct error *error) {
    const struct checkup *checkup = examination->checkup;
    const struct baseline none = {.gflops = NAN, .gbps = NAN};
    for (const cJSON *result = examination->results->child; result; result = result->next)
        if (whole(result, "series") == finding->check.series && counts(checkup, result) &&
            speed_judge(result, finding->unit, &none, examination->condition).clean &&
            !baselines_add_run(checkup->storage, finding->check.name, whole(result, "id"), error))
            return false;
    return true;
}

/* And shows them as they then are. */
static bool add_to_baselines(const struct examination *examination, struct verdict *verdict,
                             struct error *error) {
    for (size_t i = 0; i < examination->count; i++) {
        const struct finding *finding = &examination->findings[i];
        struct health_check *check = &verdict->checks[i];
        struct baseline baseline;
        if (finding->outcome != OUTCOME_SETTLED || check->baseline_runs == BASELINE_RUNS)
            continue;
        if (!add_clean_runs(examination, finding, error) ||
            !baselines_get(examination->checkup->storage, check->series, &baseline, error))
            return false;
        check->baseline_runs = baseline.runs;
        check->baseline = speed_baseline_rate(finding->unit, &baseline);
        check->tolerance = speed_tolerance(&baseline);
    }
    return true;
}

/* A link slows down when it is idle, so the best that was seen under load is what it can do. */
static struct health_readings readings_of(const struct examination *examination) {
    const struct gpu_condition *condition = examination->condition;
    struct health_readings readings = {.ecc_uncorrected = condition->ecc_uncorrected,
                                       .remapped_rows = condition->remapped_rows,
                                       .remap_pending = condition->remap_pending,
                                       .remap_failed = condition->remap_failed,
                                       .pcie_generation = NAN,
                                       .pcie_generation_max = condition->pcie_generation_max,
                                       .pcie_width = NAN,
                                       .pcie_width_max = condition->pcie_width_max};
    for (const cJSON *result = examination->results->child; result; result = result->next) {
        if (!field_is(result, "device", examination->gpu->uuid))
            continue;
        const cJSON *telemetry = field(result, "telemetry");
        readings.pcie_generation =
            fmax(readings.pcie_generation, field_number(telemetry, "pcie_generation"));
        readings.pcie_width = fmax(readings.pcie_width, field_number(telemetry, "pcie_width"));
    }
    return readings;
}

__attribute__((format(printf, 3, 4))) static void
worsen(struct verdict *verdict, enum health_status status, const char *format, ...) {
    if (status <= verdict->status || status == HEALTH_UNKNOWN)
        return;
    verdict->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->reason, sizeof verdict->reason, format, arguments);
    va_end(arguments);
}

static void weigh_memory_errors(struct verdict *verdict) {
    const struct health_readings *readings = &verdict->readings;
    if (readings->remap_failed > 0)
        worsen(verdict, HEALTH_FAILED, "a bad memory row could not be remapped; replace the GPU");
    if (readings->ecc_uncorrected > 0)
        worsen(verdict, HEALTH_FAILED, "%.0f uncorrected ECC error%s; reset the GPU",
               readings->ecc_uncorrected, readings->ecc_uncorrected == 1 ? "" : "s");
    if (readings->remap_pending > 0)
        worsen(verdict, HEALTH_FAILED, "a bad memory row waits to be remapped; reset the GPU");
}

/* The reason goes to the largest loss, unless something failed. */
static void weigh_findings(const struct examination *examination, struct verdict *verdict) {
    const struct finding *slowest = NULL;
    double least_share = INFINITY;
    for (size_t i = 0; i < examination->count; i++) {
        const struct finding *finding = &examination->findings[i];
        const struct health_check *check = &finding->check;
        double share = check->rate / fmax(check->baseline, check->floor);
        if (check->status == HEALTH_FAILED)
            worsen(verdict, HEALTH_FAILED, "%s %s", check->name, finding->reason);
        if (finding->outcome == OUTCOME_SETTLED && check->status == HEALTH_DEGRADED &&
            share < least_share) {
            slowest = finding;
            least_share = share;
        }
    }
    if (!slowest)
        return;
    const char *before = examination->last.driver_version;
    bool changed = *before && strcmp(before, verdict->driver_version) != 0;
    worsen(verdict, HEALTH_DEGRADED, "%s %s%s%s", slowest->check.name, slowest->reason,
           changed ? "; the driver was " : "", changed ? before : "");
}

/* Whether the run vouches for the card: its records were read, each check is settled or beyond it,
 * and one ran on it. */
static bool is_complete(const struct examination *examination) {
    bool measured = false;
    for (size_t i = 0; i < examination->count; i++) {
        const struct finding *finding = &examination->findings[i];
        if (finding->outcome == OUTCOME_OPEN || finding->outcome == OUTCOME_SUSPECT)
            return false;
        measured |= finding->outcome == OUTCOME_SETTLED && finding->unit < UNIT_PCIE;
    }
    return measured && examination->inspected;
}

static void keep_check(const struct verdict *last, const struct health_check *check,
                       struct verdict *verdict, size_t place) {
    if (strncmp(last->reason, check->name, strlen(check->name)) == 0)
        worsen(verdict, check->status, "%s", last->reason);
    else
        worsen(verdict, check->status, "%s %s when it last ran", check->name,
               check->status == HEALTH_FAILED ? "failed" : "was slow");
    verdict->checks[place] = *check;
}

/* A check that was not settled stays as it was. So the quick suite cannot clear what only the deep
 * one sees. */
static void list_checks(const struct examination *examination, struct verdict *verdict) {
    const struct verdict *last = &examination->last;
    for (size_t i = 0; i < examination->count; i++) {
        const struct finding *finding = &examination->findings[i];
        const struct health_check *before = find_check(last, finding->check.name);
        bool unsettled = finding->outcome == OUTCOME_OPEN || finding->outcome == OUTCOME_SUSPECT;
        verdict->checks[verdict->check_count++] = finding->check;
        if (unsettled && before)
            keep_check(last, before, verdict, i);
        else if (unsettled)
            verdict->checks[i].status = HEALTH_UNKNOWN;
    }
    if (strcmp(examination->checkup->plan->suite, SUITE_HEALTH_DEEP) == 0)
        return;
    for (size_t i = 0; i < last->check_count && verdict->check_count < HEALTH_CHECKS_MAX; i++)
        if (!find_check(verdict, last->checks[i].name))
            keep_check(last, &last->checks[i], verdict, verdict->check_count++);
}

static int64_t time_of_last_result(const struct examination *examination) {
    int64_t at = 0;
    for (size_t i = 0; i < examination->count; i++)
        if (examination->findings[i].check.at > at)
            at = examination->findings[i].check.at;
    return at;
}

static bool store_verdict(struct examination *examination, void *unused, struct error *error) {
    (void)unused;
    const struct checkup *checkup = examination->checkup;
    if (!examination->ran)
        return true;
    struct verdict verdict = {.job = checkup->job,
                              .at = time_of_last_result(examination),
                              .readings = readings_of(examination)};
    memcpy(verdict.driver_version, checkup->gpus->driver_version, sizeof verdict.driver_version);
    weigh_memory_errors(&verdict);
    weigh_findings(examination, &verdict);
    bool sound = verdict.status == HEALTH_OK;
    if (!is_complete(examination) && (sound || verdict.status < examination->last.status))
        return true;
    list_checks(examination, &verdict);
    return (!sound || add_to_baselines(examination, &verdict, error)) &&
           verdict_store(checkup->storage, examination->gpu->uuid, &verdict, error);
}

struct verdict_context {
    const struct checkup *checkup;
    const cJSON *results;
};

static bool store_verdicts(void *context, struct error *error) {
    const struct verdict_context *verdicts = context;
    return examine_gpus(verdicts->checkup, verdicts->results, store_verdict, NULL, error);
}

bool checkup_conclude(const struct checkup *checkup, struct error *error) {
    cJSON *results = load_results(checkup, error);
    bool stored = results && storage_write(checkup->storage, store_verdicts,
                                           &(struct verdict_context){checkup, results}, error);
    cJSON_Delete(results);
    return stored;
}
