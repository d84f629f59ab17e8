#include "core/health/verdict.h"

#include "core/catalog.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "storage/verdicts.h"

#include <math.h>
#include <stdlib.h>

const char *health_status_name(enum health_status status) {
    static const char *const names[] = {"ok", "unknown", "degraded", "failed"};
    return names[status];
}

enum health_status health_status_of(const cJSON *object) {
    for (enum health_status status = HEALTH_OK; status < HEALTH_STATUS_COUNT; status++)
        if (field_is(object, "status", health_status_name(status)))
            return status;
    return HEALTH_UNKNOWN;
}

static char *checks_text(const struct verdict *verdict) {
    cJSON *checks = cJSON_CreateArray();
    for (size_t i = 0; i < verdict->check_count; i++) {
        const struct health_check *check = &verdict->checks[i];
        cJSON *json = field_append(checks, cJSON_CreateObject());
        field_add_text(json, "name", check->name);
        field_add_text(json, "status", health_status_name(check->status));
        json_add_time(json, "at", check->at);
        json_add_id(json, "result", check->result);
        json_add_id(json, "series", check->series);
        field_add_text(json, "rate_kind", catalog_rate_name(check->rate_kind));
        field_add_number(json, "rate", check->rate);
        field_add_number(json, "baseline", check->baseline);
        field_add_number(json, "baseline_runs", check->baseline_runs);
        field_add_number(json, "tolerance", check->tolerance);
        field_add_number(json, "floor", check->floor);
    }
    return json_finish(checks);
}

static char *readings_text(const struct health_readings *readings) {
    cJSON *json = cJSON_CreateObject();
#define ADD_READING(name) field_add_number(json, #name, readings->name);
    HEALTH_READINGS(ADD_READING)
    return json_finish(json);
}

bool verdict_store(struct storage *storage, const char *uuid, const struct verdict *verdict,
                   struct error *error) {
    char *checks = checks_text(verdict), *readings = readings_text(&verdict->readings);
    const struct stored_verdict stored = {.device = uuid,
                                          .status = (int)verdict->status,
                                          .at = verdict->at,
                                          .job = verdict->job,
                                          .reason = verdict->reason,
                                          .driver_version = verdict->driver_version,
                                          .checks = checks,
                                          .readings = readings};
    bool put =
        checks && readings ? verdicts_put(storage, &stored, error) : error_out_of_memory(error);
    free(checks);
    free(readings);
    return put;
}

static int64_t whole(const cJSON *object, const char *key) {
    double number = field_number(object, key);
    return isnan(number) ? 0 : (int64_t)number;
}

static struct health_check check_of(const cJSON *json) {
    bool in_bytes = field_is(json, "rate_kind", catalog_rate_name(RATE_BYTES));
    struct health_check check = {.status = health_status_of(json),
                                 .result = whole(json, "result"),
                                 .series = whole(json, "series"),
                                 .at = json_read_time(json, "at"),
                                 .rate_kind = in_bytes ? RATE_BYTES : RATE_FLOPS,
                                 .rate = field_number(json, "rate"),
                                 .baseline = field_number(json, "baseline"),
                                 .floor = field_number(json, "floor"),
                                 .baseline_runs = (int)whole(json, "baseline_runs"),
                                 .tolerance = field_number(json, "tolerance")};
    snprintf(check.name, sizeof check.name, "%s", field_text(json, "name"));
    return check;
}

static struct health_readings readings_of(const cJSON *json) {
#define READ_READING(name) .name = field_number(json, #name),
    return (struct health_readings){HEALTH_READINGS(READ_READING)};
}

struct loading {
    struct verdict *verdict;
    bool failed;
};

static void load(void *context, const struct stored_verdict *stored) {
    struct loading *loading = context;
    struct verdict *verdict = loading->verdict;
    cJSON *checks = cJSON_Parse(stored->checks), *readings = cJSON_Parse(stored->readings);
    loading->failed = !checks || !readings;
    *verdict = (struct verdict){.status = (enum health_status)stored->status,
                                .job = stored->job,
                                .at = stored->at,
                                .readings = readings_of(readings)};
    snprintf(verdict->reason, sizeof verdict->reason, "%s", stored->reason);
    snprintf(verdict->driver_version, sizeof verdict->driver_version, "%s", stored->driver_version);
    const cJSON *check;
    cJSON_ArrayForEach(check, checks) {
        if (verdict->check_count < HEALTH_CHECKS_MAX)
            verdict->checks[verdict->check_count++] = check_of(check);
    }
    cJSON_Delete(checks);
    cJSON_Delete(readings);
}

bool verdict_load(struct storage *storage, const char *uuid, struct verdict *verdict,
                  struct error *error) {
    *verdict = (struct verdict){.status = HEALTH_UNKNOWN, .readings = readings_of(NULL)};
    struct loading loading = {.verdict = verdict};
    return verdicts_get(storage, uuid, load, &loading, error) &&
           (!loading.failed || error_out_of_memory(error));
}
