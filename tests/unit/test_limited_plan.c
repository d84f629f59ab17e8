/* A summary claims a win over a plan that was cut short only beyond a factor of two. */
#include "core/analysis/analysis.h"
#include "tests/support/made_up.h"
#include "tests/support/shell.h"

static const char *cpu_flag;

/* fftw takes n microseconds. cufft takes 100 at any size, and 200 with its copies. */
static struct fate decide_result(const struct plan_item *item) {
    return item_is(item, "fftw")
               ? (struct fate){.seconds = (double)item->problem.n * 1e-6, .flag = cpu_flag}
               : (struct fate){.seconds = 100e-6, .copies = 100e-6};
}

static const cJSON *summarize_sizes(const char *sizes, const char *flag) {
    cpu_flag = flag;
    const char *request =
        format(JSON({"workload": "fft", "variant": ["fftw", "cufft"], "n": %s}), sizes);
    return scratch_keep(analysis_summarize(made_up_results(request, decide_result)));
}

START_TEST(test_crossover_needs_a_factor_of_two) {
    const cJSON *summary = summarize_sizes("[50, 150, 300, 500]", NULL);
    ck_assert_int_eq(json_integer(summary, "sweeps.0.crossovers.0.compute.size"), 150);
    ck_assert_int_eq(json_integer(summary, "sweeps.0.crossovers.0.end_to_end.size"), 300);
    assert_lacks(json_text(summary, "text"), "plan_seconds");

    summary = summarize_sizes("[50, 150, 300, 500]", "plan_limited");
    ck_assert_int_eq(json_integer(summary, "sweeps.0.crossovers.0.compute.size"), 300);
    ck_assert_int_eq(json_integer(summary, "sweeps.0.crossovers.0.end_to_end.size"), 500);
    assert_contains(json_text(summary, "text"), "not counted as a win; raise plan_seconds");
}
END_TEST

START_TEST(test_break_even_needs_a_factor_of_two) {
    const char *path = "problems.0.comparisons.0.break_even_runs";
    ck_assert_int_eq(json_integer(summarize_sizes("320", NULL), "%s", path), 1);
    ck_assert_int_eq(json_integer(summarize_sizes("320", "plan_limited"), "%s", path), 2);

    const cJSON *summary = summarize_sizes("150", "plan_limited");
    ck_assert(json_is_null(summary, "%s", path));
    ck_assert_double_eq(json_number(summary, "problems.0.comparisons.0.win_threshold"), 2);
    assert_lacks(json_text(summary, "text"), "for them");
    assert_contains(json_text(summary, "text"), "not counted as a win");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("limited_plan");
    TCase *summary = suite_case(suite, "summary");
    tcase_add_test(summary, test_crossover_needs_a_factor_of_two);
    tcase_add_test(summary, test_break_even_needs_a_factor_of_two);
    return suite;
}
