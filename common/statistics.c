#include "common/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The largest rank r for which fewer than r of `count` fair coins land heads at most 2.5% of
 * the time. The r-th smallest and r-th largest samples then bracket the median. */
static size_t interval_rank(size_t count) {
    double log_term = -(double)count * M_LN2, tail = exp(log_term);
    size_t rank = 0;
    while (tail <= 0.025) {
        rank++;
        log_term += log((double)(count - rank + 1) / (double)rank);
        tail += exp(log_term);
    }
    return rank;
}

struct statistics statistics_of(double *samples, size_t count) {
    struct statistics result = {count, NAN, NAN, NAN, NAN, NAN};
    if (count == 0)
        return result;
    qsort(samples, count, sizeof *samples, ascending);
    result.median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    result.min = samples[0];
    result.max = samples[count - 1];
    size_t rank = interval_rank(count);
    if (rank > 0) {
        result.ci95_low = samples[rank - 1];
        result.ci95_high = samples[count - rank];
    }
    return result;
}
