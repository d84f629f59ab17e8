/* How long to run, and when to stop. Each of these works on an open bench with its inputs sent. */
#pragma once

#include "kernels/harness/site.h"

/* Estimates one run from growing parts of the problem, and fails with ERROR_TOO_SLOW if it would
 * not fit. `seconds` is 0 for a problem that needs or allows no estimate. */
bool sampling_estimate(struct bench *bench, double *seconds, struct error *error);

/* A batch of one plain run. */
struct batch sampling_single_run(const struct bench *bench, double expected_seconds);

/* Counts the verified run as a sample if it was so slow that starting up cannot have mattered. */
void sampling_adopt(struct bench *bench, const struct batch *first, double estimate_seconds);

/* Whether the samples so far leave both a need and the time for more. */
bool sampling_wants_more(const struct bench *bench, double elapsed_seconds);

/* Warms up, applies `sustain`, and samples until the median is known or the time is up. */
bool sampling_take(struct bench *bench, const struct batch *first, struct error *error);

/* Sets the upload, download and end-to-end times. */
bool sampling_end_to_end(struct bench *bench, struct error *error);

/* Whether the median's 95% interval is within 0.5% of it. */
bool sampling_settled(const struct statistics *seconds);
