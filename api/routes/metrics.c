/* Prometheus's text format. It refuses a whole scrape for one "-nan" or a repeated HELP line, so a
 * figure that is not known is left out, and each metric is written in one piece. */
#include "api/routes/health.h"
#include "api/routes/routes.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/version.h"
#include "core/catalog.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "kernels/kernels.h"
#include "storage/holds.h"
#include "storage/queue.h"

#include <math.h>
#include <stdlib.h>

/* Names and values by turns. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define GPU_LABELS(gpu) "uuid", field_text(gpu, "device"), "model", field_text(gpu, "name")

struct metric {
    FILE *out;
    const char *name;
};

static struct metric declare(FILE *out, const char *type, const char *name, const char *help) {
    fprintf(out, "# HELP gpubench_%s %s\n# TYPE gpubench_%s %s\n", name, help, name, type);
    return (struct metric){out, name};
}

static struct metric gauge(FILE *out, const char *name, const char *help) {
    return declare(out, "gauge", name, help);
}

/* Anything but printable ASCII becomes "?", since it must be valid UTF-8. */
static void write_label_value(FILE *out, const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next == '"' || *next == '\\')
            fputc('\\', out);
        fputc(*next >= ' ' && *next <= '~' ? *next : '?', out);
    }
}

static void sample(struct metric metric, const char *const *labels, double value) {
    if (!isfinite(value))
        return;
    fprintf(metric.out, "gpubench_%s", metric.name);
    for (size_t i = 0; labels && labels[i]; i += 2) {
        fprintf(metric.out, "%c%s=\"", i ? ',' : '{', labels[i]);
        write_label_value(metric.out, labels[i + 1]);
        fputc('"', metric.out);
    }
    fprintf(metric.out, "%s %.15g\n", labels ? "}" : "", value);
}

static void write_statuses(FILE *out, const cJSON *health) {
    struct metric metric =
        gauge(out, "health_status", "1 for the machine's verdict, the worst of its GPUs'.");
    for (enum health_status status = HEALTH_OK; status < HEALTH_STATUS_COUNT; status++)
        sample(metric, LABELS("status", health_status_name(status)),
               health_status_of(health) == status);
    sample(gauge(out, "health_max_age_seconds", "The age past which a verdict is unknown."), NULL,
           field_number(health, "max_age_seconds"));
    metric = gauge(out, "gpu_health_status", "1 for the GPU's verdict.");
    const cJSON *gpu;
    cJSON_ArrayForEach(gpu, field(health, "gpus")) {
        for (enum health_status status = HEALTH_OK; status < HEALTH_STATUS_COUNT; status++)
            sample(metric, LABELS(GPU_LABELS(gpu), "status", health_status_name(status)),
                   health_status_of(gpu) == status);
    }
}

static void write_gpu_field(struct metric metric, const cJSON *gpus, const char *key) {
    const cJSON *gpu;
    cJSON_ArrayForEach(gpu, gpus) {
        const cJSON *value = field(gpu, key);
        sample(metric, LABELS(GPU_LABELS(gpu)),
               cJSON_IsBool(value) ? cJSON_IsTrue(value) : cJSON_GetNumberValue(value));
    }
}

static double unix_seconds(int64_t milliseconds) {
    return milliseconds ? (double)milliseconds / 1e3 : NAN;
}

static void write_gpus(FILE *out, const cJSON *gpus) {
    struct metric metric = gauge(out, "gpu_info", "Where each known GPU is, or was.");
    const cJSON *gpu;
    cJSON_ArrayForEach(gpu, gpus) {
        char index[16];
        snprintf(index, sizeof index, "%.0f", field_number(gpu, "index"));
        sample(
            metric,
            LABELS(GPU_LABELS(gpu), "index", index, "pci_address", field_text(gpu, "pci_address")),
            1);
    }
    write_gpu_field(gauge(out, "gpu_present", "Whether it was there when last looked for."), gpus,
                    "present");
    write_gpu_field(gauge(out, "gpu_held", "Whether a hold keeps the daemon off it."), gpus,
                    "held");
    write_gpu_field(gauge(out, "gpu_health_age_seconds", "The age of its verdict."), gpus,
                    "age_seconds");
    metric = gauge(out, "gpu_health_timestamp_seconds", "When its verdict was made.");
    cJSON_ArrayForEach(gpu, gpus) {
        sample(metric, LABELS(GPU_LABELS(gpu)),
               unix_seconds(json_read_time(field(gpu, "measured"), "at")));
    }
}

/* `verdicts` are in the order of `gpus`. */
static void write_checks(FILE *out, const cJSON *gpus, const struct verdict *verdicts) {
    static const char *const metrics[][2] = {
        {"check_rate", "The check's latest speed, in its unit a second."},
        {"check_baseline_rate", "The baseline that it was judged against."},
        {"check_floor_rate", "The least that its hardware should give."},
        {"check_age_seconds", "The age of its latest speed."},
    };
    int64_t now = clock_unix_milliseconds();
    for (size_t m = 0; m < ARRAY_LENGTH(metrics); m++) {
        struct metric metric = gauge(out, metrics[m][0], metrics[m][1]);
        const struct verdict *verdict = verdicts;
        for (const cJSON *gpu = gpus->child; gpu; gpu = gpu->next, verdict++)
            for (size_t i = 0; i < verdict->check_count; i++) {
                const struct health_check *check = &verdict->checks[i];
                const double values[] = {check->rate * 1e9, check->baseline * 1e9,
                                         check->floor * 1e9,
                                         health_get_age_seconds(check->at, now)};
                sample(metric,
                       LABELS(GPU_LABELS(gpu), "check", check->name, "unit",
                              catalog_rate_name(check->rate_kind)),
                       values[m]);
            }
    }
}

static bool write_health(FILE *out, struct storage *storage, const cJSON *health,
                         struct error *error) {
    const cJSON *gpus = field(health, "gpus");
    struct verdict *verdicts = calloc((size_t)cJSON_GetArraySize(gpus) + 1, sizeof *verdicts);
    bool loaded = verdicts || error_out_of_memory(error);
    size_t count = 0;
    for (const cJSON *gpu = gpus->child; loaded && gpu; gpu = gpu->next)
        loaded = verdict_load(storage, field_text(gpu, "device"), &verdicts[count++], error);
    if (loaded) {
        write_statuses(out, health);
        write_gpus(out, gpus);
        write_checks(out, gpus, verdicts);
    }
    free(verdicts);
    return loaded;
}

static bool write_totals(FILE *out, struct storage *storage, struct error *error) {
    int64_t count;
    struct metric metric = declare(out, "counter", "jobs_ended_total", "Jobs that have ended.");
    for (enum job_state state = JOB_DONE; state < JOB_STATE_COUNT; state++) {
        if (!queue_tally(storage, TALLY_JOBS, (int)state, &count, error))
            return false;
        sample(metric, LABELS("state", job_state_name(state)), (double)count);
    }
    metric = declare(out, "counter", "results_total", "Results that have been stored.");
    for (enum result_status status = RESULT_OK; status <= RESULT_ERROR; status++) {
        if (!queue_tally(storage, TALLY_RESULTS, (int)status, &count, error))
            return false;
        sample(metric, LABELS("status", result_status_name(status)), (double)count);
    }
    return true;
}

static void count_hold(void *count, const struct hold *hold) {
    (void)hold;
    ++*(int *)count;
}

static bool write_daemon(FILE *out, struct storage *storage, struct error *error) {
    struct queue_status queue;
    int holds = 0;
    if (!queue_status(storage, &queue, error) || !holds_list(storage, count_hold, &holds, error))
        return false;
    struct error room = {0};
    storage_has_room(storage, &room);
    sample(gauge(out, "jobs_queued", "Jobs that have yet to start."), NULL, (double)queue.queued);
    sample(gauge(out, "jobs_running", "Jobs that have started and not ended."), NULL,
           (queue.running_id != 0) + (queue.paused_id != 0));
    sample(gauge(out, "holds", "Holds in force."), NULL, holds);
    sample(gauge(out, "database_size_bytes", "The size of the database."), NULL,
           (double)storage_size_bytes(storage));
    sample(gauge(out, "database_full", "Whether jobs are refused because the disk is full."), NULL,
           room.code == ERROR_DISK_FULL);
    sample(gauge(out, "build_info", "The daemon's version."), LABELS("version", GPUBENCH_VERSION),
           1);
    return write_totals(out, storage, error);
}

bool route_get_metrics(struct exchange *exchange, struct error *error) {
    struct storage *storage = exchange->service->storage;
    exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
    cJSON *health = read_health(exchange->service, error);
    bool written = health && write_health(exchange->out, storage, health, error) &&
                   write_daemon(exchange->out, storage, error);
    cJSON_Delete(health);
    return written;
}
