/* Outputs and telemetry are checked throughout `sustain`, not only at its end. */
#include "tests/support/inspect.h"

static int64_t start_load(const struct daemon *daemon, const char *settings) {
    int64_t id =
        job_submit(daemon, format(JSON({"workload": "vector_add", "n": 65536,
                                                 "variant": "cuda_vector", "max_seconds": 0.01, %s}),
                                       settings));
    wait_until(daemon_marked(daemon, "entered"));
    clock_sleep(0.5);
    return id;
}

static void set_temporarily(const struct daemon *daemon, const char *name, double value) {
    daemon_steer(daemon, name, value);
    clock_sleep(1);
    daemon_steer(daemon, name, 0);
}

START_TEST(test_transient_wrong_output_is_wrong) {
    struct daemon *daemon = standin_start(.steering = NULL);
    const char *setting =
        STRINGS(JSON("memory": "pinned"), JSON("memory": "managed"), JSON("cache": "cold"))[_i];
    int64_t id = start_load(daemon, format(JSON("sustain": 5, %s), setting));
    set_temporarily(daemon, "wrong_result", 1);
    assert_no_speed(job_wait(daemon, id), "wrong", "wrong_result", "sustained load, element 0");
}
END_TEST

START_TEST(test_transient_unwritten_output_is_wrong) {
    struct daemon *daemon = standin_start(.steering = NULL);
    int64_t id = start_load(daemon, JSON("sustain": 5));
    set_temporarily(daemon, "skipped_kernel", 1);
    assert_no_speed(job_wait(daemon, id), "wrong", "wrong_result", "unwritten");
}
END_TEST

START_TEST(test_transient_throttling_is_flagged) {
    struct daemon *daemon = standin_start(.steering = NULL);
    int64_t id = start_load(daemon, JSON("sustain": 3));
    set_temporarily(daemon, "throttle_reasons", 0x40);
    const cJSON *result = json_at(job_wait(daemon, id), "results.0");
    ck_assert(json_lists(json_at(result, "flags"), "throttled"));
    ck_assert(json_lists(json_at(result, "telemetry.throttle_reasons"), "hardware_thermal"));
}
END_TEST

START_TEST(test_rounding_differences_between_runs_are_ok) {
    struct daemon *daemon = standin_start(.steering = STRINGS("rounding_noise=1"));
    assert_job_done(job_run(daemon, GPU_JOB(", \"sustain\": 1")));
}
END_TEST

START_TEST(test_wrong_cpu_output_ends_the_load) {
    struct daemon *daemon = daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
    const cJSON *job = job_run(
        daemon, JSON({"workload": "vector_add", "n": 999, "variant": "wrong_late", "sustain": 5}));
    assert_no_speed(job, "wrong", "wrong_result", "sustained load");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("sustained_load");
    tcase_add_test(suite_case(suite, "cpu"), test_wrong_cpu_output_ends_the_load);
    if (!suite_has_standin())
        return suite;
    TCase *gpu = suite_case(suite, "gpu");
    tcase_add_loop_test(gpu, test_transient_wrong_output_is_wrong, 0, 3);
    tcase_add_test(gpu, test_transient_unwritten_output_is_wrong);
    tcase_add_test(gpu, test_transient_throttling_is_flagged);
    tcase_add_test(gpu, test_rounding_differences_between_runs_are_ok);
    return suite;
}
