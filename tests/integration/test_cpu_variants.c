/* The variants that need no GPU, through a real daemon. */
#include "tests/support/support.h"

#include "tests/support/statuses.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static struct daemon *start_with(const char *option, const char *value) {
    const char **arguments = scratch_keep(calloc(3, sizeof *arguments));
    arguments[0] = option;
    arguments[1] = value;
    return daemon_start(&(struct daemon_options){.program = DAEMON_TEST, .arguments = arguments});
}

static void assert_products_verify(const struct daemon *daemon, const char *variant) {
    assert_all_ok(job_run(
        daemon,
        format(JSON({"workload": "gemm", "variant": "%s", "m": [1, 33],
                                               "n": [1, 20], "k": [1, 45], "dtype": ["f32", "f64"],
                                               "inputs": ["signed", "wide"], "max_seconds": 0.1}),
                                       variant)),
                     32);
}

START_TEST(products_of_any_shape_verify) {
    assert_products_verify(start_with("--python", get_numpy_python()),
                           STRINGS("python", "numpy", "cpu_loop", "openblas")[_i]);
}
END_TEST

START_TEST(mkl_verifies_and_is_named) {
    const char *mkl = getenv("GPUBENCH_TEST_MKL");
    if (!mkl) {
        puts("SKIP mkl, since GPUBENCH_TEST_MKL does not name the library");
        return;
    }
    struct daemon *daemon = start_with("--mkl", mkl);
    assert_products_verify(daemon, "mkl");
    assert_contains(json_text(job_get(daemon, 1), "results.0.environment.library"), "MKL 20");
}
END_TEST

START_TEST(transforms_of_any_shape_verify) {
    assert_all_ok(job_run(
        start_with("--python", get_numpy_python()),
        JSON({"workload": "fft", "variant": ["numpy", "fftw"], "batch": 3,
                                "shape": ["1", "1009", "4096", "12x35", "8x3x10"],
                                "kind": ["c2c", "r2c"], "dtype": ["f32", "f64"],
                                "max_seconds": 0.03})),
              40);
}
END_TEST

START_TEST(sums_verify_warm_and_cold) {
    struct daemon *daemon = start_with("--python", get_numpy_python());
    assert_all_ok(job_run(
        daemon, JSON({"workload": "vector_add", "n": [1, 300001],
                                        "variant": ["numpy", "cpu_loop", "cpu_threads"],
                                        "dtype": ["i32", "f32", "f64"], "max_seconds": 0.05})),
                      18);
    const cJSON *job =
        job_run(daemon, JSON({"workload": "vector_add", "n": 5000,
                                             "variant": ["numpy", "cpu_loop"],
                                             "cache": ["warm", "cold"], "max_seconds": 0.05}));
    assert_all_ok(job, 4);
    const cJSON *result = NULL;
    cJSON_ArrayForEach(result, json_at(job, "results"))
        ck_assert(json_lists(json_at(result, "flags"), "cache_resident") ==
                  (strcmp(json_text(result, "params.cache"), "warm") == 0));
}
END_TEST

START_TEST(rates_follow_from_the_counts_and_the_median) {
    const cJSON *job =
        job_run(daemon_start(NULL), JSON({"workload": "gemm", "variant": "cpu_loop", "m": 20, "n": 30,
                                     "k": 40, "min_samples": 12, "max_seconds": 60}));
    const cJSON *result = json_at(job, "results.0");
    ck_assert_double_eq(json_number(result, "flops"), 48000);
    ck_assert_double_eq(json_number(result, "bytes"), 4 * (800 + 1200 + 600));
    ck_assert_double_eq_tol(json_number(result, "gflops") * json_number(result, "seconds.median"),
                            48e-6, 48e-10);
    ck_assert_int_ge(json_integer(result, "seconds.count"), 12);
}
END_TEST

START_TEST(a_spoiled_output_is_wrong) {
    const char *problem =
        STRINGS(JSON("workload": "gemm", "n": [1, 200]),
                     JSON("workload": "fft", "n": [7, 4096]),
                          JSON("workload": "fft", "kind": "r2c", "shape": ["9x9", "64x64"]),
                               JSON("workload": "vector_add", "n": [1, 100000]))[_i];
    assert_all_wrong(
        job_run(daemon_start(&(struct daemon_options){.program = DAEMON_TEST}),
                format(JSON({%s, "variant": %s, "dtype": ["f32", "f64"],
                                          "max_seconds": 0.02}),
                             problem, spoiling_variants(""))),
                4 * SPOILING_VARIANT_COUNT);
}
END_TEST

START_TEST(a_run_that_would_not_fit_is_skipped_with_an_estimate) {
    const cJSON *job = job_run(start_with("--python", get_numpy_python()),
                               JSON({"workload": "gemm", "n": 1500, "max_seconds": 0.2,
                                     "variant": ["python", "cpu_loop"]}));
    for (int i = 0; i < 2; i++) {
        ck_assert_str_eq(json_text(job, "results.%d.code", i), "too_slow");
        assert_contains(json_text(job, "results.%d.reason", i), "would take about");
    }
}
END_TEST

START_TEST(a_fixed_cost_is_not_multiplied_by_the_estimate) {
    const struct daemon *daemon = daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
    assert_all_ok(job_run(daemon, JSON({"workload": "gemm", "n": 64, "variant": "fixed_cost"})), 1);
}
END_TEST

START_TEST(a_slow_first_call_leaves_time_for_samples) {
    const struct daemon *daemon = daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
    const cJSON *job = job_run(
        daemon, JSON({"workload": "gemm", "n": 8, "variant": "slow_to_load", "max_seconds": 0.4}));
    ck_assert_double_ge(json_number(job, "results.0.phases.first_run"), 0.45);
    ck_assert_int_gt(json_integer(job, "results.0.seconds.count"), 1);
}
END_TEST

START_TEST(blas_keeps_to_the_affinity_mask) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    const cJSON *job =
        job_run(daemon_start(NULL),
                JSON({"workload": "gemm", "n": 64,
                                                         "variant": "openblas",
                                                         "max_seconds": 0.05}));
    ck_assert_int_eq(json_integer(job, "results.0.environment.threads"), 1);
}
END_TEST

#ifdef __x86_64__
static const char *openblas_kernel(const char *setting) {
    const char *environment[] = {setting, NULL};
    struct daemon *daemon = daemon_start(&(struct daemon_options){.environment = environment});
    const cJSON *job = job_run(
        daemon, JSON({"workload": "gemm", "n": 8, "variant": "openblas",
                                             "max_seconds": 0.01}));
    daemon_stop(daemon);
    return json_text(job, "results.0.environment.kernel");
}

START_TEST(openblas_gets_the_kernels_of_this_processor_unless_told_otherwise) {
    ck_assert_str_eq(openblas_kernel("OPENBLAS_CORETYPE=Nehalem"), "Nehalem");
    if (__builtin_cpu_supports("avx2"))
        assert_contains(__builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell Zen",
                        openblas_kernel("OPENBLAS_CORETYPE"));
}
END_TEST
#endif

static void assert_unavailable(const struct daemon *daemon, const char *variant, const char *cause,
                               const char *cure) {
    const cJSON *catalog = http_expect(http_get(daemon, "/v1/catalog"), 200);
    const cJSON *gemm = json_where(json_at(catalog, "workloads"), "name", "gemm");
    const cJSON *entry = json_where(json_at(gemm, "variants"), "name", variant);
    ck_assert(!json_bool(entry, "available"));
    assert_contains(json_text(entry, "reason"), cause);
    assert_contains(json_text(entry, "reason"), cure);
    const cJSON *job = job_run(daemon, JSON({"workload": "gemm", "n": 8, "max_seconds": 0.02}));
    ck_assert_str_eq(json_text(job, "state"), "done");
    ck_assert_str_eq(json_text(json_where(json_at(job, "results"), "variant", variant), "status"),
                     "skipped");
}

START_TEST(what_is_missing_is_listed_with_its_cure_and_stops_nothing_else) {
    assert_unavailable(start_with("--python", "/absent/python"), "python", "/absent/python",
                       "--python PATH");
    assert_unavailable(start_with("--mkl", "/absent/libmkl_rt.so"), "mkl", "/absent/libmkl_rt.so",
                       "install");
    const char *bare = format("%s/python", scratch_directory());
    file_write(bare, format("#!/bin/sh\nexec '%s' -I -S \"$@\"\n", get_numpy_python()));
    ck_assert_int_eq(chmod(bare, 0700), 0);
    assert_unavailable(start_with("--python", bare), "numpy", "No module named",
                       "pip install numpy");
}
END_TEST

/* The daemon's child, once it has worked for longer than starting up takes; else 0. */
static int busy_child(const struct daemon *daemon) {
    const char *found =
        process_run(
            STRINGS("/bin/sh", "-c",
                    format("cat /proc/[0-9]*/stat 2>/dev/null | awk '$4 == %d && $14 > 100'",
                           daemon->process)),
            NULL)
            .output;
    return (int)strtol(found, NULL, 10);
}

static bool runs(int process) {
    char state = 'Z';
    FILE *file = fopen(format("/proc/%d/stat", process), "re");
    bool found = file && fscanf(file, "%*s %*s %c", &state) == 1;
    if (file)
        fclose(file);
    return found && state != 'Z';
}

START_TEST(python_ends_with_a_cancel_and_with_the_daemon) {
    struct daemon *daemon = start_with("--python", get_numpy_python());
    job_submit(daemon,
               JSON({"workload": "gemm", "variant": "python", "n": 1500,
                             "max_seconds": 3600}));
    int child = 0;
    wait_until((child = busy_child(daemon)));
    if (_i == 0)
        http_expect(http_post(daemon, "/v1/jobs/1/cancel", ""), 200);
    else
        daemon_kill(daemon);
    wait_until(!runs(child));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("cpu_variants");
    TCase *tcase = suite_case(suite, "measuring");
    tcase_add_loop_test(tcase, products_of_any_shape_verify, 0, 4);
    tcase_add_test(tcase, mkl_verifies_and_is_named);
    tcase_add_test(tcase, transforms_of_any_shape_verify);
    tcase_add_test(tcase, sums_verify_warm_and_cold);
    tcase_add_test(tcase, rates_follow_from_the_counts_and_the_median);
    tcase_add_loop_test(tcase, a_spoiled_output_is_wrong, 0, 4);
    tcase_add_test(tcase, a_run_that_would_not_fit_is_skipped_with_an_estimate);
    tcase_add_test(tcase, a_fixed_cost_is_not_multiplied_by_the_estimate);
    tcase_add_test(tcase, a_slow_first_call_leaves_time_for_samples);
    tcase = suite_case(suite, "libraries");
    tcase_add_test(tcase, blas_keeps_to_the_affinity_mask);
#ifdef __x86_64__
    tcase_add_test(tcase, openblas_gets_the_kernels_of_this_processor_unless_told_otherwise);
#endif
    tcase_add_test(tcase, what_is_missing_is_listed_with_its_cure_and_stops_nothing_else);
    tcase_add_loop_test(tcase, python_ends_with_a_cancel_and_with_the_daemon, 0, 2);
    return suite;
}
