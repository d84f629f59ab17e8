/* Properties of the median and its interval, on seeded random samples. */
#include "tests/support/support.h"

#include "common/statistics.h"
#include "kernels/workloads/random.h"

#include <math.h>

/* Skewed as timings are, with a median of 1. */
static struct statistics of_random_samples(int seed, size_t count, double *samples) {
    for (size_t i = 0; i < count; i++)
        samples[i] = exp(pow(random_signed(random_key(seed, 0), i) + 1, 4) - 1);
    return statistics_of(samples, count);
}

START_TEST(the_median_splits_the_samples_and_lies_within_its_interval) {
    double samples[1000];
    for (size_t count = 1; count <= 1000; count += 1 + count / 20) {
        struct statistics found = of_random_samples((int)count, count, samples);
        size_t below = 0, above = 0;
        for (size_t i = 0; i < count; i++) {
            below += samples[i] < found.median;
            above += samples[i] > found.median;
            ck_assert(found.min <= samples[i] && samples[i] <= found.max);
        }
        ck_assert_uint_eq(below, count / 2);
        ck_assert_uint_eq(above, count / 2);
        if (count < 6)
            ck_assert(isnan(found.ci95_low) && isnan(found.ci95_high));
        else
            ck_assert(found.ci95_low < found.median && found.median < found.ci95_high);
    }
}
END_TEST

START_TEST(the_interval_holds_the_true_median_95_times_in_100) {
    double samples[200];
    size_t count = (size_t[]){6, 10, 17, 200}[_i];
    int held = 0;
    for (int seed = 0; seed < 4000; seed++) {
        struct statistics found = of_random_samples(seed, count, samples);
        held += found.ci95_low <= 1 && 1 <= found.ci95_high;
    }
    ck_assert_int_ge(held, 3760);
    ck_assert_int_le(held, 3950);
}
END_TEST

START_TEST(no_samples_give_no_figures) {
    struct statistics found = statistics_of(NULL, 0);
    ck_assert(isnan(found.median) && isnan(found.min) && isnan(found.max));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("statistics");
    TCase *tcase = suite_case(suite, "properties");
    tcase_add_test(tcase, the_median_splits_the_samples_and_lies_within_its_interval);
    tcase_add_loop_test(tcase, the_interval_holds_the_true_median_95_times_in_100, 0, 4);
    tcase_add_test(tcase, no_samples_give_no_figures);
    return suite;
}
