/* Sharing a real card: letting go of it, keeping off it, and getting over a fault on it. Nothing
 * else may use the card meanwhile. */
#include "tests/support/inspect.h"
#include "tests/support/statuses.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define PRODUCT JSON({"workload": "gemm", "n": 512, "variant": "cublas"})

static struct daemon *start(const char *idle_seconds) {
    const char **arguments = scratch_keep(calloc(3, sizeof *arguments));
    arguments[0] = "--idle-release";
    arguments[1] = idle_seconds;
    return daemon_start(
        &(struct daemon_options){.program = DAEMON_TEST, .real_gpu = true, .arguments = arguments});
}

static long used_mebibytes(void) {
    struct outcome outcome =
        process_run(STRINGS("/usr/bin/env", "CUDA_DEVICE_ORDER=PCI_BUS_ID", "nvidia-smi", "-i", "0",
                            "--query-gpu=memory.used", "--format=csv,noheader,nounits"),
                    NULL);
    ck_assert_int_eq(outcome.status, 0);
    return strtol(outcome.output, NULL, 10);
}

static bool holds_nvidia_files(const struct daemon *daemon) {
    return strstr(daemon_open_files(daemon), "nvidia") != NULL;
}

static int64_t start_long_load(const struct daemon *daemon) {
    int64_t id = job_submit(
        daemon, JSON({"workload": "gemm", "n": 4096, "variant": "cublas", "sustain": 30}));
    wait_until(strcmp(job_state(daemon, id), "running") == 0);
    clock_sleep(1.5);
    return id;
}

START_TEST(an_idle_daemon_holds_nothing_of_the_gpu) {
    long before = used_mebibytes();
    struct daemon *daemon = start("1");
    ck_assert(!holds_nvidia_files(daemon));
    assert_all_ok(job_run(daemon, PRODUCT), 1);
    ck_assert(holds_nvidia_files(daemon));
    wait_until(daemon_starts(daemon) == 2);
    http_expect(http_get(daemon, "/v1/status"), 200);
    http_expect(http_get(daemon, "/v1/catalog"), 200);
    ck_assert(!holds_nvidia_files(daemon));
    wait_until(used_mebibytes() <= before);
    assert_all_ok(job_run(daemon, PRODUCT), 1);
}
END_TEST

START_TEST(a_card_in_use_is_left_alone_unless_the_job_allows_it) {
    struct daemon *neighbour = start("60"), *daemon = start("60");
    assert_all_ok(job_run(neighbour, PRODUCT), 1);
    ck_assert_str_eq(json_text(job_run(daemon, PRODUCT), "results.0.code"), "busy");
    const cJSON *job = job_run(
        daemon, JSON({"workload": "gemm", "n": 512, "variant": "cublas", "allow_busy": true}));
    assert_all_ok(job, 1);
    ck_assert(json_lists(json_at(job, "results.0.flags"), "contended"));
    daemon_stop(neighbour);
    job = job_run(daemon, PRODUCT);
    assert_all_ok(job, 1);
    ck_assert(!json_lists(json_at(job, "results.0.flags"), "contended"));
}
END_TEST

START_TEST(a_neighbour_who_arrives_stops_the_run) {
    struct daemon *neighbour = start("60"), *daemon = start("60");
    int64_t id = start_long_load(daemon);
    job_run(neighbour, JSON({"workload": "launch", "variant": "graph", "allow_busy": true}));
    ck_assert_str_eq(json_text(job_wait(daemon, id), "results.0.code"), "busy");
}
END_TEST

/* As a container does. The calling process can start no further program outside the namespace. */
static struct daemon *start_in_pid_namespace(void) {
    const char *launcher = format("%s/launcher", scratch_directory());
    file_write(launcher, format("#!/bin/sh\nexec unshare --mount-proc '%s' \"$@\"\n",
                                daemon_program_path(DAEMON_TEST)));
    ck_assert_int_eq(chmod(launcher, 0700), 0);
    if (unshare(CLONE_NEWPID) != 0)
        return NULL;
    return daemon_start(&(struct daemon_options){.path = launcher, .real_gpu = true});
}

#define LARGE_PRODUCT(more) "{\"workload\": \"gemm\", \"n\": 4096, \"variant\": \"cublas\"" more "}"

START_TEST(test_program_outside_the_pid_namespace_is_detected) {
    struct daemon *other_daemon = start("60"), *daemon = start_in_pid_namespace();
    if (!daemon) {
        puts("SKIP a PID namespace, which needs root");
        return;
    }
    assert_all_ok(job_run(daemon, LARGE_PRODUCT("")), 1);
    job_submit(other_daemon, LARGE_PRODUCT(", \"sustain\": 30, \"allow_busy\": true"));
    clock_sleep(3);
    const cJSON *job = job_run(daemon, LARGE_PRODUCT(""));
    assert_no_speed(job, "skipped", "busy", "GPU 0");
    puts(json_text(job, "results.0.reason"));
    job = job_run(daemon, LARGE_PRODUCT(", \"allow_busy\": true"));
    ck_assert(json_lists(json_at(job, "results.0.flags"), "contended"));
    daemon_stop(other_daemon);
    clock_sleep(1);
    for (int i = 0; i < 50; i++) {
        job = job_run(daemon, LARGE_PRODUCT(""));
        assert_all_ok(job, 1);
        ck_assert(!json_lists(json_at(job, "results.0.flags"), "contended"));
    }
}
END_TEST

START_TEST(test_transient_bit_flip_under_sustain_is_wrong) {
    struct daemon *daemon = start("60");
    const char *request = JSON({"workload": "vector_add", "n": 5000001, "variant": "cuda_vector",
                                "sustain": 4, "memory": "%s"});
    int64_t id = job_submit(daemon, format(request, _i ? "managed" : "pinned"));
    clock_sleep(2);
    daemon_steer(daemon, "flipped_output", 1);
    clock_sleep(0.3);
    daemon_steer(daemon, "flipped_output", 0);
    assert_no_speed(job_wait(daemon, id), "wrong", "wrong_result", "load, element 5000000");
}
END_TEST

START_TEST(a_cancel_ends_a_run_on_the_gpu) {
    struct daemon *daemon = start("60");
    int64_t id = start_long_load(daemon);
    double began = clock_seconds();
    job_cancel(daemon, id);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "state"), "cancelled");
    printf("the cancel took %.3f s\n", clock_seconds() - began);
    assert_all_ok(job_run(daemon, PRODUCT), 1);
}
END_TEST

START_TEST(the_job_after_a_failed_assertion_verifies) {
    struct daemon *daemon = start("60");
    const cJSON *job =
        job_run(daemon, JSON({"workload": "gemm", "n": 8, "variant": "cuda_assert"}));
    double began = clock_seconds();
    ck_assert_str_eq(json_text(job, "state"), "failed");
    assert_contains(json_print(job), "cudaErrorAssert");
    assert_all_ok(job_run(daemon, PRODUCT), 1);
    printf("the next job verified after %.3f s\n", clock_seconds() - began);
}
END_TEST

START_TEST(gpu_memory_levels_off) {
    struct daemon *daemon = start("60");
    const char *const *specs =
        STRINGS(JSON("workload": "gemm", "variant": "cublas", "n"),
                     JSON("workload": "gemm", "variant": "cuda_driver", "n"),
                          JSON("workload": "fft", "variant": "cufft", "n": 4096, "batch"),
                               JSON("workload": "vector_add", "variant": "cuda_vector", "memory": "pageable", "n"),
                                    JSON("workload": "transfer", "variant": "pinned", "direction": "both", "bytes"));
    long early = 0;
    for (int i = 0; i < 1000; i++) {
        assert_all_ok(job_run(
            daemon, format(JSON({%s: %d, "max_seconds": 0.002}), specs[i % 5], 1 + i * 37 % 701)),
            1);
        if (i == 199)
            early = used_mebibytes();
    }
    long late = used_mebibytes();
    printf("GPU memory after 200 and 1000 jobs: %ld and %ld MiB\n", early, late);
    ck_assert_uint_eq(daemon_starts(daemon), 1);
    ck_assert_int_le(late, early + 16);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("gpu_sharing");
    if (!suite_has_gpu(suite))
        return suite;
    TCase *tcase = suite_case(suite, "sharing");
    tcase_add_test(tcase, an_idle_daemon_holds_nothing_of_the_gpu);
    tcase_add_test(tcase, a_card_in_use_is_left_alone_unless_the_job_allows_it);
    tcase_add_test(tcase, a_neighbour_who_arrives_stops_the_run);
    tcase_add_test(tcase, test_program_outside_the_pid_namespace_is_detected);
    tcase_add_loop_test(tcase, test_transient_bit_flip_under_sustain_is_wrong, 0, 2);
    tcase_add_test(tcase, a_cancel_ends_a_run_on_the_gpu);
    tcase_add_test(tcase, the_job_after_a_failed_assertion_verifies);
    tcase_add_test(tcase, gpu_memory_levels_off);
    return suite;
}
