/* Verdicts that need no baseline, and runs that give none. On the paced stand-in GPU. */
#include "common/array.h"
#include "tests/support/checkups.h"

#define MEMORY "memory bandwidth"
#define DEEP_JOB JSON({"suite": "health-deep"})

static int64_t baseline_runs(const struct daemon *daemon) {
    return json_integer(health_check_named(daemon, MEMORY), "baseline_runs");
}

static const struct {
    const char *steering, *line;
} ills[] = {
    {"kernel_fault=1", "failed: GPU 0: " MEMORY " faulted; "},
    {"ecc_errors=2", "failed: GPU 0: 2 uncorrected ECC errors; reset the GPU"},
    {"remap_pending=1", "failed: GPU 0: a bad memory row waits to be remapped"},
    {"remap_failed=1", "failed: GPU 0: a bad memory row could not be remapped"},
    {"slowdown=1", "degraded: GPU 0: " MEMORY " at 45% of its peak, below the floor of 50%"},
};

START_TEST(a_card_that_is_ill_from_the_first_day_is_named_and_gets_no_baseline) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", ills[_i].steering));
    job_run(daemon, HEALTH_JOB);
    wait_until(
        http_send(daemon, &(struct http_request){.path = "/healthz", .may_fail = true})->status ==
            200 &&
        daemon_starts(daemon) == (_i == 0 ? 2 : 1));
    assert_contains(health_line(daemon), ills[_i].line);
    ck_assert_int_eq(baseline_runs(daemon), 0);
}
END_TEST

START_TEST(a_wrong_result_fails_only_its_card_until_a_clean_run) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "cards=2",
                                                              "wrong_result=1", "remapped_rows=3"));
    job_run(daemon, HEALTH_JOB);
    assert_contains(health_line(daemon), "failed: GPU 0: " MEMORY " gave a wrong result; ");
    ck_assert_str_eq(json_text(health_get(daemon), "gpus.1.status"), "ok");

    daemon_steer(daemon, "wrong_result", 0);
    daemon_steer(daemon, "neighbours", 1);
    hold_take(daemon, "job", JSON({"devices": 1}));
    job_run(daemon, HEALTH_JOB);
    job_run(daemon, JSON({"suite": "health", "allow_busy": true}));
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(json_integer(health_get(daemon), "gpus.%d.measured.job", i), 1);

    daemon_steer(daemon, "neighbours", 0);
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
    ck_assert_int_eq(baseline_runs(daemon), 1);
    ck_assert_int_eq(json_integer(health_get(daemon), "gpus.0.readings.remapped_rows"), 3);
}
END_TEST

/* The faulty card comes first, and then last. */
START_TEST(a_sticky_error_does_not_keep_the_other_card_from_a_verdict) {
    struct daemon *daemon =
        standin_start(.steering = STRINGS("paced=1", "cards=2", "kernel_fault=1"));
    const cJSON *job =
        job_run(daemon, _i ? JSON({"suite": "health", "device": [1, 0]}) : HEALTH_JOB);
    assert_job_failed(job, "cuda_error");
    ck_assert_int_eq(json_length(job, "results"), 14);
    ck_assert_str_eq(json_text(job, "results.%d.status", 12 + _i), "skipped");
    assert_contains(json_text(job, "results.%d.reason", 12 + _i), "already failed");
    ck_assert_uint_eq(daemon_starts(daemon), 2);
    assert_contains(health_line(daemon), "failed: GPU 0: " MEMORY " faulted; ");
    ck_assert_str_eq(json_text(health_check_named(daemon, "memtest"), "status"), "unknown");
    const cJSON *health = health_get(daemon);
    ck_assert_str_eq(json_text(health, "gpus.1.status"), "ok");
    ck_assert_int_eq(json_integer(health, "gpus.1.checks.0.baseline_runs"), 1);

    daemon_steer(daemon, "kernel_fault", 0);
    assert_job_done(job_run(daemon, HEALTH_JOB));
    ck_assert_str_eq(health_line(daemon), "ok");
}
END_TEST

START_TEST(only_the_deep_suite_clears_what_only_it_sees) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "flipped_bit=1"));
    job_run(daemon, DEEP_JOB);
    assert_contains(health_line(daemon), "memtest gave a wrong result; ");
    daemon_steer(daemon, "flipped_bit", 0);
    job_run(daemon, HEALTH_JOB);
    assert_contains(health_line(daemon), "failed: GPU 0: full memtest ");
    job_run(daemon, DEEP_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
}
END_TEST

static void plant_battery(const struct daemon *daemon, const char *name, const char *scope) {
    const char *folder = format("sys/class/power_supply/%s", name);
    daemon_plant_file(daemon, format("%s/type", folder), "Battery\n");
    daemon_plant_file(daemon, format("%s/status", folder), "Discharging\n");
    if (scope)
        daemon_plant_file(daemon, format("%s/scope", folder), scope);
}

START_TEST(a_run_on_battery_does_not_count) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "slowdown=1"));
    plant_battery(daemon, "hidpp_battery_0", "Device\n");
    plant_battery(daemon, "BAT0", NULL);
    job_run(daemon, HEALTH_JOB);
    assert_contains(health_line(daemon), "never measured");
    daemon_steer(daemon, "slowdown", 0);
    daemon_plant_file(daemon, "sys/class/power_supply/BAT0/status", "Not charging\n");
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
    ck_assert_int_eq(baseline_runs(daemon), 1);
}
END_TEST

START_TEST(a_card_without_telemetry_is_judged_and_its_verdict_ages) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "no_nvml=1"));
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
    ck_assert(json_is_null(health_get(daemon), "gpus.0.readings.ecc_uncorrected"));
    ck_assert_str_eq(json_text(health_check_named(daemon, "f32 GEMM"), "status"), "unknown");
    daemon->options.arguments = STRINGS("--health-max-age", "1");
    daemon_restart(daemon);
    wait_until(strstr(health_line(daemon), "unknown: GPU 0: not measured for "));
}
END_TEST

START_TEST(a_card_that_can_do_no_check_is_not_called_healthy) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "no_kernel=1"));
    job_run(daemon, HEALTH_JOB);
    assert_contains(health_line(daemon), "unknown");
}
END_TEST

/* It is lost under a running daemon, or before that ever saw it. */
START_TEST(all_includes_a_lost_card) {
    struct daemon *daemon =
        standin_start(.steering = STRINGS("paced=1", "cards=2", _i ? "lost=1" : NULL));
    daemon_steer(daemon, "lost", 1);
    const cJSON *job = job_run(daemon, GPU_JOB(", \"device\": \"all\""));
    assert_job_failed(job, "gpu_failed");
    assert_job_has_results(job, 2);
    assert_contains(json_text(job, "error.detail"), "fallen off the bus");
    ck_assert_str_eq(json_text(job, "results.0.status"), "ok");
    assert_job_failed(job_run(daemon, HEALTH_JOB), "gpu_failed");
    const cJSON *health = health_get(daemon);
    ck_assert_str_eq(json_text(health, "status"), "failed");
    assert_contains(json_text(health, "reason"), "GPU 0");
    ck_assert_str_eq(json_text(health, "gpus.%d.status", _i ? 0 : 1), "ok");
}
END_TEST

/* The driver no longer lists it at all. */
START_TEST(all_includes_a_missing_card_until_it_is_deleted) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    const char *on_all = GPU_JOB(", \"device\": \"all\"");
    const char *gone = json_text(job_run(daemon, on_all), "results.1.device");
    daemon_steer(daemon, "cards", 1);
    daemon_restart(daemon);
    const cJSON *job = job_run(daemon, on_all);
    assert_job_failed(job, "gpu_failed");
    assert_job_has_results(job, 2);
    ck_assert_int_eq(json_integer(job, "progress.total"), 2);
    ck_assert_str_eq(json_text(job, "results.0.status"), "ok");
    assert_contains(json_text(job, "results.1.reason"), gone);
    assert_job_done(job_run(daemon, GPU_JOB("")));

    const struct http_request forget = {
        .method = "DELETE", .path = format("/v1/devices/%s", gone), .token = daemon->token};
    ck_assert_int_eq(http_send(daemon, &forget)->status, 204);
    job = job_run(daemon, on_all);
    assert_job_done(job);
    assert_job_has_results(job, 1);
}
END_TEST

/* The hold ends after the job has begun, and before the card's first check. */
START_TEST(a_run_that_did_not_read_the_cards_records_clears_nothing) {
    struct daemon *daemon =
        standin_start(.steering = STRINGS("paced=1", "cards=2", "ecc_errors=1"));
    job_run(daemon, JSON({"suite": "health", "device": 0}));
    hold_take(daemon, "job", JSON({"devices": 0}));
    daemon_steer(daemon, "hang_in_cuda", 1);
    int64_t id = job_submit(daemon, JSON({"suite": "health", "device": [1, 0]}));
    wait_until(daemon_marked(daemon, "hung"));
    hold_release(daemon, "job");
    daemon_steer(daemon, "hang_in_cuda", 0);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "results.1.status"), "ok");
    assert_contains(health_line(daemon), "failed: GPU 0: 1 uncorrected ECC error;");
    ck_assert_str_eq(json_text(health_get(daemon), "gpus.1.status"), "ok");
}
END_TEST

START_TEST(a_busy_card_does_not_keep_the_others_from_a_verdict) {
    struct daemon *daemon =
        standin_start(.steering = STRINGS("paced=1", "cards=2", "neighbours=1"));
    assert_job_done(job_run(daemon, HEALTH_JOB));
    ck_assert_str_eq(health_line(daemon), "unknown: GPU 0: never measured");
    ck_assert_str_eq(json_text(health_get(daemon), "gpus.1.status"), "ok");
}
END_TEST

static const char *check_names(const struct daemon *daemon) {
    const char *names = "";
    const cJSON *check;
    cJSON_ArrayForEach(check, json_at(health_get(daemon), "gpus.0.checks")) {
        names = format("%s%s; ", names, json_text(check, "name"));
    }
    return names;
}

START_TEST(each_suite_has_its_checks) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1"));
    const char *quick = MEMORY "; f32 GEMM; f16 GEMM; FFT; h2d transfer; d2h transfer; memtest; ";
    const cJSON *results = json_at(job_run(daemon, HEALTH_JOB), "results");
    ck_assert_int_le(json_integer(json_where(results, "workload", "memtest"), "params.bytes"),
                     1 << 30);
    ck_assert_str_eq(check_names(daemon), quick);
    job_run(daemon, DEEP_JOB);
    ck_assert_str_eq(check_names(daemon),
                     format("%sfull memtest; sustained f32 GEMM; sustained f16 GEMM; ", quick));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("verdict_faults");
    if (!suite_has_standin())
        return suite;
    TCase *faults = suite_case(suite, "faults");
    tcase_add_loop_test(faults, a_card_that_is_ill_from_the_first_day_is_named_and_gets_no_baseline,
                        0, ARRAY_LENGTH(ills));
    tcase_add_test(faults, a_wrong_result_fails_only_its_card_until_a_clean_run);
    tcase_add_loop_test(faults, a_sticky_error_does_not_keep_the_other_card_from_a_verdict, 0, 2);
    tcase_add_test(faults, only_the_deep_suite_clears_what_only_it_sees);
    tcase_add_loop_test(faults, all_includes_a_lost_card, 0, 2);
    tcase_add_test(faults, all_includes_a_missing_card_until_it_is_deleted);
    TCase *limits = suite_case(suite, "limits");
    tcase_add_test(limits, each_suite_has_its_checks);
    tcase_add_test(limits, a_busy_card_does_not_keep_the_others_from_a_verdict);
    tcase_add_test(limits, a_run_that_did_not_read_the_cards_records_clears_nothing);
    tcase_add_test(limits, a_run_on_battery_does_not_count);
    tcase_add_test(limits, a_card_without_telemetry_is_judged_and_its_verdict_ages);
    tcase_add_test(limits, a_card_that_can_do_no_check_is_not_called_healthy);
    return suite;
}
