#include "common/array.h"
#include "common/suggest.h"
#include "core/catalog.h"
#include "core/plan/suites.h"
#include "kernels/harness/footprint.h"
#include "tests/support/made_up.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

/* Each item as "variant@device n=8 ...", with the parameters named, separated by "; ". */
static const char *outline(const struct plan *plan, const char *names) {
    const char *text = "";
    for (size_t i = 0; i < plan->count; i++) {
        struct facts facts;
        problem_facts(&plan->items[i].problem, ROLE_CONTROL, &facts);
        text = format("%s%s%s@%s", text, i ? "; " : "", plan->items[i].problem.variant->name,
                      plan->items[i].device);
        for (const struct fact *fact = facts.items; fact < facts.items + facts.count; fact++)
            if (strstr(format(" %s ", names), format(" %s ", fact->name)))
                text = fact->type == FACT_TEXT ? format("%s %s", text, fact->text)
                                               : format("%s %.15g", text, fact->number);
    }
    return text;
}

// clang-format off
static const struct {
    const char *request, *shown, *outline;
} expansions[] = {
    {GEMM("n": [8, 16], "variant": ["cublas", "openblas", "CUBLAS"]), "n",
     "cublas@GPU-aaaa 8; openblas@cpu 8; cublas@GPU-aaaa 16; openblas@cpu 16"},
    {GEMM("n": 8, "variant": ["cpu_loop", "openblas", "cublas"], "threads": [1, 2],
          "memory": ["pinned", "pageable"]),
     "threads memory",
     "cpu_loop@cpu; openblas@cpu 1; openblas@cpu 2; cublas@GPU-aaaa pinned; "
     "cublas@GPU-aaaa pageable"},
    {GEMM("n": 8, "variant": ["openblas", "cublas"], "device": "ALL"), "",
     "openblas@cpu; cublas@GPU-aaaa; cublas@GPU-bbbb"},
    {GEMM("n": 8, "variant": "cublas", "device": [" gpu-BBBB ", "1", 0]), "",
     "cublas@GPU-bbbb; cublas@GPU-aaaa"},
    {GEMM("n": 8, "variant": "openblas", "device": 7), "threads", "openblas@cpu 16"},
    {GEMM("n": 8, "dtype": "bf16"), "dtype", "cublas@GPU-aaaa bf16"},
    {GEMM("n": 8, "dtype": "f16", "variant": ["openblas", "cublas"]), "",
     "openblas@cpu; cublas@GPU-aaaa"},
    {GEMM("seed": [1, 2], "n": [8, 9], "variant": "mkl"), "n seed",
     "mkl@cpu 8 1; mkl@cpu 8 2; mkl@cpu 9 1; mkl@cpu 9 2"},
    {GEMM("n": [8, 9], "variant": "mkl", "rounds": 2), "n",
     "mkl@cpu 8; mkl@cpu 9; mkl@cpu 8; mkl@cpu 9"},
    {GEMM("n": 8, "m": null, "k": 3, "variant": "mkl", "note": null), "m k", "mkl@cpu 8 3"},
    {GEMM("n": ["1024", 1e3, " 2e1 ", 7.0, "+5"], "variant": "mkl"), "n",
     "mkl@cpu 1024; mkl@cpu 1000; mkl@cpu 20; mkl@cpu 7; mkl@cpu 5"},
    {GEMM("n": 8, "dtype": ["FP32", " float64 "], "variant": "Cpu-Loop"), "dtype",
     "cpu_loop@cpu f32; cpu_loop@cpu f64"},
    {GEMM("n": 8, "Max Seconds": ["500 ms", "0.25", "1min", "0.1 h", "0.005 days"], "variant": "mkl"), "max_seconds",
     "mkl@cpu 0.5; mkl@cpu 0.25; mkl@cpu 60; mkl@cpu 360; mkl@cpu 432"},
    {"\xEF\xBB\xBF{\r\n\" Workload \": [\"GEMM \"],\r\n\"N\": [8], \"VARIANT\": \"mkl\"\r\n}\r\n",
     "n", "mkl@cpu 8"},
    {JSON({"workload": "transfer", "variant": "pinned",
           "bytes": ["512 MiB", "1mb", "1.1MB", "1.5KiB", "7 bytes", "1e3"]}),
     "bytes",
     "pinned@GPU-aaaa 536870912; pinned@GPU-aaaa 1000000; pinned@GPU-aaaa 1100000; "
     "pinned@GPU-aaaa 1536; pinned@GPU-aaaa 7; pinned@GPU-aaaa 1000"},
    {"{\"workload\": \"transfer\u00a0\", \"variant\": \"pinned\", \"bytes\": \"2\u00a0KiB\", "
     "\"note\": \"it's #1 // [a,]\"}",
     "bytes", "pinned@GPU-aaaa 2048"},
    {JSON({"workload": "transfer", "bytes": 8, "direction": "d2d"}), "", "pinned@GPU-aaaa"},
    {JSON({"workload": "fft", "variant": "fftw", "shape": [512, 256]}), "shape",
     "fftw@cpu 512x256"},
    {JSON({"workload": "fft", "variant": "fftw", "shape": ["4x8", " 2 X 3 × 5 ", [6, 7]]}), "shape",
     "fftw@cpu 4x8; fftw@cpu 2x3x5; fftw@cpu 6x7"},
    {JSON({"workload": "fft", "variant": "fftw", "shape": [[4, 8]]}), "shape", "fftw@cpu 4x8"},
    {JSON({"device": 1,
           "steps": [{"workload": "launch", "variant": "graph"},
                     {"Workload": "launch", "variant": "driver", "device": 0}]}),
     "", "graph@GPU-bbbb; driver@GPU-aaaa"},
};
// clang-format on

START_TEST(a_request_expands_to_the_right_items) {
    const struct plan *plan = plan_of(expansions[_i].request, made_up_survey(2));
    ck_assert_str_eq(outline(plan, expansions[_i].shown), expansions[_i].outline);
}

// clang-format off
static const struct {
    const char *request;
    enum error_code code;
    const char *message;
} refusals[] = {
    {" \n", ERROR_MALFORMED, "empty"},
    {"{\"n\": 8", ERROR_MALFORMED, "ends too soon"},
    {"{\n \"n\": 8,\n \"m\": oops}", ERROR_MALFORMED, "line 3, column 7, near \"oops}\""},
    {"{\"n\": 8,\n}\n", ERROR_MALFORMED, "a comma before a closing bracket"},
    {"{\"n\": [8, ]}", ERROR_MALFORMED, "line 1, column 9"},
    {"{workload: gemm}", ERROR_MALFORMED, "a key without double quotes"},
    {"{é: 8}", ERROR_MALFORMED, "column 2, near \"é: 8}\""},
    {"// sizes\n{}", ERROR_MALFORMED, "a comment"},
    {"{'n': 8}", ERROR_MALFORMED, "single or curly quote"},
    {"{“n”: 8}", ERROR_MALFORMED, "single or curly quote"},
    {GEMM("n": 8) "{}", ERROR_MALFORMED, "trailing bytes"},
    {"{\"note\": \"caf\xE9\"}", ERROR_MALFORMED, "invalid UTF-8 at line 1, column 14"},
    {"{\"note\": \"\xC0\x80\"}", ERROR_MALFORMED, "invalid UTF-8"},
    {"{\"note\": \"\xED\xA0\x80\"}", ERROR_MALFORMED, "invalid UTF-8"},
    {"{\"note\": \"\xF4\x90\x80\x80\"}", ERROR_MALFORMED, "invalid UTF-8"},
    {"{\"n\\u0000x\": 8}", ERROR_MALFORMED, "NUL"},
    {"{\"note\": \"a\\uZZZZb\"}", ERROR_MALFORMED, "four hex digits"},
    {"{\"note\": \"\\ud800\"}", ERROR_MALFORMED, "invalid JSON"},
    {GEMM("n": [[[[[[[[8]]]]]]]]), ERROR_INVALID, "nesting is past the limit of 8"},
    {"[{}]", ERROR_INVALID, "steps"},
    {"{}", ERROR_INVALID, "workload is missing"},
    {JSON({"worklaod": "gemm"}), ERROR_INVALID, "did you mean workload?"},
    {JSON({"workload": "gem"}), ERROR_INVALID, "did you mean gemm?"},
    {JSON({"workload": "tour"}), ERROR_INVALID, "is a suite"},
    {JSON({"workload": ["gemm", "fft"]}), ERROR_INVALID, "steps"},
    {JSON({"suite": "bandwith"}), ERROR_INVALID, "did you mean bandwidth?"},
    {JSON({"suite": "tour", "n": 8}), ERROR_INVALID, "n belongs in a spec"},
    {JSON({"suite": "tour", "round": 2}), ERROR_INVALID, "did you mean rounds?"},
    {GEMM("n": 8, "suite": "tour"), ERROR_INVALID, "only one of"},
    {JSON({"steps": []}), ERROR_INVALID, "1 to 1000 specs"},
    {JSON({"steps": [{"workload": "launch"}, 3]}), ERROR_INVALID, "step 2: a step must be"},
    {JSON({"steps": [{"workload": "launch", "note": "x"}]}), ERROR_INVALID, "the whole job"},
    {JSON({"steps": [{"workload": "gemm", "n": 1, "N": 2}]}), ERROR_INVALID, "duplicate key \"n\""},
    {GEMM("n": 8, " N": 9), ERROR_INVALID, "duplicate key \"n\""},
    {GEMM("n": 8, "dtpye": "f32"), ERROR_INVALID, "key \"dtpye\" for gemm; did you mean dtype?"},
    {GEMM("n": 8, "batch": 2), ERROR_INVALID, "unknown key \"batch\" for gemm"},
    {GEMM("n": 8, "variant": "cublass"), ERROR_INVALID, "did you mean cublas?"},
    {GEMM("n": 8, "variant": []), ERROR_INVALID, "variant is an empty list"},
    {GEMM("n": 8, "dtype": 32), ERROR_INVALID, "valid: f32, f64"},
    {GEMM("n": []), ERROR_INVALID, "n is an empty list"},
    {GEMM("n": 0), ERROR_INVALID, "n must be a whole number from 1 to"},
    {GEMM("n": -4), ERROR_INVALID, "not -4"},
    {GEMM("n": [8, 1.5]), ERROR_INVALID, "not 1.5"},
    {GEMM("n": 1e400), ERROR_INVALID, "overflows"},
    {GEMM("n": 18446744073709551624), ERROR_INVALID, "n must be"},
    {GEMM("n": "1,024"), ERROR_INVALID, "without commas"},
    {GEMM("n": "0x10"), ERROR_INVALID, "not \"0x10\""},
    {GEMM("n": "nan"), ERROR_INVALID, "not \"nan\""},
    {GEMM("n": "4 MiB"), ERROR_INVALID, "not \"4 MiB\""},
    {GEMM("n": true), ERROR_INVALID, "not true"},
    {GEMM("n": [8, null]), ERROR_INVALID, "not null"},
    {GEMM("n": [[8, 9]]), ERROR_INVALID, "not a list of 2"},
    {GEMM("n": 8, "threads": 17), ERROR_INVALID, "1 to 16"},
    {GEMM("n": 8, "rounds": 0), ERROR_INVALID, "rounds must be"},
    {GEMM("n": 8, "allow_busy": "maybe"), ERROR_INVALID, "true or false"},
    {GEMM("n": 8, "note": {}), ERROR_INVALID, "note must be text"},
    {GEMM("n": 8, "device": 2), ERROR_INVALID, "the GPUs are 0 (GPU-aaaa), 1 (GPU-bbbb)"},
    {GEMM("n": 8, "device": "GPU-cccc"), ERROR_INVALID, "\"GPU-cccc\" is not here"},
    {GEMM("n": 8, "device": ["0,1", 0]), ERROR_INVALID, "one in each item"},
    {GEMM("n": 8, "device": "cpu"), ERROR_INVALID, "index or UUID"},
    {GEMM("n": 8, "variant": "cublas", "baseline": "mkl"), ERROR_INVALID, "add it to variant"},
    {JSON({"suite": "peak", "baseline": "mkl"}), ERROR_INVALID, "unknown baseline \"mkl\""},
    {GEMM("n": 8, "dtype": "f16", "variant": "mkl"), ERROR_UNSUPPORTED, "mkl cannot run"},
    {GEMM("n": [8, 1000000]), ERROR_NO_MEMORY, "m=1000000 n=1000000 k=1000000"},
    {JSON({"workload": "transfer", "bytes": "512M"}), ERROR_INVALID, "\"512 MiB\""},
    {JSON({"workload": "transfer", "bytes": "0.3KiB"}), ERROR_INVALID, "whole number of bytes"},
    {JSON({"workload": "fft", "shape": [2, 3, 4, 5]}), ERROR_INVALID, "one to three"},
    {JSON({"workload": "fft", "shape": "0x5"}), ERROR_INVALID, "not \"0x5\""},
    {JSON({"workload": "fft", "shape": "5x"}), ERROR_INVALID, "not \"5x\""},
    {JSON({"workload": "fft", "shape": [8, "8x8"]}), ERROR_INVALID, "mixes"},
};
// clang-format on

START_TEST(a_bad_request_is_refused_with_its_cause) {
    struct error error = refusal_of(refusals[_i].request, made_up_survey(2));
    assert_contains(error.message, refusals[_i].message);
    ck_assert_str_eq(error_code_name(error.code), error_code_name(refusals[_i].code));
}

START_TEST(a_nul_byte_is_refused) {
    struct error error;
    ck_assert_ptr_null(plan_read_request("{}\0junk", 7, &error));
    assert_contains(error.message, "NUL byte");
}

START_TEST(options_may_come_as_lists_of_strings) {
    const char *job = GEMM("n": 8, "note": ["\\u0000 é"], "allow_busy": ["True"], "rounds": ["3"],
                           "variant": ["mkl", "cublas"], "baseline": ["MKL"]);
    const struct plan *plan = plan_of(job, made_up_survey(1));
    ck_assert_str_eq(plan->note, "\\u0000 é");
    ck_assert(plan->allow_busy);
    ck_assert_int_eq(plan->count, 6);
    ck_assert_int_eq(plan->items[5].round, 3);
    ck_assert_str_eq(plan->items[5].baseline, "mkl");
    ck_assert(!plan_of(GEMM("n": 8, "allow_busy": "false"), made_up_survey(1))->allow_busy);
}

START_TEST(a_step_keeps_its_own_baseline) {
    const char *job =
        JSON({"baseline": "mkl",
              "steps": [{"workload": "gemm", "n": 8, "variant": "mkl"},
                        {"workload": "gemm", "n": 9, "variant": "numpy", "baseline": "numpy"},
                        {"workload": "fft", "n": 8, "variant": "fftw"}]});
    const struct plan *plan = plan_of(job, made_up_survey(1));
    ck_assert_str_eq(plan->items[0].baseline, "mkl");
    ck_assert_str_eq(plan->items[1].baseline, "numpy");
    ck_assert_ptr_null(plan->items[2].baseline);
}

static const char *numbers_to(int last) {
    char *text = scratch_keep(malloc((size_t)last * 8)), *end = text;
    for (int i = 1; i <= last; i++)
        end += sprintf(end, i > 1 ? ",%d" : "%d", i);
    return text;
}

START_TEST(limits_admit_their_bound_and_refuse_past_it) {
    const struct survey *survey = made_up_survey(1);
    const char *seeds = GEMM("n": 1, "variant": "mkl", "seed": [%s], "rounds": %d);
    ck_assert_int_eq(plan_of(format(seeds, numbers_to(20000), 1), survey)->count, 20000);
    assert_contains(refusal_of(format(seeds, numbers_to(20001), 1), survey).message,
                    "20001 results, and the limit is 20000");
    assert_contains(refusal_of(format(seeds, numbers_to(21), 1000), survey).message, "21000");
    ck_assert_int_ge(plan_of(format(GEMM("n": 1, "seed": [%s]), numbers_to(1000)), survey)->count,
                             9000);

    const char *many = numbers_to(10000);
    const char *vast = GEMM("m": [%s], "n": [%s], "k": [%s], "seed": [%s], "repeat": [%s]);
    vast = format(vast, many, many, many, many, many);
    assert_contains(refusal_of(vast, survey).message, "the limit is 20000");

    const char *noted = GEMM("n": 1, "note": "%*s");
    ck_assert_int_eq(strlen(plan_of(format(noted, 4096, ""), survey)->note), 4096);
    assert_contains(refusal_of(format(noted, 4097, ""), survey).message, "the limit is 4096");
}

START_TEST(without_a_gpu_its_variants_stay_in_but_cannot_stand_alone) {
    const struct survey *survey = made_up_survey(0);
    const struct plan *plan =
        plan_of(GEMM("n": 8, "variant": ["mkl", "cublas"], "device": "all"), survey);
    ck_assert_str_eq(outline(plan, ""), "mkl@cpu; cublas@");
    ck_assert_int_eq(refusal_of(GEMM("n": 8, "variant": "cublas"), survey).code, ERROR_NO_GPU);
    struct error error = refusal_of(JSON({"suite": "bandwidth"}), survey);
    ck_assert_int_eq(error.code, ERROR_NO_GPU);
    assert_contains(error.message, "nothing in suite bandwidth can run");
    assert_contains(refusal_of(
        JSON({"steps": [{"workload": "gemm", "n": 8}, {"workload": "launch"}]}), survey).message,
        "step 2: ");
}

START_TEST(a_job_still_plans_after_its_gpu_has_gone) {
    const char *text = GEMM("n": 8, "variant": "cublas", "device": [0, "GPU-bbbb"]);
    struct error error;
    cJSON *request = scratch_keep(plan_read_request(text, strlen(text), &error));
    struct plan *plan = scratch_keep(plan_create(request, made_up_survey(1), &error));
    ck_assert_str_eq(outline(plan, ""), "cublas@GPU-aaaa; cublas@");
    assert_contains(plan->missing_gpu.message, "GPU-bbbb");
}

START_TEST(no_other_gpu_stands_in_for_the_default) {
    struct survey *survey = made_up_survey(1);
    survey->gpus.items[0].index = 1;
    assert_contains(refusal_of(GEMM("n": 8), survey).message, "device 0 is not here");
    ck_assert_str_eq(outline(plan_of(GEMM("n": 8, "variant": "mkl"), survey), ""), "mkl@cpu");
}

START_TEST(only_a_named_variant_must_fit) {
    struct survey *survey = made_up_survey(1);
    survey->gpus.items[0].memory_bytes = 0x1p28;
    ck_assert_int_ge(plan_of(GEMM("n": 8192), survey)->count, 9);
    struct error error = refusal_of(GEMM("n": 8192, "variant": ["mkl", "cublas"]), survey);
    ck_assert_int_eq(error.code, ERROR_NO_MEMORY);
    assert_contains(error.message, "256 MiB");
}

START_TEST(every_suite_runs_whole_on_a_small_machine) {
    struct survey *survey = made_up_survey(1);
    survey->host = (struct host){.threads = 2, .cache_bytes = 0x1p23, .memory_bytes = 0x1p33};
    survey->budgets = (struct budgets){.host_bytes = 0x1p32, .pinned_bytes = 0x1p31};
    survey->gpus.items[0].memory_bytes = 0x1p32;
    for (size_t i = 0; suite_name(i); i++) {
        const struct plan *plan = plan_of(format(JSON({"suite": "%s"}), suite_name(i)), survey);
        ck_assert_str_eq(plan->suite, suite_name(i));
        const char *file = json_print(scratch_keep(suite_load(i)));
        ck_assert_int_eq(plan_of(file, survey)->count, plan->count);
        for (const struct plan_item *item = plan->items; item < plan->items + plan->count; item++) {
            const struct problem *problem = &item->problem;
            const struct gpu *gpu = problem->variant->site == SITE_GPU ? survey->gpus.items : NULL;
            struct error error = {0};
            ck_assert_msg(problem_supported(problem, &error) &&
                              survey_fits(survey, problem, gpu, &error),
                          "%s, %s: %s", suite_name(i), problem->variant->name, error.message);
            ck_assert_double_le(footprint_of(problem, &survey->host, gpu).managed_bytes, 0x1p27);
        }
    }
}

START_TEST(managed_copies_both_ways_share_no_block_of_pages) {
    const struct survey *survey = made_up_survey(1);
    const struct plan *plan = plan_of(
        JSON({"workload": "transfer", "variant": "managed", "bytes": 1024, "direction": "both"}),
             survey);
    struct packing managed =
        footprint_of(&plan->items[0].problem, &survey->host, survey->gpus.items).chosen;
    ck_assert(managed.holds[0] && managed.holds[3]);
    ck_assert_double_ge(managed.offsets[3] - managed.offsets[0], 0x1p21);
}

START_TEST(a_thin_split_product_is_held_against_the_f32_peak) {
    const struct plan *plan =
        plan_of(GEMM("n": [100, 200], "variant": "cuda_split"), made_up_survey(1));
    const struct problem *thin = &plan->items[0].problem, *wide = &plan->items[1].problem;
    ck_assert_int_eq(thin->variant->unit(thin), UNIT_F32);
    ck_assert_int_eq(wide->variant->unit(wide), UNIT_TENSOR_16_THIRD);
}

START_TEST(health_covers_every_gpu_unless_told_otherwise) {
    const struct survey *survey = made_up_survey(2);
    const struct plan *all = plan_of(JSON({"suite": "health"}), survey);
    const struct plan *one = plan_of(JSON({"suite": "health", "device": 1}), survey);
    const struct plan *deep = plan_of(JSON({"suite": "health-deep"}), survey);
    ck_assert_int_eq(count_of(outline(all, ""), "GPU-aaaa"), one->count);
    ck_assert_int_eq(count_of(outline(all, ""), "GPU-bbbb"), one->count);
    ck_assert_int_eq(count_of(outline(one, ""), "GPU-bbbb"), one->count);
    const char *shown = "n batch bytes dtype direction max_seconds";
    assert_contains(outline(deep, shown), outline(all, shown));
}

START_TEST(a_suite_is_admitted_if_any_of_it_can_run) {
    struct survey *survey = made_up_survey(0);
    survey->budgets.host_bytes = 0x1p26;
    error_set(&survey->variants[catalog_variant_id(variant_named("gemm", "mkl"))],
              ERROR_UNAVAILABLE, "install MKL");
    ck_assert_str_eq(plan_of(JSON({"suite": " Classic"}), survey)->suite, "classic");
    ck_assert_str_eq(plan_of(JSON({"suite": ["vector_add"]}), survey)->suite, "vector-add");
    ck_assert_str_eq(plan_of(JSON({"suite": "tour"}), survey)->suite, "tour");
    assert_contains(refusal_of(GEMM("n": 8, "variant": "mkl"), survey).message, "install MKL");
}

START_TEST(the_catalog_describes_the_tables_and_this_machine) {
    const cJSON *catalog = scratch_keep(catalog_to_json(made_up_survey(0)));
    const cJSON *gemm = json_where(json_at(catalog, "workloads"), "name", "gemm");
    const cJSON *params = json_at(gemm, "params"), *variants = json_at(gemm, "variants");
    ck_assert(json_is_null(json_where(params, "name", "m"), "default"));
    ck_assert_str_eq(json_text(json_where(params, "name", "dtype"), "default"), "f32");
    ck_assert_double_eq(json_number(json_where(params, "name", "max_seconds"), "default"), 10);
    const cJSON *device = json_where(params, "name", "device");
    ck_assert_str_eq(json_text(device, "type"), "device");
    ck_assert(json_lists(json_at(device, "variants"), "cublas"));
    ck_assert(!json_lists(json_at(device, "variants"), "openblas"));
    ck_assert(json_bool(json_where(variants, "name", "openblas"), "available"));
    ck_assert(!json_bool(json_where(variants, "name", "cublas"), "available"));
    assert_contains(json_text(json_where(variants, "name", "cublas"), "reason"), "no NVIDIA GPU");
    ck_assert_int_eq(json_length(catalog, "suites"), 9);
    assert_contains(
        json_text(json_where(json_at(catalog, "suites"), "name", "tour"), "description"),
        "everything");
    ck_assert_int_eq(json_integer(catalog, "limits.results_per_job"), PLAN_RESULTS_MAX);
}

static const char *nearest_to(const char *typed) {
    struct suggestion suggestion = {.typed = typed};
    static const char *const names[] = {"n", "cuda_naive", "cuda_tiled", "cublas", "variant"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        suggest_consider(&suggestion, names[i]);
    return suggestion.nearest ? suggestion.nearest : "";
}

START_TEST(only_a_near_name_is_suggested) {
    ck_assert_str_eq(nearest_to("cubals"), "cublas");
    ck_assert_str_eq(nearest_to("Variants"), "variant");
    ck_assert_str_eq(nearest_to("tiled"), "cuda_tiled");
    ck_assert_str_eq(nearest_to("x"), "");
    ck_assert_str_eq(nearest_to("banana"), "");
}

Suite *test_suite(void) {
    Suite *suite = suite_create("plan");
    TCase *tests = suite_case(suite, "plan");
    tcase_add_loop_test(tests, a_request_expands_to_the_right_items, 0, ARRAY_LENGTH(expansions));
    tcase_add_loop_test(tests, a_bad_request_is_refused_with_its_cause, 0, ARRAY_LENGTH(refusals));
    tcase_add_test(tests, a_nul_byte_is_refused);
    tcase_add_test(tests, options_may_come_as_lists_of_strings);
    tcase_add_test(tests, a_step_keeps_its_own_baseline);
    tcase_add_test(tests, limits_admit_their_bound_and_refuse_past_it);
    tcase_add_test(tests, without_a_gpu_its_variants_stay_in_but_cannot_stand_alone);
    tcase_add_test(tests, a_job_still_plans_after_its_gpu_has_gone);
    tcase_add_test(tests, no_other_gpu_stands_in_for_the_default);
    tcase_add_test(tests, only_a_named_variant_must_fit);
    tcase_add_test(tests, every_suite_runs_whole_on_a_small_machine);
    tcase_add_test(tests, managed_copies_both_ways_share_no_block_of_pages);
    tcase_add_test(tests, a_thin_split_product_is_held_against_the_f32_peak);
    tcase_add_test(tests, health_covers_every_gpu_unless_told_otherwise);
    tcase_add_test(tests, a_suite_is_admitted_if_any_of_it_can_run);
    tcase_add_test(tests, the_catalog_describes_the_tables_and_this_machine);
    tcase_add_test(tests, only_a_near_name_is_suggested);
    return suite;
}
