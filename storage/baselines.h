/* A baseline is the median of the first five clean runs of a health check's series, and so belongs
 * to one GPU. It then stays as it is until it is retired. Pruning spares it, and its series. */
#pragma once

#include "storage/storage.h"

enum {
    BASELINE_RUNS = 5
};

struct baseline {
    int runs;
    double run_seconds[BASELINE_RUNS]; /* `runs` of them, shortest first */
    double seconds, gflops, gbps;      /* NaN until it is fixed, or where there is no such rate */
    double sm_clock_mhz;               /* the highest of its runs, or NaN */
    int64_t fixed_at;                  /* 0: it has too few runs */
};

/* The one that is in force or forming. If there is none, it has no runs. */
bool baselines_get(struct storage *storage, int64_t series, struct baseline *baseline,
                   struct error *error);

/* Counts an `ok` result, which the caller has found clean, towards the baseline of its series. It
 * does nothing if that is fixed, has this result already, or was retired after the result. */
bool baselines_add_run(struct storage *storage, const char *check, int64_t result,
                       struct error *error);

/* Retires the baselines of `devices`, a JSON array of UUIDs or NULL for all, as one act. `note` may
 * be NULL. Fails with ERROR_CONFLICT if they have none. */
bool baselines_retire(struct storage *storage, const char *devices, const char *note, int64_t *act,
                      struct error *error);

struct stored_baseline {
    int64_t id, series;
    const char *device, *check;
    struct baseline figures; /* without `run_seconds` and the clock */
    int64_t retired_at;      /* or 0 */
    const char *note;        /* or NULL */
};

/* What is zero or empty matches everything. */
struct baseline_filter {
    const char *device;
    int64_t act;
    int64_t fixed_series; /* only the fixed baseline in force for this series */
};

bool baselines_list(struct storage *storage, const struct baseline_filter *filter,
                    const struct page *page,
                    void (*visit)(void *context, const struct stored_baseline *baseline),
                    void *context, struct error *error);
