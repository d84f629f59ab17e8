/* The job that pruning has begun to delete, which readers must not show. For the rest of `storage/`
 * only. */
#pragma once

#include "storage/storage.h"

#define PARTLY_PRUNED_COUNTER "partly_pruned_job"

/* Its id, as an SQL expression. It is 0 or NULL if there is none. */
#define PARTLY_PRUNED_JOB "(SELECT value FROM counters WHERE name = '" PARTLY_PRUNED_COUNTER "')"

/* `id` is 0 if there is none. */
bool prune_get_partial_job(struct storage *storage, int64_t *id, struct error *error);
