/* Filters as SQL, for the rest of `storage/` only. */
#pragma once

#include "storage/query.h"
#include "storage/results.h"

/* Adds " AND ..." for a row of `series`: its workload, variant and device. */
void filter_series(struct draft *draft, const struct series_filter *filter);

/* The same for a row of `setups`. `seek` finds the rows by the parameters, where otherwise each
 * row is tested. */
void filter_params(struct draft *draft, const struct facts *params, bool seek);

/* An id such that no result up to it is as late as `since`, and the next one is. Later results
 * can still be older, if the clock was set back. */
bool filter_since(struct storage *storage, int64_t since, int64_t *after, struct error *error);
