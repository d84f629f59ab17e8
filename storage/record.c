#include "storage/query.h"
#include "storage/queue.h"
#include "storage/results.h"

/* Looking first keeps AUTOINCREMENT from spending an id on every repeat. */
static bool find_or_add(struct storage *storage, const char *find, const char *add,
                        const struct value *values, int64_t *id, struct error *error) {
    return query_run(storage, find, values, id, error) &&
           (*id || query_run(storage, add, values, id, error));
}

static bool find_series(struct storage *storage, const struct new_result *result, int64_t *id,
                        struct error *error) {
    return find_or_add(storage,
                       "SELECT id FROM series"
                       " WHERE (workload, variant, device, method, params) = (?, ?, ?, ?, ?)",
                       "INSERT INTO series (workload, variant, device, method, params)"
                       " VALUES (?, ?, ?, ?, ?) RETURNING id",
                       VALUES(TEXT(result->workload), TEXT(result->variant), TEXT(result->device),
                              INTEGER(result->method), TEXT(result->series_params)),
                       id, error);
}

static bool insert(struct storage *storage, const struct new_result *result, int64_t series,
                   int64_t *id, struct error *error) {
    const struct measurement *measurement = result->measurement;
    int64_t setup, software;
    return find_or_add(storage, "SELECT id FROM setups WHERE series = ? AND params = ?",
                       "INSERT INTO setups (series, params) VALUES (?, ?) RETURNING id",
                       VALUES(INTEGER(series), TEXT(result->params)), &setup, error) &&
           find_or_add(storage, "SELECT id FROM software WHERE versions = ?",
                       "INSERT INTO software (versions) VALUES (?) RETURNING id",
                       VALUES(TEXT(result->software)), &software, error) &&
           query_run(
               storage,
               "INSERT INTO results (at, watermark, job, peers, series, setup, software, status,"
               "  flags, seconds, gflops, gbps, document, samples)"
               " VALUES (?1, max(?1, coalesce((SELECT max(watermark) FROM results), 0)),"
               "  ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
               VALUES(INTEGER(result->at), INTEGER(result->job), INTEGER(result->peers),
                      INTEGER(series), INTEGER(setup), INTEGER(software),
                      INTEGER(measurement->status), INTEGER(measurement->flags),
                      REAL(measurement->seconds.median), REAL(measurement->gflops),
                      REAL(measurement->gbps), TEXT(result->document),
                      BLOB(measurement->samples, measurement->seconds.count * sizeof(double))),
               id, error);
}

static bool count_in_job(struct storage *storage, const struct new_result *result,
                         struct error *error) {
    enum result_status status = result->measurement->status;
    return query_run(storage,
                     "UPDATE jobs SET total = ?, ok = ok + ?, skipped = skipped + ?,"
                     " wrong = wrong + ?, error = error + ? WHERE id = ?",
                     VALUES(INTEGER(result->job_total), INTEGER(status == RESULT_OK),
                            INTEGER(status == RESULT_SKIPPED), INTEGER(status == RESULT_WRONG),
                            INTEGER(status == RESULT_ERROR), INTEGER(result->job)),
                     NULL, error);
}

/* A headline follows the series that has been fastest, and shows its latest result: so a smaller
 * problem cannot displace it, while a device that has slowed down shows. A series also gives way
 * once its variant is measured by a newer method. */
static bool offer_headline(struct storage *storage, const struct new_result *result, int64_t series,
                           int64_t id, struct error *error) {
    return query_run(storage,
                     "INSERT INTO headlines VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                     "  best = iif(series = excluded.series, max(best, excluded.best),"
                     "   excluded.best),"
                     "  series = excluded.series, result = excluded.result"
                     " WHERE series = excluded.series OR excluded.best > best OR EXISTS (SELECT 1"
                     "  FROM series WHERE id = headlines.series AND workload = ? AND variant = ?"
                     "   AND method < ?)",
                     VALUES(TEXT(result->device), TEXT(result->headline.label),
                            INTEGER(result->headline.sustained),
                            INTEGER(result->headline.rate_kind), REAL(result->headline.rate),
                            INTEGER(series), INTEGER(id), TEXT(result->workload),
                            TEXT(result->variant), INTEGER(result->first_method)),
                     NULL, error);
}

bool results_add(struct storage *storage, const struct new_result *result, int64_t *peer_count,
                 struct error *error) {
    int64_t series, id;
    return queue_require_running(storage, result->job, error) &&
           find_series(storage, result, &series, error) &&
           insert(storage, result, series, &id, error) && count_in_job(storage, result, error) &&
           (!*result->headline.label || offer_headline(storage, result, series, id, error)) &&
           query_run(storage, "SELECT count(*) FROM results WHERE job = ? AND peers = ?",
                     VALUES(INTEGER(result->job), INTEGER(result->peers)), peer_count, error);
}

bool results_set_speedup(struct storage *storage, int64_t id, const char *speedup,
                         struct error *error) {
    return query_run(storage, "UPDATE results SET speedup = ?1 WHERE id = ? AND speedup IS NOT ?1",
                     VALUES(TEXT(speedup), INTEGER(id)), NULL, error);
}
