/* Every GPU variant on a real card: right answers verify, and spoiled ones do not. */
#include "tests/support/support.h"

#include "common/array.h"
#include "tests/support/statuses.h"

#include <stdio.h>

static const char gemm_variants[] = JSON(["cuda_naive", "cuda_tiled", "cuda_driver", "cublas"]);

enum {
    GEMM_VARIANT_COUNT = 4
};

static struct daemon *shared;

static void start(void) {
    shared = daemon_start(&(struct daemon_options){.program = DAEMON_TEST, .real_gpu = true});
}

static void stop(void) {
    daemon_stop(shared);
}

/* A small card cannot run every case, and must then say so. */
static void assert_ok_where_possible(const char *request, int count) {
    const cJSON *job = job_run(shared, request), *result = NULL;
    cJSON_ArrayForEach(
        result,
        json_at(job, "results")) if (strcmp(json_text(result, "status"), "skipped") == 0 &&
                                     strcmp(json_text(result, "code"), "unsupported") == 0) {
        printf("SKIP since %s\n", json_text(result, "reason"));
        return;
    }
    assert_all_ok(job, count);
}

/* Each request is a pattern, in which gemm_variants may be named. */
static const struct {
    int count;
    const char *request;
} right[] = {
    // clang-format off
    {64, JSON({"workload": "gemm", "variant": %1$s, "m": [1, 33], "n": [1, 130], "k": [1, 33],
               "dtype": ["f32", "f64"], "max_seconds": 0.003})},
    {20, JSON({"steps": [
        {"workload": "gemm", "variant": %1$s, "m": 300000, "n": 3, "k": 5, "max_seconds": 0.05},
        {"workload": "gemm", "variant": %1$s, "m": 3, "n": 300000, "k": 5, "max_seconds": 0.05},
        {"workload": "gemm", "variant": %1$s, "m": 3, "n": 5, "k": 300000, "max_seconds": 0.2,
         "inputs": ["signed", "positive", "wide"]}]})},
    {90, JSON({"workload": "gemm", "variant": "cublas", "n": [1, 33, 1000], "k": [7, 20000],
               "dtype": ["f32", "f64", "tf32", "f16", "bf16"],
               "inputs": ["signed", "positive", "wide"], "max_seconds": 0.05})},
    {192, JSON({"workload": "gemm", "variant": "cuda_split", "m": [1, 65, 129, 700],
                "n": [1, 130, 257, 1000], "k": [1, 33, 128, 1111],
                "inputs": ["signed", "positive", "wide"], "max_seconds": 0.003})},
    {48, JSON({"workload": "gemm", "variant": "cuda_split", "m": [17, 64, 100, 2049],
               "n": [31, 33, 127, 2052], "k": [9, 127, 9001], "max_seconds": 0.003})},
    {11, JSON({"steps": [
        {"workload": "gemm", "variant": "cuda_split", "m": 131, "n": 140, "k": 200003},
        {"workload": "gemm", "variant": "cuda_split", "m": 1000, "n": 1001, "k": 20000},
        {"workload": "gemm", "variant": "cuda_split", "m": 300000, "n": 130, "k": 5},
        {"workload": "gemm", "variant": "cuda_split", "m": 130, "n": 300000, "k": 5},
        {"workload": "gemm", "variant": "cuda_split", "m": 3, "n": 5, "k": 300000},
        {"workload": "gemm", "variant": "cuda_split", "n": [1111, 2560, 3000, 4097], "k": 600},
        {"workload": "gemm", "variant": "cuda_split", "n": 300, "cache": "cold"},
        {"workload": "gemm", "variant": "cuda_split", "n": 300, "memory": "managed"}]})},
    {24, JSON({"workload": "gemm", "variant": %1$s, "n": 257, "repeat": [1, 3],
               "memory": ["pinned", "pageable", "managed"], "max_seconds": 0.03})},
    {4, JSON({"workload": "gemm", "variant": %1$s, "n": 300, "cache": "cold",
              "max_seconds": 0.03})},
    {20, JSON({"workload": "fft", "variant": "cufft", "batch": 3, "kind": ["c2c", "r2c"],
               "shape": ["2", "1009", "65536", "12x35", "8x3x10"], "dtype": ["f32", "f64"],
               "max_seconds": 0.01})},
    {4, JSON({"workload": "fft", "variant": "cufft", "n": 65536, "kind": ["c2c", "r2c"],
              "memory": ["pageable", "managed"], "max_seconds": 0.02})},
    {36, JSON({"workload": "vector_add", "variant": ["cuda_scalar", "cuda_vector"],
               "n": [1, 1027, 300001], "dtype": ["i32", "f32", "f64"], "cache": ["warm", "cold"],
               "max_seconds": 0.005})},
    {3, JSON({"workload": "vector_add", "variant": "cuda_vector", "n": 20000003,
              "dtype": ["i32", "f32", "f64"], "max_seconds": 0.05})},
    {45, JSON({"workload": "transfer", "bytes": [1, 4099, "3MiB"], "max_seconds": 0.01,
               "direction": ["h2d", "d2h", "both"]})},
    {6, JSON({"workload": "transfer", "variant": "staged", "bytes": 50000017, "threads": [1, 2],
              "direction": ["h2d", "d2h", "both"], "max_seconds": 0.05})},
    {4, JSON({"workload": "transfer", "bytes": [1, "3MiB"], "direction": "d2d",
              "variant": "pinned", "cache": ["warm", "cold"], "max_seconds": 0.01})},
    {3, JSON({"workload": "launch", "max_seconds": 0.05})},
    {3, JSON({"workload": "memtest", "bytes": [16, 100001, "256MiB"], "max_seconds": 0.02})},
    {1, JSON({"workload": "memtest", "max_seconds": 0.5})},
                                                                                            // clang-format on
};

START_TEST(a_right_answer_verifies) {
    assert_ok_where_possible(format(right[_i].request, gemm_variants), right[_i].count);
}
END_TEST

START_TEST(a_sum_that_nearly_cancels_verifies_for_every_seed) {
    const char *seeds = "0";
    for (int seed = 1; seed < 1000; seed++)
        seeds = format("%s,%d", seeds, seed);
    /* Storing each result is what takes the time, so each variant gets a daemon. */
    const cJSON *variants = scratch_keep(cJSON_Parse(gemm_variants));
    struct daemon *daemons[GEMM_VARIANT_COUNT];
    for (int i = 0; i < GEMM_VARIANT_COUNT; i++) {
        daemons[i] = daemon_start(&(struct daemon_options){.real_gpu = true});
        job_submit(daemons[i],
                   format(JSON({"workload": "gemm", "variant": "%s", "allow_busy": true,
                                            "m": 1, "n": 1, "k": 1000, "seed": [%s],
                                            "max_seconds": 0.001}),
                                json_text(variants, "%d", i), seeds));
    }
    for (int i = 0; i < GEMM_VARIANT_COUNT; i++)
        assert_all_ok(job_wait(daemons[i], 1), 1000);
}
END_TEST

static const struct {
    const char *problems;
    int count;
} spoiled[] = {
    {JSON("workload": "gemm", "n": [33, 1025], "dtype": ["f32", "f64", "tf32", "f16", "bf16"]), 10},
          {JSON("workload": "fft", "n": 65536, "kind": ["c2c", "r2c"], "dtype": ["f32", "f64"]), 4},
                {JSON("workload": "vector_add", "n": 100003, "dtype": ["i32", "f32", "f64"]), 3},
                 {JSON("workload": "transfer", "bytes": 100003, "direction": ["h2d", "d2h", "both", "d2d"]), 4},
};

START_TEST(a_spoiled_output_is_wrong) {
    assert_all_wrong(job_run(shared, format(JSON({%s, "variant": %s, "max_seconds": 0.005}),
                                                 spoiled[_i].problems, spoiling_variants("cuda_"))),
                             spoiled[_i].count * SPOILING_VARIANT_COUNT);
}
END_TEST

START_TEST(tf32_passed_off_as_f32_is_wrong) {
    assert_all_wrong(
        job_run(shared, JSON({"workload": "gemm", "n": 4096, "variant": "cuda_tf32_as_f32"})), 1);
}
END_TEST

START_TEST(one_flipped_bit_is_found) {
    daemon_steer(shared, "flipped_bit", 1);
    const cJSON *job = job_run(shared, JSON({"workload": "memtest", "bytes": "384MiB"}));
    daemon_steer(shared, "flipped_bit", 0);
    assert_all_wrong(job, 1);
    assert_contains(json_text(job, "results.0.reason"), "1 bit read back wrong");
    assert_contains(json_text(job, "results.0.reason"), "byte 134217728");
}
END_TEST

START_TEST(a_result_carries_its_phases_and_telemetry) {
    const cJSON *job =
        job_run(shared, JSON({"workload": "gemm", "n": 1024,
                                             "variant": ["openblas", "cublas"]}));
    assert_all_ok(job, 2);
    const cJSON *result = json_where(json_at(job, "results"), "variant", "cublas");
    ck_assert_str_eq(json_text(result, "timing"), "graph");
    ck_assert_double_gt(json_number(result, "phases.end_to_end"),
                        json_number(result, "seconds.median"));
    ck_assert_double_gt(json_number(result, "speedup.compute"),
                        json_number(result, "speedup.end_to_end"));
    ck_assert_double_gt(json_number(result, "telemetry.sm_clock_mhz"), 100);
    assert_contains(json_text(result, "environment.library"), "cuBLAS 1");
}
END_TEST

START_TEST(a_sum_verifies_past_two_to_the_31) {
    struct http_response *response = http_post(
        shared, "/v1/jobs",
        JSON({"workload": "vector_add", "n": 2147483649, "memory": "pageable", "allow_busy": true,
                        "variant": ["cuda_scalar", "cuda_vector", "cuda_wrong_last"],
                        "max_seconds": 0.5}));
    if (response->status == 422) {
        printf("SKIP since %s\n", json_text(response->json, "detail"));
        return;
    }
    const cJSON *results = json_at(job_wait(shared, json_integer(response->json, "id")), "results");
    ck_assert_str_eq(json_text(json_where(results, "variant", "cuda_scalar"), "status"), "ok");
    ck_assert_str_eq(json_text(json_where(results, "variant", "cuda_vector"), "status"), "ok");
    assert_contains(json_text(json_where(results, "variant", "cuda_wrong_last"), "reason"),
                    "element 2147483648 ");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("gpu_variants");
    if (!suite_has_gpu(suite))
        return suite;
    TCase *tcase = suite_case(suite, "verified");
    tcase_add_unchecked_fixture(tcase, start, stop);
    tcase_add_loop_test(tcase, a_right_answer_verifies, 0, ARRAY_LENGTH(right));
    tcase_add_loop_test(tcase, a_spoiled_output_is_wrong, 0, ARRAY_LENGTH(spoiled));
    tcase_add_test(tcase, tf32_passed_off_as_f32_is_wrong);
    tcase_add_test(tcase, one_flipped_bit_is_found);
    tcase_add_test(tcase, a_result_carries_its_phases_and_telemetry);
    tcase_add_test(suite_case(suite, "seeds"), a_sum_that_nearly_cancels_verifies_for_every_seed);
    tcase = suite_case(suite, "huge");
    tcase_add_unchecked_fixture(tcase, start, stop);
    tcase_add_test(tcase, a_sum_verifies_past_two_to_the_31);
    return suite;
}
