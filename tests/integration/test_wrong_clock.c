/* The wall clock is wrong for a while, and is then corrected. */
#include "core/json/json.h"
#include "tests/support/checkups.h"
#include "tests/support/large_jobs.h"
#include "tests/support/shell.h"

static struct daemon *start_daemon(const char *const *arguments) {
    return daemon_start(&(struct daemon_options){.program = DAEMON_TEST, .arguments = arguments});
}

static void set_clock_offset(const struct daemon *daemon, double days) {
    daemon_steer(daemon, "clock_offset_days", days);
}

/* The daemon prunes before it starts the second job. */
static void run_and_prune(const struct daemon *daemon) {
    job_run(daemon, QUICK_JOB);
    job_run(daemon, QUICK_JOB);
}

static int get_job_status(const struct daemon *daemon, int id) {
    return http_get(daemon, "/v1/jobs/%d?results=false", id)->status;
}

START_TEST(each_job_is_pruned_by_its_own_end_time) {
    struct daemon *daemon = start_daemon(STRINGS("--keep-days", "1"));
    set_clock_offset(daemon, 365);
    job_run(daemon, QUICK_JOB);
    set_clock_offset(daemon, 0);
    job_run(daemon, QUICK_JOB);
    set_clock_offset(daemon, 2);
    run_and_prune(daemon);
    ck_assert_int_eq(get_job_status(daemon, 1), 200);
    ck_assert_int_eq(get_job_status(daemon, 2), 404);
    ck_assert_int_eq(get_job_status(daemon, 3), 200);
    ck_assert_int_eq(json_integer(http_get(daemon, "/v1/series/1/history")->json, "count"), 3);
}
END_TEST

/* Job 2 is marked as urgent, like a health job, but did not overtake job 1. */
START_TEST(pruning_for_size_does_not_depend_on_the_clock) {
    struct daemon *daemon = start_daemon(NULL);
    int64_t id = job_enter_fault(daemon, "long_call");
    set_clock_offset(daemon, 365);
    daemon_steer(daemon, "release", 1);
    job_wait(daemon, id);
    set_clock_offset(daemon, 0);
    job_run(daemon, QUICK_JOB);
    database_query(daemon->database, "UPDATE jobs SET urgent = 1 WHERE id = 2;"
                                     "CREATE TABLE filler AS SELECT zeroblob(2000000)");
    daemon->options.arguments = STRINGS("--max-db-size", "1MiB");
    daemon_steer(daemon, "release", 0);
    daemon_restart(daemon);
    job_enter_fault(daemon, "long_call");
    ck_assert_int_eq(get_job_status(daemon, 1), 404);
    ck_assert_int_eq(get_job_status(daemon, 2), 200);
    daemon_kill(daemon);
}
END_TEST

/* Jobs of 40 results each, so that a history of 10 points is thinned. */
START_TEST(since_selects_results_by_their_own_time) {
    static const double offset_days[][5] = {{-9, 365, -5, 0, 0}, {-9, 0, -365, 0, 0}};
    struct daemon *daemon = start_daemon(NULL);
    for (size_t i = 0; i < 5; i++) {
        set_clock_offset(daemon, offset_days[_i][i]);
        job_run(daemon, large_job_request("seed", 40));
    }
    struct json_time since = json_time(clock_unix_milliseconds() - 86400000);
    const cJSON *results = http_get(daemon, "/v1/results?limit=1000&since=%s", since.text)->json;
    ck_assert_int_eq(json_length(results, "items"), 120);
    for (int points = 10; points <= 1000; points *= 100) {
        const cJSON *point, *history = http_get(daemon, "/v1/series/1/history?points=%d&since=%s",
                                                points, since.text)
                                           ->json;
        ck_assert_int_eq(json_integer(history, "count"), 120);
        ck_assert_int_eq(json_integer(history, "points.0.result"), 41);
        cJSON_ArrayForEach(point, json_at(history, "points")) {
            ck_assert_int_ne(json_integer(point, "job"), 3);
        }
    }
}
END_TEST

static int count_holds(const struct daemon *daemon) {
    return json_length(http_get(daemon, "/v1/holds")->json, "items");
}

START_TEST(a_fast_clock_does_not_expire_a_hold) {
    struct daemon *daemon = start_daemon(NULL);
    hold_take(daemon, "first", JSON({"ttl_seconds": 3600}));
    set_clock_offset(daemon, 365);
    hold_take(daemon, "second", "{}");
    daemon_restart(daemon);
    ck_assert_int_eq(count_holds(daemon), 2);
}
END_TEST

START_TEST(a_hold_that_was_put_under_a_fast_clock_expires_on_time) {
    struct daemon *daemon = start_daemon(NULL);
    set_clock_offset(daemon, 365);
    hold_take(daemon, "first", JSON({"ttl_seconds": 1}));
    set_clock_offset(daemon, 0);
    clock_sleep(1.1);
    ck_assert_int_eq(count_holds(daemon), 0);
}
END_TEST

START_TEST(a_hold_from_an_earlier_boot_expires_by_the_wall_clock) {
    struct daemon *daemon = start_daemon(NULL);
    hold_take(daemon, "first", JSON({"ttl_seconds": 3600}));
    database_query(daemon->database, "UPDATE holds SET boot_id = 'earlier'");
    ck_assert_int_eq(count_holds(daemon), 1);
    set_clock_offset(daemon, 1);
    ck_assert_int_eq(count_holds(daemon), 0);
}
END_TEST

/* A negative age would pass the documented filter for recent rates. */
START_TEST(a_check_from_the_future_has_no_age) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=1"));
    job_run(daemon, HEALTH_JOB);
    assert_contains(http_get(daemon, "/metrics")->body, "gpubench_check_age_seconds{");
    database_query(daemon->database,
                   "UPDATE verdicts SET checks = replace(checks, '\"at\":\"2', '\"at\":\"3')");
    assert_lacks(http_get(daemon, "/metrics")->body, "gpubench_check_age_seconds{");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("wrong_clock");
    TCase *history = suite_case(suite, "history");
    tcase_add_test(history, each_job_is_pruned_by_its_own_end_time);
    tcase_add_test(history, pruning_for_size_does_not_depend_on_the_clock);
    tcase_add_loop_test(history, since_selects_results_by_their_own_time, 0, 2);
    TCase *ages = suite_case(suite, "ages");
    tcase_add_test(ages, a_fast_clock_does_not_expire_a_hold);
    tcase_add_test(ages, a_hold_that_was_put_under_a_fast_clock_expires_on_time);
    tcase_add_test(ages, a_hold_from_an_earlier_boot_expires_by_the_wall_clock);
    if (suite_has_standin())
        tcase_add_test(ages, a_check_from_the_future_has_no_age);
    return suite;
}
