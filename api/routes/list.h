/* A list of any length, as JSON or CSV, in constant memory: it is read a batch at a time as the
 * client takes it, and no transaction stays open in between.
 *
 * Pruning can therefore delete rows that have yet to be sent. A list of several batches counts
 * its rows in the snapshot of the first, and fails the transfer if fewer arrive. A page's `next`
 * names the row that follows, and is refused once that row has been pruned. */
#pragma once

#include "api/http/exchange.h"
#include "storage/queue.h"
#include "storage/results.h"

struct list {
    struct storage *storage;
    FILE *out;
    /* Reads `page` from the storage, calling list_take() for each row. */
    bool (*read)(struct list *list, struct error *error);
    /* These two are NULL if the rows are never pruned. `require_row` fails with ERROR_NOT_FOUND. */
    bool (*count)(const struct list *list, struct list_extent *extent, struct error *error);
    bool (*require_row)(struct storage *storage, int64_t id, struct error *error);
    enum job_state state;
    struct result_filter filter;
    int64_t act; /* of baselines */
    bool csv;
    bool nested; /* it is the last member of an object, and not a page */
    bool failed; /* set by whoever could not write a row */

    struct page page;
    int64_t wanted, written; /* rows in all; `wanted` 0: every one */
    int64_t expected_count;  /* with fewer rows than this, some have been pruned; 0: not counted */
    int64_t batch_rows, batch_end, last_id;
    int64_t next_id; /* the row after the batch; 0: there is none */
};

/* A list that belongs to the exchange. NULL: out of memory. */
struct list *list_create(struct exchange *exchange, bool (*read)(struct list *, struct error *),
                         struct error *error);

/* Reads `limit`, `after`, `before` and `format`, and opens the page. `name` names a CSV file. */
bool list_open_page(struct exchange *exchange, const char *name, struct error *error);

/* Writes the first batch, and arranges for the rest. */
bool list_write(struct exchange *exchange, struct error *error);

/* Whether to write the row with this id, which is then the caller's next step. */
bool list_take(struct list *list, int64_t id);
