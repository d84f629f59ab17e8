/* GPUs as last seen, and every device's headline results. */
#pragma once

#include "storage/results.h"

/* These two belong within storage_write(): all are absent but those then seen. */
bool devices_mark_absent(struct storage *storage, struct error *error);
bool devices_see(struct storage *storage, const char *uuid, const char *document,
                 struct error *error);

/* So does this. It drops the CPU's headlines that another processor gave. */
bool devices_see_cpu(struct storage *storage, const char *name, struct error *error);

/* Fails with ERROR_NOT_FOUND. Its results stay. */
bool devices_delete(struct storage *storage, const char *uuid, struct error *error);

/* The UUID of a known GPU that was not there at the last look, or "". */
bool devices_find_absent(struct storage *storage, char *uuid, size_t size, struct error *error);

struct stored_device {
    const char *document;
    bool present;
    int64_t seen_at;
};

/* Those present first, by the `index` in their documents. */
bool devices_list(struct storage *storage,
                  void (*visit)(void *context, const struct stored_device *device), void *context,
                  struct error *error);

struct stored_headline {
    const char *label;
    bool sustained;
    enum rate_kind rate_kind;
    int64_t result, series;
    const char *document; /* the result's */
};

bool devices_headlines(struct storage *storage, const char *device,
                       void (*visit)(void *context, const struct stored_headline *headline),
                       void *context, struct error *error);
