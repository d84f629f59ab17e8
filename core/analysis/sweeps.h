/* Finds the sweeps among a job's problems from the results alone, whichever steps they came from.
 */
#pragma once

#include "core/analysis/model.h"

/* Two or more problems that are alike but for the sizes in `tied`, which are equal in each. */
struct sweep {
    param_set tied;
    size_t axis; /* the one of them to name */
    size_t count;
    const struct group **groups; /* by ascending size */
};

struct sweeps {
    size_t count;
    struct sweep *items;
    /* By a group's place in the model: 0, or the number from 1 of the first sweep that has it. */
    size_t *of_group;
};

/* `sweeps` needs sweeps_release() even after a failure. */
bool sweeps_find(struct sweeps *sweeps, const struct model *model);
void sweeps_release(struct sweeps *sweeps);

/* A series' place on the axis. For a shape it is the number of elements. */
double sweep_size(const struct sweep *sweep, const struct series *series);
