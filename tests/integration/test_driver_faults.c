/* Faults of the GPU and its driver, shown on the stand-in of tests/fakes/cuda/standin.h. */
#include "common/array.h"
#include "tests/support/inspect.h"

#define MIXED_JOB                                                                                  \
    JSON({"workload": "gemm", "n": 8, "variant": ["cuda_tiled", "cpu_loop"], "max_seconds": 0.01})

static const cJSON *gpu_result_first(const cJSON *job) {
    cJSON *results = (cJSON *)json_at(job, "results");
    cJSON *result = (cJSON *)json_where(results, "variant", "cuda_tiled");
    cJSON_InsertItemInArray(results, 0, cJSON_DetachItemViaPointer(results, result));
    return job;
}

START_TEST(a_sticky_error_fails_its_job_and_the_next_one_verifies) {
    struct daemon *daemon = standin_start(.steering = NULL);
    int64_t id = job_submit(daemon, job_with_fault("cuda_assert"));
    int64_t next = job_submit(daemon, GPU_JOB(""));
    const cJSON *job = job_wait(daemon, id);
    assert_job_failed(job, "cuda_error");
    assert_contains(json_text(job, "error.detail"), "cudaErrorAssert");
    assert_job_has_results(job, 2);
    assert_job_done(job_wait(daemon, next));
    ck_assert_uint_eq(daemon_starts(daemon), 2);
    ck_assert_uint_eq(count_of(daemon_log(daemon), "keeps faulting"), 0);
}
END_TEST

START_TEST(repeated_faults_back_off_until_a_job_succeeds) {
    struct daemon *daemon = standin_start(.steering = NULL);
    const char *faulty = job_with_fault("cuda_assert");
    job_run(daemon, faulty);
    job_run(daemon, faulty);
    daemon_stop(daemon);
    database_query(daemon->database,
                   "UPDATE counters SET value = value * 50 WHERE name = 'gpu_faults_in_a_row'");
    daemon_restart(daemon);
    assert_job_done(job_run(daemon, QUICK_JOB));
    int64_t id = job_submit(daemon, GPU_JOB(""));
    wait_until(strstr(daemon_log(daemon), "job 4 waits"));
    job_cancel(daemon, id);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "state"), "cancelled");

    daemon_stop(daemon);
    database_query(daemon->database,
                   "UPDATE counters SET value = 3 WHERE name = 'gpu_faults_in_a_row'");
    daemon_restart(daemon);
    assert_job_done(job_run(daemon, GPU_JOB("")));
    job_run(daemon, faulty);
    assert_job_done(job_run(daemon, GPU_JOB("")));
    ck_assert_ptr_null(strstr(daemon_log(daemon), "job 7 waits"));
}
END_TEST

static const char *const hangs[] = {"hang_at_start", "hang_in_cuda", "hang_in_nvml"};

START_TEST(a_cancel_ends_a_call_into_the_driver) {
    struct daemon *daemon = standin_start(.steering = NULL);
    daemon_steer(daemon, hangs[_i], 1);
    int64_t id = job_submit(daemon, GPU_JOB(""));
    wait_until(daemon_marked(daemon, "hung"));
    job_cancel(daemon, id);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "state"), "cancelled");
    wait_until(daemon_starts(daemon) == 2);
    daemon_steer(daemon, hangs[_i], 0);
    assert_job_done(job_run(daemon, GPU_JOB("")));
}
END_TEST

static void put_card_on_bus(const struct daemon *daemon) {
    daemon_plant_file(daemon, "sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
    daemon_plant_file(daemon, "sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n");
}

static const struct {
    const char *steering;
    double value;
    const char *code, *cause, *variable;
} unusable[] = {
    {"no_driver", 1, "no_driver", "libcuda.so.1", NULL},
    {"no_driver", 1, "no_driver", "libcuda.so.1", "CUDA_VISIBLE_DEVICES=0"},
    {"cuda_start_error", 100, "no_driver", "offers no device", NULL},
    {"cuda_start_error", 35, "driver_mismatch", "upgrade the NVIDIA driver", NULL},
    {"cuda_start_error", 803, "driver_mismatch", "reboot", NULL},
    {"nvml_start_error", 18, "driver_mismatch", "reboot", NULL},
    {"lost", 1, "gpu_failed", "fallen off the bus", NULL},
};

static void await_gpu(const struct daemon *daemon) {
    wait_until(http_post(daemon, "/v1/jobs", GPU_JOB(""))->status < 300);
    assert_job_done(job_run(daemon, GPU_JOB("")));
    ck_assert(json_is_null(daemon_status(daemon), "gpu_trouble"));
}

START_TEST(an_unusable_gpu_is_named_and_picked_up_later) {
    struct daemon *daemon = standin_start(.environment = STRINGS(unusable[_i].variable));
    put_card_on_bus(daemon);
    daemon_steer(daemon, unusable[_i].steering, unusable[_i].value);
    daemon_restart(daemon);
    const char *code = unusable[_i].code, *cause = unusable[_i].cause;
    ck_assert_str_eq(json_text(daemon_status(daemon), "gpu_trouble.code"), code);
    assert_refused(daemon, GPU_JOB(""), code, cause);
    const cJSON *job = gpu_result_first(job_run(daemon, MIXED_JOB));
    assert_no_speed(job, "error", code, cause);
    ck_assert_str_eq(json_text(job, "results.1.status"), "ok");
    assert_job_failed(job, code);
    assert_job_done(job_run(daemon, QUICK_JOB));

    daemon_steer(daemon, unusable[_i].steering, 0);
    await_gpu(daemon);
    ck_assert_uint_eq(daemon_starts(daemon), 2);
}
END_TEST

START_TEST(a_driver_that_breaks_under_a_running_daemon_is_named_too) {
    struct daemon *daemon = standin_start(.environment = STRINGS(unusable[_i].variable));
    put_card_on_bus(daemon);
    daemon_steer(daemon, unusable[_i].steering, unusable[_i].value);
    assert_no_speed(job_run(daemon, GPU_JOB("")), "error", unusable[_i].code, unusable[_i].cause);
    daemon_steer(daemon, unusable[_i].steering, 0);
    await_gpu(daemon);
}
END_TEST

START_TEST(with_no_card_gpu_variants_are_skipped) {
    struct daemon *daemon = standin_start(.steering = STRINGS(_i ? "cards=0" : "no_driver=1"));
    const cJSON *job = gpu_result_first(job_run(daemon, MIXED_JOB));
    assert_no_speed(job, "skipped", "no_gpu", "no NVIDIA GPU");
    assert_job_done(job);
    ck_assert_uint_eq(daemon_starts(daemon), 1);
}
END_TEST

START_TEST(a_card_that_the_build_has_no_kernel_for_is_skipped) {
    struct daemon *daemon = standin_start(.steering = STRINGS("no_kernel=1"));
    const cJSON *job = gpu_result_first(job_run(daemon, MIXED_JOB));
    assert_no_speed(job, "skipped", "no_kernel", "CUDA_ARCHS");
    assert_job_done(job);
    ck_assert(json_is_null(daemon_status(daemon), "gpu_trouble"));
}
END_TEST

START_TEST(a_lost_gpu_is_an_error_and_no_other_takes_its_place) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    assert_job_done(job_run(daemon, GPU_JOB(", \"device\": 1")));
    daemon_steer(daemon, "lost", 1);
    assert_no_speed(job_run(daemon, GPU_JOB("")), "error", "gpu_failed", "the GPUs are 1");
    assert_job_done(job_run(daemon, GPU_JOB(", \"device\": 1")));
}
END_TEST

static const char *const every_path[] = {
    JSON({"workload": "gemm", "n": [1, 33], "dtype": "f64", "variant": ["cuda_naive", "cuda_driver"],
          "memory": ["pinned", "pageable", "managed"], "max_seconds": 0.01}),
                JSON({"workload": "gemm", "n": 33, "variant": "cuda_tiled", "cache": "cold", "max_seconds": 0.01}),
                     JSON({"workload": "vector_add", "n": 1001, "variant": "cuda_scalar", "repeat": 7, "max_seconds": 0.01}),
                          JSON({"workload": "transfer", "bytes": [1, 70001], "direction": ["h2d", "d2h", "both"], "max_seconds": 0.01}),
                                JSON({"workload": "launch", "max_seconds": 0.01}),
};

START_TEST(gpu_work_verifies_and_gives_its_memory_back) {
    struct daemon *daemon = standin_start(.steering = NULL);
    const cJSON *job = job_run(daemon, every_path[_i]);
    assert_job_done(job);
    for (const cJSON *result = json_at(job, "results")->child; result; result = result->next)
        ck_assert_msg(json_is_null(result, "reason"), "%.1500s", json_print(result));
    ck_assert_double_eq(file_size_bytes(format("%s/nvidia0", daemon->options.directory)), 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("driver_faults");
    if (!suite_has_standin())
        return suite;
    tcase_add_loop_test(suite_case(suite, "sound"), gpu_work_verifies_and_gives_its_memory_back, 0,
                        ARRAY_LENGTH(every_path));
    TCase *calls = suite_case(suite, "calls");
    tcase_add_test(calls, a_sticky_error_fails_its_job_and_the_next_one_verifies);
    tcase_add_test(calls, repeated_faults_back_off_until_a_job_succeeds);
    tcase_add_loop_test(calls, a_cancel_ends_a_call_into_the_driver, 0, ARRAY_LENGTH(hangs));
    TCase *driver = suite_case(suite, "driver");
    tcase_add_loop_test(driver, an_unusable_gpu_is_named_and_picked_up_later, 0,
                        ARRAY_LENGTH(unusable));
    tcase_add_loop_test(driver, a_driver_that_breaks_under_a_running_daemon_is_named_too, 0,
                        ARRAY_LENGTH(unusable));
    tcase_add_loop_test(driver, with_no_card_gpu_variants_are_skipped, 0, 2);
    tcase_add_test(driver, a_card_that_the_build_has_no_kernel_for_is_skipped);
    tcase_add_test(driver, a_lost_gpu_is_an_error_and_no_other_takes_its_place);
    return suite;
}
