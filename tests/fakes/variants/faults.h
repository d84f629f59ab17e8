/* Variants of gemm that misbehave in time, or bring the process down. Each runs only when named,
 * and leaves the file "entered" in the daemon's directory once it runs.
 *
 *   long_call      heeds no cancel, and returns once the file "release" holds 1
 *   hang           never returns, and cuts its deadline short so that tests need not wait
 *   stuck          as hang, but in state D until "release" holds 1
 *   crash          aborts
 *   crash_on_load  aborts as its library loads, while "crash_on_load" holds 1
 *
 * These two leave no file, and give right answers:
 *
 *   fixed_cost     takes 25 ms more, however small the problem
 *   slow_to_load   takes 0.45 s more on its first call
 */
#pragma once

#include "kernels/catalog.h"

/* NULL past the last. */
const struct variant *fault_variant(size_t index);
