#include "storage/baselines.h"

#include "common/clock.h"
#include "storage/query.h"

#include <math.h>

#define FIGURES "baselines.seconds, baselines.gflops, baselines.gbps, fixed_at"

static void read_figures(const struct query *query, struct baseline *baseline) {
    baseline->seconds = query_real(query, 0);
    baseline->gflops = query_real(query, 1);
    baseline->gbps = query_real(query, 2);
    baseline->fixed_at = query_integer(query, 3);
}

bool baselines_get(struct storage *storage, int64_t series, struct baseline *baseline,
                   struct error *error) {
    *baseline = (struct baseline){.seconds = NAN, .gflops = NAN, .gbps = NAN, .sm_clock_mhz = NAN};
    struct query query = query_open(storage,
                                    "SELECT " FIGURES ", runs.seconds, runs.sm_clock_mhz"
                                    " FROM baselines JOIN baseline_runs AS runs ON baseline = id"
                                    " WHERE series = ? AND act IS NULL ORDER BY runs.seconds",
                                    VALUES(INTEGER(series)));
    while (baseline->runs < BASELINE_RUNS && query_next(&query)) {
        read_figures(&query, baseline);
        baseline->run_seconds[baseline->runs++] = query_real(&query, 4);
        baseline->sm_clock_mhz = fmax(baseline->sm_clock_mhz, query_real(&query, 5));
    }
    return query_close(&query, error);
}

struct run {
    struct storage *storage;
    const char *check;
    int64_t result;
};

static bool fix_if_complete(struct storage *storage, int64_t id, struct error *error) {
    return query_run(
        storage,
        "UPDATE baselines SET fixed_at = ?2, (seconds, gflops, gbps) ="
        "  (SELECT seconds, gflops, gbps FROM baseline_runs WHERE baseline = ?1"
        "   ORDER BY seconds LIMIT 1 OFFSET ?3 / 2)"
        " WHERE id = ?1 AND (SELECT count(*) FROM baseline_runs WHERE baseline = ?1) = ?3",
        VALUES(INTEGER(id), INTEGER(clock_unix_milliseconds()), INTEGER(BASELINE_RUNS)), NULL,
        error);
}

static bool add_run(void *context, struct error *error) {
    const struct run *run = context;
    struct storage *storage = run->storage;
    int64_t series, id;
    if (!query_run(storage,
                   "SELECT series FROM results WHERE id = ? AND status = 0 AND NOT EXISTS"
                   " (SELECT 1 FROM baselines WHERE series = results.series"
                   "  AND iif(act IS NULL, fixed_at IS NOT NULL, retired_after >= results.id))",
                   VALUES(INTEGER(run->result)), &series, error))
        return false;
    if (!series)
        return true;
    return query_run(storage, "SELECT id FROM baselines WHERE series = ? AND act IS NULL",
                     VALUES(INTEGER(series)), &id, error) &&
           (id ||
            query_run(storage, "INSERT INTO baselines (series, name) VALUES (?, ?) RETURNING id",
                      VALUES(INTEGER(series), TEXT(run->check)), &id, error)) &&
           query_run(
               storage,
               "REPLACE INTO baseline_runs SELECT ?, id, seconds, gflops, gbps,"
               " json_extract(document, '$.telemetry.sm_clock_mhz') FROM results WHERE id = ?",
               VALUES(INTEGER(id), INTEGER(run->result)), NULL, error) &&
           fix_if_complete(storage, id, error);
}

bool baselines_add_run(struct storage *storage, const char *check, int64_t result,
                       struct error *error) {
    return storage_write(storage, add_run, &(struct run){storage, check, result}, error);
}

bool baselines_retire(struct storage *storage, const char *devices, const char *note, int64_t *act,
                      struct error *error) {
    return query_write(
               storage,
               "UPDATE baselines SET retired_at = ?1, note = ?2, act = next, retired_after ="
               "  (SELECT seq FROM sqlite_sequence WHERE name = 'results')"
               " FROM (SELECT coalesce(max(act), 0) + 1 AS next FROM baselines)"
               " WHERE act IS NULL AND (?3 IS NULL OR (SELECT device FROM series"
               "  WHERE series.id = baselines.series) IN (SELECT value FROM json_each(?3)))"
               " RETURNING act",
               VALUES(INTEGER(clock_unix_milliseconds()), TEXT(note), TEXT(devices)), act, error) &&
           (*act ||
            error_set(error, ERROR_CONFLICT,
                      "there is no baseline to replace; the next %d clean runs of the suite "
                      "health make one",
                      BASELINE_RUNS));
}

bool baselines_list(struct storage *storage, const struct baseline_filter *filter,
                    const struct page *page,
                    void (*visit)(void *context, const struct stored_baseline *baseline),
                    void *context, struct error *error) {
    struct draft draft = {0};
    draft_add(&draft,
              "SELECT " FIGURES
              ", (SELECT count(*) FROM baseline_runs WHERE baseline = id), id, series,"
              " (SELECT device FROM series WHERE series.id = baselines.series) AS device, name,"
              " retired_at, note FROM baselines WHERE true",
              NULL);
    if (filter->device && *filter->device)
        draft_add(&draft, " AND device = ? COLLATE NOCASE", VALUES(TEXT(filter->device)));
    if (filter->act)
        draft_add(&draft, " AND act = ?", VALUES(INTEGER(filter->act)));
    if (filter->fixed_series)
        draft_add(&draft, " AND series = ? AND act IS NULL AND fixed_at IS NOT NULL",
                  VALUES(INTEGER(filter->fixed_series)));
    draft_page(&draft, page);
    struct query query = query_open(storage, draft.sql, draft.values);
    while (query_next(&query)) {
        struct stored_baseline baseline = {.figures.runs = (int)query_integer(&query, 4),
                                           .id = query_integer(&query, 5),
                                           .series = query_integer(&query, 6),
                                           .device = query_text(&query, 7),
                                           .check = query_text(&query, 8),
                                           .retired_at = query_integer(&query, 9),
                                           .note = query_text(&query, 10)};
        read_figures(&query, &baseline.figures);
        visit(context, &baseline);
    }
    return query_close(&query, error);
}
