/* Results: writing them, and reading them back as the JSON that they were given as. */
#pragma once

#include "kernels/kernels.h"
#include "storage/storage.h"

/* What a result offers as one of its device's headline figures. */
struct headline {
    char label[48]; /* empty: nothing */
    bool sustained;
    enum rate_kind rate_kind;
    double rate;
};

struct new_result {
    int64_t job;
    int64_t job_total; /* the results that the job will have */
    int64_t peers;     /* within a job, equal for results that did the same work */
    int64_t at;        /* milliseconds since 1970 */
    const char *workload, *variant, *device;
    int method;
    int first_method; /* the variant's series with a lower method are obsolete */
    /* JSON objects: the parameters that name the series, all parameters, the versions of drivers
     * and libraries, and all that is shown but `id`, `job`, `series` and `speedup`. */
    const char *series_params, *params, *software, *document;
    const struct measurement *measurement;
    struct headline headline;
};

/* These two belong within storage_write(). `peer_count` is how many results now have the same
 * `peers` in the job. A NULL `speedup` is none. */
bool results_add(struct storage *storage, const struct new_result *result, int64_t *peer_count,
                 struct error *error);
bool results_set_speedup(struct storage *storage, int64_t id, const char *speedup,
                         struct error *error);

struct stored_result {
    int64_t id, job, series;
    const char *speedup; /* JSON, or NULL */
    const char *document;
    const void *samples; /* doubles, perhaps not aligned; from results_get() only */
    size_t sample_count;
};

typedef void result_visitor(void *context, const struct stored_result *result);

/* What is zero, NULL or empty matches everything. */
struct series_filter {
    const char *workload, *variant;
    char device[48];
    struct facts params;
};

struct result_filter {
    int64_t job, series;
    int64_t peers; /* with `job` */
    int64_t since;
    bool by_status;
    enum result_status status;
    struct series_filter of;
    int64_t hidden_job; /* set within `storage/` */
};

/* Fails with ERROR_NOT_FOUND. */
bool results_get(struct storage *storage, int64_t id, result_visitor *visit, void *context,
                 struct error *error);
bool results_list(struct storage *storage, const struct result_filter *filter,
                  const struct page *page, result_visitor *visit, void *context,
                  struct error *error);
/* The page's limit is ignored. */
bool results_count(struct storage *storage, const struct result_filter *filter,
                   const struct page *page, struct list_extent *extent, struct error *error);
