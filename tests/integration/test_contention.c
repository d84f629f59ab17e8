/* Other programs on the GPU that the process list does not show, on the fake GPU. */
#include "common/array.h"
#include "tests/support/checkups.h"

#define MIB 0x1p20

static void assert_uncontended(const cJSON *job) {
    assert_job_done(job);
    ck_assert(!json_lists(json_at(job, "results.0.flags"), "contended"));
}

static void assert_contended(const cJSON *job) {
    assert_job_done(job);
    ck_assert(json_lists(json_at(job, "results.0.flags"), "contended"));
}

/* What NVML lists: only this daemon, as in a PID namespace; nothing, as on WSL; an MPS server. */
static const char *const process_lists[][2] = {{NULL}, {"hidden_processes=1"}, {"mps=1"}};

static struct daemon *start_with_context(int process_list) {
    struct daemon *daemon = standin_start(.steering = process_lists[process_list]);
    assert_uncontended(job_run(daemon, GPU_JOB("")));
    return daemon;
}

START_TEST(test_unlisted_memory_between_jobs_is_busy) {
    struct daemon *daemon = start_with_context(_i);
    for (int mebibytes = 500; mebibytes >= 100; mebibytes -= 400) {
        daemon_steer(daemon, "neighbour_bytes", mebibytes * MIB);
        const char *cause = format("%d MiB of memory", mebibytes);
        assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", cause);
        assert_contended(job_run(daemon, GPU_JOB(", \"allow_busy\": true")));
        assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", cause);
        daemon_steer(daemon, "neighbour_bytes", 0);
        assert_uncontended(job_run(daemon, GPU_JOB("")));
    }
}
END_TEST

START_TEST(test_unlisted_memory_during_a_run_is_busy_until_freed) {
    struct daemon *daemon = standin_start(.steering = process_lists[_i]);
    int64_t id = job_submit(daemon, GPU_JOB(", \"sustain\": 20"));
    wait_until(daemon_marked(daemon, "entered"));
    clock_sleep(1);
    daemon_steer(daemon, "neighbour_bytes", 100 * MIB);
    assert_no_speed(job_wait(daemon, id), "skipped", "busy", "100 MiB of memory");
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", "100 MiB of memory");
    daemon_steer(daemon, "neighbour_bytes", 0);
    assert_uncontended(job_run(daemon, GPU_JOB("")));
}
END_TEST

START_TEST(test_unlisted_utilization_is_busy) {
    struct daemon *daemon = start_with_context(_i);
    daemon_steer(daemon, "utilization", 100);
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", "100% busy");
    daemon_steer(daemon, "utilization", 0);
    assert_uncontended(job_run(daemon, GPU_JOB("")));
}
END_TEST

START_TEST(test_library_code_is_not_contention) {
    struct daemon *daemon = start_with_context(_i);
    daemon_steer(daemon, "memory_bytes", 4e9);
    double step_bytes = _i == 1 ? 200 * MIB : 300 * MIB;
    for (int step = 1; step <= 2; step++) {
        daemon_steer(daemon, "library_bytes", step * step_bytes);
        assert_uncontended(job_run(daemon, GPU_JOB(", \"sustain\": 0.3")));
        assert_uncontended(job_run(daemon, GPU_JOB("")));
    }
}
END_TEST

START_TEST(test_blocks_reserved_for_managed_memory_are_not_contention) {
    struct daemon *daemon = start_with_context(_i);
    daemon_steer(daemon, "managed_block_bytes", 128 * MIB);
    assert_uncontended(job_run(daemon, GPU_JOB(", \"memory\": \"managed\", \"sustain\": 0.3")));
    assert_uncontended(job_run(daemon, GPU_JOB("")));
}
END_TEST

START_TEST(test_program_within_the_managed_size_is_busy) {
    struct daemon *daemon = standin_start(.steering = STRINGS("memory_bytes=4e9"));
    int64_t id =
        job_submit(daemon, JSON({"workload": "vector_add", "n": 16777216, "sustain": 1,
        "variant": "cuda_vector", "memory": "managed", "max_seconds": 1}));
    wait_until(daemon_marked(daemon, "entered"));
    daemon_steer(daemon, "neighbour_bytes", 300 * MIB);
    assert_no_speed(job_wait(daemon, id), "skipped", "busy", "300 MiB");
}
END_TEST

START_TEST(test_program_listed_as_ours_is_busy_by_its_utilization) {
    struct daemon *daemon = standin_start(.steering = STRINGS("memory_bytes=4e9", "kernel_hang=1"));
    int64_t id = job_submit(daemon, JSON({"workload": "vector_add", "n": 8, "variant": "cuda_vector", "max_seconds": 0.01}));
    wait_until(daemon_marked(daemon, "hung"));
    daemon_steer(daemon, "mps", 1);
    daemon_steer(daemon, "neighbour_bytes", 800 * MIB);
    daemon_steer(daemon, "utilization", 100);
    daemon_steer(daemon, "kernel_hang", 0);
    assert_no_speed(job_wait(daemon, id), "skipped", "busy", "100% busy");
}
END_TEST

START_TEST(test_busy_clears_to_what_a_new_daemon_accepts) {
    struct daemon *daemon = standin_start(.steering = STRINGS("neighbour_bytes=4e8"));
    assert_contended(job_run(daemon, GPU_JOB(", \"allow_busy\": true")));
    daemon_steer(daemon, "neighbour_bytes", 100 * MIB);
    assert_uncontended(job_run(daemon, GPU_JOB("")));

    daemon_steer(daemon, "neighbours", 1);
    daemon_steer(daemon, "managed_block_bytes", 128 * MIB);
    assert_contended(job_run(daemon, GPU_JOB(", \"allow_busy\": true, \"memory\": \"managed\"")));
    daemon_steer(daemon, "neighbours", 0);
    assert_uncontended(job_run(daemon, GPU_JOB("")));
}
END_TEST

START_TEST(test_retries_on_a_busy_gpu_do_not_delay_its_release) {
    struct daemon *daemon = standin_start(.arguments = STRINGS("--idle-release", "1"));
    assert_uncontended(job_run(daemon, GPU_JOB("")));
    daemon_steer(daemon, "neighbours", 1);
    for (int i = 0; i < 100 && daemon_starts(daemon) == 1; i++) {
        clock_sleep(0.1);
        assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", "other process");
    }
    ck_assert_uint_gt(daemon_starts(daemon), 1);
}
END_TEST

START_TEST(test_display_under_load_is_contended_and_gives_no_verdict) {
    struct daemon *daemon =
        standin_start(.steering =
                          STRINGS("display=1", "paced=1", "utilization=100", "memory_bytes=4e9"));
    assert_contended(job_run(daemon, GPU_JOB("")));
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(json_text(health_get(daemon), "gpus.0.status"), "unknown");
    ck_assert_int_eq(json_length(http_expect(http_get(daemon, "/v1/baselines"), 200), "items"), 0);

    daemon_steer(daemon, "utilization", 25);
    daemon_steer(daemon, "neighbour_bytes", 400 * MIB);
    assert_uncontended(job_run(daemon, GPU_JOB("")));
    job_run(daemon, HEALTH_JOB);
    ck_assert_str_eq(health_line(daemon), "ok");
}
END_TEST

START_TEST(test_display_load_that_starts_during_a_run_is_contended) {
    struct daemon *daemon = standin_start(.steering = STRINGS("display=1"));
    int64_t id = job_submit(daemon, GPU_JOB(", \"sustain\": 2"));
    wait_until(daemon_marked(daemon, "entered"));
    daemon_steer(daemon, "utilization", 60);
    assert_contended(job_wait(daemon, id));
}
END_TEST

START_TEST(test_integrated_gpu_under_load_is_busy) {
    struct daemon *daemon = standin_start(.steering = STRINGS("integrated=1", "utilization=60"));
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", "60% busy");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("contention");
    if (!suite_has_standin())
        return suite;
    TCase *unlisted = suite_case(suite, "unlisted");
    int list_count = ARRAY_LENGTH(process_lists);
    tcase_add_loop_test(unlisted, test_unlisted_memory_between_jobs_is_busy, 0, list_count);
    tcase_add_loop_test(unlisted, test_unlisted_memory_during_a_run_is_busy_until_freed, 0,
                        list_count);
    tcase_add_loop_test(unlisted, test_unlisted_utilization_is_busy, 0, 2);
    tcase_add_loop_test(unlisted, test_library_code_is_not_contention, 0, list_count);
    tcase_add_loop_test(unlisted, test_blocks_reserved_for_managed_memory_are_not_contention, 0, 2);
    tcase_add_test(unlisted, test_program_within_the_managed_size_is_busy);
    tcase_add_test(unlisted, test_program_listed_as_ours_is_busy_by_its_utilization);
    tcase_add_test(unlisted, test_busy_clears_to_what_a_new_daemon_accepts);
    tcase_add_test(unlisted, test_retries_on_a_busy_gpu_do_not_delay_its_release);
    TCase *display = suite_case(suite, "display");
    tcase_add_test(display, test_display_under_load_is_contended_and_gives_no_verdict);
    tcase_add_test(display, test_display_load_that_starts_during_a_run_is_contended);
    tcase_add_test(display, test_integrated_gpu_under_load_is_busy);
    return suite;
}
