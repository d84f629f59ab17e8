/* A long history is thinned from the table `stretches`, which has already summed up each 32 of its
 * results. Those before the first whole stretch in the range are read one by one. */
#include "storage/history.h"

#include "storage/filter.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STRETCH_RESULTS = 32, /* as in the schema */
    POINTS_PER_BUCKET = 3,
};

/* A result id of 0 is none. */
struct stretch {
    int64_t first, last, count, failed, slowest, fastest;
    double slowest_seconds, fastest_seconds;
};

struct thinning {
    int64_t total, bucket_count, seen;
    struct stretch *buckets;
};

static void merge(struct stretch *bucket, const struct stretch *next) {
    if (bucket->count == 0) {
        *bucket = *next;
        return;
    }
    bucket->last = next->last;
    bucket->count += next->count;
    bucket->failed = bucket->failed ? bucket->failed : next->failed;
    if (!bucket->slowest || next->slowest_seconds > bucket->slowest_seconds) {
        bucket->slowest = next->slowest;
        bucket->slowest_seconds = next->slowest_seconds;
    }
    if (!bucket->fastest || next->fastest_seconds < bucket->fastest_seconds) {
        bucket->fastest = next->fastest;
        bucket->fastest_seconds = next->fastest_seconds;
    }
}

static bool fill_buckets(struct thinning *thinning, struct query query, struct error *error) {
    while (thinning->seen < thinning->total && query_next(&query)) {
        struct stretch next = {query_integer(&query, 0), query_integer(&query, 1),
                               query_integer(&query, 2), query_integer(&query, 3),
                               query_integer(&query, 4), query_integer(&query, 5),
                               query_real(&query, 6),    query_real(&query, 7)};
        merge(&thinning->buckets[thinning->seen * thinning->bucket_count / thinning->total], &next);
        thinning->seen += next.count;
    }
    return query_close(&query, error);
}

#define RESULTS_BETWEEN                                                                            \
    " FROM results INDEXED BY results_by_series"                                                   \
    " WHERE series = ? AND id > ? AND id < ? AND at >= ? AND status != 1"

#define STRETCHES_AFTER " FROM stretches WHERE series = ?1 AND first > ?2"

/* Result ids. The range has none up to `after`. From `boundary` on, it has whole stretches. */
struct id_bounds {
    int64_t after, boundary;
};

/* The newest result after `after` that is older than the range, or else `after`. There is one only
 * if the clock was once set back. */
static bool find_last_excluded(struct storage *storage, const struct history_range *range,
                               int64_t after, int64_t *id, struct error *error) {
    bool found =
        query_run(storage,
                  "SELECT id FROM results INDEXED BY results_before_watermark"
                  " WHERE series = ? AND id > ? AND at < ? AND at < watermark"
                  " ORDER BY id DESC LIMIT 1",
                  VALUES(INTEGER(range->series), INTEGER(after), INTEGER(range->since)), id, error);
    *id = *id ? *id : after;
    return found;
}

/* Sets `bounds->boundary`. All stretches but the last are full. */
static bool count_range(struct storage *storage, const struct history_range *range,
                        struct id_bounds *bounds, int64_t *total, struct error *error) {
    int64_t last_excluded = bounds->after, loose;
    if (range->since && !find_last_excluded(storage, range, bounds->after, &last_excluded, error))
        return false;
    struct query query = query_open(
        storage,
        "SELECT (SELECT min(first)" STRETCHES_AFTER "),"
        " count + ?3 * (SELECT count(*) - 1" STRETCHES_AFTER ")" STRETCHES_AFTER
        " ORDER BY first DESC LIMIT 1",
        VALUES(INTEGER(range->series), INTEGER(last_excluded), INTEGER(STRETCH_RESULTS)));
    int64_t summed = query_next(&query) ? query_integer(&query, 1) : 0;
    bounds->boundary = summed ? query_integer(&query, 0) : INT64_MAX;
    if (!query_close(&query, error) ||
        !query_run(storage, "SELECT count(*)" RESULTS_BETWEEN,
                   VALUES(INTEGER(range->series), INTEGER(bounds->after), INTEGER(bounds->boundary),
                          INTEGER(range->since)),
                   &loose, error))
        return false;
    *total = summed + loose;
    return true;
}

static bool thin(struct storage *storage, const struct history_range *range,
                 struct id_bounds bounds, struct thinning *thinning, struct error *error) {
    if (thinning->total < thinning->bucket_count * STRETCH_RESULTS)
        bounds.boundary = INT64_MAX;
    return fill_buckets(thinning,
                        query_open(storage,
                                   "SELECT id, id, 1, iif(status, id, 0), iif(status, 0, id),"
                                   " iif(status, 0, id), seconds, seconds" RESULTS_BETWEEN
                                   " ORDER BY id",
                                   VALUES(INTEGER(range->series), INTEGER(bounds.after),
                                          INTEGER(bounds.boundary), INTEGER(range->since))),
                        error) &&
           fill_buckets(thinning,
                        query_open(storage,
                                   "SELECT first, last, count, failed, slowest, fastest,"
                                   " slowest_seconds, fastest_seconds FROM stretches"
                                   " WHERE series = ? AND first >= ? ORDER BY first",
                                   VALUES(INTEGER(range->series), INTEGER(bounds.boundary))),
                        error);
}

/* A JSON array, which the caller frees. It has zeros and repeats, which select nothing more. */
static char *chosen_ids(const struct thinning *thinning) {
    char *ids = NULL;
    size_t size_bytes;
    FILE *out = open_memstream(&ids, &size_bytes);
    if (!out)
        return NULL;
    int64_t last = 0;
    fprintf(out, "[%" PRId64, thinning->buckets[0].first);
    for (const struct stretch *bucket = thinning->buckets;
         bucket < thinning->buckets + thinning->bucket_count; bucket++) {
        fprintf(out, ",%" PRId64 ",%" PRId64 ",%" PRId64, bucket->failed, bucket->slowest,
                bucket->fastest);
        last = bucket->count ? bucket->last : last;
    }
    fprintf(out, ",%" PRId64 "]", last);
    if (fclose(out) == 0)
        return ids;
    free(ids);
    return NULL;
}

bool history_points(struct storage *storage, const struct history_range *range, int64_t *count,
                    void (*visit)(void *context, const struct point *point), void *context,
                    struct error *error) {
    struct id_bounds bounds;
    if (!filter_since(storage, range->since, &bounds.after, error) ||
        !count_range(storage, range, &bounds, count, error))
        return false;
    if (*count == 0)
        return true;
    struct thinning thinning = {.total = *count,
                                .bucket_count = *count <= range->max_points
                                                    ? *count
                                                    : (range->max_points - 2) / POINTS_PER_BUCKET};
    thinning.buckets = calloc((size_t)thinning.bucket_count, sizeof *thinning.buckets);
    if (!thinning.buckets)
        return error_out_of_memory(error);
    char *ids = NULL;
    bool visited = thin(storage, range, bounds, &thinning, error);
    if (visited) {
        ids = chosen_ids(&thinning);
        visited = ids ? series_points(storage, range->series, ids, visit, context, error)
                      : error_out_of_memory(error);
    }
    free(ids);
    free(thinning.buckets);
    return visited;
}

bool history_marks(struct storage *storage, const struct history_range *range,
                   void (*visit)(void *context, const struct mark *mark), void *context,
                   struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT result, at, (SELECT versions FROM software WHERE id = software_before),"
                   " (SELECT versions FROM software WHERE id = software_after)"
                   " FROM (SELECT * FROM marks WHERE series = ? ORDER BY result DESC LIMIT 200)"
                   " WHERE at >= ? ORDER BY result",
                   VALUES(INTEGER(range->series), INTEGER(range->since)));
    while (query_next(&query))
        visit(context, &(struct mark){query_integer(&query, 0), query_integer(&query, 1),
                                      query_text(&query, 2), query_text(&query, 3)});
    return query_close(&query, error);
}
