/* The search for the fastest thread count, on a backend whose times come from a table. */
#include "common/array.h"
#include "kernels/harness/thread_tuning.h"
#include "tests/support/made_up.h"
#include "tests/support/support.h"

/* Microseconds per run by thread count; 0 is a count that cannot be planned in time. */
static const struct {
    const char *workload, *variant;
    int start_threads, expected_threads;
    double microseconds[17];
} cases[] = {
    /* Local minima */
    {"gemm",
     "openblas",
     16,
     8,
     {0, 37, 38, 47, 30, 46, 54, 55, 28, 67, 64, 61, 64, 55, 54, 54, 50}},
    {"gemm",
     "openblas",
     16,
     11,
     {0, 99, 90, 80, 70, 65, 60, 58, 56, 55, 29, 25, 36, 48, 45, 35, 42}},
    /* A library that ignores extra threads */
    {"gemm", "openblas", 16, 1, {0, 2, 2, 2, 2, 2, 2, 2, 1.99, 2, 2, 2, 2, 2, 2, 2, 2}},
    {"gemm", "openblas", 16, 8, {[4] = 7000, [8] = 4000, [16] = 5700}},
    {"fft", "fftw", 8, 1, {0, 12, 26, [4] = 21, [8] = 15, [16] = 16}},
    {"fft", "fftw", 4, 16, {0, 80, 50, [4] = 30, [8] = 20, [16] = 15}},
    {"fft", "fftw", 4, 1, {0, 5, 6, [4] = 7, [8] = 9, [16] = 15}},
    {"fft", "fftw", 4, 8, {0, 80, 50, [4] = 30, [8] = 20, [16] = 0}},
};

static const double *microseconds;
static int batch_count;

static bool set_threads(struct trial *trial, int threads, struct error *error) {
    if (microseconds[threads] == 0)
        return error_set(error, ERROR_TOO_SLOW, "no plan for %d threads", threads);
    trial->threads = threads;
    return true;
}

/* One batch in seven is disturbed. */
static bool run_batch(struct bench *bench, struct batch *batch, struct error *error) {
    (void)error;
    double slowdown = ++batch_count % 7 == 0 ? 3 : 1;
    batch->seconds = batch->host_seconds = 1e-6 * microseconds[bench->trial.threads] * slowdown;
    return true;
}

START_TEST(test_select_count_finds_the_fastest) {
    microseconds = cases[_i].microseconds;
    struct bench bench = {
        .trial = {{variant_named(cases[_i].workload, cases[_i].variant), .threads = 16},
                  .threads = cases[_i].start_threads},
        .solver = &(struct solver){.set_threads = set_threads},
        .site = &(struct site){.batch_limit = 1 << 20, .run = run_batch},
        .watch = &(struct watch){0},
    };
    ck_assert(thread_tuning_select_count(&bench, 0, &(struct error){0}));
    ck_assert_int_eq(bench.trial.threads, cases[_i].expected_threads);
    ck_assert_double_eq(bench.spent_seconds, 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("thread_tuning");
    tcase_add_loop_test(suite_case(suite, "search"), test_select_count_finds_the_fastest, 0,
                        ARRAY_LENGTH(cases));
    return suite;
}
