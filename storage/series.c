#include "storage/series.h"

#include "storage/filter.h"

#define POINT_COLUMNS "results.id, job, at, status, flags, seconds, gflops, gbps"
#define SERIES_COLUMNS POINT_COLUMNS ", series.id, method, count, workload, variant, device, params"

static struct point read_point(const struct query *query) {
    return (struct point){
        .result = query_integer(query, 0),
        .job = query_integer(query, 1),
        .at = query_integer(query, 2),
        .status = (enum result_status)query_integer(query, 3),
        .flags = (unsigned)query_integer(query, 4),
        .seconds = query_real(query, 5),
        .gflops = query_real(query, 6),
        .gbps = query_real(query, 7),
    };
}

static void visit_row(const struct query *query, series_visitor *visit, void *context) {
    visit(context, &(struct stored_series){
                       .latest = read_point(query),
                       .id = query_integer(query, 8),
                       .method = query_integer(query, 9),
                       .count = query_integer(query, 10),
                       .workload = query_text(query, 11),
                       .variant = query_text(query, 12),
                       .device = query_text(query, 13),
                       .params = query_text(query, 14),
                   });
}

bool series_get(struct storage *storage, int64_t id, series_visitor *visit, void *context,
                struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT " SERIES_COLUMNS
                   " FROM series LEFT JOIN results ON results.id = latest WHERE series.id = ?",
                   VALUES(INTEGER(id)));
    bool found = query_next(&query);
    if (found)
        visit_row(&query, visit, context);
    return query_close(&query, error) && (found || not_found("series", id, error));
}

bool series_list(struct storage *storage, const struct series_filter *filter,
                 const struct page *page, series_visitor *visit, void *context,
                 struct error *error) {
    struct draft draft = {0};
    draft_add(&draft,
              "SELECT " SERIES_COLUMNS " FROM series CROSS JOIN results ON results.id = latest"
              " WHERE latest IN (SELECT latest FROM series"
              " WHERE series.software IS NOT NULL AND latest < ?",
              VALUES(INTEGER(page->before ? page->before : INT64_MAX)));
    filter_series(&draft, filter);
    if (filter->params.count > 0) {
        draft_add(&draft, " AND EXISTS (SELECT 1 FROM setups WHERE series = series.id", NULL);
        filter_params(&draft, &filter->params, false);
        draft_add(&draft, ")", NULL);
    }
    draft_add(&draft,
              " ORDER BY latest DESC LIMIT ?) AND series.software IS NOT NULL ORDER BY latest DESC",
              VALUES(INTEGER(page->limit)));
    struct query query = query_open(storage, draft.sql, draft.values);
    while (query_next(&query))
        visit_row(&query, visit, context);
    return query_close(&query, error);
}

bool series_points(struct storage *storage, int64_t series, const char *ids,
                   void (*visit)(void *context, const struct point *point), void *context,
                   struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT " POINT_COLUMNS " FROM results INDEXED BY results_by_series"
                   " WHERE series = ? AND id IN (SELECT value FROM json_each(?)) ORDER BY id",
                   VALUES(INTEGER(series), TEXT(ids)));
    while (query_next(&query)) {
        struct point point = read_point(&query);
        visit(context, &point);
    }
    return query_close(&query, error);
}

bool series_recent_runs(struct storage *storage, int64_t series, const int64_t excluded_jobs[2],
                        double *seconds, size_t *count, struct error *error) {
    struct query query = query_open(
        storage,
        "SELECT job, seconds FROM results INDEXED BY results_by_series"
        " WHERE series = ? AND status = ? AND NOT flags & ? AND job NOT IN (?, ?) ORDER BY id DESC",
        VALUES(INTEGER(series), INTEGER(RESULT_OK), INTEGER(FLAG_CONTENDED),
               INTEGER(excluded_jobs[0]), INTEGER(excluded_jobs[1])));
    int64_t jobs[SERIES_RUNS_MAX];
    size_t room = *count < SERIES_RUNS_MAX ? *count : SERIES_RUNS_MAX;
    *count = 0;
    while (*count < room && query_next(&query)) {
        size_t place = 0;
        jobs[*count] = query_integer(&query, 0);
        while (jobs[place] != jobs[*count])
            place++;
        if (place == *count)
            seconds[(*count)++] = query_real(&query, 1);
    }
    return query_close(&query, error);
}
