/* Results as tables, one for each workload, laid out from the catalog. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

/* `summary`, which may be NULL, says which are the fastest. A `listing` spans jobs, so each result
 * has a row that says which it is; otherwise variants that could not run at all share a line. */
void results_print(const cJSON *results, const cJSON *catalog, const cJSON *summary, bool listing);
