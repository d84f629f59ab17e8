/* Labels and estimates describe what ran. */
#include "common/array.h"
#include "kernels/platform/host.h"
#include "tests/support/inspect.h"
#include "tests/support/shell.h"
#include "tests/support/statuses.h"

#include <math.h>
#include <stdlib.h>

static struct daemon *start_with_budget(const char *host_memory) {
    const char **arguments = scratch_keep(calloc(5, sizeof *arguments));
    memcpy(arguments, STRINGS("--python", get_numpy_python(), "--max-host-memory", host_memory),
           4 * sizeof *arguments);
    return daemon_start(&(struct daemon_options){.arguments = arguments});
}

/* The words of the first line that has `word`, each between single spaces. */
static const char *find_line(const char *output, const char *word) {
    const char *path = format("%s/output", scratch_directory());
    file_write(path, output);
    return shell_output(NULL, "grep -m1 -w -- '%s' '%s' | tr -s ' \\n' ' '", word, path);
}

START_TEST(test_client_table_shows_the_threads_and_type_that_ran) {
    struct daemon *daemon = start_with_budget("1GiB");
    const char *output = shell_output(
        daemon, "gpubench run gemm n=8 variant=python,openblas threads=%d max_seconds=0.01",
        host_get()->threads);
    assert_lacks(find_line(output, "gemm"), "dtype=");
    assert_contains(find_line(output, "python"),
                    host_get()->threads > 1 ? "f64 python 1 " : "f64 python ");
    assert_contains(find_line(output, "f32"), "f32 openblas ");
    if (host_get()->threads > 1)
        assert_lacks(find_line(output, "gemm"), "threads=");
    assert_contains(json_text(job_get(daemon, 1), "summary.text"), "python (computed in f64)");
    assert_contains(
        shell_output(daemon, "gpubench run gemm n=8 variant=python dtype=f32,f64 max_seconds=0.01"),
        "f32 (ran f64)");
}
END_TEST

START_TEST(test_numpy_transform_records_its_precision) {
    const cJSON *job =
        job_run(start_with_budget("1GiB"), JSON({"workload": "fft", "shape": "8x8", "kind": "r2c",
        "variant": "numpy", "max_seconds": 0.01}));
    if (strstr(json_text(job, "results.0.environment.library"), "NumPy 1."))
        ck_assert_str_eq(json_text(job, "results.0.environment.dtype"), "f64");
    else
        ck_assert_ptr_null(json_find(job, "results.0.environment.dtype"));
}
END_TEST

static const char *const python_specs[] = {
    JSON("workload": "gemm", "variant": "python", "m": 300000, "n": 1, "k": 1),
         JSON("workload": "gemm", "variant": "python", "m": 1, "n": 1, "k": 300000),
              JSON("workload": "gemm", "variant": "python", "m": 1000, "n": 1000, "k": 1),
                   JSON("workload": "gemm", "variant": "numpy", "m": 40000, "n": 8, "k": 256),
                        JSON("workload": "vector_add", "variant": "numpy", "n": 1000),
                             JSON("workload": "fft", "variant": "numpy", "shape": "1031x1031"),
                                  JSON("workload": "fft", "variant": "numpy", "n": 524309, "kind": "r2c"),
                                       JSON("workload": "fft", "variant": "numpy", "n": 1024, "batch": 2048),
};

static double get_estimated_bytes(const char *spec) {
    struct daemon *daemon = start_with_budget("1MiB");
    const cJSON *problem = http_expect(http_post(daemon, "/v1/jobs", format("{%s}", spec)), 422);
    daemon_stop(daemon);
    return strtod(strstr(json_text(problem, "detail"), "needs ") + strlen("needs "), NULL);
}

/* The interpreter's peak, and the daemon's copy of the operands. */
static double measure_peak_bytes(const char *spec) {
    struct daemon *daemon = start_with_budget("4GiB");
    int64_t id = job_submit(daemon, format(JSON({%s, "sustain": 0.5, "min_samples": 2}), spec));
    double child_bytes = 0;
    wait_until(
        (child_bytes =
             fmax(child_bytes, 1024 * host_read_number("VmHWM", "/proc/%ld/status",
                                                       strtol(daemon_children(daemon), NULL, 10))),
         !json_is_null(job_get(daemon, id), "ended_at")));
    assert_all_ok(job_get(daemon, id), 1);
    return child_bytes + json_number(job_get(daemon, id), "results.0.bytes");
}

START_TEST(test_memory_estimate_is_at_least_the_peak_and_at_most_twice) {
    double estimated_bytes = get_estimated_bytes(python_specs[_i]);
    double peak_bytes = measure_peak_bytes(python_specs[_i]);
    ck_assert_double_ge(estimated_bytes, peak_bytes);
    ck_assert_double_le(estimated_bytes, 2 * peak_bytes);
}
END_TEST

START_TEST(test_python_lists_count_towards_the_budget) {
    assert_refused(start_with_budget("256MiB"),
                   JSON({"workload": "gemm", "variant": "python", "m": 10000000, "n": 1, "k": 1}),
                        "no_memory", "of host memory");
}
END_TEST

static const cJSON *run_pinned_transfer(const char *gpu_node) {
    struct daemon *daemon = standin_start(.steering = NULL);
    daemon_plant_file(daemon, "sys/bus/pci/devices/0000:01:00.0/numa_node", gpu_node);
    const cJSON *job = job_run(daemon, JSON({"workload": "transfer", "variant": "pinned",
                                             "bytes": "1MiB", "max_seconds": 0.01}));
    assert_job_done(job);
    return json_at(job, "results.0");
}

START_TEST(test_pinned_memory_records_its_numa_node) {
    const cJSON *result = run_pinned_transfer("-1\n");
    ck_assert(json_is_null(result, "environment.gpu_numa_node"));
    ck_assert(!json_lists(json_at(result, "flags"), "numa_mismatch"));
    int node = (int)json_integer(result, "environment.pinned_numa_node");

    result = run_pinned_transfer(format("%d\n", node));
    ck_assert_int_eq(json_integer(result, "environment.pinned_numa_node"), node);
    ck_assert(!json_lists(json_at(result, "flags"), "numa_mismatch"));

    result = run_pinned_transfer("999\n");
    ck_assert_int_eq(json_integer(result, "environment.gpu_numa_node"), 999);
    ck_assert(json_lists(json_at(result, "flags"), "numa_mismatch"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("labels");
    TCase *labels = suite_case(suite, "labels");
    tcase_add_test(labels, test_client_table_shows_the_threads_and_type_that_ran);
    tcase_add_test(labels, test_numpy_transform_records_its_precision);
    if (suite_has_standin())
        tcase_add_test(labels, test_pinned_memory_records_its_numa_node);
    TCase *memory = suite_case(suite, "memory");
    tcase_add_test(memory, test_python_lists_count_towards_the_budget);
    tcase_add_loop_test(memory, test_memory_estimate_is_at_least_the_peak_and_at_most_twice, 0,
                        ARRAY_LENGTH(python_specs));
    return suite;
}
