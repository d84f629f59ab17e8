/* Gathers residuals into a `struct check`. Each thread keeps a tally and merges it when done. */
#pragma once

#include "kernels/catalog.h"

#include <math.h>

struct tally {
    double residual_squares, reference_squares;
    double worst;
    size_t row, column; /* where the worst is, in the workload's own terms */
};

/* Judges one residual. A NaN, or a bound that is not finite, is infinitely wrong. */
static inline void tally_add(struct tally *tally, double residual, double bound,
                             double reference_squares, size_t row, size_t column) {
    tally->residual_squares += residual * residual;
    tally->reference_squares += reference_squares;
    bool finite = isfinite(residual) && isfinite(bound);
    if (finite ? residual > tally->worst * bound : tally->worst < INFINITY) {
        tally->worst = finite ? residual / bound : INFINITY;
        tally->row = row;
        tally->column = column;
    }
}

/* Any thread may call it. */
void tally_merge(struct tally *total, const struct tally *part);

/* The format says where the worst residual is. */
__attribute__((format(printf, 3, 4))) void
tally_finish(const struct tally *tally, struct check *check, const char *format, ...);
