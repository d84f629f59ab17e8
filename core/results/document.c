#include "core/results/document.h"

#include "core/json/fields.h"
#include "core/json/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void add_seconds(cJSON *json, const struct measurement *measurement) {
    if (measurement->status != RESULT_OK) {
        cJSON_AddNullToObject(json, "timing");
        cJSON_AddNullToObject(json, "seconds");
        return;
    }
    const struct statistics *statistics = &measurement->seconds;
    field_add_text(json, "timing", timing_name(measurement->timing));
    cJSON *seconds = cJSON_AddObjectToObject(json, "seconds");
    field_add_number(seconds, "median", statistics->median);
    field_add_number(seconds, "min", statistics->min);
    field_add_number(seconds, "max", statistics->max);
    const double interval[] = {statistics->ci95_low, statistics->ci95_high};
    cJSON_AddItemToObject(seconds, "ci95",
                          isnan(interval[0]) ? cJSON_CreateNull()
                                             : cJSON_CreateDoubleArray(interval, 2));
    field_add_number(seconds, "count", (double)statistics->count);
}

static void add_figures(cJSON *json, const struct measurement *measurement) {
    add_seconds(json, measurement);
    field_add_number(json, "runs_per_sample", measurement->runs_per_sample);
    field_add_number(json, "host_seconds", measurement->host_seconds);
    cJSON *phases = cJSON_AddObjectToObject(json, "phases");
    field_add_number(phases, "setup", measurement->phases.setup);
    field_add_number(phases, "first_run", measurement->phases.first_run);
    field_add_number(phases, "upload", measurement->phases.upload);
    field_add_number(phases, "download", measurement->phases.download);
    field_add_number(phases, "end_to_end", measurement->phases.end_to_end);
    field_add_number(json, "flops", measurement->flops);
    field_add_number(json, "bytes", measurement->bytes);
    field_add_number(json, "gflops", measurement->gflops);
    field_add_number(json, "gbps", measurement->gbps);
    field_add_text(json, "unit", unit_name(measurement->unit));
    field_add_number(json, "peak_fraction", measurement->peak_fraction);
}

static void add_check(cJSON *json, const struct check *check) {
    if (isnan(check->error) && isnan(check->worst)) {
        cJSON_AddNullToObject(json, "check");
        return;
    }
    cJSON *object = cJSON_AddObjectToObject(json, "check");
    field_add_number(object, "error", check->error);
    field_add_number(object, "worst", check->worst);
}

cJSON *document_create(const struct plan_item *item, const struct measurement *measurement,
                       int64_t at) {
    const struct variant *variant = item->problem.variant;
    bool ok = measurement->status == RESULT_OK;
    struct facts params;
    problem_facts(&item->problem, ROLE_CONTROL, &params);
    cJSON *json = cJSON_CreateObject();
    json_add_time(json, "at", at);
    field_add_number(json, "round", item->round);
    field_add_text(json, "workload", variant->workload->name);
    field_add_text(json, "variant", variant->name);
    json_add_known(json, "device", item->device);
    cJSON_AddItemToObject(json, "params", json_of_facts(&params));
    field_add_text(json, "status", result_status_name(measurement->status));
    field_add_text(json, "code", ok ? NULL : error_code_name(measurement->error.code));
    field_add_text(json, "reason", ok ? NULL : measurement->error.message);
    cJSON_AddItemToObject(json, "flags", json_of_flags(measurement->flags));
    add_figures(json, measurement);
    add_check(json, &measurement->check);
    cJSON_AddItemToObject(json, "telemetry", json_of_facts(&measurement->telemetry));
    cJSON_AddItemToObject(json, "environment", json_of_facts(&measurement->environment));
    field_add_text(json, "baseline", item->baseline);
    return json;
}

void document_write_open(FILE *out, const struct stored_result *result) {
    fprintf(out, "{\"id\":%" PRId64 ",\"job\":%" PRId64 ",\"series\":%" PRId64 ",", result->id,
            result->job, result->series);
    fwrite(result->document + 1, 1, strlen(result->document) - 2, out);
    fprintf(out, ",\"speedup\":%s", result->speedup ? result->speedup : "null");
}

cJSON *document_parse(const struct stored_result *result) {
    cJSON *json = cJSON_Parse(result->document);
    field_add_number(json, "id", (double)result->id);
    field_add_number(json, "job", (double)result->job);
    field_add_number(json, "series", (double)result->series);
    if (json && result->speedup)
        cJSON_AddItemToObject(json, "speedup", cJSON_Parse(result->speedup));
    return json;
}

struct loading {
    cJSON *results;
    bool whole;
};

static void load_one(void *context, const struct stored_result *result) {
    struct loading *loading = context;
    loading->whole &= field_append(loading->results, document_parse(result)) != NULL;
}

cJSON *document_load_all(struct storage *storage, const struct result_filter *filter,
                         struct error *error) {
    struct loading loading = {cJSON_CreateArray(), true};
    if (results_list(storage, filter, &(struct page){.oldest_first = true}, load_one, &loading,
                     error) &&
        ((loading.results && loading.whole) || error_out_of_memory(error)))
        return loading.results;
    cJSON_Delete(loading.results);
    return NULL;
}
