#include "core/health/health.h"

#include "common/clock.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "storage/holds.h"
#include "storage/verdicts.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* A verdict from further in the future than this has no known age. */
static const double CLOCK_STEP_SECONDS = 60;

double health_get_age_seconds(int64_t at, int64_t now) {
    double age_seconds = (double)(now - at) / 1e3;
    return at && age_seconds >= -CLOCK_STEP_SECONDS ? fmax(0, age_seconds) : NAN;
}

struct standing {
    enum health_status status;
    char reason[600];
};

__attribute__((format(printf, 2, 3))) static struct standing stand(enum health_status status,
                                                                   const char *format, ...) {
    struct standing standing = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(standing.reason, sizeof standing.reason, format, arguments);
    va_end(arguments);
    for (char *next = standing.reason; *next; next++)
        if (iscntrl((unsigned char)*next))
            *next = ' ';
    return standing;
}

static void add_standing(cJSON *json, const struct standing *standing) {
    field_add_text(json, "status", health_status_name(standing->status));
    field_add_text(json, "reason", standing->status == HEALTH_OK ? NULL : standing->reason);
}

struct span {
    char text[32];
};

static struct span span_of(double seconds) {
    static const struct unit_of_time {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "hours"}, {60, "minutes"}, {1, "s"}};
    const struct unit_of_time *unit = units;
    while (unit->seconds > 1 && seconds < 2 * unit->seconds)
        unit++;
    struct span span;
    snprintf(span.text, sizeof span.text, "%.0f %s", floor(seconds / unit->seconds), unit->name);
    return span;
}

struct reading {
    struct storage *storage;
    const struct gpu_list *gpus;
    double max_age_seconds;
    int64_t now;
    cJSON *items;
    struct standing worst;
    struct error error;
};

static bool is_here(const struct gpu_list *gpus, const char *uuid) {
    for (size_t i = 0; i < gpus->count; i++)
        if (strcmp(gpus->items[i].uuid, uuid) == 0)
            return true;
    return false;
}

static struct standing of_absent(const struct gpu_list *gpus, const struct judged_gpu *gpu) {
    if (gpus->count > 0 || gpus->trouble.code == ERROR_NO_GPU)
        return stand(HEALTH_FAILED, "GPU %d: missing from %s; if it was removed, delete device %s",
                     gpu->index, gpu->pci_address, gpu->verdict.device);
    /* A build without CUDA cannot tell. */
    return stand(gpus->trouble.code == ERROR_UNAVAILABLE ? HEALTH_UNKNOWN : HEALTH_FAILED,
                 "GPU %d: %s", gpu->index, gpus->trouble.message);
}

static const char *driver_name(const char *version) {
    return *version ? version : "unknown";
}

static struct standing of_present(const struct reading *reading, const struct judged_gpu *gpu,
                                  double age_seconds) {
    const struct stored_verdict *verdict = &gpu->verdict;
    if (!verdict->at)
        return stand(HEALTH_UNKNOWN, "GPU %d: never measured", gpu->index);
    const char *last = health_status_name((enum health_status)verdict->status);
    if (isnan(age_seconds))
        return stand(HEALTH_UNKNOWN, "GPU %d: not measured since the clock was set back; it was %s",
                     gpu->index, last);
    if (age_seconds > reading->max_age_seconds)
        return stand(HEALTH_UNKNOWN, "GPU %d: not measured for %s; it was %s", gpu->index,
                     span_of(age_seconds).text, last);
    if (strcmp(verdict->driver_version, reading->gpus->driver_version) != 0)
        return stand(HEALTH_UNKNOWN, "GPU %d: not measured under driver %s; it was %s under %s",
                     gpu->index, driver_name(reading->gpus->driver_version), last,
                     driver_name(verdict->driver_version));
    return stand((enum health_status)verdict->status, "GPU %d: %s", gpu->index, verdict->reason);
}

static void add_measured(cJSON *json, const struct stored_verdict *verdict) {
    if (verdict->at) {
        cJSON *measured = cJSON_AddObjectToObject(json, "measured");
        struct standing standing =
            stand((enum health_status)verdict->status, "%s", verdict->reason);
        add_standing(measured, &standing);
        json_add_time(measured, "at", verdict->at);
        field_add_number(measured, "job", (double)verdict->job);
        json_add_known(measured, "driver_version", verdict->driver_version);
    } else {
        cJSON_AddNullToObject(json, "measured");
    }
    json_add_raw(json, "checks", verdict->at ? verdict->checks : "[]");
    json_add_raw(json, "readings", verdict->at ? verdict->readings : "{}");
}

static void add_gpu(void *context, const struct judged_gpu *gpu) {
    struct reading *reading = context;
    const struct stored_verdict *verdict = &gpu->verdict;
    double age_seconds = health_get_age_seconds(verdict->at, reading->now);
    bool present = is_here(reading->gpus, verdict->device);
    struct standing standing =
        present ? of_present(reading, gpu, age_seconds) : of_absent(reading->gpus, gpu);
    if (standing.status > reading->worst.status)
        reading->worst = standing;
    char hold[HOLD_NAME_BYTES_MAX + 1];
    holds_find(reading->storage, verdict->device, hold, &reading->error);

    cJSON *json = field_append(reading->items, cJSON_CreateObject());
    if (!json)
        error_out_of_memory(&reading->error);
    field_add_text(json, "device", verdict->device);
    field_add_number(json, "index", gpu->index);
    field_add_text(json, "name", gpu->name);
    field_add_text(json, "pci_address", gpu->pci_address);
    cJSON_AddBoolToObject(json, "present", present);
    cJSON_AddBoolToObject(json, "held", *hold != '\0');
    add_standing(json, &standing);
    field_add_number(json, "age_seconds", age_seconds);
    add_measured(json, verdict);
}

static struct standing of_none(const struct gpu_list *gpus) {
    if (gpus->count > 0)
        return stand(HEALTH_UNKNOWN, "no GPU is known until the next job on one");
    enum error_code code = gpus->trouble.code;
    return stand(code == ERROR_NO_GPU || code == ERROR_UNAVAILABLE ? HEALTH_UNKNOWN : HEALTH_FAILED,
                 "%s", gpus->trouble.message);
}

cJSON *health_read(struct storage *storage, const struct gpu_list *gpus, double max_age_seconds,
                   struct error *error) {
    struct reading reading = {.storage = storage,
                              .gpus = gpus,
                              .max_age_seconds = max_age_seconds,
                              .now = clock_unix_milliseconds(),
                              .items = cJSON_CreateArray()};
    verdicts_list(storage, add_gpu, &reading, &reading.error);
    if (cJSON_GetArraySize(reading.items) == 0)
        reading.worst = of_none(gpus);
    if (gpus->lost.code != ERROR_NONE && reading.worst.status != HEALTH_FAILED)
        reading.worst = stand(HEALTH_FAILED, "%s", gpus->lost.message);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    cJSON *health = cJSON_CreateObject();
    add_standing(health, &reading.worst);
    field_add_text(health, "host", host);
    field_add_number(health, "max_age_seconds", max_age_seconds);
    if (!cJSON_AddItemToObject(health, "gpus", reading.items)) {
        cJSON_Delete(reading.items);
        error_out_of_memory(&reading.error);
    }
    if (reading.error.code == ERROR_NONE)
        return health;
    *error = reading.error;
    cJSON_Delete(health);
    return NULL;
}
