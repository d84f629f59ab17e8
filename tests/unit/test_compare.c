#include "common/array.h"
#include "core/analysis/analysis.h"
#include "core/analysis/noise.h"
#include "tests/support/made_up.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

/* Seconds, up to a 0. */
typedef double times[8];

static const double *seconds_by_round;
static struct fate pattern;

static struct fate by_round(const struct plan_item *item) {
    struct fate fate = pattern;
    fate.seconds = seconds_by_round[item->round - 1];
    return fate;
}

static size_t count_times(const double *seconds) {
    size_t count = 0;
    while (seconds[count] > 0)
        count++;
    return count;
}

static const cJSON *job_of(const double *seconds, struct fate fate) {
    seconds_by_round = seconds;
    pattern = fate;
    return made_up_results(format(
        JSON({"workload": "gemm", "n": 1000, "variant": "cublas", "seed": [1, 2], "rounds": %zu}),
              count_times(seconds)),
        by_round);
}

static size_t read_history(void *context, int64_t series, double seconds[HISTORY_RUNS_MAX]) {
    ck_assert_int_gt(series, 0);
    memcpy(seconds, context, sizeof(times));
    return count_times(context);
}

static const cJSON *compare(const cJSON *a, const cJSON *b, const double *history) {
    struct history_source source = {read_history, (void *)history};
    return scratch_keep(analysis_compare(a, b, &source));
}

static const times no_history = {0}, steady = {1, 1.001, 1, 1.001, 1}, once = {1};

static const struct {
    times a, b, history;
    const char *verdict, *noise;
} verdicts[] = {
    {{1}, {2}, {0}, "inconclusive", NULL},
    {{1}, {1}, {0}, "inconclusive", NULL},
    {{1}, {2}, {1, 1}, "inconclusive", NULL},
    {{1, 1.01, 0.99}, {1.1, 1.11, 1.09}, {0}, "slower", "rounds"},
    {{1, 1.01, 0.99}, {0.9}, {0}, "faster", "rounds"},
    {{1, 1.2, 0.8}, {1.1, 1.3, 0.9}, {0}, "inconclusive", "rounds"},
    {{1, 1, 1}, {1.005, 1.005, 1.005}, {0}, "same", "rounds"},
    {{1}, {1.05}, {1, 1.002, 0.999, 1.001}, "slower", "history"},
    {{1}, {1.001}, {1, 1.002, 0.999, 1.001}, "same", "history"},
    {{1}, {1.05}, {1, 1.06, 0.97, 1.04}, "inconclusive", "history"},
    /* Steady rounds do not overrule an unsteady history. */
    {{1, 1, 1}, {1.05, 1.05, 1.05}, {1, 1.06, 0.97, 1.04}, "inconclusive", "history"},
    /* A lasting change is not noise, but a passing dip is. */
    {{1}, {1.05}, {1, 1.002, 1, 2, 2.002, 2}, "slower", "history"},
    {{1}, {1.05}, {1, 1.002, 1, 2, 1.002, 1}, "inconclusive", "history"},
};

START_TEST(a_verdict_needs_a_difference_past_the_noise_between_runs) {
    const cJSON *a = job_of(verdicts[_i].a, (struct fate){.spread = 0.001});
    const cJSON *b = job_of(verdicts[_i].b, (struct fate){.spread = 0.001});
    const cJSON *comparison = compare(a, b, verdicts[_i].history);
    ck_assert_str_eq(json_text(comparison, "series.0.verdict"), verdicts[_i].verdict);
    ck_assert_pstr_eq(json_at(comparison, "series.0.noise")->valuestring, verdicts[_i].noise);
    ck_assert_int_eq(json_integer(comparison, "counts.%s", verdicts[_i].verdict), 1);
}

/* The logarithms are 0 ± 0.1 and -1 ± 0.1, so the margin is t(4) * 0.1 * sqrt(2/3). */
START_TEST(the_ratio_and_its_interval_are_welchs) {
    const cJSON *a = job_of((times){exp(-0.1), 1, exp(0.1)}, (struct fate){0});
    const cJSON *b = job_of((times){exp(-1.1), exp(-1), exp(-0.9)}, (struct fate){0});
    const cJSON *row = json_at(compare(a, b, no_history), "series.0");
    ck_assert_double_eq_tol(json_number(row, "ratio"), M_E, 1e-9);
    ck_assert_double_eq_tol(log(json_number(row, "ci95.0")), 1 - 0.22666, 1e-4);
    ck_assert_double_eq_tol(log(json_number(row, "ci95.1")), 1 + 0.22666, 1e-4);
    ck_assert_double_eq_tol(json_number(row, "b.gflops"), 2 * M_E, 1e-9);
    ck_assert_int_eq(json_integer(row, "a.rounds"), 3);
}

START_TEST(wide_samples_or_a_shared_gpu_leave_it_open) {
    const cJSON *a = job_of(once, (struct fate){0});
    const cJSON *wide = job_of((times){1.1}, (struct fate){.spread = 0.2});
    ck_assert_str_eq(json_text(compare(a, wide, steady), "series.0.verdict"), "inconclusive");
    const cJSON *shared = job_of((times){2}, (struct fate){.flag = "contended"});
    assert_contains(json_text(compare(a, shared, steady), "series.0.reason"), "someone else");
}

static double normal(unsigned short *state) {
    double radius = sqrt(-2 * log(1 - erand48(state)));
    return radius * cos(2 * M_PI * erand48(state));
}

START_TEST(runs_of_one_speed_pass_the_margin_at_most_one_time_in_twenty) {
    static const size_t sizes[] = {3, 5, 10, HISTORY_RUNS_MAX};
    unsigned short state[3] = {1, 2, 3};
    double trials = 20000, past_rounds = 0, past_history = 0;
    for (int trial = 0; trial < trials; trial++) {
        struct rounds a = {0}, b = {0};
        double history[HISTORY_RUNS_MAX];
        for (size_t i = 0; i < sizes[_i]; i++) {
            rounds_add(&a, 0.01 * normal(state));
            rounds_add(&b, 0.02 * normal(state));
            history[i] = exp(0.01 * normal(state));
        }
        past_rounds += fabs(a.mean - b.mean) > noise_from_rounds(&a, &b);
        past_history +=
            fabs(0.01 * M_SQRT2 * normal(state)) > noise_from_history(history, sizes[_i]);
    }
    ck_assert_double_le(past_rounds / trials, 0.055);
    ck_assert_double_ge(past_rounds / trials, 0.02);
    ck_assert_double_le(past_history / trials, 0.055);
    ck_assert_double_ge(past_history / trials, 0.005);
}

static struct fate first_job(const struct plan_item *item) {
    (void)item;
    return (struct fate){.seconds = 1};
}

static struct fate second_job(const struct plan_item *item) {
    if (item_is(item, "mkl"))
        return (struct fate){.status = "skipped", .code = "unavailable"};
    if (item_is(item, "cuda_tiled") && item->round == 2)
        return (struct fate){.status = "wrong", .code = "wrong_result"};
    return (struct fate){.seconds = 1, .driver = "590"};
}

START_TEST(counterparts_that_are_lacking_and_environments_that_differ_are_listed) {
    const char *job = JSON({"workload": "gemm", "n": 8, "rounds": 2,
                            "variant": ["%s", "mkl", "cuda_tiled", "cuda_naive", "cublas"]});
    const cJSON *comparison = compare(made_up_results(format(job, "numpy"), first_job),
                                      made_up_results(format(job, "python"), second_job), steady);
    const cJSON *unmatched = json_at(comparison, "unmatched");
    ck_assert_int_eq(json_length(comparison, "series"), 2);
    ck_assert_int_eq(json_integer(comparison, "counts.unmatched"), 4);
    ck_assert_str_eq(json_text(json_where(unmatched, "variant", "numpy"), "b"), "missing");
    ck_assert_str_eq(json_text(json_where(unmatched, "variant", "python"), "a"), "missing");
    ck_assert_str_eq(json_text(json_where(unmatched, "variant", "cuda_tiled"), "b"), "wrong");
    ck_assert_str_eq(json_text(json_where(unmatched, "variant", "mkl"), "reason"),
                     "skipped in the second job: because of unavailable");
    static const char *const order[] = {"python", "mkl", "cuda_tiled", "numpy"};
    for (int i = 0; i < 4; i++)
        ck_assert_str_eq(json_text(unmatched, "%d.variant", i), order[i]);
    const cJSON *skipping = made_up_results(format(job, "numpy"), second_job);
    ck_assert_str_eq(json_text(compare(skipping, skipping, steady), "unmatched.0.reason"),
                     "skipped in both jobs: because of unavailable");
    ck_assert_int_eq(json_length(comparison, "environment"), 1);
    ck_assert_str_eq(json_text(comparison, "environment.0.a"), "580");
    ck_assert_str_eq(json_text(comparison, "environment.0.b"), "590");
    ck_assert_int_eq(json_length(comparison, "environment.0.variants"), 2);
    assert_contains(json_text(comparison, "text"), "The environments differ in driver.");
    assert_contains(json_text(comparison, "text"), "compared for compute alone.");
}

START_TEST(a_variant_that_this_build_lacks_is_still_compared) {
    const cJSON *jobs[] = {job_of(once, (struct fate){0}), job_of((times){2}, (struct fate){0})};
    for (int i = 0; i < 4; i++)
        cJSON_SetValuestring((cJSON *)json_at(jobs[i / 2], "%d.variant", i % 2), "retired");
    const cJSON *row = json_at(compare(jobs[0], jobs[1], steady), "series.0");
    ck_assert_str_eq(json_text(row, "verdict"), "slower");
    ck_assert_str_eq(json_text(row, "label"),
                     "retired (pinned memory) on gemm m=n=k=1000 dtype=f32");
}

Suite *test_suite(void) {
    Suite *suite = suite_create("compare");
    TCase *tests = suite_case(suite, "compare");
    tcase_add_loop_test(tests, a_verdict_needs_a_difference_past_the_noise_between_runs, 0,
                        ARRAY_LENGTH(verdicts));
    tcase_add_loop_test(tests, runs_of_one_speed_pass_the_margin_at_most_one_time_in_twenty, 0, 4);
    tcase_add_test(tests, the_ratio_and_its_interval_are_welchs);
    tcase_add_test(tests, wide_samples_or_a_shared_gpu_leave_it_open);
    tcase_add_test(tests, counterparts_that_are_lacking_and_environments_that_differ_are_listed);
    tcase_add_test(tests, a_variant_that_this_build_lacks_is_still_compared);
    return suite;
}
