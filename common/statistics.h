#pragma once

#include <stddef.h>

/* A figure that the samples cannot give is NaN. */
struct statistics {
    size_t count;
    double median, min, max;
    /* The 95% interval of the median, from order statistics, so it assumes no distribution.
     * It needs six samples. */
    double ci95_low, ci95_high;
};

/* Sorts `samples` in place. */
struct statistics statistics_of(double *samples, size_t count);
