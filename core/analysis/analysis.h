/* What results mean together: speed-ups, a job's summary, and two jobs compared.
 *
 * These are pure functions, which any thread may call. `results` is an array of one job's results
 * as the API shows them, oldest first. Of each they read
 *
 *     id, series, round, baseline, workload, variant, device, params, status, code, reason, flags,
 *     timing, seconds, phases, gflops, gbps, unit, peak_fraction, environment
 *
 * They fail only for lack of memory. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Sets `speedup` in every result: {"over", "result", "compute", "end_to_end"}, or null. */
bool analysis_add_speedups(cJSON *results);

/* The job's `summary`, which the caller deletes. */
cJSON *analysis_summarize(const cJSON *results);

/* Puts a sentence before the summary's own. */
bool analysis_open_with(cJSON *summary, const char *sentence);

enum {
    HISTORY_RUNS_MAX = 30
};

/* Where a comparison learns how much a series varies from one run to the next. */
struct history_source {
    /* Writes the median seconds of the series' latest `ok`, uncontended results, at most one from
     * each job and none from the two being compared, newest first. Returns how many. */
    size_t (*read)(void *context, int64_t series, double seconds[HISTORY_RUNS_MAX]);
    void *context;
};

/* Job b against job a. The caller adds the keys `a` and `b`, and deletes the result. */
cJSON *analysis_compare(const cJSON *results_a, const cJSON *results_b,
                        const struct history_source *history);
