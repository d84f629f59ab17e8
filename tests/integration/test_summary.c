#include "common/array.h"
#include "core/analysis/analysis.h"
#include "tests/support/made_up.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

#define assert_near(value, wanted) ck_assert_double_eq_tol((value) / (wanted), 1, 1e-9)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "%s", text)

static const struct fate too_slow = {.status = "skipped", .code = "too_slow"};
static const struct fate wrong = {.status = "wrong", .code = "wrong_result"};

/* openblas takes n microseconds. cublas takes 150 at any size, and its copies 300, or 900 from
 * pageable memory: so it wins from n=200, and with the copies from 800, or 1600. */
static struct fate usual(const struct plan_item *item) {
    double n = (double)item->problem.n * 1e-6;
    if (item->problem.variant->site != SITE_GPU)
        return (struct fate){.seconds = item_is(item, "cpu_loop") ? 100 * n
                                        : item_is(item, "mkl")    ? 2 * n
                                                                  : n};
    return (struct fate){.seconds = item_is(item, "cublas") ? 150e-6 : 50e-6,
                         .copies = item->problem.memory == MEMORY_PAGEABLE ? 900e-6 : 300e-6};
}

static const cJSON *with_speedups(const char *request,
                                  struct fate (*decide)(const struct plan_item *item)) {
    cJSON *results = made_up_results(request, decide);
    ck_assert(analysis_add_speedups(results));
    return results;
}

static const cJSON *summary_of(const char *request,
                               struct fate (*decide)(const struct plan_item *item)) {
    return scratch_keep(analysis_summarize(made_up_results(request, decide)));
}

START_TEST(a_speedup_is_over_the_fastest_cpu_variant_of_the_same_problem) {
    const char *job = GEMM("n": [900, 1800], "variant": ["cpu_loop", "openblas", "cublas"]);
    const cJSON *results = with_speedups(job, usual);
    assert_near(json_number(results, "0.speedup.compute"), 0.01);
    assert_near(json_number(results, "1.speedup.compute"), 1);
    ck_assert_str_eq(json_text(results, "2.speedup.over"), "openblas");
    assert_near(json_number(results, "2.speedup.compute"), 6);
    assert_near(json_number(results, "2.speedup.end_to_end"), 2);
    assert_near(json_number(results, "5.speedup.compute"), 12);
    ck_assert_int_eq(json_integer(results, "5.speedup.result"), 5);
}

START_TEST(other_problems_give_no_speedup) {
    const char *job =
        JSON({"steps": [
             {"workload": "gemm", "n": 8, "variant": "openblas"},
             {"workload": "gemm", "n": 8, "variant": "cublas", "dtype": "tf32"},
             {"workload": "gemm", "n": 8, "variant": "cublas", "repeat": 2},
             {"workload": "gemm", "n": 8, "variant": "cublas", "k": 9},
             {"workload": "vector_add", "n": 8, "variant": "cuda_vector"}]});
    const cJSON *results = with_speedups(job, usual);
    for (int i = 1; i <= 4; i++)
        ck_assert(json_is_null(results, "%d.speedup", i));
}

START_TEST(a_named_baseline_is_matched_by_memory_and_device) {
    const char *job = GEMM("n": 8, "variant": ["cuda_naive", "cublas"], "baseline": "cuda_naive",
                           "memory": ["pinned", "pageable"], "device": "all");
    const cJSON *results = with_speedups(job, usual);
    for (int i = 0; i < 8; i++)
        ck_assert_int_eq(json_integer(results, "%d.speedup.result", i), i / 4 * 4 + i % 2 + 1);
    assert_near(json_number(results, "7.speedup.end_to_end"), 950.0 / 1050);
}

/* The machine slows with each round and seed, and mkl has one lucky round. */
static struct fate drifting(const struct plan_item *item) {
    struct fate fate = usual(item);
    fate.seconds *= item->round * (double)item->problem.seed;
    if (item_is(item, "mkl") && item->round == 2)
        fate.seconds /= 2.1;
    return fate;
}

START_TEST(rounds_and_seeds_pair_with_their_own_under_one_baseline) {
    const char *job =
        GEMM("n": 900, "variant": ["openblas", "mkl", "cublas"], "seed": [1, 2], "rounds": 5);
    const cJSON *results = with_speedups(job, drifting);
    for (int i = 2; i < 30; i += 3) {
        ck_assert_str_eq(json_text(results, "%d.speedup.over", i), "openblas");
        assert_near(json_number(results, "%d.speedup.compute", i), 6);
    }
}

START_TEST(a_rate_over_several_rounds_is_that_of_the_median_time) {
    const char *job = GEMM("n": 1000, "variant": "openblas", "rounds": 2);
    assert_contains(json_text(summary_of(job, drifting), "text"), "1.33 TFLOP/s (1.5 ms)");
}

static struct fate sustained_is_slower(const struct plan_item *item) {
    struct fate fate = usual(item);
    fate.seconds *= item->problem.sustain > 0 ? 2 : 1;
    return fate;
}

START_TEST(sustained_results_pair_with_sustained_ones_if_there_are_any) {
    const char *job = JSON({"steps": [
             {"workload": "gemm", "n": 900, "variant": ["openblas", "cublas"], "sustain": [0, 1]},
             {"workload": "gemm", "n": 900, "variant": "cublas", "sustain": 5}]});
    const cJSON *results = with_speedups(job, sustained_is_slower);
    assert_near(json_number(results, "1.speedup.compute"), 6);
    assert_near(json_number(results, "3.speedup.compute"), 6);
    assert_near(json_number(results, "4.speedup.compute"), 3);
}

static struct fate openblas_skipped(const struct plan_item *item) {
    return item_is(item, "openblas") ? too_slow : usual(item);
}

START_TEST(a_baseline_that_was_not_measured_is_not_replaced) {
    const char *job =
        GEMM("n": 900, "variant": ["openblas", "mkl", "cublas"], "baseline": "openblas");
    const cJSON *results = with_speedups(job, openblas_skipped);
    ck_assert(json_is_null(results, "0.speedup") && json_is_null(results, "2.speedup"));
    const char *text = json_text(summary_of(job, openblas_skipped), "text");
    assert_contains(text, "12 times as fast as mkl");
    assert_contains(text, "The baseline asked for, openblas, was not measured");
    assert_contains(text, "1 result was skipped: openblas (too_slow).");
}

static const char sweep_job[] =
    GEMM("n": [1600, 100, 200, 400, 800], "memory": ["pageable", "pinned"],
         "variant": ["cpu_loop", "openblas", "cuda_tiled", "cublas"]);

START_TEST(a_sweep_gives_its_crossovers_with_the_library_first) {
    const cJSON *summary = summary_of(sweep_job, usual), *sweep = json_at(summary, "sweeps.0");
    ck_assert_int_eq(json_length(summary, "sweeps"), 1);
    ck_assert_str_eq(json_text(sweep, "axis"), "n");
    ck_assert_int_eq(json_length(sweep, "tied"), 3);
    ck_assert_str_eq(json_text(sweep, "fixed.dtype"), "f32");
    ck_assert_int_eq(json_length(sweep, "lines"), 6);
    ck_assert_int_eq(json_integer(sweep, "lines.1.points.0.size"), 100);
    ck_assert_int_eq(json_integer(sweep, "crossovers.0.compute.size"), 200);
    ck_assert_int_eq(json_integer(sweep, "crossovers.0.end_to_end.size"), 800);
    ck_assert_int_eq(json_integer(sweep, "crossovers.1.end_to_end.size"), 1600);
    ck_assert_str_eq(json_text(sweep, "crossovers.2.compute.outcome"), "always");
    ck_assert_str_eq(
        json_text(summary, "text"),
        "gemm dtype=f32, m=n=k from 100 to 1600: cublas (pinned memory) beats openblas from n=200 "
        "for compute alone, and from n=800 with the copies. At n=1600 it runs at 54.6 TFLOP/s (150 "
        "µs), 11 times as fast as openblas for compute alone and 3.6 times with the copies; one "
        "run "
        "pays for them. With copies from pageable memory it wins from n=1600, and at n=1600 is 1.5 "
        "times as fast; one run pays for them. The fastest for compute alone is cuda_tiled "
        "(pageable memory) at 164 TFLOP/s (50 µs).");
}

START_TEST(each_problem_gives_its_fastest_and_the_runs_that_pay_for_the_copies) {
    const cJSON *problems = json_at(summary_of(sweep_job, usual), "problems");
    ck_assert_int_eq(json_integer(problems, "3.params.n"), 400);
    ck_assert_str_eq(json_text(problems, "3.fastest.variant"), "cuda_tiled");
    ck_assert_str_eq(json_text(problems, "2.fastest_end_to_end.variant"), "openblas");
    ck_assert_str_eq(json_text(problems, "3.comparisons.0.gpu.label"), "cublas (pinned memory)");
    ck_assert_int_eq(json_integer(problems, "3.comparisons.0.break_even_runs"), 2);
    ck_assert_int_eq(json_integer(problems, "3.comparisons.1.break_even_runs"), 4);
    ck_assert(json_is_null(problems, "1.comparisons.0.break_even_runs"));
    assert_contains(json_text(problems, "1.text"), "no number of runs pays");

    const char *job = GEMM("n": 400, "variant": ["openblas", "cublas"], "repeat": 100);
    const cJSON *repeated = summary_of(job, usual);
    ck_assert_int_eq(json_integer(repeated, "problems.0.comparisons.0.break_even_runs"), 2);
}

static const char *cublas_pattern; /* at n=1, 2 ...: w wins, l loses, s skipped, x wrong */

static struct fate patterned(const struct plan_item *item) {
    char letter = item_is(item, "cublas") ? cublas_pattern[item->problem.n - 1] : '=';
    double seconds = letter == 'w' ? 1 : letter == 'l' ? 4 : 2;
    return letter == 's' ? too_slow : letter == 'x' ? wrong : (struct fate){.seconds = seconds};
}

static const struct {
    const char *pattern, *outcome;
    double size;
    const char *words;
} patterns[] = {
    {"wwww", "always", 1, "beats openblas at every size, with or without the copies"},
    {"wlww", "from", 3, "beats openblas from n=3"},
    {"lll=", "never", 0, "at no size in this range"},
    {"lwwl", "mixed", 0, "not the largest"},
    {"slws", "from", 3, "compared at only 2 sizes from 2 to 3"},
    {"sssw", "unknown", 0, "measured at only one size"},
    {"lwxw", "unknown", 0, "No crossover is claimed for cublas: it gave a wrong result."},
    {"ssss", "unknown", 0, "No GPU was measured: because of too_slow."},
};

START_TEST(a_crossover_claims_only_what_was_measured) {
    cublas_pattern = patterns[_i].pattern;
    const cJSON *summary =
        summary_of(GEMM("n": [1, 2, 3, 4], "variant": ["openblas", "cublas"]), patterned);
    const cJSON *compute = json_at(summary, "sweeps.0.crossovers.0.compute");
    ck_assert_str_eq(json_text(compute, "outcome"), patterns[_i].outcome);
    ck_assert_double_eq(json_is_null(compute, "size") ? 0 : json_number(compute, "size"),
                        patterns[_i].size);
    assert_contains(json_text(summary, "text"), patterns[_i].words);
}

START_TEST(an_untuned_baseline_gives_no_crossover) {
    const cJSON *summary = summary_of(sweep_job, openblas_skipped);
    ck_assert_str_eq(json_text(summary, "sweeps.0.crossovers.0.compute.outcome"), "unknown");
    assert_contains(json_text(summary, "text"), "no tuned CPU variant was measured");
    assert_lacks(json_text(summary, "text"), "beats");
    ck_assert(!json_bool(summary, "problems.0.comparisons.0.fair"));
    assert_contains(json_text(summary, "problems.0.text"), "may flatter the GPU");
}

static struct fate loop_wins_when_small(const struct plan_item *item) {
    if (item_is(item, "cpu_loop") && item->problem.n == 200)
        return (struct fate){.seconds = 1e-6, .flag = "noisy"};
    return usual(item);
}

START_TEST(the_gpu_must_beat_every_cpu_variant_and_their_flags_are_repeated) {
    const cJSON *summary = summary_of(sweep_job, loop_wins_when_small);
    ck_assert_int_eq(json_integer(summary, "sweeps.0.crossovers.0.compute.size"), 400);
    ck_assert_str_eq(json_text(summary, "sweeps.0.crossovers.0.baseline_flags.0"), "noisy");
    assert_contains(json_text(summary, "text"), "beats the fastest of openblas and cpu_loop");
    assert_contains(json_text(summary, "text"), "Flags: noisy on the CPU baseline.");
}

START_TEST(a_named_baseline_is_told_beside_the_fair_one) {
    const char *text = json_text(summary_of(JSON({"suite": "classic"}), usual), "sentences.0");
    assert_contains(
        text,
        "cuda_naive (managed memory) runs at 40 TFLOP/s (50 µs), 20 times as fast as openblas");
    assert_contains(text, "which is not tuned, cuda_naive is 2000 times as fast as cpu_loop");
}

static double cpu_seconds;

static struct fate brief_kernel(const struct plan_item *item) {
    return item_is(item, "cublas") ? (struct fate){.seconds = 1e-6, .copies = 20.5e-6}
                                   : (struct fate){.seconds = cpu_seconds};
}

static const struct {
    double cpu_seconds;
    const char *words;
} ratios[] = {
    {0.0123e-6, " 0.012 times as fast"},
    {0.994e-6, " 0.99 times as fast"},
    {1.03e-6, " 1.03 times as fast"},
    {9.97e-6, " 10 times as fast"},
    {174e-6, " 174 times as fast"},
    {123456e-6, " 123000 times as fast"},
    {2e-6, "; 21 runs per upload pay for them, if replayed as a CUDA graph."},
};

START_TEST(ratios_claim_no_more_than_is_known) {
    cpu_seconds = ratios[_i].cpu_seconds;
    const cJSON *summary = summary_of(GEMM("n": 8, "variant": ["mkl", "cublas"]), brief_kernel);
    assert_contains(json_text(summary, "text"), ratios[_i].words);
}

START_TEST(a_crossover_that_rests_on_a_graph_says_so) {
    cpu_seconds = 2e-6;
    const char *job = GEMM("n": [8, 16], "variant": ["mkl", "cublas"]);
    assert_contains(json_text(summary_of(job, brief_kernel), "text"),
                    "at every size for compute alone (if replayed as a CUDA graph), and at no");
}

START_TEST(a_baseline_that_is_short_of_threads_says_so) {
    const char *job = GEMM("n": 900, "variant": ["mkl", "cublas"], "threads": %d);
    assert_contains(json_text(summary_of(format(job, 1), usual), "text"), "as mkl (threads=1) for");
    assert_contains(json_text(summary_of(format(job, 16), usual), "text"), "as mkl for");
}

START_TEST(a_share_of_the_memorys_peak_is_not_told_as_one_of_arithmetic) {
    cJSON *results = made_up_results(JSON({"workload": "fft", "n": 8, "variant": "cufft"}), usual);
    cJSON_AddStringToObject(results->child, "unit", "memory");
    cJSON_AddNumberToObject(results->child, "peak_fraction", 0.21);
    assert_contains(json_text(scratch_keep(analysis_summarize(results)), "text"),
                    "21% of peak bandwidth");
}

START_TEST(other_conditions_are_told_in_full) {
    const char *job = GEMM("n": 900, "variant": [%s"cublas"], "sustain": [0, 3]);
    assert_contains(json_text(summary_of(format(job, "\"mkl\","), sustained_is_slower), "text"),
                    "cublas (pinned memory, sustained 3 s) runs at 4.86 TFLOP/s (300 µs), 12 times "
                    "as fast as mkl (sustained 3 s)");
    ck_assert_str_eq(json_text(summary_of(format(job, ""), sustained_is_slower), "text"),
                     "gemm m=n=k=900 dtype=f32: cublas (burst) runs at 9.72 TFLOP/s (150 µs), "
                     "cublas (sustained 3 s) at 4.86 TFLOP/s (300 µs).");
}

static struct fate wrong_for_one_seed(const struct plan_item *item) {
    return item_is(item, "cublas") && item->problem.seed == 2 ? wrong : usual(item);
}

START_TEST(one_wrong_run_withdraws_its_series) {
    const char *job = GEMM("n": 900, "variant": ["openblas", "cublas"], "seed": [1, 2, 3]);
    const cJSON *summary = summary_of(job, wrong_for_one_seed);
    ck_assert(!json_bool(summary, "gpu.measured"));
    ck_assert_int_eq(json_integer(summary, "counts.wrong"), 1);
    ck_assert_str_eq(json_text(summary, "problems.0.fastest.variant"), "openblas");
    assert_contains(json_text(summary, "sentences.1"), "1 result failed verification, from cublas");
}

START_TEST(a_job_without_a_gpu_opens_by_saying_so) {
    ck_assert_str_eq(
        json_text(summary_of(GEMM("n": 1000, "variant": ["mkl", "openblas"]), usual), "text"),
                  "No GPU was measured: the job ran no GPU variant. gemm m=n=k=1000 dtype=f32: "
                  "openblas is fastest at 2 TFLOP/s (1 ms), then mkl at 1 TFLOP/s (2 ms).");
    const cJSON *empty = scratch_keep(analysis_summarize(scratch_keep(cJSON_CreateArray())));
    ck_assert_int_eq(json_length(empty, "sentences"), 1);
}

static struct fate copying(const struct plan_item *item) {
    double bytes = (double)item->problem.bytes;
    if (bytes == 1024)
        return (struct fate){.seconds = 1e-9, .flag = "cache_resident"};
    return (struct fate){.seconds = bytes / (item_is(item, "pinned") ? 50e9 : 10e9)};
}

START_TEST(transfers_are_told_by_their_best_rate_past_the_cache) {
    const char *job = JSON({"workload": "transfer", "bytes": ["1KiB", "1GiB"],
                            "variant": ["pageable", "pinned"]});
    const cJSON *summary = summary_of(job, copying);
    ck_assert_str_eq(json_text(summary, "text"),
                     "transfer direction=h2d, bytes from 1 KiB to 1 GiB: pinned reaches 50 GB/s "
                     "(21.5 ms) at 1 GiB; pageable 10 GB/s (107 ms) at 1 GiB.");
    assert_contains(json_text(summary, "problems.0.text"), "1.02 TB/s from cache");
    ck_assert_int_eq(json_length(summary, "sweeps.0.crossovers"), 0);
    assert_contains(json_text(summary_of(JSON({"workload": "launch"}), usual), "text"),
                              "launch: runtime is fastest at 50 µs, then driver at 50 µs");
}

static struct fate constant(const struct plan_item *item) {
    return (struct fate){.seconds = item->problem.variant->site == SITE_GPU ? 1 : 2};
}

// clang-format off
static const struct {
    const char *request, *labels;
} grids[] = {
    {GEMM("n": 8, "seed": [1, 2]), ""},
    {GEMM("m": [1, 2, 3], "n": [4, 5], "k": 6),
     "gemm n=4 k=6 dtype=f32, m from 1 to 3|gemm n=5 k=6 dtype=f32, m from 1 to 3|"},
    {GEMM("m": 7, "n": [4, 5], "dtype": ["f32", "f64"]),
     "gemm m=7 dtype=f32, n=k from 4 to 5|gemm m=7 dtype=f64, n=k from 4 to 5|"},
    {JSON({"suite": "classic"}), ""},
    {JSON({"suite": "health-deep"}), ""},
    {GEMM("n": [4, 5], "variant": "mkl"), "gemm dtype=f32, m=n=k from 4 to 5|"},
    {JSON({"suite": "matmul"}), "gemm dtype=f32, m=n=k from 256 to 1792|"},
    {JSON({"workload": "fft", "shape": ["16x16", "8x8", "4x16", "4x4x8"]}),
     "fft batch=1 kind=c2c, shape from 8x8 to 16x16|"},
};
// clang-format on

START_TEST(sweeps_are_found_along_the_right_axis) {
    const cJSON *sweeps = json_at(summary_of(grids[_i].request, constant), "sweeps"), *sweep;
    const char *labels = "";
    cJSON_ArrayForEach(sweep, sweeps) {
        labels = format("%s%s|", labels, json_text(sweep, "label"));
    }
    ck_assert_str_eq(labels, grids[_i].labels);
}

START_TEST(the_largest_jobs_are_summarised_briefly) {
    // clang-format off
    static const char *const requests[] = {
        GEMM("variant": ["openblas", "cublas"], "n": [%s]),
        GEMM("variant": ["openblas", "cublas"], "n": 8, "seed": [%s]),
        GEMM("variant": ["openblas", "cublas"], "n": 8, "repeat": [%s]),
        GEMM("variant": ["openblas", "cublas"], "n": 8, "baseline": "cublas", "sustain": [%s]),
    };
    // clang-format on
    char *list = scratch_keep(malloc(100000)), *end = list;
    for (int i = 1; i <= PLAN_RESULTS_MAX / 2; i++)
        end += sprintf(end, _i == 3 ? ",%de-2" : ",%d", i);
    const cJSON *results = with_speedups(format(requests[_i], list + 1), constant);
    const cJSON *summary = scratch_keep(analysis_summarize(results));
    ck_assert_int_eq(json_integer(summary, "counts.ok"), PLAN_RESULTS_MAX);
    assert_near(json_number(results, "19999.speedup.compute"), _i == 3 ? 1 : 2);
    ck_assert_int_lt(strlen(json_text(summary, "text")), 4000);
}

START_TEST(a_daemon_without_a_gpu_summarises_its_tour) {
    const cJSON *job = job_run(daemon_start(NULL), JSON({"suite": "tour"}));
    ck_assert_str_eq(json_text(job, "state"), "done");
    const cJSON *summary = json_at(job, "summary"), *results = json_at(job, "results");
    const char *cause = json_text(json_where(results, "variant", "cublas"), "reason");
    assert_contains(json_text(summary, "sentences.0"), format("No GPU was measured: %s", cause));
    assert_lacks(json_text(summary, "text"), "beats");
    ck_assert_int_eq(json_length(summary, "sweeps"), 3);
    const cJSON *fastest = json_at(summary, "problems.0.fastest");
    ck_assert_int_eq(json_integer(summary, "problems.0.params.n"), 32);
    const cJSON *result = json_where(results, "variant", "cpu_loop");
    ck_assert_str_eq(json_text(result, "speedup.over"), json_text(fastest, "variant"));
    assert_near(json_number(result, "speedup.compute"),
                json_number(fastest, "seconds") / json_number(result, "seconds.median"));
}

Suite *test_suite(void) {
    Suite *suite = suite_create("summary");
    TCase *tests = suite_case(suite, "summary");
    tcase_add_loop_test(tests, a_crossover_claims_only_what_was_measured, 0,
                        ARRAY_LENGTH(patterns));
    tcase_add_loop_test(tests, sweeps_are_found_along_the_right_axis, 0, ARRAY_LENGTH(grids));
    tcase_add_test(tests, a_speedup_is_over_the_fastest_cpu_variant_of_the_same_problem);
    tcase_add_test(tests, other_problems_give_no_speedup);
    tcase_add_test(tests, a_named_baseline_is_matched_by_memory_and_device);
    tcase_add_test(tests, rounds_and_seeds_pair_with_their_own_under_one_baseline);
    tcase_add_test(tests, sustained_results_pair_with_sustained_ones_if_there_are_any);
    tcase_add_test(tests, a_baseline_that_was_not_measured_is_not_replaced);
    tcase_add_test(tests, a_sweep_gives_its_crossovers_with_the_library_first);
    tcase_add_test(tests, each_problem_gives_its_fastest_and_the_runs_that_pay_for_the_copies);
    tcase_add_test(tests, an_untuned_baseline_gives_no_crossover);
    tcase_add_test(tests, the_gpu_must_beat_every_cpu_variant_and_their_flags_are_repeated);
    tcase_add_test(tests, a_named_baseline_is_told_beside_the_fair_one);
    tcase_add_loop_test(tests, ratios_claim_no_more_than_is_known, 0, ARRAY_LENGTH(ratios));
    tcase_add_test(tests, a_crossover_that_rests_on_a_graph_says_so);
    tcase_add_test(tests, a_baseline_that_is_short_of_threads_says_so);
    tcase_add_test(tests, a_share_of_the_memorys_peak_is_not_told_as_one_of_arithmetic);
    tcase_add_test(tests, other_conditions_are_told_in_full);
    tcase_add_test(tests, a_rate_over_several_rounds_is_that_of_the_median_time);
    tcase_add_test(tests, one_wrong_run_withdraws_its_series);
    tcase_add_test(tests, a_job_without_a_gpu_opens_by_saying_so);
    tcase_add_test(tests, transfers_are_told_by_their_best_rate_past_the_cache);
    tcase_add_loop_test(suite_case(suite, "large"), the_largest_jobs_are_summarised_briefly, 0, 4);
    tcase_add_test(suite_case(suite, "daemon"), a_daemon_without_a_gpu_summarises_its_tour);
    return suite;
}
