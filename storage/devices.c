#include "storage/devices.h"

#include "common/clock.h"
#include "storage/query.h"

#include <stdio.h>

bool devices_mark_absent(struct storage *storage, struct error *error) {
    return query_run(storage, "UPDATE devices SET present = 0 WHERE present", NULL, NULL, error);
}

bool devices_see(struct storage *storage, const char *uuid, const char *document,
                 struct error *error) {
    return query_run(storage, "REPLACE INTO devices VALUES (?, 1, ?, ?)",
                     VALUES(TEXT(uuid), INTEGER(clock_unix_milliseconds()), TEXT(document)), NULL,
                     error);
}

bool devices_see_cpu(struct storage *storage, const char *name, struct error *error) {
    return query_run(storage,
                     "DELETE FROM headlines WHERE device = 'cpu' AND ? <> (SELECT"
                     " json_extract(document, '$.environment.cpu') FROM results WHERE id = result)",
                     VALUES(TEXT(name)), NULL, error);
}

bool devices_delete(struct storage *storage, const char *uuid, struct error *error) {
    int64_t deleted;
    return query_write(storage, "DELETE FROM devices WHERE uuid = ? COLLATE NOCASE RETURNING 1",
                       VALUES(TEXT(uuid)), &deleted, error) &&
           (deleted || error_set(error, ERROR_NOT_FOUND,
                                 "no known GPU has this UUID; /v1/status lists those that are"));
}

bool devices_find_absent(struct storage *storage, char *uuid, size_t size, struct error *error) {
    struct query query =
        query_open(storage, "SELECT uuid FROM devices WHERE NOT present LIMIT 1", NULL);
    snprintf(uuid, size, "%s", query_next(&query) ? query_text(&query, 0) : "");
    return query_close(&query, error);
}

bool devices_list(struct storage *storage,
                  void (*visit)(void *context, const struct stored_device *device), void *context,
                  struct error *error) {
    struct query query = query_open(storage,
                                    "SELECT document, present, seen_at FROM devices"
                                    " ORDER BY present DESC, json_extract(document, '$.index')",
                                    NULL);
    while (query_next(&query))
        visit(context, &(struct stored_device){query_text(&query, 0), query_integer(&query, 1) != 0,
                                               query_integer(&query, 2)});
    return query_close(&query, error);
}

bool devices_headlines(struct storage *storage, const char *device,
                       void (*visit)(void *context, const struct stored_headline *headline),
                       void *context, struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT label, sustained, rate_kind, result, headlines.series, document"
                   " FROM headlines CROSS JOIN results ON results.id = result"
                   " WHERE device = ? ORDER BY label, sustained",
                   VALUES(TEXT(device)));
    while (query_next(&query))
        visit(context, &(struct stored_headline){
                           query_text(&query, 0), query_integer(&query, 1) != 0,
                           (enum rate_kind)query_integer(&query, 2), query_integer(&query, 3),
                           query_integer(&query, 4), query_text(&query, 5)});
    return query_close(&query, error);
}
