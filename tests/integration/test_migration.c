/* A database of schema 1 opens whole. */
#include "common/embed.h"
#include "tests/support/checkups.h"
#include "tests/support/large_jobs.h"

EMBED_FILE(schema_1, "storage/migrations/1.sql");

/* Copies the rows into a new file of schema 1, which keeps a summary in one value. Its triggers
 * fill the tables that are not copied. */
static void copy_to_schema_1(const char *source, const char *target) {
    database_query(target, format("PRAGMA auto_vacuum = INCREMENTAL; %s", schema_1));
    database_query(
        target,
        format("PRAGMA application_id = 0x47505542; PRAGMA user_version = 1; ATTACH '%s' AS new;"
               "INSERT INTO jobs SELECT * FROM new.jobs;"
               "INSERT INTO job_texts SELECT id, request, summary || coalesce("
               " (SELECT group_concat(bytes, '') FROM new.summary_chunks WHERE job = id), '')"
               " FROM new.job_texts;"
               "INSERT INTO series (id, workload, variant, device, method, params)"
               " SELECT id, workload, variant, device, method, params FROM new.series;"
               "INSERT INTO setups SELECT * FROM new.setups;"
               "INSERT INTO software SELECT * FROM new.software;"
               "INSERT INTO results SELECT * FROM new.results;"
               "INSERT INTO devices SELECT * FROM new.devices;"
               "INSERT INTO verdicts SELECT * FROM new.verdicts;"
               "INSERT INTO baselines SELECT * FROM new.baselines;"
               "INSERT INTO baseline_runs SELECT * FROM new.baseline_runs;"
               "INSERT INTO holds VALUES ('permanent', NULL, 1, NULL), ('expired', NULL, 1, 2),"
               " ('timed', NULL, 1, 99999999999999)",
               source));
}

static void assert_same_responses(const struct daemon *migrated, const struct daemon *current,
                                  const char *const *paths) {
    for (const char *const *path = paths; *path; path++) {
        const struct http_response *response = http_get(migrated, "/v1/%s", *path);
        ck_assert_msg(response->status == 200 &&
                          strcmp(response->body, http_get(current, "/v1/%s", *path)->body) == 0,
                      "%s differs", *path);
    }
}

START_TEST(a_database_of_schema_1_gives_the_same_responses) {
    const char *directory = scratch_directory(), *old_directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_job(storage, large_job_request("m", 1000), NULL);
    plant_job(storage, large_job_request("seed", 40), NULL);
    struct daemon *current = plant_serve(storage, directory);
    copy_to_schema_1(current->database, format("%s/gpubench.db", old_directory));
    struct daemon *migrated = plant_serve(NULL, old_directory);
    ck_assert_uint_gt(http_get(migrated, "/v1/jobs/1?results=false")->body_bytes, 500000);
    assert_same_responses(migrated, current,
                          STRINGS("jobs", "jobs/1", "jobs/2", "results/7", "results?format=csv",
                                  "series", "series/2/history?since=2020-01-01&points=10",
                                  "compare?a=1&b=2"));
    const cJSON *holds = json_at(http_get(migrated, "/v1/holds")->json, "items");
    ck_assert_int_eq(cJSON_GetArraySize(holds), 2);
    ck_assert_str_eq(json_text(holds, "1.name"), "timed");
    ck_assert_int_eq(json_integer(job_run(migrated, QUICK_JOB), "id"), 3);
    ck_assert_str_eq(database_query(migrated->database, "PRAGMA integrity_check"), "ok");
}
END_TEST

static const char *print_gpu_member(const struct daemon *daemon, const char *name) {
    return json_print(json_at(health_get(daemon), "gpus.0.%s", name));
}

/* There are retired baselines, and new ones that have one of their five runs. */
START_TEST(baselines_and_verdicts_of_schema_1_are_kept) {
    const char *old_directory = scratch_directory();
    struct daemon *current = standin_start(.steering = STRINGS("paced=1"));
    assert_job_done(job_run(current, BASELINE_JOB));
    http_expect(http_post(current, "/v1/baselines", JSON({"devices": 0, "note": "new fan"})), 200);
    assert_job_done(job_run(current, HEALTH_JOB));
    copy_to_schema_1(current->database, format("%s/gpubench.db", old_directory));
    struct daemon *migrated =
        standin_start(.directory = old_directory, .steering = STRINGS("paced=1"));
    assert_same_responses(migrated, current, STRINGS("baselines", "series/1/history"));
    const char *baselines = http_get(migrated, "/v1/baselines")->body;
    assert_contains(baselines, "new fan");
    assert_contains(baselines, "\"runs\":1,");
    ck_assert_int_gt(json_length(health_get(migrated), "gpus.0.checks"), 0);
    for (const char *const *name = STRINGS("status", "measured", "checks"); *name; name++)
        ck_assert_str_eq(print_gpu_member(migrated, *name), print_gpu_member(current, *name));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("migration");
    TCase *schema = suite_case(suite, "schema_1");
    tcase_add_test(schema, a_database_of_schema_1_gives_the_same_responses);
    if (suite_has_standin())
        tcase_add_test(schema, baselines_and_verdicts_of_schema_1_are_kept);
    return suite;
}
