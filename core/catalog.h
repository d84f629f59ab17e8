/* The answer to GET /v1/catalog. Any thread may call this. */
#pragma once

#include "kernels/survey.h"

#include <cjson/cJSON.h>

/* Workloads, their parameters and variants, suites, and the limits on a job, to whose `limits`
 * object the caller may add its own. The caller deletes the result. NULL: out of memory. */
cJSON *catalog_to_json(const struct survey *survey);

const char *catalog_rate_name(enum rate_kind rate);
const char *catalog_type_name(enum param_type type);
