/* The files of `suites/`, built in. Each is a job, with a `note` that describes it and `steps`. */
#pragma once

#include "common/error.h"

#include <cjson/cJSON.h>

/* NULL past the last. */
const char *suite_name(size_t index);

/* Fails with ERROR_INVALID, suggesting the nearest name. */
bool suite_find(const cJSON *name, size_t *index, struct error *error);

/* The caller deletes the result. NULL: out of memory. */
cJSON *suite_load(size_t index);
