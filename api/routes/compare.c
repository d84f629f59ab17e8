#include "api/http/clients.h"
#include "api/routes/arguments.h"
#include "api/routes/routes.h"
#include "common/clock.h"
#include "core/analysis/analysis.h"
#include "core/json/fields.h"
#include "core/results/document.h"
#include "storage/jobs.h"
#include "storage/series.h"

#include <inttypes.h>
#include <malloc.h>

/* A comparison holds both jobs in memory, so they take turns. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* A client that only half-closes after its request looks disconnected. So a comparison that is
 * quicker than this is always answered. */
static const double DROP_AFTER_SECONDS = 0.1;

struct pair {
    struct storage *storage;
    int64_t jobs[2];
    double arrived_at;    /* on clock_seconds() */
    struct error failure; /* of reading a history */
};

static bool read_job(const struct exchange *exchange, const char *name, int64_t *id,
                     struct error *error) {
    enum job_state state;
    if (!argument_integer(exchange, name, 1, ID_MAX, id, error))
        return false;
    if (!*id)
        return error_set(error, ERROR_INVALID, "%s is missing; give two jobs, as in ?a=1&b=2",
                         name);
    return jobs_state(exchange->service->storage, *id, &state, error) &&
           (job_state_ended(state) ||
            error_set(error, ERROR_CONFLICT, "job %" PRId64 " is %s; compare it once it has ended",
                      *id, job_state_name(state)));
}

static size_t read_history(void *context, int64_t series, double seconds[HISTORY_RUNS_MAX]) {
    struct pair *pair = context;
    size_t count = HISTORY_RUNS_MAX;
    series_recent_runs(pair->storage, series, pair->jobs, seconds, &count, &pair->failure);
    return count;
}

/* NULL on failure. The job may have been pruned since the request arrived. */
static cJSON *load_results(struct storage *storage, int64_t job, struct error *error) {
    cJSON *results = storage_begin_read(storage, error) && jobs_require(storage, job, error)
                         ? document_load_all(storage, &(struct result_filter){.job = job}, error)
                         : NULL;
    storage_end_read(storage);
    return results;
}

static bool is_delayed(const struct pair *pair) {
    return clock_seconds() - pair->arrived_at > DROP_AFTER_SECONDS;
}

static bool check_client_connected(const struct exchange *exchange, const struct pair *pair,
                                   struct error *error) {
    return !is_delayed(pair) || !client_has_disconnected(exchange->connection) ||
           error_set(error, ERROR_CANCELLED, "the client closed its end of the connection");
}

static bool write_comparison(struct exchange *exchange, struct pair *pair, cJSON *const results[2],
                             struct error *error) {
    cJSON *comparison =
        analysis_compare(results[0], results[1], &(struct history_source){read_history, pair});
    field_add_number(comparison, "a", (double)pair->jobs[0]);
    field_add_number(comparison, "b", (double)pair->jobs[1]);
    if (pair->failure.code == ERROR_NONE)
        return exchange_answer_large(exchange, comparison, error);
    cJSON_Delete(comparison);
    *error = pair->failure;
    return false;
}

static bool compare(struct exchange *exchange, struct pair *pair, struct error *error) {
    cJSON *results[2] = {0};
    bool ok = check_client_connected(exchange, pair, error);
    for (size_t side = 0; ok && side < 2; side++) {
        results[side] = load_results(pair->storage, pair->jobs[side], error);
        ok = results[side] && check_client_connected(exchange, pair, error);
    }
    ok = ok && write_comparison(exchange, pair, results, error);
    cJSON_Delete(results[0]);
    cJSON_Delete(results[1]);
    return ok;
}

bool route_compare(struct exchange *exchange, struct error *error) {
    struct waiters *waiters = &exchange->service->waiters;
    struct pair pair = {.storage = exchange->service->storage, .arrived_at = clock_seconds()};
    struct waiter waiter;
    if (!read_job(exchange, "a", &pair.jobs[0], error) ||
        !read_job(exchange, "b", &pair.jobs[1], error) || !waiters_join(waiters, &waiter, 0, error))
        return false;
    pthread_mutex_lock(&turn);
    bool compared = is_delayed(&pair) && waiters_dismissed(waiters)
                        ? error_set(error, ERROR_OVERLOADED, "the daemon is restarting; try again")
                        : compare(exchange, &pair, error);
    malloc_trim(0); /* or each arena that has held a large job would keep the memory */
    pthread_mutex_unlock(&turn);
    waiters_leave(waiters, &waiter);
    return compared;
}
