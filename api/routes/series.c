#include "storage/series.h"

#include "api/limits.h"
#include "api/routes/arguments.h"
#include "api/routes/baselines.h"
#include "api/routes/filter.h"
#include "api/routes/list.h"
#include "api/routes/routes.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "storage/history.h"

#include <inttypes.h>

enum {
    POINTS_MIN = 10,
    POINTS_DEFAULT = 1000,
};

/* Points and series are written directly, since a page has thousands and cJSON takes several times
 * as long. The names in them need no escapes. */
static void write_point(FILE *out, const struct point *point) {
    fprintf(out, "{\"result\":%" PRId64 ",\"job\":%" PRId64 ",\"at\":\"%s\",\"status\":\"%s\"",
            point->result, point->job, json_time(point->at).text,
            result_status_name(point->status));
    json_write_number(out, ",\"seconds\":", point->seconds);
    json_write_number(out, ",\"gflops\":", point->gflops);
    json_write_number(out, ",\"gbps\":", point->gbps);
    fputs(",\"flags\":[", out);
    for (unsigned flag = 1; flag < FLAG_END; flag <<= 1)
        if (point->flags & flag)
            fprintf(out, "%s\"%s\"", point->flags & (flag - 1) ? "," : "", result_flag_name(flag));
    fputs("]}", out);
}

static void write_series(FILE *out, const struct stored_series *series) {
    fprintf(out,
            "{\"id\":%" PRId64 ",\"workload\":\"%s\",\"variant\":\"%s\",\"device\":", series->id,
            series->workload, series->variant);
    fprintf(out, *series->device ? "\"%s\"" : "null", series->device);
    fprintf(out, ",\"method\":%" PRId64 ",\"params\":%s,\"count\":%" PRId64 ",\"latest\":",
            series->method, series->params, series->count);
    if (series->latest.result)
        write_point(out, &series->latest);
    else
        fputs("null", out);
    fputc('}', out);
}

static void write_row(void *context, const struct stored_series *series) {
    struct list *list = context;
    if (list_take(list, series->latest.result))
        write_series(list->out, series);
}

static bool read_series(struct list *list, struct error *error) {
    return series_list(list->storage, &list->filter.of, &list->page, write_row, list, error);
}

bool route_list_series(struct exchange *exchange, struct error *error) {
    struct list *list = list_create(exchange, read_series, error);
    return list && filter_read(exchange, &list->filter.of, error) &&
           list_open_page(exchange, "series", error) && list_write(exchange, error);
}

struct history {
    FILE *out;
    int64_t points_written;
    bool has_baseline;
    bool failed;
};

static void add_series(void *context, const struct stored_series *series) {
    struct history *history = context;
    fputs("{\"series\":", history->out);
    write_series(history->out, series);
    fputs(",\"points\":[", history->out);
}

static void add_point(void *context, const struct point *point) {
    struct history *history = context;
    fputs(history->points_written++ > 0 ? "," : "", history->out);
    write_point(history->out, point);
}

static void add_baseline(void *context, const struct stored_baseline *baseline) {
    struct history *history = context;
    history->has_baseline = true;
    history->failed |= !json_write(history->out, baseline_json(baseline));
}

static void add_change(cJSON *changes, const char *name, const cJSON *from, const cJSON *to) {
    cJSON *change = field_append(changes, cJSON_CreateObject());
    field_add_text(change, "name", name);
    field_add_copy(change, "from", from);
    field_add_copy(change, "to", to);
}

static void add_mark(void *marks, const struct mark *mark) {
    cJSON *json = field_append(marks, cJSON_CreateObject());
    field_add_number(json, "result", (double)mark->result);
    json_add_time(json, "at", mark->at);
    cJSON *changes = cJSON_AddArrayToObject(json, "changes");
    cJSON *before = cJSON_Parse(mark->before), *after = cJSON_Parse(mark->after);
    const cJSON *version;
    cJSON_ArrayForEach(version, after) {
        if (!field_is(before, version->string, version->valuestring))
            add_change(changes, version->string, field(before, version->string), version);
    }
    cJSON_ArrayForEach(version, before) {
        if (!field(after, version->string))
            add_change(changes, version->string, version, NULL);
    }
    cJSON_Delete(before);
    cJSON_Delete(after);
}

static bool write_history(struct exchange *exchange, const struct history_range *range,
                          struct error *error) {
    struct storage *storage = exchange->service->storage;
    struct history history = {.out = exchange->out};
    cJSON *marks = cJSON_CreateArray();
    int64_t count = 0;
    if (!series_get(storage, range->series, add_series, &history, error) ||
        !history_points(storage, range, &count, add_point, &history, error) ||
        !history_marks(storage, range, add_mark, marks, error)) {
        cJSON_Delete(marks);
        return false;
    }
    fprintf(history.out, "],\"count\":%" PRId64 ",\"thinned\":%s,\"marks\":", count,
            count > range->max_points ? "true" : "false");
    history.failed |= !json_write(history.out, marks);
    fputs(",\"baseline\":", history.out);
    if (!baselines_list(storage, &(struct baseline_filter){.fixed_series = range->series},
                        &(struct page){0}, add_baseline, &history, error))
        return false;
    fputs(history.has_baseline ? "}\n" : "null}\n", history.out);
    return !history.failed || error_out_of_memory(error);
}

bool route_get_history(struct exchange *exchange, struct error *error) {
    struct storage *storage = exchange->service->storage;
    struct history_range range = {.max_points = POINTS_DEFAULT};
    if (!argument_path_id(exchange, &range.series, error) ||
        !argument_time(exchange, "since", &range.since, error) ||
        !argument_integer(exchange, "points", POINTS_MIN, LIMIT_HISTORY_POINTS, &range.max_points,
                          error))
        return false;
    bool written = storage_begin_read(storage, error) && write_history(exchange, &range, error);
    storage_end_read(storage);
    return written;
}
