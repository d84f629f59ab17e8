#include "api/routes/routes.h"

#include "api/routes/arguments.h"
#include "common/array.h"
#include "common/embed.h"
#include "core/plan/values.h"
#include "web/files.h"

#include <string.h>

EMBED_FILE(openapi, "api/openapi.json");

static bool get_openapi(struct exchange *exchange, struct error *error) {
    return fputs(openapi, exchange->out) >= 0 || error_out_of_memory(error);
}

static bool get_liveness(struct exchange *exchange, struct error *error) {
    return storage_check_files(exchange->service->storage, error) &&
           (fputs("{\"status\":\"ok\"}\n", exchange->out) >= 0 || error_out_of_memory(error));
}

static bool get_file(struct exchange *exchange, struct error *error) {
    const struct web_file *file = web_file(exchange->path);
    size_t size_bytes = web_file_size(file);
    exchange->content_type = file->content_type;
    return fwrite(file->bytes, 1, size_bytes, exchange->out) == size_bytes ||
           error_out_of_memory(error);
}

#define TAKES(...) .arguments = ((const char *const[]){__VA_ARGS__, NULL})
#define TAKES_NOTHING TAKES(NULL)
#define PAGING "limit", "after", "before", "first", "format"
#define JOB_VIEW "wait", "results", "summary"
#define SERIES_FILTER "workload", "variant", "device"

static const struct route routes[] = {
    {"GET", "/v1/jobs", RIGHT_READ, route_list_jobs, TAKES("state", PAGING)},
    {"POST", "/v1/jobs", RIGHT_WRITE, route_submit_job, TAKES(JOB_VIEW)},
    {"GET", "/v1/jobs/*", RIGHT_READ, route_get_job, TAKES(JOB_VIEW)},
    {"POST", "/v1/jobs/*/cancel", RIGHT_WRITE, route_cancel_job, TAKES(JOB_VIEW)},
    {"GET", "/v1/results", RIGHT_READ, route_list_results,
     TAKES("job", "series", "status", "since", SERIES_FILTER, PAGING), .takes_params = true},
    {"GET", "/v1/results/*", RIGHT_READ, route_get_result, TAKES_NOTHING},
    {"GET", "/v1/series", RIGHT_READ, route_list_series, TAKES(SERIES_FILTER, "limit", "before"),
     .takes_params = true},
    {"GET", "/v1/series/*/history", RIGHT_READ, route_get_history, TAKES("since", "points")},
    {"GET", "/v1/compare", RIGHT_READ, route_compare, TAKES("a", "b")},
    {"GET", "/v1/catalog", RIGHT_READ, route_get_catalog, TAKES_NOTHING},
    {"GET", "/v1/status", RIGHT_READ, route_get_status, TAKES_NOTHING},
    {"DELETE", "/v1/devices/*", RIGHT_ADMIN, route_delete_device, TAKES_NOTHING},
    {"GET", "/v1/health", RIGHT_READ, route_get_health, TAKES_NOTHING},
    {"GET", "/v1/baselines", RIGHT_READ, route_list_baselines,
     TAKES("device", "limit", "after", "before")},
    {"POST", "/v1/baselines", RIGHT_ADMIN, route_accept_baseline, TAKES_NOTHING},
    {"GET", "/v1/holds", RIGHT_READ, route_list_holds, TAKES_NOTHING},
    {"PUT", "/v1/holds/*", RIGHT_ADMIN, route_put_hold, TAKES_NOTHING},
    {"DELETE", "/v1/holds/*", RIGHT_ADMIN, route_delete_hold, TAKES_NOTHING},
    {"GET", "/metrics", RIGHT_READ, .handle = route_get_metrics},
    {"GET", "/healthz", RIGHT_NONE, .handle = get_liveness},
    {"GET", "/openapi.json", RIGHT_READ, .handle = get_openapi},
    {"GET", NULL, RIGHT_NONE, .handle = get_file},
};

static bool matches(const char *pattern, struct exchange *exchange) {
    const char *path = exchange->path;
    if (!pattern)
        return web_file(path) != NULL;
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0 || length >= sizeof exchange->segment)
            return false;
        if (*pattern == '*')
            snprintf(exchange->segment, length + 1, "%s", path);
        path += length;
    }
    return !*path || strcmp(path, "/") == 0;
}

const struct route *route_find(struct exchange *exchange, const char *method, struct error *error) {
    char allowed[48] = "";
    for (const struct route *route = routes; route < routes + ARRAY_LENGTH(routes); route++) {
        if (!matches(route->path, exchange))
            continue;
        if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, route->method) == 0)
            return route;
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", route->method);
    }
    if (*allowed) {
        exchange_set_header(exchange, "Allow", "%s", allowed);
        error_set(error, ERROR_METHOD, "%s takes %s, not %s", value_quote_text(exchange->path).text,
                  allowed, value_quote_text(method).text);
    } else {
        error_set(error, ERROR_NOT_FOUND, "there is nothing at %s; /openapi.json lists the paths",
                  value_quote_text(exchange->path).text);
    }
    return NULL;
}

bool route_run(const struct route *route, struct exchange *exchange, struct error *error) {
    /* A cancel can stop the running job without a write. */
    bool needs_files = route->right >= RIGHT_WRITE && route->handle != route_cancel_job;
    return (!route->arguments ||
            arguments_check(exchange, route->arguments, route->takes_params, error)) &&
           (!needs_files || storage_check_files(exchange->service->storage, error)) &&
           route->handle(exchange, error);
}
