/* The keys of a request, other than workloads' parameters. */
#pragma once

#include "kernels/catalog.h"

#include <cjson/cJSON.h>

/* What an object of a request is. A job that is one spec has both KEYS_JOB and KEYS_SPEC. */
enum key_scope {
    KEYS_JOB = 1 << 0,
    KEYS_SPEC = 1 << 1,
};

/* The static spelling of any key or parameter, or NULL. */
const char *keys_canonical(const char *typed);

/* The parameter that describes the values of a canonical key that may be a list, or NULL. */
const struct param *keys_get_list_param(const char *key);

/* Refuses a key that belongs neither to `scopes` nor to `workload`, which may be NULL. */
bool keys_check(const cJSON *object, unsigned scopes, const struct workload *workload,
                struct error *error);

/* A key's value, or NULL if it is absent or null. */
const cJSON *keys_get(const cJSON *object, const char *key);
