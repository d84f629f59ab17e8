#include "storage/holds.h"

#include "common/clock.h"
#include "storage/query.h"

#include <inttypes.h>
#include <stdio.h>

/* A step of the wall clock must neither end a hold nor prolong it, so only a hold from an earlier
 * boot expires by that clock. IN_FORCE takes the values of CLOCKS(). */
#define IN_FORCE "(expires_at IS NULL OR iif(boot_id = ?, expires_at_uptime > ?, expires_at > ?))"
#define CLOCKS(storage)                                                                            \
    TEXT((storage)->boot_id), INTEGER(clock_uptime_milliseconds()),                                \
        INTEGER(clock_unix_milliseconds())

struct putting {
    struct storage *storage;
    struct hold *hold;
    int64_t max_holds;
};

static bool put_hold(void *context, struct error *error) {
    const struct putting *putting = context;
    struct storage *storage = putting->storage;
    struct hold *hold = putting->hold;
    int64_t now = clock_unix_milliseconds(), others;
    if (!query_run(storage, "DELETE FROM holds WHERE NOT " IN_FORCE, VALUES(CLOCKS(storage)), NULL,
                   error) ||
        !query_run(storage, "SELECT count(*) FROM holds WHERE name != ?", VALUES(TEXT(hold->name)),
                   &others, error))
        return false;
    if (others >= putting->max_holds)
        return error_set(error, ERROR_OVERLOADED,
                         "there are %" PRId64 " holds, which is the limit; /v1/holds lists them",
                         others);
    return query_run(
        storage,
        "INSERT INTO holds VALUES (?, ?, ?, nullif(?, 0), ?, ?) ON CONFLICT DO UPDATE SET"
        " devices = excluded.devices, expires_at = excluded.expires_at,"
        " boot_id = excluded.boot_id, expires_at_uptime = excluded.expires_at_uptime"
        " RETURNING created_at",
        VALUES(TEXT(hold->name), TEXT(hold->devices), INTEGER(now), INTEGER(hold->expires_at),
               TEXT(storage->boot_id),
               INTEGER(clock_uptime_milliseconds() + hold->expires_at - now)),
        &hold->created_at, error);
}

bool holds_put(struct storage *storage, struct hold *hold, int64_t max_holds, struct error *error) {
    return storage_write(storage, put_hold, &(struct putting){storage, hold, max_holds}, error);
}

bool holds_delete(struct storage *storage, const char *name, struct error *error) {
    return query_write(storage, "DELETE FROM holds WHERE name = ?", VALUES(TEXT(name)), NULL,
                       error);
}

bool holds_list(struct storage *storage, void (*visit)(void *context, const struct hold *hold),
                void *context, struct error *error) {
    struct query query = query_open(
        storage,
        "SELECT name, devices, created_at, expires_at FROM holds WHERE " IN_FORCE " ORDER BY name",
        VALUES(CLOCKS(storage)));
    while (query_next(&query))
        visit(context, &(struct hold){query_text(&query, 0), query_text(&query, 1),
                                      query_integer(&query, 2), query_integer(&query, 3)});
    return query_close(&query, error);
}

bool holds_find(struct storage *storage, const char *uuid, char name[HOLD_NAME_BYTES_MAX + 1],
                struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT name FROM holds WHERE " IN_FORCE
                   " AND (devices IS NULL OR instr(devices, json_quote(?))) LIMIT 1",
                   VALUES(CLOCKS(storage), TEXT(uuid)));
    snprintf(name, HOLD_NAME_BYTES_MAX + 1, "%s", query_next(&query) ? query_text(&query, 0) : "");
    return query_close(&query, error);
}
