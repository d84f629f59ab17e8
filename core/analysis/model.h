/* A job's results, grouped: runs make a series, and series that did the same work make a group.
 * The model points into the JSON that it was made from. */
#pragma once

#include "kernels/kernels.h"

#include <cjson/cJSON.h>

/* A workload's parameters. A `param_set` has a bit for each, by its place here. */
typedef uint32_t param_set;

struct param_table {
    const struct workload *workload;
    size_t count;
    const struct param *params[FACTS_MAX];
    param_set sizes, problem, settings; /* `problem` includes `sizes` */
    param_set conditions;               /* the settings that every variant takes */
    param_set varying;                  /* those with more than one value in this job */
};

/* Figures that are not known are NaN. */
struct figures {
    double seconds, end_to_end, upload, download, gflops, gbps, peak_fraction;
};

struct run {
    const cJSON *json;
    double id, series, round, seed;
    enum result_status status;
    struct figures figures;
};

struct series {
    const struct param_table *table;
    const struct variant *variant;
    const char *name, *device;      /* `device` is NULL where there was no GPU */
    const cJSON *values[FACTS_MAX]; /* by the table; NULL where one does not apply */
    double id, first_result;
    struct run *runs; /* by round, then seed */
    size_t run_count;
    /* One wrong run or error spoils the series. Skipped runs count only if there are no others. */
    enum result_status status;
    const struct run *typical; /* the run nearest the median, or the first with that status */
    struct figures figures;    /* median times and the rates that they give, if it is RESULT_OK */
    unsigned flags;            /* those of its `ok` runs */
    struct group *group;
    struct series *alike; /* the stretch of its group that has its conditions */
    size_t alike_count;
    struct series *next_champion;
};

struct group {
    struct series *series;
    size_t count;
    double first_result;
    struct series *champions; /* a linked list: the fastest series of each variant measured */
};

enum {
    TABLES_MAX = 32
};

struct model {
    struct param_table tables[TABLES_MAX];
    struct run *runs;
    struct series *series; /* by group */
    struct group *groups;  /* in the job's order */
    size_t run_count, series_count, group_count;
    bool several_gpus;
};

struct model *model_create(const cJSON *results);
void model_destroy(struct model *model);

int model_order(double left, double right);

/* Orders series by workload, then by the parameters in `set`. */
int series_order(const struct series *left, const struct series *right, param_set set);

bool series_same_device(const struct series *left, const struct series *right);
bool series_on_gpu(const struct series *series);
bool series_has_flag(const struct series *series, enum result_flag flag);

/* Whether its variant makes full use of the hardware, and did so on this machine. */
bool series_is_tuned(const struct series *series);

/* Adds the flags of its `ok` runs to an array of strings. */
void series_collect_flags(const struct series *series, cJSON *flags);

/* The value of the parameter with this name, or NULL. */
const cJSON *series_value(const struct series *series, const char *name);

/* Its `ok` run with this round and seed, or NULL. */
const struct run *series_find_run(const struct series *series, const struct run *like);

static inline bool param_set_has(param_set set, size_t index) {
    return (set >> index & 1) != 0;
}
