/* The part of a query that picks series: `workload`, `variant`, `device` and any parameter. */
#pragma once

#include "api/http/exchange.h"
#include "storage/results.h"

enum {
    FILTER_NAMES_MAX = VARIANTS_MAX /* of workloads, of variants, and of parameters */
};

/* Spells each value as results spell it. Fails with ERROR_INVALID. */
bool filter_read(const struct exchange *exchange, struct series_filter *filter,
                 struct error *error);

/* The names of all workloads' parameters, each once, and then NULL. */
const char *filter_param_name(size_t index);
