/* A CPU baseline is as fast as a tuned program, or says that it is not. bench/cpu.py times them. */
#include "kernels/platform/host.h"
#include "tests/support/inspect.h"
#include "tests/support/made_up.h"
#include "tests/support/statuses.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static bool has_flag(const cJSON *result, const char *flag) {
    return json_lists(json_at(result, "flags"), flag);
}

static const cJSON *run_one(const struct daemon *daemon, const char *request) {
    const cJSON *job = job_run(daemon, request);
    assert_all_ok(job, 1);
    return json_at(job, "results.0");
}

static const cJSON *run_fftw(const struct daemon *daemon, const char *settings) {
    return run_one(daemon,
                   format(JSON({"workload": "fft", "variant": "fftw", "n": 4096, %s}), settings));
}

START_TEST(test_fftw_planning_does_not_depend_on_max_seconds) {
    struct daemon *daemon = daemon_start(NULL);
    const cJSON *result = run_fftw(daemon, JSON("max_seconds": 0.004));
    ck_assert(!has_flag(result, "plan_limited"));
    ck_assert_double_eq(json_number(result, "params.plan_seconds"), 5);
    const cJSON *longer = run_fftw(daemon, JSON("max_seconds": 7));
    ck_assert_double_eq(json_number(longer, "params.plan_seconds"), 7);
    ck_assert_int_eq(json_integer(longer, "series"), json_integer(result, "series"));
}
END_TEST

START_TEST(test_fftw_keeps_finished_plans_only) {
    struct daemon *daemon = daemon_start(NULL);
    const char *short_budget = JSON("max_seconds": 0.01, "plan_seconds": 0.001);
    ck_assert(has_flag(run_fftw(daemon, short_budget), "plan_limited"));
    ck_assert(has_flag(run_fftw(daemon, short_budget), "plan_limited"));
    ck_assert(
        !has_flag(run_fftw(daemon, JSON("max_seconds": 0.01, "plan_seconds": 60)), "plan_limited"));
    ck_assert(!has_flag(run_fftw(daemon, short_budget), "plan_limited"));
}
END_TEST

START_TEST(test_limited_plan_in_two_dimensions_is_untuned) {
    const cJSON *job =
        job_run(daemon_start(NULL),
                JSON({"workload": "fft", "variant": "fftw",
        "shape": ["16384", "128x128"], "max_seconds": 0.01, "plan_seconds": 0.001}));
    for (int i = 0; i < 2; i++) {
        ck_assert(has_flag(json_at(job, "results.%d", i), "plan_limited"));
        ck_assert(has_flag(json_at(job, "results.%d", i), "untuned") == (i == 1));
    }
}
END_TEST

static struct daemon *start_with_numpy(enum daemon_program program, const char *variable) {
    const char **strings = scratch_keep(calloc(5, sizeof *strings));
    strings[0] = "--python";
    strings[1] = get_numpy_python();
    strings[3] = variable;
    return daemon_start(
        &(struct daemon_options){program, .arguments = strings, .environment = strings + 3});
}

static bool has_two_processors(void) {
    if (host_get()->threads < 2)
        puts("SKIP thread counts, since there is one processor");
    return host_get()->threads >= 2;
}

START_TEST(test_default_thread_count_is_tuned_and_a_given_one_is_exact) {
    if (!has_two_processors())
        return;
    struct daemon *daemon = start_with_numpy(DAEMON_SHIPPED, NULL);
    const char *spec =
        format(JSON("workload": "gemm", "variant": "%s", "n": 8, "max_seconds": 0.01),
                    STRINGS("openblas", "numpy")[_i]);
    /* The counts tie at this size, so noise can decide any one result. */
    const cJSON *tuned = NULL;
    for (int i = 0; i < 30 && !(tuned && json_integer(tuned, "environment.threads") == 1); i++)
        tuned = run_one(daemon, format("{%s}", spec));
    ck_assert_int_eq(json_integer(tuned, "environment.threads"), 1);
    ck_assert_int_eq(json_integer(tuned, "params.threads"), host_get()->threads);

    const cJSON *exact =
        run_one(daemon, format(JSON({%s, "threads": %d}), spec, host_get()->threads));
    ck_assert_int_gt(json_integer(exact, "environment.threads"), 1);
    ck_assert_int_ne(json_integer(exact, "series"), json_integer(tuned, "series"));
}
END_TEST

START_TEST(test_product_with_a_vector_uses_gemv) {
    const cJSON *job = job_run(
        daemon_start(NULL),
        GEMM("m": [1, 30], "n": [1, 20], "k": 64,
                                                        "variant": "openblas", "max_seconds": 0.01));
    assert_all_ok(job, 4);
    for (int i = 0; i < 4; i++)
        ck_assert_str_eq(json_text(job, "results.%d.environment.routine", i),
                         STRINGS("dot", "gemv", "gemv", "gemm")[i]);
}
END_TEST

static int count_bound_threads(const struct daemon *daemon) {
    const char *key = "Cpus_allowed_list:";
    const char *mask = strstr(daemon_proc(daemon, "status"), key);
    mask = format("%.*s", (int)strcspn(mask, "\n") + 1, mask);
    glob_t paths;
    ck_assert_int_eq(glob(format("/proc/%d/task/*/status", daemon->process), 0, NULL, &paths), 0);
    int count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++)
        count += !strstr(file_read(paths.gl_pathv[i], NULL), mask);
    globfree(&paths);
    return count;
}

START_TEST(test_openmp_binding_does_not_reach_later_results) {
    const char *mkl = getenv("GPUBENCH_TEST_MKL");
    if (!mkl) {
        puts("SKIP mkl, since GPUBENCH_TEST_MKL does not name the library");
        return;
    }
    if (!has_two_processors())
        return;
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .arguments = STRINGS("--mkl", mkl), .environment = STRINGS("OMP_PROC_BIND=close")});
    run_one(daemon, GEMM("n": 512, "variant": "mkl", "threads": 2, "max_seconds": 1));
    run_one(daemon, GEMM("n": 512, "variant": "openblas", "threads": 2, "max_seconds": 1));
    /* Only MKL's own second thread stays bound. */
    ck_assert_int_le(count_bound_threads(daemon), 1);
}
END_TEST

static const cJSON *run_small_product(const char *variant, const char *variable) {
    return run_one(start_with_numpy(DAEMON_SHIPPED, variable),
                   format(GEMM("n": 8, "variant": "%s", "max_seconds": 0.01), variant));
}

#ifdef __x86_64__
START_TEST(test_old_openblas_kernel_is_untuned) {
    const char *variant = STRINGS("openblas", "numpy")[_i];
    ck_assert(!has_flag(run_small_product(variant, NULL), "untuned"));
    ck_assert(has_flag(run_small_product(variant, "OPENBLAS_CORETYPE=Prescott"), "untuned"));
}
END_TEST

START_TEST(test_untuned_baseline_is_not_fair) {
    const char *job =
        GEMM("n": [8, 16], "variant": ["openblas", "cuda_tiled"], "max_seconds": 0.01);
    const cJSON *summary = json_at(job_run(start_with_numpy(DAEMON_STANDIN, NULL), job), "summary");
    ck_assert(json_bool(summary, "problems.0.comparisons.0.fair"));
    summary = json_at(job_run(start_with_numpy(DAEMON_STANDIN, "OPENBLAS_CORETYPE=Prescott"), job),
                      "summary");
    ck_assert(!json_bool(summary, "problems.0.comparisons.0.fair"));
    ck_assert_str_eq(json_text(summary, "sweeps.0.crossovers.0.compute.outcome"), "unknown");
}
END_TEST
#endif

START_TEST(test_numpy_on_reference_blas_is_untuned) {
    glob_t paths;
    const char *variable = NULL;
    if (glob("/usr/lib/*/blas/libblas.so.3", 0, NULL, &paths) == 0)
        variable = format("LD_LIBRARY_PATH=%.*s",
                          (int)(strrchr(*paths.gl_pathv, '/') - *paths.gl_pathv), *paths.gl_pathv);
    globfree(&paths);
    const cJSON *result = run_small_product("numpy", variable);
    if (!variable || !strstr(json_text(result, "environment.library"), "libblas.so")) {
        puts("SKIP the reference BLAS, which needs Debian's libblas3 and python3-numpy");
        return;
    }
    ck_assert(has_flag(result, "untuned"));
    ck_assert(json_is_null(result, "environment.threads"));
}
END_TEST

static int get_method(const struct daemon *daemon, const char *variant) {
    const cJSON *page = http_expect(http_get(daemon, "/v1/series?variant=%s", variant), 200);
    return (int)json_integer(page, "items.0.method");
}

START_TEST(test_only_changed_variants_start_new_series) {
    struct daemon *daemon = standin_start(.steering = NULL);
    job_run(daemon,
            GEMM("n": 8, "variant": ["cpu_loop", "openblas", "cuda_tiled"], "max_seconds": 0.01));
    job_run(daemon, JSON({"workload": "vector_add", "n": 8, "variant": ["cpu_threads", "cuda_vector"],
                          "max_seconds": 0.01}));
    job_run(daemon, JSON({"workload": "transfer", "bytes": 64, "variant": ["staged", "pinned"], "max_seconds": 0.01}));
    run_fftw(daemon, JSON("max_seconds": 0.01));
    for (const char *const *name =
             STRINGS("cpu_loop", "cuda_tiled", "cuda_vector", "staged", "pinned");
         *name; name++)
        ck_assert_int_eq(get_method(daemon, *name), 1);
    for (const char *const *name = STRINGS("openblas", "fftw", "cpu_threads"); *name; name++)
        ck_assert_int_gt(get_method(daemon, *name), 1);
}
END_TEST

static int64_t get_headline_job(const struct daemon *daemon) {
    int64_t id = json_integer(daemon_status(daemon), "devices.0.headlines.0.result");
    return json_integer(http_expect(http_get(daemon, "/v1/results/%d", (int)id), 200), "job");
}

START_TEST(test_headline_yields_only_to_a_newer_method_of_its_own_variant) {
    struct daemon *daemon = start_with_numpy(DAEMON_SHIPPED, NULL);
    const char *small = GEMM("n": 1, "variant": "%s", "max_seconds": 0.01);
    run_one(daemon, GEMM("n": 128, "variant": "openblas", "threads": 1, "max_seconds": 0.05));
    run_one(daemon, format(small, "openblas"));
    ck_assert_int_eq(get_headline_job(daemon), 1);
    database_query(daemon->database, "UPDATE series SET method = 1 WHERE id = 1");
    run_one(daemon, format(small, "numpy"));
    ck_assert_int_eq(get_headline_job(daemon), 1);
    run_one(daemon, format(small, "openblas"));
    ck_assert_int_eq(get_headline_job(daemon), 4);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("cpu_baseline");
    TCase *tuning = suite_case(suite, "tuning");
    tcase_add_test(tuning, test_fftw_planning_does_not_depend_on_max_seconds);
    tcase_add_test(tuning, test_fftw_keeps_finished_plans_only);
    tcase_add_loop_test(tuning, test_default_thread_count_is_tuned_and_a_given_one_is_exact, 0, 2);
    tcase_add_test(tuning, test_product_with_a_vector_uses_gemv);
    tcase_add_test(tuning, test_openmp_binding_does_not_reach_later_results);
    TCase *untuned = suite_case(suite, "untuned");
    tcase_add_test(untuned, test_limited_plan_in_two_dimensions_is_untuned);
    tcase_add_test(untuned, test_numpy_on_reference_blas_is_untuned);
    TCase *methods = suite_case(suite, "methods");
    tcase_add_test(methods, test_headline_yields_only_to_a_newer_method_of_its_own_variant);
    bool has_fake_gpu = suite_has_standin();
    if (has_fake_gpu)
        tcase_add_test(methods, test_only_changed_variants_start_new_series);
#ifdef __x86_64__
    tcase_add_loop_test(untuned, test_old_openblas_kernel_is_untuned, 0, 2);
    if (has_fake_gpu)
        tcase_add_test(untuned, test_untuned_baseline_is_not_fair);
#endif
    return suite;
}
