#include "core/analysis/noise.h"

#include "common/array.h"
#include "common/statistics.h"
#include "core/analysis/analysis.h"

#include <math.h>

/* Student's t at 97.5%. Past the table, two terms of its expansion are right to 0.1%. */
static double student_t(double freedom) {
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    size_t whole = (size_t)fmax(1, freedom + 1e-9);
    if (whole <= ARRAY_LENGTH(table))
        return table[whole - 1];
    return 1.96 + 2.372 / freedom + 2.823 / (freedom * freedom);
}

void rounds_add(struct rounds *rounds, double time) {
    double distance = time - rounds->mean;
    rounds->count++;
    rounds->mean += distance / rounds->count;
    rounds->squares += distance * (time - rounds->mean);
}

/* Welch's interval. A job of one round is taken to vary as the other does. */
double noise_from_rounds(const struct rounds *a, const struct rounds *b) {
    double freedom = a->count + b->count - 2;
    if (freedom < 1)
        return NAN;
    if (a->count == 1 || b->count == 1)
        return student_t(freedom) *
               sqrt((a->squares + b->squares) / freedom * (1 / a->count + 1 / b->count));
    double variance_a = a->squares / (a->count - 1) / a->count;
    double variance_b = b->squares / (b->count - 1) / b->count;
    double variance = variance_a + variance_b;
    if (variance == 0)
        return 0;
    freedom = variance * variance /
              (variance_a * variance_a / (a->count - 1) + variance_b * variance_b / (b->count - 1));
    return student_t(freedom) * sqrt(variance);
}

/* The steps from each run to the next are themselves differences of two runs, and slow drift
 * hardly shows in them. One step far beyond the rest is a lasting change, such as a new driver, and
 * is left out. A passing dip makes two such steps, and so still counts as noise. */
double noise_from_history(const double *seconds, size_t count) {
    if (count < 3)
        return NAN;
    double steps[HISTORY_RUNS_MAX];
    count--;
    for (size_t i = 0; i < count; i++)
        steps[i] = fabs(log(seconds[i] / seconds[i + 1]));
    double largest = statistics_of(steps, count).max;
    if (count >= 4 && largest > 4 * steps[count - 2])
        count--;
    double squares = 0, kept = (double)count;
    for (size_t i = 0; i < count; i++)
        squares += steps[i] * steps[i];
    /* Neighbouring steps share a run, so they are worth fewer degrees of freedom. */
    return student_t(2 * kept * kept / (3 * kept - 1)) * sqrt(squares / kept);
}
