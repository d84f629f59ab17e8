/* A job of a health suite, and the verdicts that it leads to.
 *
 * All is judged from the job's stored results, so a job that was paused, or whose worker was given
 * up, is judged like any other. Those results are the plan's, in its order, and then the repeats.
 */
#pragma once

#include "core/health/verdict.h"
#include "core/plan/plan.h"
#include "kernels/kernels.h"

/* A slow card's checks are measured and judged, where another job's would be skipped. */
enum {
    CHECKUP_PATIENCE_SECONDS = 10
};

struct checkup {
    struct storage *storage;
    int64_t job;
    const struct plan *plan; /* NULL: the job is no checkup, or has not come so far */
    size_t planned;          /* its items that are no repeats */
    const struct gpu_list *gpus;
    struct gpu_condition conditions[GPUS_MAX]; /* in the order of `gpus` */
    bool inspected[GPUS_MAX]; /* its condition was asked for: no hold was in the way */
    bool on_battery;
};

bool checkup_applies(const struct plan *plan);

/* Whether the plan has checks of another GPU after its item `index`. */
bool checkup_has_others_left(const struct checkup *checkup, size_t index);

/* Fails with ERROR_UNAVAILABLE if this job has already given the GPU the verdict `failed`. */
bool checkup_still_wants(const struct checkup *checkup, const char *uuid, struct error *error);

/* The checks whose loss of speed a repeat must confirm. */
struct suspects {
    size_t count, items[GPUS_MAX * HEALTH_CHECKS_MAX]; /* indices into the plan */
    double pause_seconds;
};
bool checkup_find_suspects(const struct checkup *checkup, struct suspects *suspects,
                           struct error *error);

/* Stores the verdict on each GPU for which the results give one, and adds to the baselines. It
 * can be called again when there are more. */
bool checkup_conclude(const struct checkup *checkup, struct error *error);
