/* The GPUs on which this process may have a context, and the holds that keep it off them. Only a
 * restart in place gives one up. */
#pragma once

#include "storage/storage.h"

/* Fails with ERROR_HELD. */
bool occupancy_check_free(struct storage *storage, const char *uuid, struct error *error);

/* For the worker, before each use of a GPU. Fails with ERROR_HELD. */
bool occupancy_take(struct storage *storage, const char *uuid, struct error *error);

/* Any thread may call these two. */
bool occupancy_includes(const char *uuid);

/* After a hold is stored: evicts the worker if that is on one of these GPUs. */
void occupancy_respect_holds(struct storage *storage);
