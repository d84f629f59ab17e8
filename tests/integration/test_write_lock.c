/* Other writes proceed during the work that a large job causes. */
#include "common/array.h"
#include "tests/support/checkups.h"
#include "tests/support/large_jobs.h"
#include "tests/support/sockets.h"

#include <math.h>
#include <sqlite3.h>

enum {
    RESULT_COUNT = 8192 /* a count at which the results of one problem are ranked */
};

#define LONG_CALL JSON({"workload": "gemm", "n": 8, "variant": "long_call", "max_seconds": 0.001})

/* Job 1 is paused after `result_count` results. Job 2 runs until `release` is steered. */
static struct daemon *start_with_paused_job(const char *request, size_t result_count) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    const struct new_job urgent = {.request = LONG_CALL, .outline = "{\"a\":1}", .urgent = true};
    assert_succeeds(
        queue_pause(storage, plant_begin(storage, request, result_count, NULL), &error));
    assert_succeeds(queue_add(storage, &urgent, 1, &(int64_t){0}, &error));
    storage_close(storage);
    struct daemon *daemon =
        daemon_start(&(struct daemon_options){.program = DAEMON_TEST, .directory = directory});
    wait_until(daemon_marked(daemon, "entered"));
    return daemon;
}

static bool is_true_in_database(const struct daemon *daemon, const char *condition) {
    return strcmp(database_query(daemon->database, format("SELECT %s", condition)), "1") == 0;
}

/* Writes until the SQL `condition` is true, and checks that no write waited for most of that work.
 * Work is measured in the daemon's CPU time, which load on the machine does not stretch. Deleting
 * an absent hold takes the write lock but syncs nothing, so a slow disk does not count either. */
static void assert_writes_proceed_until(const struct daemon *daemon, const char *condition) {
    double start_seconds = daemon_cpu_seconds(daemon), longest_seconds = 0, last = start_seconds;
    do {
        hold_release(daemon, "absent");
        double now = daemon_cpu_seconds(daemon);
        longest_seconds = fmax(longest_seconds, now - last);
        last = now;
        clock_sleep(0.01);
    } while (!is_true_in_database(daemon, condition));
    ck_assert_double_lt(longest_seconds, (daemon_cpu_seconds(daemon) - start_seconds) / 2);
}

#define JOB_ENDED "ended_at IS NOT NULL FROM jobs WHERE id = 1"

START_TEST(writes_proceed_while_a_large_job_ends) {
    struct daemon *daemon =
        start_with_paused_job(large_job_request("m", RESULT_COUNT), RESULT_COUNT);
    daemon_steer(daemon, "release", 1);
    assert_writes_proceed_until(daemon, JOB_ENDED);
    const cJSON *job = http_get(daemon, "/v1/jobs/1?results=false")->json;
    assert_job_done(job);
    ck_assert_int_eq(json_length(job, "summary.problems"), RESULT_COUNT);
}
END_TEST

START_TEST(writes_proceed_while_a_large_paused_job_is_cancelled) {
    struct daemon *daemon =
        start_with_paused_job(large_job_request("m", RESULT_COUNT), RESULT_COUNT);
    int client = socket_send(daemon, format("POST /v1/jobs/1/cancel HTTP/1.1\r\nHost: localhost\r\n"
                                            "Authorization: Bearer %s\r\n\r\n",
                                            daemon->token));
    assert_writes_proceed_until(daemon, JOB_ENDED);
    assert_contains(socket_receive(client), " 200 OK");
    ck_assert_str_eq(job_state(daemon, 1), "cancelled");
    daemon_kill(daemon);
}
END_TEST

/* The last step keeps the job running, so that its end is not measured. */
START_TEST(writes_proceed_while_many_results_of_one_problem_are_ranked) {
    const char *request =
        format("{\"steps\":[%s,%s]}", large_job_request("seed", RESULT_COUNT),
               JSON({"workload": "gemm", "n": 8, "variant": "cpu_loop", "sustain": 600}));
    struct daemon *daemon = start_with_paused_job(request, RESULT_COUNT - 1);
    daemon_steer(daemon, "release", 1);
    /* Job 2 stores one result first. */
    assert_writes_proceed_until(
        daemon, format("speedup IS NOT NULL FROM results WHERE id = %d", RESULT_COUNT + 1));
    daemon_kill(daemon);
}
END_TEST

/* The trigger never returns from the third chunk, so the kill finds two chunks committed. */
START_TEST(a_job_keeps_its_results_and_summary_after_a_kill_during_staging) {
    enum {
        STAGED_RESULT_COUNT = 2000
    };
    struct daemon *daemon =
        start_with_paused_job(large_job_request("m", STAGED_RESULT_COUNT), STAGED_RESULT_COUNT);
    database_query(
        daemon->database,
        "CREATE TRIGGER stall BEFORE INSERT ON summary_chunks"
        " WHEN (SELECT count(*) FROM summary_chunks) = 2 BEGIN SELECT count(*) FROM"
        " (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n); END");
    daemon_steer(daemon, "release", 1);
    wait_until(is_true_in_database(daemon, "count(*) = 2 FROM summary_chunks"));
    ck_assert(json_is_null(http_get(daemon, "/v1/jobs/1?results=false")->json, "summary"));
    daemon_kill(daemon);
    database_query(daemon->database, "DROP TRIGGER stall");
    daemon_restart(daemon);
    const cJSON *job = job_get(daemon, 1);
    assert_job_failed(job, "interrupted");
    assert_job_has_results(job, STAGED_RESULT_COUNT);
    ck_assert_int_eq(json_length(job, "summary.problems"), STAGED_RESULT_COUNT);
    ck_assert_str_eq(database_query(daemon->database, "PRAGMA integrity_check"), "ok");
}
END_TEST

/* Job 1 is large, and is due for pruning once the job that this returns in is released. */
static struct daemon *start_before_pruning(void) {
    static const char *const arguments[] = {"--max-db-size", "1MiB", NULL};
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_job(storage, large_job_request("m", RESULT_COUNT), NULL);
    storage_close(storage);
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .program = DAEMON_TEST, .directory = directory, .arguments = arguments});
    job_enter_fault(daemon, "long_call");
    return daemon;
}

START_TEST(writes_proceed_while_a_large_job_is_pruned) {
    struct daemon *daemon = start_before_pruning();
    daemon_steer(daemon, "release", 1);
    assert_writes_proceed_until(daemon, "min(id) > 1 FROM jobs");
    wait_until(strstr(daemon_log(daemon), "pruned the oldest jobs: 1"));
    ck_assert(is_true_in_database(daemon, "count(*) = 0 FROM summary_chunks"));
    ck_assert_double_le(file_size_bytes(daemon->database), 1 << 20);
}
END_TEST

/* The trigger fails a deletion partway through the job, as a crash would interrupt it. */
START_TEST(a_partly_pruned_job_is_hidden_and_its_pruning_resumes) {
    struct daemon *daemon = start_before_pruning();
    database_query(daemon->database, "CREATE TRIGGER fault BEFORE DELETE ON results"
                                     " WHEN old.id = 1000 BEGIN SELECT RAISE(FAIL, 'fault'); END");
    const char *chunk_count =
        database_query(daemon->database, "SELECT count(*) FROM summary_chunks");
    daemon_steer(daemon, "release", 1);
    wait_until(strstr(daemon_log(daemon), "cannot prune"));
    ck_assert(
        is_true_in_database(daemon, "count(*) BETWEEN 1 AND 8000 FROM results WHERE job = 1"));
    ck_assert(is_true_in_database(
        daemon, format("count(*) BETWEEN 1 AND %s - 1 FROM summary_chunks", chunk_count)));
    http_expect(http_get(daemon, "/v1/jobs/1"), 404);
    http_expect(http_get(daemon, "/v1/results/5000"), 404);
    http_expect(http_get(daemon, "/v1/compare?a=1&b=2"), 404);
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 1);
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/results")->json, "items"), 3);
    daemon_kill(daemon);
    database_query(daemon->database, "DROP TRIGGER fault");
    daemon->options.arguments = NULL;
    daemon_restart(daemon);
    wait_until(is_true_in_database(daemon, "min(id) > 1 FROM jobs"));
    ck_assert(is_true_in_database(daemon, "count(*) = 3 FROM results"));
}
END_TEST

/* Each write waits 5 s for the lock. In sequence, the last of these would take a minute. */
START_TEST(writes_wait_concurrently_for_the_lock_of_another_program) {
    struct daemon *daemon = daemon_start(NULL);
    sqlite3 *other = NULL;
    ck_assert_int_eq(sqlite3_open(daemon->database, &other), SQLITE_OK);
    sqlite3_busy_timeout(other, 60000);
    ck_assert_int_eq(sqlite3_exec(other, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    int clients[12];
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        clients[i] = socket_send(daemon, format("DELETE /v1/holds/a HTTP/1.1\r\nHost: localhost\r\n"
                                                "Authorization: Bearer %s\r\n\r\n",
                                                daemon->token));
    double deadline = clock_seconds() + 30;
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++) {
        assert_contains(socket_receive(clients[i]), " 429 ");
        ck_assert_double_lt(clock_seconds(), deadline);
    }
    sqlite3_close(other);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("write_lock");
    TCase *analysis = suite_case(suite, "analysis");
    tcase_add_test(analysis, writes_proceed_while_a_large_job_ends);
    tcase_add_test(analysis, writes_proceed_while_a_large_paused_job_is_cancelled);
    tcase_add_test(analysis, writes_proceed_while_many_results_of_one_problem_are_ranked);
    tcase_add_test(analysis, a_job_keeps_its_results_and_summary_after_a_kill_during_staging);
    TCase *pruning = suite_case(suite, "pruning");
    tcase_add_test(pruning, writes_proceed_while_a_large_job_is_pruned);
    tcase_add_test(pruning, a_partly_pruned_job_is_hidden_and_its_pruning_resumes);
    TCase *locked = suite_case(suite, "locked");
    tcase_add_test(locked, writes_wait_concurrently_for_the_lock_of_another_program);
    return suite;
}
