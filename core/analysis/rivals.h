/* Which series another is held against. All are of its own group, and were measured. */
#pragma once

#include "core/analysis/model.h"

/* The fastest CPU series under the same conditions, or failing that under any. May be NULL. */
const struct series *rival_fastest_cpu(const struct series *series);

/* Of the variant so named, the series whose settings and device differ least, and then the fastest.
 * May be NULL. */
const struct series *rival_named(const struct series *series, const char *variant);

/* A GPU series beside the CPU. */
struct contest {
    const struct series *gpu, *cpu; /* `cpu` is NULL if either was not measured */
    bool fair;                      /* a tuned CPU variant was among those that `cpu` beat */
    double compute, end_to_end;     /* the CPU's time over the GPU's */
    double win_threshold;   /* a ratio is a win above this: 1, unless a CPU plan was cut short */
    double break_even_runs; /* infinite if no number of runs pays for the copies */
};

struct contest contest_of(const struct series *gpu);

/* Whether the GPU leads, with or without the copies, by too little to count as a win. */
bool contest_is_undecided(const struct contest *contest);

/* Whether `other` is `lead` over again with another kind of memory, and about as fast. */
bool contest_differs_in_copies_only(const struct contest *lead, const struct contest *other);

/* The order in which to tell of GPU series: libraries, then tuned kernels, then by time. */
int contest_order(const struct series *left, const struct series *right);
