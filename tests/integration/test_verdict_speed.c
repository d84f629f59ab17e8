/* Baselines and losses of speed, on the paced stand-in GPU. Each test starts from one history. */
#include "core/json/json.h"
#include "tests/support/checkups.h"

#define MEMORY "memory bandwidth"

enum {
    POWER_CAP = 0x4,
    SOFTWARE_THERMAL = 0x20
};

static const char *history;
static int checks;

static void make_history(void) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1"));
    checks = json_length(job_run(daemon, BASELINE_JOB), "results") / 5;
    daemon_stop(daemon);
    history = daemon->database;
}

static struct daemon *start(void) {
    const char *directory = scratch_directory();
    database_query(history, format("VACUUM INTO '%s/gpubench.db'", directory));
    return standin_start(.directory = directory, .steering = STRINGS("paced=1"));
}

static int count_repeats(const cJSON *job) {
    ck_assert_int_eq(json_integer(job, "progress.total"), json_length(job, "results"));
    return json_length(job, "results") - checks;
}

static int64_t verdict_job(const struct daemon *daemon) {
    return json_integer(health_get(daemon), "gpus.0.measured.job");
}

static double baseline_of(const struct daemon *daemon) {
    return json_number(health_check_named(daemon, MEMORY), "baseline");
}

START_TEST(the_baseline_does_not_follow_a_decline_or_a_new_driver) {
    struct daemon *daemon = start();
    ck_assert_double_eq_tol(baseline_of(daemon), 7.2, 1e-3);
    daemon_steer(daemon, "slowdown", 0.008);
    ck_assert_int_eq(count_repeats(job_run(daemon, HEALTH_JOB)), 0);
    daemon_steer(daemon, "slowdown", 0.015);
    int64_t job = json_integer(job_run(daemon, HEALTH_JOB), "id");
    ck_assert_int_eq(verdict_job(daemon), job);
    ck_assert_str_eq(health_line(daemon), "ok");

    daemon_steer(daemon, "driver_minor", 2);
    daemon_restart(daemon);
    assert_contains(health_line(daemon), "unknown: GPU 0: not measured under driver 999.2");
    daemon_steer(daemon, "slowdown", 0.031);
    ck_assert_int_ge(count_repeats(job_run(daemon, HEALTH_JOB)), 1);
    ck_assert_str_eq(health_line(daemon),
                     "degraded: GPU 0: " MEMORY " 3.0% below baseline; clock 1500 of 2000 MHz, no "
                     "throttling reported; the driver was 999.1");
    double id = json_number(health_check_named(daemon, MEMORY), "series");
    const cJSON *series = http_get(daemon, "/v1/series/%.0f/history", id)->json;
    assert_contains(json_print(json_at(series, "marks.0.changes")), "999.2");
    ck_assert_double_eq_tol(json_number(series, "baseline.gbps"), 7.2, 1e-3);

    http_expect(http_post(daemon, "/v1/baselines", JSON({"devices": 0})), 200);
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
    ck_assert_int_eq(json_integer(health_check_named(daemon, MEMORY), "baseline_runs"), 1);
}
END_TEST

/* Returns in the long pause that a hot card gets. */
static int64_t run_hot(const struct daemon *daemon, double slowdown) {
    daemon_steer(daemon, "slowdown", slowdown);
    daemon_steer(daemon, "throttle_reasons", SOFTWARE_THERMAL);
    int64_t id = job_submit(daemon, HEALTH_JOB);
    wait_until(json_integer(job_get(daemon, id), "progress.done") >= checks);
    return id;
}

START_TEST(a_loss_that_passes_raises_no_alarm) {
    struct daemon *daemon = start();
    int64_t id = run_hot(daemon, 0.1);
    daemon_steer(daemon, "slowdown", 0);
    ck_assert_int_ge(count_repeats(job_wait(daemon, id)), 1);
    ck_assert_int_eq(verdict_job(daemon), id);
    ck_assert_str_eq(health_line(daemon), "ok");
}
END_TEST

START_TEST(a_quick_moment_hides_no_loss) {
    struct daemon *daemon = start();
    int64_t id = run_hot(daemon, 0.015);
    daemon_steer(daemon, "slowdown", 0.031);
    job_wait(daemon, id);
    assert_contains(health_line(daemon), "degraded: GPU 0: " MEMORY " 3.0% below baseline");
}
END_TEST

START_TEST(a_loss_that_stays_is_named_until_the_card_recovers) {
    struct daemon *daemon = start();
    const cJSON *job = job_wait(daemon, run_hot(daemon, 0.1));
    ck_assert_int_ge(json_read_time(json_at(job, "results.%d", checks), "at") -
                         json_read_time(json_at(job, "results.%d", checks - 1), "at"),
                     5000);
    const char *line =
        "degraded: GPU 0: " MEMORY " 9.1% below baseline; clock 1500 of 2000 MHz, thermal slowdown";
    ck_assert_str_eq(health_line(daemon), line);
    assert_contains(json_text(job, "summary.sentences.0"),
                    "GPU 0: degraded (" MEMORY " 9.1% below");
    ck_assert(!strstr(json_text(job_run(
        daemon, JSON({"workload": "gemm", "n": 8, "variant": "cpu_loop", "max_seconds": 0.01})),
        "summary.text"),
                                "degraded"));

    daemon_steer(daemon, "slowdown", 0);
    daemon_steer(daemon, "throttle_reasons", 0);
    daemon_steer(daemon, "neighbours", 1);
    job_run(daemon, JSON({"suite": "health", "allow_busy": true}));
    ck_assert_str_eq(health_line(daemon), line);
    daemon_steer(daemon, "neighbours", 0);
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
}
END_TEST

START_TEST(a_power_limit_is_a_fault_only_with_a_loss) {
    struct daemon *daemon = start();
    daemon_steer(daemon, "throttle_reasons", POWER_CAP);
    daemon_steer(daemon, "power_limit_watts", 200);
    ck_assert_int_eq(count_repeats(job_run(daemon, HEALTH_JOB)), 0);
    ck_assert_int_eq(verdict_job(daemon), 2);
    ck_assert_str_eq(health_line(daemon), "ok");
    daemon_steer(daemon, "slowdown", 0.1);
    job_run(daemon, HEALTH_JOB);
    assert_contains(health_line(daemon), "degraded: GPU 0: " MEMORY " 9.1% below baseline; ");
    assert_contains(health_line(daemon), "power limit lowered to 200 of 300 W");
}
END_TEST

START_TEST(a_cap_left_over_from_earlier_load_hides_no_loss) {
    struct daemon *daemon = start();
    daemon_steer(daemon, "throttle_reasons", POWER_CAP);
    daemon_steer(daemon, "sm_clock_mhz", 1400);
    daemon_steer(daemon, "slowdown", 0.031);
    ck_assert_int_ge(count_repeats(job_run(daemon, HEALTH_JOB)), 1);
    ck_assert_msg(strcmp(health_line(daemon), "ok") == 0, "a cap that lasts explains the loss");

    int64_t id = job_submit(daemon, HEALTH_JOB);
    wait_until(json_integer(job_get(daemon, id), "progress.done") >= checks);
    daemon_steer(daemon, "throttle_reasons", 0);
    job_wait(daemon, id);
    assert_contains(health_line(daemon), "degraded: GPU 0: ");
}
END_TEST

START_TEST(a_cap_explains_nothing_at_the_baselines_own_clock) {
    struct daemon *daemon = start();
    daemon_steer(daemon, "throttle_reasons", POWER_CAP);
    daemon_steer(daemon, "slowdown", 0.031);
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon),
                     "degraded: GPU 0: " MEMORY
                     " 3.0% below baseline; clock 1500 of 2000 MHz, at the power limit");
}
END_TEST

/* The new card is slower than the old one's baseline allows, and takes its slot. */
START_TEST(a_baseline_stays_with_its_card) {
    struct daemon *daemon = start();
    daemon_steer(daemon, "cards", 2);
    daemon_steer(daemon, "swapped", 1);
    daemon_steer(daemon, "slowdown", 0.1);
    daemon_restart(daemon);
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(json_text(health_get(daemon), "status"), "ok");
    ck_assert_int_eq(json_integer(health_check_named(daemon, MEMORY), "baseline_runs"), 1);
    ck_assert_double_eq_tol(json_number(health_get(daemon), "gpus.1.checks.0.baseline"), 7.2, 1e-3);
}
END_TEST

START_TEST(a_loss_that_cannot_be_repeated_leaves_the_verdict) {
    struct daemon *daemon = start();
    int64_t id = run_hot(daemon, 0.1);
    if (_i == 0)
        job_cancel(daemon, id);
    else
        hold_take(daemon, "job", NULL);
    const cJSON *job = job_wait(daemon, id);
    ck_assert_str_eq(json_text(job, "state"), _i == 0 ? "cancelled" : "done");
    ck_assert_int_eq(verdict_job(daemon), 1);
    ck_assert_str_eq(health_line(daemon), "ok");
}
END_TEST

START_TEST(a_slow_transfer_counts_only_if_the_link_confirms_it) {
    struct daemon *daemon = start();
    daemon_steer(daemon, "copy_slowdown", 1);
    ck_assert_int_eq(count_repeats(job_run(daemon, HEALTH_JOB)), 0);
    ck_assert_str_eq(health_line(daemon), "ok");
    daemon_steer(daemon, "pcie_width", 4);
    ck_assert_int_eq(count_repeats(job_run(daemon, HEALTH_JOB)), 2);
    assert_contains(health_line(daemon), "degraded: GPU 0: ");
    assert_contains(health_line(daemon), " transfer 50% below baseline; link PCIe 5 x4 of 5 x16");
    ck_assert_int_eq(json_integer(health_get(daemon), "gpus.0.readings.pcie_width"), 4);
}
END_TEST

START_TEST(running_out_of_memory_leaves_the_verdict) {
    struct daemon *daemon = start();
    daemon_steer(daemon, "no_pinning", 1);
    assert_no_speed(job_run(daemon, HEALTH_JOB), "skipped", "no_memory", "pin");
    daemon_steer(daemon, "no_pinning", 0);
    daemon->options.arguments = STRINGS("--max-gpu-memory", "64MiB");
    daemon_restart(daemon);
    const cJSON *job = job_run(daemon, HEALTH_JOB);
    assert_job_done(job);
    assert_no_speed(job, "skipped", "no_memory", "GPU");
    ck_assert_int_eq(verdict_job(daemon), 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("verdict_speed");
    if (!suite_has_standin())
        return suite;
    TCase *tcase = suite_case(suite, "speed");
    tcase_add_unchecked_fixture(tcase, make_history, NULL);
    tcase_add_test(tcase, the_baseline_does_not_follow_a_decline_or_a_new_driver);
    tcase_add_test(tcase, a_loss_that_passes_raises_no_alarm);
    tcase_add_test(tcase, a_quick_moment_hides_no_loss);
    tcase_add_test(tcase, a_loss_that_stays_is_named_until_the_card_recovers);
    tcase_add_test(tcase, a_power_limit_is_a_fault_only_with_a_loss);
    tcase_add_test(tcase, a_cap_left_over_from_earlier_load_hides_no_loss);
    tcase_add_test(tcase, a_cap_explains_nothing_at_the_baselines_own_clock);
    tcase_add_test(tcase, a_baseline_stays_with_its_card);
    tcase_add_loop_test(tcase, a_loss_that_cannot_be_repeated_leaves_the_verdict, 0, 2);
    tcase_add_test(tcase, a_slow_transfer_counts_only_if_the_link_confirms_it);
    tcase_add_test(tcase, running_out_of_memory_leaves_the_verdict);
    return suite;
}
