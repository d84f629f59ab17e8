#include "storage/filter.h"
#include "storage/prune.h"

#define RESULT_COLUMNS "id, job, series, speedup, document"

enum {
    TESTED_PER_ROW = 4
};

static void visit_row(const struct query *query, result_visitor *visit, void *context) {
    struct stored_result result = {
        .id = query_integer(query, 0),
        .job = query_integer(query, 1),
        .series = query_integer(query, 2),
        .speedup = query_text(query, 3),
        .document = query_text(query, 4),
        .samples = sqlite3_column_blob(query->statement, 5),
    };
    result.sample_count = (size_t)sqlite3_column_bytes(query->statement, 5) / sizeof(double);
    visit(context, &result);
}

bool results_get(struct storage *storage, int64_t id, result_visitor *visit, void *context,
                 struct error *error) {
    struct query query = query_open(storage,
                                    "SELECT " RESULT_COLUMNS ", samples FROM results WHERE id = ?"
                                    " AND job IS NOT " PARTLY_PRUNED_JOB,
                                    VALUES(INTEGER(id)));
    bool found = query_next(&query);
    if (found)
        visit_row(&query, visit, context);
    return query_close(&query, error) && (found || not_found("result", id, error));
}

static bool names_series(const struct series_filter *filter) {
    return filter->workload || filter->variant || *filter->device;
}

static bool needs_setups(const struct result_filter *filter) {
    return names_series(&filter->of) || filter->of.params.count > 0 ||
           (filter->series && filter->by_status);
}

/* The narrowest index for the filter, or NULL. SQLite has no statistics to choose it by. Each of
 * these ends in the id, so that a page costs a step for each row and, with `seek`, a seek for each
 * setup. */
static const char *choose_index(const struct result_filter *filter, bool seek) {
    if (seek)
        return filter->by_status ? "INDEXED BY results_by_setup_and_status"
                                 : "INDEXED BY results_by_setup";
    if (filter->job)
        return filter->peers ? "INDEXED BY results_by_peers" : "INDEXED BY results_by_job";
    if (filter->series)
        return "INDEXED BY results_by_series";
    return filter->by_status ? "INDEXED BY results_by_status" : NULL;
}

static void add_setups(struct draft *draft, const struct result_filter *filter, bool seek) {
    draft_add(draft,
              seek ? " AND setup IN (SELECT id FROM setups WHERE true"
                   : " AND EXISTS (SELECT 1 FROM setups WHERE id = results.setup",
              NULL);
    if (filter->series)
        draft_add(draft, " AND series = ?", VALUES(INTEGER(filter->series)));
    if (names_series(&filter->of)) {
        draft_add(draft,
                  seek ? " AND series IN (SELECT id FROM series WHERE true"
                       : " AND EXISTS (SELECT 1 FROM series WHERE id = setups.series",
                  NULL);
        filter_series(draft, &filter->of);
        draft_add(draft, ")", NULL);
    }
    filter_params(draft, &filter->of.params, seek);
    draft_add(draft, ")", NULL);
}

/* Adds FROM and WHERE. `default_index` is used if no index suits the filter. */
static void add_source(struct draft *draft, const struct result_filter *filter, bool seek,
                       const char *default_index) {
    const char *index = choose_index(filter, seek);
    draft_add(draft, " FROM results ", NULL);
    draft_add(draft, index ? index : default_index, NULL);
    draft_add(draft, " WHERE true", NULL);
    if (filter->job)
        draft_add(draft, " AND job = ?", VALUES(INTEGER(filter->job)));
    if (filter->hidden_job)
        draft_add(draft, " AND job != ?", VALUES(INTEGER(filter->hidden_job)));
    if (filter->peers)
        draft_add(draft, " AND peers = ?", VALUES(INTEGER(filter->peers)));
    if (filter->by_status)
        draft_add(draft, " AND status = ?", VALUES(INTEGER(filter->status)));
    if (filter->since)
        draft_add(draft, " AND at >= ?", VALUES(INTEGER(filter->since)));
    if (filter->series)
        draft_add(draft, " AND series = ?", VALUES(INTEGER(filter->series)));
    if (needs_setups(filter))
        add_setups(draft, filter, seek);
}

/* All of a SELECT that follows its columns. */
static void add_page(struct draft *draft, const struct result_filter *filter,
                     const struct page *page, bool seek) {
    add_source(draft, filter, seek, "NOT INDEXED");
    draft_page(draft, page);
}

/* A broad filter matches many setups, and seeking each is slower than testing the next few results.
 * So see first whether those fill the page. */
static bool should_seek(struct storage *storage, const struct result_filter *filter,
                        struct page page, bool *seek, struct error *error) {
    *seek = needs_setups(filter) && !filter->job;
    if (!*seek || !page.limit)
        return true;
    int64_t lowest, highest, matches;
    if (!query_run(storage, "SELECT min(id) FROM results WHERE id > ?", VALUES(INTEGER(page.after)),
                   &lowest, error) ||
        !query_run(storage, "SELECT max(id) FROM results WHERE id < ?",
                   VALUES(INTEGER(page.before ? page.before : INT64_MAX)), &highest, error))
        return false;
    int64_t span = TESTED_PER_ROW * page.limit;
    if (highest - lowest < span || !lowest) {
        *seek = false;
        return true;
    }
    page.after = page.oldest_first ? page.after : highest - span;
    page.before = page.oldest_first ? lowest + span : page.before;
    struct draft draft = {0};
    draft_add(&draft, "SELECT count(*) FROM (SELECT id", NULL);
    add_page(&draft, filter, &page, false);
    draft_add(&draft, ")", NULL);
    bool counted = query_run(storage, draft.sql, draft.values, &matches, error);
    *seek = matches < page.limit;
    return counted;
}

static bool visit_page(struct storage *storage, const struct result_filter *filter,
                       const struct page *page, result_visitor *visit, void *context,
                       struct error *error) {
    struct page bounds = *page;
    if (!filter_since(storage, filter->since, &bounds.after, error))
        return false;
    bounds.after = bounds.after > page->after ? bounds.after : page->after;
    bool seek;
    if (!should_seek(storage, filter, bounds, &seek, error))
        return false;
    struct draft draft = {0};
    draft_add(&draft, "SELECT " RESULT_COLUMNS ", NULL", NULL);
    /* Seeking sorts what it finds, so it takes ids first, and then only the page's documents. */
    if (seek)
        draft_add(&draft, " FROM results WHERE id IN (SELECT id", NULL);
    add_page(&draft, filter, &bounds, seek);
    if (seek)
        draft_add(&draft, page->oldest_first ? ") ORDER BY id" : ") ORDER BY id DESC", NULL);
    struct query query = query_open(storage, draft.sql, draft.values);
    while (query_next(&query))
        visit_row(&query, visit, context);
    return query_close(&query, error);
}

/* Adding the condition only while it is needed keeps the indexes covering. */
static bool hide_pruned_job(struct storage *storage, struct result_filter *filter,
                            struct error *error) {
    return prune_get_partial_job(storage, &filter->hidden_job, error);
}

bool results_list(struct storage *storage, const struct result_filter *filter,
                  const struct page *page, result_visitor *visit, void *context,
                  struct error *error) {
    struct result_filter visible = *filter;
    bool listed = storage_begin_read(storage, error) && hide_pruned_job(storage, &visible, error) &&
                  visit_page(storage, &visible, page, visit, context, error);
    storage_end_read(storage);
    return listed;
}

bool results_count(struct storage *storage, const struct result_filter *filter,
                   const struct page *page, struct list_extent *extent, struct error *error) {
    struct result_filter visible = *filter;
    if (!hide_pruned_job(storage, &visible, error))
        return false;
    struct draft draft = {0};
    draft_add(&draft, "SELECT " EXTENT_COLUMNS, NULL);
    /* This index has `at` and `job`, without the documents that make the table large. */
    add_source(&draft, &visible, needs_setups(filter) && !filter->job,
               "INDEXED BY results_by_series");
    draft_bounds(&draft, page);
    return query_extent(storage, &draft, extent, error);
}
