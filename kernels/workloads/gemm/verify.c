/* Checks C = A B in O(n^2).
 *
 * The columns are cut into groups, and each column gets a random weight of size 1 to 1.5. For each
 * row and group, the weighted sum of C must equal A times the weighted sum of B, both worked out in
 * higher precision. One wrong element shifts that sum by at least its own error.
 *
 * The bound is what rounding can do. Partial sums, in any order, are about as large as
 * sqrt(sum of squared terms + result^2), and that too projects in O(n^2). Each of k additions is
 * off by one rounding unit u of it at most, at random, which gives sqrt(k) u; the factor 8 puts a
 * false alarm out of reach. Two errors are not random: tensor cores truncate (k u), and a long sum
 * swallows its smallest terms ((k u)^2).
 *
 * Long sums over wide groups can gather so much honest rounding that a wrong element could hide in
 * it. So a residual past 1% of one element's size starts the check again with narrower groups,
 * down to single columns, where 2% is wrong whatever its cause. */
#include "kernels/workloads/gemm/gemm.h"

#include "kernels/platform/parallel.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/tally.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    PANEL = 4, /* groups checked in one pass over A */
};

static const double SUSPECT_SHARE = 0.01, WRONG_SHARE = 0.02;

/* A vector and the squares that go with it. */
struct weights {
    double *values, *squares;
};

struct projection {
    long double sum;
    double squares;
};

struct verifier {
    size_t m, n, k;
    enum dtype input, output;
    void *const *operands;
    double tolerance;
    /* Tensor cores align a subnormal f16 as if it were the smallest normal one. */
    double least_square;
    struct weights columns;          /* n long */
    struct weights through_b[PANEL]; /* k long: B times each group's weights */
    size_t width, first_column, groups;
    double weight_squares[PANEL];
    struct tally tally;
    atomic_bool suspect;
};

/* Several accumulators, so that the additions overlap. */
#define DEFINE_DOT(name, real, lanes)                                                              \
    static real name(const double *left, const double *right, size_t count) {                      \
        real sums[lanes] = {0}, sum = 0;                                                           \
        size_t i = 0;                                                                              \
        for (; i + (lanes) <= count; i += (lanes))                                                 \
            for (size_t lane = 0; lane < (lanes); lane++)                                          \
                sums[lane] += (real)left[i + lane] * right[i + lane];                              \
        for (; i < count; i++)                                                                     \
            sum += (real)left[i] * right[i];                                                       \
        for (size_t lane = 0; lane < (lanes); lane++)                                              \
            sum += sums[lane];                                                                     \
        return sum;                                                                                \
    }
DEFINE_DOT(dot, double, 8)
DEFINE_DOT(extended_dot, long double, 4)

/* Projects `length` elements of an operand, from `first`, on each of `count` weight vectors. */
static void project(const struct verifier *verifier, int operand, size_t first, size_t length,
                    const struct weights *weights, size_t count, struct projection *projections) {
    enum dtype dtype = operand == GEMM_C ? verifier->output : verifier->input;
    double least_square = operand == GEMM_C ? 0 : verifier->least_square;
    double values[CHUNK_LENGTH], squares[CHUNK_LENGTH];
    for (size_t done = 0; done < length; done += CHUNK_LENGTH) {
        size_t chunk = chunk_length(done, length);
        dtype_load(dtype, verifier->operands[operand], first + done, chunk, values);
        for (size_t i = 0; i < chunk; i++)
            squares[i] = values[i] * values[i] + least_square;
        for (size_t w = 0; w < count; w++) {
            const double *weight = weights[w].values + done;
            projections[w].sum += dtype == DTYPE_F64 ? extended_dot(values, weight, chunk)
                                                     : dot(values, weight, chunk);
            projections[w].squares += dot(squares, weights[w].squares + done, chunk);
        }
    }
}

static size_t group_start(const struct verifier *verifier, size_t group) {
    size_t column = verifier->first_column + group * verifier->width;
    return column < verifier->n ? column : verifier->n;
}

/* One group of one row of B or C. */
static struct projection project_group(const struct verifier *verifier, int operand, size_t row,
                                       size_t group) {
    size_t begin = group_start(verifier, group), end = group_start(verifier, group + 1);
    struct weights weights = {verifier->columns.values + begin, verifier->columns.squares + begin};
    struct projection projection = {0};
    project(verifier, operand, row * verifier->n + begin, end - begin, &weights, 1, &projection);
    return projection;
}

static void project_b(void *context, size_t begin, size_t end) {
    struct verifier *verifier = context;
    for (size_t row = begin; row < end; row++)
        for (size_t group = 0; group < verifier->groups; group++) {
            struct projection projection = project_group(verifier, GEMM_B, row, group);
            verifier->through_b[group].values[row] = (double)projection.sum;
            verifier->through_b[group].squares[row] = projection.squares;
        }
}

static void judge_rows(void *context, size_t begin, size_t end) {
    struct verifier *verifier = context;
    struct tally tally = {0};
    bool suspect = false;
    for (size_t row = begin; row < end; row++) {
        struct projection expected[PANEL] = {0};
        project(verifier, GEMM_A, row * verifier->k, verifier->k, verifier->through_b,
                verifier->groups, expected);
        for (size_t group = 0; group < verifier->groups; group++) {
            struct projection found = project_group(verifier, GEMM_C, row, group);
            double residual = fabs((double)(found.sum - expected[group].sum));
            double size = sqrt(expected[group].squares + found.squares);
            double bound = verifier->tolerance * size;
            if (verifier->width == 1)
                bound = fmin(bound, WRONG_SHARE * size);
            else if (residual > SUSPECT_SHARE * size / sqrt(verifier->weight_squares[group]))
                suspect = true;
            /* A right C gives the reference's norm better than one projection of it does. */
            double reference = (double)expected[group].sum;
            tally_add(&tally, residual, bound,
                      residual <= bound ? found.squares : reference * reference, row,
                      group_start(verifier, group));
        }
    }
    tally_merge(&verifier->tally, &tally);
    if (suspect)
        verifier->suspect = true;
}

static void weigh_panel(struct verifier *verifier, uint64_t key) {
    size_t group = 0;
    for (; group < PANEL && group_start(verifier, group) < verifier->n; group++) {
        verifier->weight_squares[group] = 0;
        for (size_t j = group_start(verifier, group); j < group_start(verifier, group + 1); j++) {
            double draw = random_signed(key, j);
            double weight = verifier->width == 1 ? 1 : copysign(1, draw) + draw / 2;
            verifier->columns.values[j] = weight;
            verifier->columns.squares[j] = weight * weight;
            verifier->weight_squares[group] += weight * weight;
        }
    }
    verifier->groups = group;
}

static void check_in_groups(struct verifier *verifier, size_t groups, uint64_t key) {
    verifier->width = (verifier->n + groups - 1) / groups;
    verifier->tally = (struct tally){0};
    verifier->suspect = false;
    size_t panel_width = PANEL * verifier->width;
    for (size_t column = 0; column < verifier->n; column += panel_width) {
        verifier->first_column = column;
        weigh_panel(verifier, key);
        parallel_for(verifier->k, panel_width + 32, project_b, verifier);
        parallel_for(verifier->m, 2 * verifier->k + panel_width + 64, judge_rows, verifier);
    }
}

static double tolerance(const struct problem *problem) {
    double k = (double)problem->k, unit = dtype_rounding_unit(problem->dtype);
    bool truncates = problem->dtype != DTYPE_F32 && problem->dtype != DTYPE_F64;
    return 8 * sqrt(k + 1) * unit + (truncates ? 2 * k * unit : k * unit * k * unit / 2);
}

double gemm_verify_bytes(const struct problem *problem) {
    double n = (double)problem->n;
    return 2 * sizeof(double) * (n + fmin(n, PANEL) * (double)problem->k);
}

bool gemm_verify(const struct problem *problem, void *const *operands, struct check *check,
                 struct error *error) {
    size_t n = (size_t)problem->n, k = (size_t)problem->k;
    double *space = malloc((size_t)gemm_verify_bytes(problem));
    if (!space)
        return error_set(error, ERROR_NO_MEMORY, "%.0f bytes for verification were refused",
                         gemm_verify_bytes(problem));
    struct verifier verifier = {
        .m = (size_t)problem->m,
        .n = n,
        .k = k,
        .input = problem->dtype,
        .output = gemm_output_dtype(problem),
        .operands = operands,
        .tolerance = tolerance(problem),
        .least_square = problem->dtype == DTYPE_F16 ? 0x1p-28 : 0,
        .columns = {space, space + n},
    };
    for (size_t group = 0; group < PANEL && group < n; group++) {
        double *values = space + 2 * (n + group * k);
        verifier.through_b[group] = (struct weights){values, values + k};
    }
    /* At least 32 residuals, so that noise large enough to hide an error shows in one of them. */
    size_t groups = PANEL * (1 + 7 / verifier.m);
    do {
        check_in_groups(&verifier, groups, random_key(problem->seed, STREAM_VERIFY));
        groups *= 8;
    } while (verifier.suspect && verifier.tally.worst <= 1);
    size_t column = verifier.tally.column, end = column + verifier.width;
    tally_finish(&verifier.tally, check, "row %zu of C, in columns %zu to %zu,", verifier.tally.row,
                 column, (end < n ? end : n) - 1);
    free(space);
    return true;
}
