/* A series over time: its results that were not skipped, and where its software changed. */
#pragma once

#include "storage/series.h"

struct history_range {
    int64_t series;
    int64_t since;      /* milliseconds since 1970; 0: from the start */
    int64_t max_points; /* at least 5 */
};

/* Call it within storage_begin_read(). It visits them oldest first. `count` is how many are in the
 * range. If that is more than `max_points`, it visits the first, the last and, of each stretch, the
 * slowest, the fastest and one that failed. */
bool history_points(struct storage *storage, const struct history_range *range, int64_t *count,
                    void (*visit)(void *context, const struct point *point), void *context,
                    struct error *error);

/* An `ok` result whose software differs from that of the one before it. */
struct mark {
    int64_t result, at;
    const char *before, *after; /* JSON objects */
};

/* Visits the latest 200, oldest first. */
bool history_marks(struct storage *storage, const struct history_range *range,
                   void (*visit)(void *context, const struct mark *mark), void *context,
                   struct error *error);
