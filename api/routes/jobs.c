#include "storage/jobs.h"

#include "api/http/clients.h"
#include "api/limits.h"
#include "api/routes/arguments.h"
#include "api/routes/csv.h"
#include "api/routes/job_response.h"
#include "api/routes/list.h"
#include "api/routes/routes.h"
#include "common/clock.h"
#include "core/hash.h"
#include "core/health/verdict.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "core/plan/plan.h"
#include "core/results/record.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_BODY_BYTES = 64 << 10
};

static const struct csv_column columns[] = {
    {.name = "id"},
    {.name = "state"},
    {"error_code", "error", .inner_key = "code"},
    {"error_detail", "error", .inner_key = "detail"},
    {.name = "note"},
    {.name = "suite"},
    {.name = "workloads"},
    {.name = "submitted_at"},
    {.name = "started_at"},
    {.name = "ended_at"},
    {"total", "progress", .inner_key = "total"},
    {"ok", "counts", .inner_key = "ok"},
    {"skipped", "counts", .inner_key = "skipped"},
    {"wrong", "counts", .inner_key = "wrong"},
    {"error", "counts", .inner_key = "error"},
    {.name = "summary_text"},
    {0},
};

static cJSON *parse_job(const struct stored_job *job) {
    char *text = NULL;
    size_t size_bytes;
    FILE *out = open_memstream(&text, &size_bytes);
    if (!out)
        return NULL;
    bool written = job_response_write_item(out, job) && fputc('}', out) != EOF;
    cJSON *json = fclose(out) == 0 && written ? cJSON_Parse(text) : NULL;
    free(text);
    return json;
}

static void write_row(void *context, const struct stored_job *job) {
    struct list *list = context;
    if (list_take(list, job->id))
        list->failed |=
            !(list->csv ? csv_write_row(list->out, columns, parse_job(job))
                        : job_response_write_item(list->out, job) && fputc('}', list->out) != EOF);
}

static bool read_jobs(struct list *list, struct error *error) {
    return jobs_list(list->storage, list->state, &list->page, write_row, list, error);
}

static bool count_jobs(const struct list *list, struct list_extent *extent, struct error *error) {
    return jobs_count(list->storage, list->state, &list->page, extent, error);
}

bool route_list_jobs(struct exchange *exchange, struct error *error) {
    const char *states[JOB_STATE_COUNT + 1] = {0};
    for (enum job_state state = JOB_QUEUED; state < JOB_STATE_COUNT; state++)
        states[state] = job_state_name(state);
    size_t state = JOB_STATE_COUNT;
    struct list *list = list_create(exchange, read_jobs, error);
    if (!list || !argument_choice(exchange, "state", states, &state, error) ||
        !list_open_page(exchange, "jobs", error))
        return false;
    list->state = (enum job_state)state;
    list->require_row = jobs_require;
    /* Jobs leave these two states without being pruned. */
    list->count = state == JOB_QUEUED || state == JOB_RUNNING ? NULL : count_jobs;
    if (list->csv)
        csv_write_header(list->out, columns);
    return list_write(exchange, error);
}

/* How the client wants a job shown, and what it was shown. */
struct view {
    struct exchange *exchange;
    double wait_seconds;
    struct job_parts parts;
    enum job_state state;
};

static bool read_view(struct exchange *exchange, struct view *view, struct error *error) {
    *view = (struct view){.exchange = exchange, .parts = {.summary = true, .results = true}};
    return argument_seconds(exchange, "wait", LIMIT_WAIT_SECONDS, &view->wait_seconds, error) &&
           argument_boolean(exchange, "summary", &view->parts.summary, error) &&
           argument_boolean(exchange, "results", &view->parts.results, error);
}

/* A failure to read the job ends the wait, and shows when it is read again. Fails with
 * ERROR_OVERLOADED. */
static bool wait_for_end(const struct view *view, int64_t id, struct error *error) {
    struct service *service = view->exchange->service;
    struct waiter waiter;
    if (view->wait_seconds == 0)
        return true;
    if (!waiters_join(&service->waiters, &waiter, id, error))
        return false;
    double deadline = clock_seconds() + view->wait_seconds;
    int socket = client_socket(view->exchange->connection);
    enum job_state state;
    while (jobs_state(service->storage, id, &state, &(struct error){0}) &&
           !job_state_ended(state) && waiters_sleep(&service->waiters, &waiter, socket, deadline)) {
    }
    waiters_leave(&service->waiters, &waiter);
    return true;
}

static bool show(struct view *view, int64_t id, struct error *error) {
    return job_response_write(view->exchange, id, view->parts, &view->state, error);
}

/* After a change, a refusal would say that it was not made. So with too many waiters, this answers
 * at once. */
static bool show_changed(struct view *view, int64_t id, struct error *error) {
    wait_for_end(view, id, &(struct error){0});
    return show(view, id, error);
}

bool route_get_job(struct exchange *exchange, struct error *error) {
    struct view view;
    int64_t id;
    return argument_path_id(exchange, &id, error) && read_view(exchange, &view, error) &&
           wait_for_end(&view, id, error) && show(&view, id, error);
}

static bool is_executing(struct storage *storage, int64_t id) {
    struct queue_status status;
    return queue_status(storage, &status, &(struct error){0}) && status.running_id == id;
}

/* The job that the worker executes stops even if the cancel cannot be stored. */
static bool cancel_job(const struct service *service, int64_t id, struct error *error) {
    enum job_state state;
    bool stored = queue_cancel(service->storage, id, &state, error);
    bool is_running = stored ? state == JOB_RUNNING : is_executing(service->storage, id);
    if (!is_running)
        return stored;
    service->hooks.cancel_job(service->hooks.context, id);
    return !stored || record_cancel_paused(service->storage, id, error);
}

bool route_cancel_job(struct exchange *exchange, struct error *error) {
    struct view view;
    int64_t id;
    if (!argument_path_id(exchange, &id, error) || !read_view(exchange, &view, error) ||
        !cancel_job(exchange->service, id, error))
        return false;
    waiters_wake(&exchange->service->waiters, id);
    return show_changed(&view, id, error);
}

/* Whether a library or a GPU that has come since the last survey could cure this. */
static bool may_be_stale(const struct plan *plan, const struct error *error) {
    return plan->missing_gpu.code != ERROR_NONE ||
           (error->code != ERROR_INVALID && error->code != ERROR_UNSUPPORTED &&
            error->code != ERROR_NO_MEMORY);
}

static struct plan *admit(const struct api_hooks *hooks, const cJSON *request,
                          struct error *error) {
    struct survey survey;
    for (bool fresh = false;; fresh = true) {
        hooks->copy_survey(hooks->context, &survey);
        struct plan *plan = plan_create(request, &survey, error);
        if (!plan || plan_admit(plan, &survey, error))
            return plan;
        bool again = !fresh && may_be_stale(plan, error);
        plan_destroy(plan);
        if (!again)
            return NULL;
        hooks->survey_again(hooks->context);
    }
}

static char *outline_of(const struct plan *plan) {
    cJSON *outline = cJSON_CreateObject();
    field_add_text(outline, "note", plan->note);
    field_add_text(outline, "suite", plan->suite);
    cJSON *workloads = cJSON_AddArrayToObject(outline, "workloads");
    for (size_t i = 0; i < plan->count; i++)
        field_append_once(workloads, plan->items[i].problem.variant->workload->name);
    return json_finish(outline);
}

static bool is_suite(const struct plan *plan, const char *name) {
    return plan->suite && strcmp(plan->suite, name) == 0;
}

/* It covers all that a request can add to a suite, so that merging loses nothing. */
static int64_t merge_key_of(const struct plan *plan) {
    if (!is_suite(plan, SUITE_HEALTH) && !is_suite(plan, SUITE_HEALTH_DEEP))
        return 0;
    int64_t key = hash_text(hash_text(plan->allow_busy, plan->suite), plan->note);
    for (size_t i = 0; i < plan->count; i++)
        key = hash_text(hash_text(key, plan->items[i].device), plan->items[i].baseline);
    return key;
}

/* A repeat finds its job first, since by now it might be refused. */
static bool enqueue(struct service *service, const cJSON *request, struct new_job job, int64_t *id,
                    struct error *error) {
    if (!queue_find_key(service->storage, job.idempotency_key, job.request, id, error))
        return false;
    if (*id)
        return true;
    struct plan *plan = admit(&service->hooks, request, error);
    if (!plan)
        return false;
    char *outline = outline_of(plan);
    job.outline = outline;
    job.total = (int64_t)plan->count;
    job.urgent = is_suite(plan, SUITE_HEALTH) && plan->rounds == 1;
    job.merge_key = merge_key_of(plan);
    plan_destroy(plan);
    bool queued = outline ? queue_add(service->storage, &job, LIMIT_QUEUED_JOBS, id, error)
                          : error_out_of_memory(error);
    free(outline);
    if (queued)
        service->hooks.job_queued(service->hooks.context);
    return queued;
}

static bool submit(const struct exchange *exchange, int64_t *id, struct error *error) {
    const char *key =
        MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, "Idempotency-Key");
    if (key && (!*key || strlen(key) > LIMIT_KEY_BYTES))
        return error_set(error, ERROR_INVALID, "Idempotency-Key must have 1 to %d bytes, not %zu",
                         LIMIT_KEY_BYTES, strlen(key));
    cJSON *request = plan_read_request(exchange->body, exchange->body_bytes, error);
    if (!request)
        return false;
    char *text = cJSON_PrintUnformatted(request);
    struct new_job job = {.request = text, .idempotency_key = key};
    bool queued =
        text ? enqueue(exchange->service, request, job, id, error) : error_out_of_memory(error);
    free(text);
    cJSON_Delete(request);
    return queued;
}

/* Parsed JSON takes up to 40 times the memory of its text, so large bodies are parsed serially. */
static bool submit_serialized(const struct exchange *exchange, int64_t *id, struct error *error) {
    static pthread_mutex_t parse_mutex = PTHREAD_MUTEX_INITIALIZER;
    if (exchange->body_bytes <= LARGE_BODY_BYTES)
        return submit(exchange, id, error);
    pthread_mutex_lock(&parse_mutex);
    bool queued = submit(exchange, id, error);
    malloc_trim(0);
    pthread_mutex_unlock(&parse_mutex);
    return queued;
}

bool route_submit_job(struct exchange *exchange, struct error *error) {
    struct view view;
    int64_t id = 0;
    if (!read_view(exchange, &view, error) || !submit_serialized(exchange, &id, error) ||
        !show_changed(&view, id, error))
        return false;
    exchange->status = job_state_ended(view.state) ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    exchange_set_header(exchange, "Location", "/v1/jobs/%" PRId64, id);
    return true;
}
