/* The parts of a summary. Each has a `text`, which is empty if nothing in it was measured. */
#pragma once

#include "core/analysis/sweeps.h"

enum {
    SERIES_TOLD_MAX = 4, /* in one sentence */
    CONTESTS_TOLD_MAX = 3,
};

/* NULL: out of memory. */
cJSON *finding_for_problem(const struct model *model, const struct group *group);
cJSON *finding_for_sweep(const struct model *model, const struct sweep *sweep);
