/* `gpubench fleet`: one question to many daemons. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/follow.h"
#include "cli/report.h"
#include "cli/text.h"
#include "cli/verdict.h"
#include "cli/words.h"
#include "common/suggest.h"

#include <pthread.h>
#include <string.h>

static void ask_health(struct host *host, void *context) {
    const struct options *options = context;
    host->answer = health_ask(&host->client, options->values[OPTION_RUN] != NULL, &host->health_job,
                              &host->error);
}

/* The table has a column for the GPU with which a reason begins. */
static const char *bare_reason(const cJSON *gpu, const char *label) {
    const char *reason = field_text(gpu, "reason"), *prefix = text_format("%s: ", label);
    return reason + (strncmp(reason, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
}

static void add_gpu(struct report *report, const struct host *host, const cJSON *gpu) {
    const char *status = field_text(gpu, "status");
    const char *label = text_format("GPU %s", field_text(gpu, "index"));
    struct report_row row = {
        .host = host,
        .device = label,
        .model = field_text(gpu, "name"),
        .status = status,
        .age = verdict_age(gpu),
        .reason =
            text_join(bare_reason(gpu, label), "; ", verdict_why_older(gpu, host->health_job)),
        .gravity = verdict_gravity(status),
    };
    report_add_row(report, row, (size_t)cJSON_GetArraySize(field_at(gpu, "checks")));
    if (!field_true(gpu, "present") || text_equal(status, "unknown"))
        return;
    double lag_max =
        field_number(host->answer->json, "max_age_seconds") - field_number(gpu, "age_seconds");
    FIELD_EACH(check, gpu, "checks")
        if (!field_is(check, "status", "unknown") && !(verdict_lag_seconds(gpu, check) > lag_max))
            report_add_figure(report, field_text(gpu, "device"), field_text(check, "name"),
                              field_number(check, "rate"));
}

static void fleet_health(struct session *session, const struct hosts *hosts) {
    hosts_ask(hosts, ask_health, &session->options);
    struct report report = {0};
    const char *worst = "ok";
    for (const struct host *host = hosts->items; host < hosts->items + hosts->count; host++) {
        const cJSON *health = host->answer ? host->answer->json : NULL;
        const char *status = health ? field_text(health, "status") : "unknown";
        worst = verdict_gravity(status) > verdict_gravity(worst) ? status : worst;
        FIELD_EACH(gpu, health, "gpus")
            add_gpu(&report, host, gpu);
        if (health && !field_first(health, "gpus"))
            report_add_row(&report,
                           (struct report_row){.host = host,
                                               .status = status,
                                               .reason = field_text(health, "reason"),
                                               .gravity = verdict_gravity(status)},
                           0);
    }
    report_print(&report, hosts, worst);
    session->exit_status = verdict_exit_status(worst);
}

/* The words are read once, since they may name standard input, by the first catalog to come. */
struct request {
    pthread_mutex_t lock;
    struct options words;
    const char *body;
    size_t size_bytes;
    struct error error;
};

static bool compose(struct request *request, const cJSON *catalog) {
    pthread_mutex_lock(&request->lock);
    if (!request->body && request->error.code == ERROR_NONE) {
        request->body = words_job(&request->words, catalog, &request->size_bytes, &request->error);
        follow_cancel_on_signal();
    }
    pthread_mutex_unlock(&request->lock);
    return request->body != NULL;
}

/* Something else may be listening at a host's address. */
static const cJSON *get_with(struct host *host, const char *path, const char *list) {
    const struct answer *answer = client_get(&host->client, path, &host->error);
    if (answer && cJSON_IsArray(field_at(answer->json, list)))
        return answer->json;
    if (answer)
        error_set(&host->error, ERROR_UNAVAILABLE, "%s is not from gpubenchd", path);
    return NULL;
}

static void ask_to_run(struct host *host, void *context) {
    struct request *request = context;
    const cJSON *catalog = get_with(host, "/v1/catalog", "workloads");
    if (!catalog || !compose(request, catalog))
        return;
    host->catalog = catalog;
    host->answer =
        follow_submission(&host->client, request->body, request->size_bytes, &host->error);
    /* Afterwards, since the job may have found the GPUs. */
    host->status = host->answer ? get_with(host, "/v1/status", "devices") : NULL;
}

static const cJSON *device_of(const struct host *host, const cJSON *result) {
    FIELD_EACH(device, host->status, "devices")
        if (field_is(result, "device", field_text(device, "id")))
            return device;
    return NULL;
}

/* Whether a control, such as the seed, tells this result from another of its series. */
static bool tells_apart(const cJSON *job, const cJSON *result, const cJSON *value) {
    double series = field_number(result, "series");
    FIELD_EACH(other, job, "results")
        if (field_number(other, "series") == series &&
            !cJSON_Compare(value, field_at(field_at(other, "params"), value->string), true))
            return true;
    return false;
}

/* Results with the same text did the same work. */
static const char *what_of(const cJSON *job, const cJSON *result, const cJSON *workload) {
    const char *what =
        text_join(field_text(result, "workload"), " ", field_text(result, "variant"));
    FIELD_EACH(param, workload, "params") {
        const cJSON *value = field_at(field_at(result, "params"), field_text(param, "name"));
        bool telling = value && (field_is(param, "role", "size") ||
                                 !cJSON_Compare(value, field_at(param, "default"), true));
        if (telling && (!field_is(param, "role", "control") || tells_apart(job, result, value)))
            what = text_format("%s %s=%s", what, field_key(value), field_text(value, ""));
    }
    return what;
}

static void add_result(struct report *report, const struct host *host, const cJSON *job,
                       const cJSON *result) {
    const cJSON *device = device_of(host, result);
    const cJSON *workload = field_named(host->catalog, "workloads", field_text(result, "workload"));
    const char *status = field_text(result, "status");
    double seconds = field_number(result, "seconds.median");
    bool faulty = text_equal(status, "wrong") || text_equal(status, "error");
    struct report_row row = {
        .host = host,
        .device = field_is(device, "kind", "gpu")
                      ? text_format("GPU %s", field_text(device, "index"))
                  : device ? "CPU"
                           : "",
        .model = field_text(device, "name"),
        .what = what_of(job, result, workload),
        .status = status,
        .time = output_seconds(seconds),
        .rate = output_rate(field_text(workload, "rate"), field_number(result, "gflops"),
                            field_number(result, "gbps")),
        .reason = text_join(field_text(result, "reason"), "; ", field_text(result, "flags")),
        .gravity = faulty ? verdict_gravity("failed") : 0,
    };
    report_add_row(report, row, 1);
    if (!field_has(result, "flags", "contended"))
        report_add_figure(report, field_text(result, "device"), row.what, 1 / seconds);
}

static bool fleet_run(struct session *session, const struct hosts *hosts, struct error *error) {
    struct request request = {.lock = PTHREAD_MUTEX_INITIALIZER, .words = session->options};
    request.words.words += 2;
    request.words.word_count -= 2;
    hosts_ask(hosts, ask_to_run, &request);
    if (!request.body && request.error.code != ERROR_NONE) {
        *error = request.error;
        return false;
    }
    struct report report = {0};
    for (const struct host *host = hosts->items; host < hosts->items + hosts->count; host++) {
        const cJSON *job = host->answer ? host->answer->json : NULL;
        FIELD_EACH(result, job, "results")
            add_result(&report, host, job, result);
        if (field_is(job, "state", "done"))
            continue;
        session->exit_status = EXIT_NOT_DONE;
        if (job)
            report_add_row(&report,
                           (struct report_row){.host = host,
                                               .what = text_format("job %s", field_text(job, "id")),
                                               .status = field_text(job, "state"),
                                               .reason = field_text(job, "error.detail"),
                                               .gravity = verdict_gravity("failed")},
                           0);
    }
    report_print(&report, hosts, session->exit_status == EXIT_DONE ? "done" : "failed");
    return true;
}

bool fleet_runs_job(const struct options *options) {
    return options->word_count > 1 && suggest_same_name(options->words[1], "run");
}

bool command_fleet(struct session *session, struct error *error) {
    const struct options *options = &session->options;
    bool running = fleet_runs_job(options);
    bool valid =
        running ? options->word_count > 2 && !options->values[OPTION_RUN]
                : options->word_count == 1 ||
                      (options->word_count == 2 && suggest_same_name(options->words[1], "health"));
    if (!valid)
        return error_set(
            error, ERROR_INVALID,
            "usage: gpubench fleet HOSTS_FILE [health [--run] | run WHAT [NAME=VALUE...]]");
    struct hosts hosts;
    bool ok = hosts_open(options->words[0], options, &hosts, error);
    if (ok && running)
        ok = fleet_run(session, &hosts, error);
    else if (ok)
        fleet_health(session, &hosts);
    hosts_close(&hosts);
    return ok;
}
