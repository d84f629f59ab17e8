/* Series, and their results over time. */
#pragma once

#include "storage/results.h"

/* One result's headline figures. */
struct point {
    int64_t result, job, at;
    enum result_status status;
    unsigned flags;
    double seconds, gflops, gbps;
};

struct stored_series {
    int64_t id, method, count;
    const char *workload, *variant, *device, *params;
    struct point latest; /* its `result` is 0 if all have been pruned */
};

typedef void series_visitor(void *context, const struct stored_series *series);

/* Fails with ERROR_NOT_FOUND. */
bool series_get(struct storage *storage, int64_t id, series_visitor *visit, void *context,
                struct error *error);

/* Those that have had an `ok` result. The page is over the ids of their latest results. */
bool series_list(struct storage *storage, const struct series_filter *filter,
                 const struct page *page, series_visitor *visit, void *context,
                 struct error *error);

/* Visits those of these results that exist, oldest first. `ids` is a JSON array. */
bool series_points(struct storage *storage, int64_t series, const char *ids,
                   void (*visit)(void *context, const struct point *point), void *context,
                   struct error *error);

enum {
    SERIES_RUNS_MAX = 64
};

/* The median seconds of the latest `ok`, uncontended results, newest first: one from each job but
 * the two excluded. `count` is the room in `seconds`, and then how many there are. */
bool series_recent_runs(struct storage *storage, int64_t series, const int64_t excluded_jobs[2],
                        double *seconds, size_t *count, struct error *error);
