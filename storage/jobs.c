#include "storage/jobs.h"

#include "storage/prune.h"
#include "storage/query.h"

#define NOT_PRUNED "id IS NOT " PARTLY_PRUNED_JOB

#define JOB_COLUMNS                                                                                \
    "id, state, submitted_at, started_at, ended_at, total, ok, skipped, wrong, error,"             \
    " error_code, error_detail, summary_text, outline"

/* jobs_get() selects a job's texts with its row only within these limits. */
enum {
    INLINE_RESULT_COUNT_MAX = 64,
    INLINE_REQUEST_LENGTH_MAX = 64 << 10,
};

static void visit_row(const struct query *query, job_visitor *visit, void *context) {
    visit(context, &(struct stored_job){
                       .id = query_integer(query, 0),
                       .state = (enum job_state)query_integer(query, 1),
                       .submitted_at = query_integer(query, 2),
                       .started_at = query_integer(query, 3),
                       .ended_at = query_integer(query, 4),
                       .total = query_integer(query, 5),
                       .ok = query_integer(query, 6),
                       .skipped = query_integer(query, 7),
                       .wrong = query_integer(query, 8),
                       .error = query_integer(query, 9),
                       .error_code = query_text(query, 10),
                       .error_detail = query_text(query, 11),
                       .summary_text = query_text(query, 12),
                       .outline = query_text(query, 13),
                       .has_summary = query_integer(query, 14) != 0,
                       .request = query_text(query, 15),
                       .summary = query_text(query, 16),
                   });
}

bool jobs_state(struct storage *storage, int64_t id, enum job_state *state, struct error *error) {
    struct query query = query_open(storage, "SELECT state FROM jobs WHERE id = ? AND " NOT_PRUNED,
                                    VALUES(INTEGER(id)));
    bool found = query_next(&query);
    *state = found ? (enum job_state)query_integer(&query, 0) : JOB_QUEUED;
    return query_close(&query, error) && (found || not_found("job", id, error));
}

bool jobs_require(struct storage *storage, int64_t id, struct error *error) {
    return jobs_state(storage, id, &(enum job_state){0}, error);
}

bool jobs_get(struct storage *storage, int64_t id, job_visitor *visit, void *context,
              struct error *error) {
    /* typeof() does not load the value. Selecting short texts here saves a tenth of a read. */
    struct query query = query_open(
        storage,
        "SELECT " JOB_COLUMNS ", typeof(summary) = 'text',"
        " iif(total <= ?2 AND length(request) <= ?3, request, NULL),"
        " iif(total <= ?2, nullif(summary, ''), NULL)"
        " FROM jobs JOIN job_texts USING (id) WHERE id = ?1 AND " NOT_PRUNED,
        VALUES(INTEGER(id), INTEGER(INLINE_RESULT_COUNT_MAX), INTEGER(INLINE_REQUEST_LENGTH_MAX)));
    bool found = query_next(&query);
    if (found)
        visit_row(&query, visit, context);
    return query_close(&query, error) && (found || not_found("job", id, error));
}

static void add_source(struct draft *draft, enum job_state state) {
    draft_add(draft, " FROM jobs WHERE " NOT_PRUNED, NULL);
    if (state != JOB_STATE_COUNT)
        draft_add(draft, " AND state = ?", VALUES(INTEGER(state)));
}

bool jobs_count(struct storage *storage, enum job_state state, const struct page *page,
                struct list_extent *extent, struct error *error) {
    struct draft draft = {0};
    draft_add(&draft, "SELECT " EXTENT_COLUMNS, NULL);
    add_source(&draft, state);
    draft_bounds(&draft, page);
    return query_extent(storage, &draft, extent, error);
}

bool jobs_list(struct storage *storage, enum job_state state, const struct page *page,
               job_visitor *visit, void *context, struct error *error) {
    struct draft draft = {0};
    draft_add(&draft, "SELECT " JOB_COLUMNS ", NULL, NULL, NULL", NULL);
    add_source(&draft, state);
    draft_page(&draft, page);
    struct query query = query_open(storage, draft.sql, draft.values);
    while (query_next(&query))
        visit_row(&query, visit, context);
    return query_close(&query, error);
}
