#include "storage/filter.h"

void filter_series(struct draft *draft, const struct series_filter *filter) {
    if (filter->workload)
        draft_add(draft, " AND workload = ?", VALUES(TEXT(filter->workload)));
    if (filter->variant)
        draft_add(draft, " AND variant = ?", VALUES(TEXT(filter->variant)));
    if (*filter->device)
        draft_add(draft, " AND device = ? COLLATE NOCASE", VALUES(TEXT(filter->device)));
}

void filter_params(struct draft *draft, const struct facts *params, bool seek) {
    for (size_t index = 0; index < params->count; index++) {
        const struct fact *param = &params->items[index];
        draft_add(draft,
                  seek && index == 0 ? " AND setups.id IN (SELECT setup FROM setup_params"
                                       " WHERE name = ? AND value = ?)"
                                     : " AND EXISTS (SELECT 1 FROM setup_params"
                                       " WHERE name = ? AND value = ? AND setup = setups.id)",
                  VALUES(TEXT(param->name),
                         param->type == FACT_NUMBER ? REAL(param->number) : TEXT(param->text)));
    }
}

bool filter_since(struct storage *storage, int64_t since, int64_t *after, struct error *error) {
    int64_t first = 1;
    bool found = !since || query_run(storage,
                                     "SELECT id FROM results WHERE watermark >= ?"
                                     " ORDER BY watermark, id LIMIT 1",
                                     VALUES(INTEGER(since)), &first, error);
    *after = first ? first - 1 : INT64_MAX;
    return found;
}
