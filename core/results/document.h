/* A result as JSON. It is stored as it is shown, so that reading it needs no parsing. */
#pragma once

#include "core/plan/plan.h"
#include "storage/results.h"

#include <stdio.h>

/* All that is shown of a result but `id`, `job`, `series`, `speedup` and `samples`. */
cJSON *document_create(const struct plan_item *item, const struct measurement *measurement,
                       int64_t at);

/* Writes the whole result but its samples, without the closing brace. */
void document_write_open(FILE *out, const struct stored_result *result);

/* The same, parsed. NULL: out of memory. */
cJSON *document_parse(const struct stored_result *result);

/* The results that match, oldest first, as an array that the caller deletes. NULL on failure. */
cJSON *document_load_all(struct storage *storage, const struct result_filter *filter,
                         struct error *error);
