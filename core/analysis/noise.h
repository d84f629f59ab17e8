/* How far two runs of a series may differ by chance. Times are natural logarithms of seconds, and
 * a margin is half the width of a 95% interval on the difference of two: NaN if it is not known. */
#pragma once

#include <stddef.h>

/* The times of one job's rounds. Start from {0}. */
struct rounds {
    double count, mean, squares; /* `squares` sums the squared distances from the mean */
};

void rounds_add(struct rounds *rounds, double time);

/* Needs a second round on either side. */
double noise_from_rounds(const struct rounds *a, const struct rounds *b);

/* Needs three earlier runs, which are in seconds and in order. At most HISTORY_RUNS_MAX. */
double noise_from_history(const double *seconds, size_t count);
