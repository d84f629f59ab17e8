/* The checks themselves, against answers worked out here from the definitions. */
#include "tests/support/support.h"

#include "common/array.h"
#include "kernels/workloads/fft/fft.h"
#include "kernels/workloads/gemm/gemm.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/workloads.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

struct sheet {
    struct problem problem;
    void *operands[OPERANDS_MAX];
};

static struct sheet filled(const struct workload *workload, struct problem problem) {
    problem.variant = workload->variants;
    struct sheet sheet = {.problem = problem};
    struct layout layout = workload->layout(&problem);
    for (size_t i = 0; i < layout.count; i++)
        sheet.operands[i] = scratch_keep(calloc(1, (size_t)layout.operands[i].bytes + 256));
    workload->fill(&problem, sheet.operands);
    return sheet;
}

static struct check checked(const struct sheet *sheet) {
    struct check check;
    struct error error;
    ck_assert(
        sheet->problem.variant->workload->verify(&sheet->problem, sheet->operands, &check, &error));
    return check;
}

static double *loaded(enum dtype dtype, const void *data, size_t count) {
    double *values = scratch_keep(calloc(count, sizeof *values));
    dtype_load(dtype, data, 0, count, values);
    return values;
}

static double rms_of(const double *values, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += values[i] * values[i];
    return sqrt(squares / (double)count);
}

static void assert_change_is_caught(const struct sheet *sheet, int operand, enum dtype dtype,
                                    size_t index, double change) {
    double right = 0;
    dtype_load(dtype, sheet->operands[operand], index, 1, &right);
    dtype_store(dtype, sheet->operands[operand], index, 1, &(double){right + change});
    if (!(checked(sheet).worst > 1))
        ck_abort_msg("%s: number %zu was moved unnoticed", problem_describe(&sheet->problem).text,
                     index);
    dtype_store(dtype, sheet->operands[operand], index, 1, &right);
}

/* Sums in order, in the output's precision: the least accurate of honest methods. */
static void multiply(const struct sheet *sheet, enum dtype as_if) {
    const struct problem *problem = &sheet->problem;
    size_t m = (size_t)problem->m, n = (size_t)problem->n, k = (size_t)problem->k;
    double *a = loaded(problem->dtype, sheet->operands[GEMM_A], m * k);
    double *b = loaded(problem->dtype, sheet->operands[GEMM_B], k * n);
    void *rounded = scratch_keep(calloc(k * n, sizeof(double)));
    dtype_store(as_if, rounded, 0, k * n, b);
    dtype_load(as_if, rounded, 0, k * n, b);
    for (size_t at = 0; at < m * n; at++) {
        double sum = 0;
        for (size_t p = 0; p < k; p++) {
            sum += a[at / n * k + p] * b[p * n + at % n];
            sum = problem->dtype == DTYPE_F64 ? sum : (float)sum;
        }
        dtype_store(gemm_output_dtype(problem), sheet->operands[GEMM_C], at, 1, &sum);
    }
}

static struct sheet product(const int64_t sides[3], int dtype, int inputs, int seed) {
    struct sheet sheet = filled(&gemm_workload, (struct problem){.m = sides[0],
                                                                 .n = sides[1],
                                                                 .k = sides[2],
                                                                 .dtype = dtype,
                                                                 .inputs = inputs,
                                                                 .seed = seed});
    multiply(&sheet, dtype);
    struct check check = checked(&sheet);
    if (!(check.worst <= 1))
        ck_abort_msg("%s, seed %d: a right answer is off by %g bounds",
                     problem_describe(&sheet.problem).text, seed, check.worst);
    return sheet;
}

static const int64_t gemm_shapes[][3] = {
    {1, 1, 1},    {33, 33, 33},   {7, 130, 19},   {130, 7, 257},  {3, 5, 1},
    {2, 3, 4096}, {300000, 1, 2}, {1, 300000, 2}, {2, 9, 300000},
};

START_TEST(one_element_of_a_product_off_by_a_tenth_of_its_row_is_caught) {
    const int64_t *sides = gemm_shapes[_i];
    size_t n = (size_t)sides[1], count = (size_t)sides[0] * n;
    for (int dtype = DTYPE_F32; dtype <= DTYPE_BF16; dtype++)
        for (int inputs = RANDOM_SIGNED; inputs <= RANDOM_WIDE; inputs++) {
            struct sheet sheet = product(sides, dtype, inputs, 1);
            enum dtype output = gemm_output_dtype(&sheet.problem);
            const double *c = loaded(output, sheet.operands[GEMM_C], count);
            const size_t places[] = {0, count / 2, count - 1};
            for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
                assert_change_is_caught(&sheet, GEMM_C, output, places[i],
                                        rms_of(c + places[i] / n * n, n) / 10);
        }
}
END_TEST

START_TEST(a_sum_that_nearly_cancels_is_still_right) {
    for (int seed = 0; seed < 1000; seed++)
        product((int64_t[]){1, 1, 1000}, seed % 2 ? DTYPE_F32 : DTYPE_F64, seed % 3, seed);
}
END_TEST

START_TEST(tf32_is_not_f32) {
    struct sheet sheet = product((int64_t[]){64, 64, 4096}, DTYPE_F32, RANDOM_SIGNED, 1);
    multiply(&sheet, DTYPE_TF32);
    ck_assert_double_gt(checked(&sheet).worst, 1);
}
END_TEST

START_TEST(the_reported_error_is_near_the_true_one) {
    struct sheet sheet = product((int64_t[]){96, 96, 512}, DTYPE_F32, RANDOM_SIGNED, 1);
    const double *a = loaded(DTYPE_F32, sheet.operands[GEMM_A], (size_t)96 * 512);
    const double *b = loaded(DTYPE_F32, sheet.operands[GEMM_B], (size_t)96 * 512);
    double *c = loaded(DTYPE_F32, sheet.operands[GEMM_C], (size_t)96 * 96);
    double size = rms_of(c, (size_t)96 * 96);
    for (size_t at = 0; at < (size_t)96 * 96; at++)
        for (size_t p = 0; p < 512; p++)
            c[at] -= a[at / 96 * 512 + p] * b[p * 96 + at % 96];
    ck_assert_double_eq_tol(checked(&sheet).error / (rms_of(c, (size_t)96 * 96) / size), 1, 0.2);
}
END_TEST

/* `sign` is -1 for the forward transform. */
static void transform_by_definition(const struct sheet *sheet, int sign) {
    const struct problem *problem = &sheet->problem;
    struct transform shape = fft_transform(problem);
    size_t parts = problem->kind == FFT_C2C ? 2 : 1;
    const double *x = loaded(problem->dtype, sheet->operands[FFT_INPUT],
                             parts * (size_t)(shape.points * problem->batch));
    for (int64_t at = 0; at < shape.output_points * problem->batch; at++) {
        long double complex sum = 0;
        for (int64_t from = 0; from < shape.points; from++) {
            long double turns = 0;
            int64_t f = at, t = from;
            for (int axis = shape.rank - 1; axis >= 0; axis--) {
                int64_t side = shape.sides[axis];
                turns += (long double)(f % shape.output_sides[axis] * (t % side) % side) / side;
                f /= shape.output_sides[axis];
                t /= side;
            }
            const double *value = x + parts * (size_t)(f * shape.points + from);
            sum +=
                (value[0] + (parts == 2 ? value[1] * I : 0)) * cexpl(sign * 2 * M_PIl * turns * I);
        }
        dtype_store(problem->dtype, sheet->operands[FFT_OUTPUT], 2 * (size_t)at, 2,
                    (double[]){(double)creall(sum), (double)cimagl(sum)});
    }
}

static const struct shape fft_shapes[] = {
    {1, {1}},   {1, {2}},    {1, {3}},    {1, {4}},    {1, {17}},      {1, {64}},
    {1, {101}}, {2, {1, 6}}, {2, {5, 8}}, {2, {6, 7}}, {3, {3, 4, 5}}, {3, {4, 2, 1}},
};

START_TEST(every_number_of_a_transform_is_checked) {
    for (int variety = 0; variety < 4; variety++) {
        struct sheet sheet = filled(&fft_workload, (struct problem){.shape = fft_shapes[_i],
                                                                    .batch = 2,
                                                                    .kind = variety % 2,
                                                                    .dtype = variety / 2,
                                                                    .seed = variety + _i});
        transform_by_definition(&sheet, -1);
        ck_assert_double_le(checked(&sheet).worst, 1);
        size_t numbers = 2 * (size_t)fft_transform(&sheet.problem).output_points;
        const double *output = loaded(sheet.problem.dtype, sheet.operands[FFT_OUTPUT], 2 * numbers);
        for (size_t i = 0; i < 2 * numbers; i++)
            assert_change_is_caught(&sheet, FFT_OUTPUT, sheet.problem.dtype, i,
                                    rms_of(output + (i < numbers ? 0 : numbers), numbers) *
                                        M_SQRT2 / 10);
    }
}
END_TEST

START_TEST(an_inverse_transform_is_not_a_forward_one) {
    for (int seed = 0; seed < 100; seed++) {
        struct sheet sheet = filled(
            &fft_workload,
            (struct problem){.n = 3 + seed % 14, .batch = 1, .kind = seed / 50, .seed = seed});
        transform_by_definition(&sheet, 1);
        ck_assert_msg(checked(&sheet).worst > 1, "seed %d", seed);
    }
}
END_TEST

START_TEST(each_type_rounds_to_nearest_even) {
    static const struct {
        enum dtype dtype;
        double given, kept;
    } cases[] = {
        {DTYPE_F16, 1 + 0x1p-11, 1},
        {DTYPE_F16, 1 + 0x3p-11, 1 + 0x1p-9},
        {DTYPE_F16, -32768, -32768},
        {DTYPE_F16, 0x5p-26, 0x1p-24},
        {DTYPE_F16, 0x1p-26, 0},
        {DTYPE_BF16, 1 + 0x1p-8, 1},
        {DTYPE_BF16, -0x1.018p40, -0x1.02p40},
        {DTYPE_TF32, 0x1.003p-40, 0x1.004p-40},
        {DTYPE_F32, 1 + 0x1p-24, 1},
        {DTYPE_I32, 1073741823, 1073741823},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        double stored = 0;
        dtype_store(cases[i].dtype, &stored, 0, 1, &cases[i].given);
        ck_assert_double_eq(*loaded(cases[i].dtype, &stored, 1), cases[i].kept);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("verify");
    TCase *tcase = suite_case(suite, "checks");
    tcase_add_loop_test(tcase, one_element_of_a_product_off_by_a_tenth_of_its_row_is_caught, 0,
                        ARRAY_LENGTH(gemm_shapes));
    tcase_add_test(tcase, a_sum_that_nearly_cancels_is_still_right);
    tcase_add_test(tcase, tf32_is_not_f32);
    tcase_add_test(tcase, the_reported_error_is_near_the_true_one);
    tcase_add_loop_test(tcase, every_number_of_a_transform_is_checked, 0, ARRAY_LENGTH(fft_shapes));
    tcase_add_test(tcase, an_inverse_transform_is_not_a_forward_one);
    tcase_add_test(tcase, each_type_rounds_to_nearest_even);
    return suite;
}
