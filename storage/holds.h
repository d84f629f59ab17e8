/* Holds, which keep the daemon off GPUs. One that has expired is as if deleted. */
#pragma once

#include "storage/storage.h"

enum {
    HOLD_NAME_BYTES_MAX = 64
};

struct hold {
    const char *name;
    const char *devices;            /* a JSON array of UUIDs; NULL: every GPU */
    int64_t created_at, expires_at; /* milliseconds since 1970; 0: it does not expire */
};

/* Replaces any hold of this name, but keeps its `created_at`, and fills that in. Fails with
 * ERROR_OVERLOADED if there are `max_holds` others. */
bool holds_put(struct storage *storage, struct hold *hold, int64_t max_holds, struct error *error);
bool holds_delete(struct storage *storage, const char *name, struct error *error);

bool holds_list(struct storage *storage, void (*visit)(void *context, const struct hold *hold),
                void *context, struct error *error);

/* The name of a hold on this GPU, or "" if it is free. */
bool holds_find(struct storage *storage, const char *uuid, char name[HOLD_NAME_BYTES_MAX + 1],
                struct error *error);
