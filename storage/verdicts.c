#include "storage/verdicts.h"

#include "storage/query.h"

#define VERDICT_COLUMNS "status, at, job, reason, driver_version, checks, readings"

bool verdicts_put(struct storage *storage, const struct stored_verdict *verdict,
                  struct error *error) {
    return query_write(
        storage,
        "REPLACE INTO verdicts (device, " VERDICT_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(TEXT(verdict->device), INTEGER(verdict->status), INTEGER(verdict->at),
               INTEGER(verdict->job), TEXT(verdict->reason), TEXT(verdict->driver_version),
               TEXT(verdict->checks), TEXT(verdict->readings)),
        NULL, error);
}

static struct stored_verdict read_verdict(const struct query *query) {
    return (struct stored_verdict){
        .device = query_text(query, 0),
        .status = (int)query_integer(query, 1),
        .at = query_integer(query, 2),
        .job = query_integer(query, 3),
        .reason = query_text(query, 4),
        .driver_version = query_text(query, 5),
        .checks = query_text(query, 6),
        .readings = query_text(query, 7),
    };
}

bool verdicts_get(struct storage *storage, const char *uuid,
                  void (*visit)(void *context, const struct stored_verdict *verdict), void *context,
                  struct error *error) {
    struct query query =
        query_open(storage, "SELECT device, " VERDICT_COLUMNS " FROM verdicts WHERE device = ?",
                   VALUES(TEXT(uuid)));
    if (query_next(&query)) {
        struct stored_verdict verdict = read_verdict(&query);
        visit(context, &verdict);
    }
    return query_close(&query, error);
}

bool verdicts_list(struct storage *storage,
                   void (*visit)(void *context, const struct judged_gpu *gpu), void *context,
                   struct error *error) {
    struct query query =
        query_open(storage,
                   "SELECT uuid, " VERDICT_COLUMNS ", json_extract(document, '$.index') AS number,"
                   " json_extract(document, '$.name'), json_extract(document, '$.pci_address')"
                   " FROM devices LEFT JOIN verdicts ON device = uuid ORDER BY number, uuid",
                   NULL);
    while (query_next(&query))
        visit(context, &(struct judged_gpu){(int)query_integer(&query, 8), query_text(&query, 9),
                                            query_text(&query, 10), read_verdict(&query)});
    return query_close(&query, error);
}
