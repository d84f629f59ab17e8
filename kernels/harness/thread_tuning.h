/* Selects the thread count at which a CPU variant is fastest. */
#pragma once

#include "kernels/harness/site.h"

/* Times the solver at several thread counts up to the problem's `threads`, and leaves it set to the
 * fastest. The inputs must have been sent, and a solver that plans may overwrite them. The time
 * does not count towards max_seconds. `estimate_seconds` is that of one run, or 0 if unknown. */
bool thread_tuning_select_count(struct bench *bench, double estimate_seconds, struct error *error);
