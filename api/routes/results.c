#include "api/routes/results.h"

#include "api/routes/arguments.h"
#include "api/routes/csv.h"
#include "api/routes/filter.h"
#include "api/routes/routes.h"
#include "common/array.h"
#include "core/json/json.h"
#include "core/results/document.h"
#include "storage/jobs.h"

#include <string.h>

static const struct csv_column leading_columns[] = {
    {.name = "id"},    {.name = "job"},      {.name = "series"},  {.name = "at"},
    {.name = "round"}, {.name = "workload"}, {.name = "variant"}, {.name = "device"},
};

static const struct csv_column trailing_columns[] = {
    {.name = "status"},
    {.name = "code"},
    {.name = "reason"},
    {.name = "flags"},
    {.name = "timing"},
    {"seconds_median", "seconds", .inner_key = "median"},
    {"seconds_min", "seconds", .inner_key = "min"},
    {"seconds_max", "seconds", .inner_key = "max"},
    {"seconds_ci95_low", "seconds", "ci95", .item = 1},
    {"seconds_ci95_high", "seconds", "ci95", .item = 2},
    {"sample_count", "seconds", .inner_key = "count"},
    {.name = "runs_per_sample"},
    {.name = "host_seconds"},
    {"setup_seconds", "phases", .inner_key = "setup"},
    {"first_run_seconds", "phases", .inner_key = "first_run"},
    {"upload_seconds", "phases", .inner_key = "upload"},
    {"download_seconds", "phases", .inner_key = "download"},
    {"end_to_end_seconds", "phases", .inner_key = "end_to_end"},
    {"flops_per_run", .key = "flops"},
    {"bytes_per_run", .key = "bytes"},
    {.name = "gflops"},
    {.name = "gbps"},
    {.name = "unit"},
    {.name = "peak_fraction"},
    {"speedup_over", "speedup", .inner_key = "over"},
    {"speedup_compute", "speedup", .inner_key = "compute"},
    {"speedup_end_to_end", "speedup", .inner_key = "end_to_end"},
    {"check_error", "check", .inner_key = "error"},
    {"check_worst", "check", .inner_key = "worst"},
    {.name = "telemetry"},
    {.name = "environment"},
    {0},
};

/* With one for each parameter in between. */
static struct csv_column
    columns[ARRAY_LENGTH(leading_columns) + FILTER_NAMES_MAX + ARRAY_LENGTH(trailing_columns)];
static pthread_once_t columns_once = PTHREAD_ONCE_INIT;

static void make_columns(void) {
    struct csv_column *next = mempcpy(columns, leading_columns, sizeof leading_columns);
    const char *name;
    for (size_t i = 0; (name = filter_param_name(i)); i++)
        *next++ = (struct csv_column){name, "params", .inner_key = name};
    memcpy(next, trailing_columns, sizeof trailing_columns);
}

static void write_row(void *context, const struct stored_result *result) {
    struct list *list = context;
    if (!list_take(list, result->id))
        return;
    if (list->csv) {
        list->failed |= !csv_write_row(list->out, columns, document_parse(result));
    } else {
        document_write_open(list->out, result);
        fputc('}', list->out);
    }
}

bool read_results(struct list *list, struct error *error) {
    return results_list(list->storage, &list->filter, &list->page, write_row, list, error);
}

/* An empty page after a cursor would look like the end of the job's results. */
static bool read_results_after_cursor(struct list *list, struct error *error) {
    return jobs_require(list->storage, list->filter.job, error) && read_results(list, error);
}

static bool count_results(const struct list *list, struct list_extent *extent,
                          struct error *error) {
    return results_count(list->storage, &list->filter, &list->page, extent, error);
}

static void ignore_result(void *context, const struct stored_result *result) {
    (void)context, (void)result;
}

static bool require_result(struct storage *storage, int64_t id, struct error *error) {
    return results_get(storage, id, ignore_result, NULL, error);
}

static bool read_filter(const struct exchange *exchange, struct result_filter *filter,
                        struct error *error) {
    const char *statuses[RESULT_ERROR + 2] = {0};
    for (enum result_status status = RESULT_OK; status <= RESULT_ERROR; status++)
        statuses[status] = result_status_name(status);
    size_t status = 0;
    bool valid = argument_integer(exchange, "job", 1, ID_MAX, &filter->job, error) &&
                 argument_integer(exchange, "series", 1, ID_MAX, &filter->series, error) &&
                 argument_time(exchange, "since", &filter->since, error) &&
                 argument_choice(exchange, "status", statuses, &status, error) &&
                 filter_read(exchange, &filter->of, error);
    filter->by_status = argument_text(exchange, "status") != NULL;
    filter->status = (enum result_status)status;
    return valid;
}

bool route_list_results(struct exchange *exchange, struct error *error) {
    struct list *list = list_create(exchange, read_results, error);
    if (!list || !read_filter(exchange, &list->filter, error) ||
        !list_open_page(exchange, "results", error))
        return false;
    list->count = count_results;
    list->require_row = require_result;
    if (list->filter.job && (list->page.oldest_first || list->page.before))
        list->read = read_results_after_cursor;
    if (list->csv) {
        pthread_once(&columns_once, make_columns);
        csv_write_header(list->out, columns);
    }
    return list_write(exchange, error);
}

/* Written directly, since cJSON takes three times as long, and may change the last bit. */
static void write_with_samples(void *out, const struct stored_result *result) {
    document_write_open(out, result);
    fputs(",\"samples\":[", out);
    for (size_t i = 0; i < result->sample_count; i++) {
        double sample;
        memcpy(&sample, (const char *)result->samples + i * sizeof sample, sizeof sample);
        json_write_number(out, i ? "," : "", sample);
    }
    fputs("]}\n", out);
}

bool route_get_result(struct exchange *exchange, struct error *error) {
    int64_t id;
    return argument_path_id(exchange, &id, error) &&
           results_get(exchange->service->storage, id, write_with_samples, exchange->out, error);
}
