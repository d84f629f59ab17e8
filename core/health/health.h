/* The stored verdicts as they stand now. It measures nothing, and touches no GPU. */
#pragma once

#include "core/health/verdict.h"
#include "kernels/survey.h"

/* The seconds from `at` to `now`, which are in milliseconds since 1970. NaN if `at` is 0, or is in
 * the future because the clock was set back. */
double health_get_age_seconds(int64_t at, int64_t now);

/* What /v1/health shows, which the caller deletes; NULL on failure. `gpus` are those here now. Each
 * GPU's `checks` and `readings` are unparsed: verdict_load() gives them. */
cJSON *health_read(struct storage *storage, const struct gpu_list *gpus, double max_age_seconds,
                   struct error *error);
