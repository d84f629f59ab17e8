/* Checks a transform in O(N), with no FFT.
 *
 * The chirp c(t) = exp(-i pi t (t + N mod 2) / N) is, up to a factor, its own transform's
 * conjugate. So for any shift s, with w(t) = c(t + s),
 *
 *     sum of X[t] w(t)  =  G c(s) * sum of x[t] conj(w(t)),
 *
 * where G, the sum of c, is sqrt(N) exp(i pi ((N mod 2) / N - 1) / 4). In several dimensions the
 * weights and factors multiply. Every input and every output has a weight of size 1, so one wrong
 * element shifts a side by its own error, and a random shift tells a transform from its inverse.
 *
 * A real transform's missing half is the conjugate mirror of the stored one. An error there is
 * counted twice, and the two can cancel for one shift, so it is checked under several. */
#include "kernels/workloads/fft/fft.h"

#include "kernels/platform/parallel.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/tally.h"

#include <complex.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    REAL_PROBES = 4
};

/* exp(-i pi angle / N) is coarse[angle >> bits] * fine[the rest]. */
struct axis {
    uint64_t length, shift;
    unsigned bits;
    double complex *coarse, *fine;
};

struct verifier {
    const struct problem *problem;
    void *const *operands;
    struct transform transform;
    struct axis axes[SHAPE_MAX_RANK];
    long double complex factor;
    struct tally tally;
};

/* One side of the identity, for one transform. */
struct side {
    const struct verifier *verifier;
    int operand;
    size_t transform;
    long double complex sum;
    double squares;
    pthread_mutex_t lock;
};

/* Without the care for infinities that makes C's own product a library call. */
static double complex times(double complex a, double complex b) {
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

static long double complex turn(long double half_turns) {
    return __builtin_complex(cosl(M_PIl * half_turns), -sinl(M_PIl * half_turns));
}

static double complex root(const struct axis *axis, uint64_t angle) {
    return times(axis->coarse[angle >> axis->bits], axis->fine[angle & ((1U << axis->bits) - 1)]);
}

/* Walks a chirp with additions alone. Angles are exact, modulo 2N. */
struct walk {
    uint64_t angle, step, period;
};

static struct walk walk_from(const struct axis *axis, uint64_t t) {
    uint64_t odd = axis->length % 2, period = 2 * axis->length;
    t %= axis->length;
    return (struct walk){t * (t + odd) % period, (2 * t + 1 + odd) % period, period};
}

static uint64_t walk_next(struct walk *walk) {
    uint64_t angle = walk->angle;
    walk->angle += walk->step;
    walk->angle -= walk->angle >= walk->period ? walk->period : 0;
    walk->step += 2;
    walk->step -= walk->step >= walk->period ? walk->period : 0;
    return angle;
}

/* The walk over w(t), w(t + 1), ..., or over w(-t), w(-t - 1), ..., as c(-t) = c(t - N mod 2). */
static struct walk weights_from(const struct axis *axis, uint64_t t, bool mirrored) {
    return walk_from(axis, mirrored ? t + 2 * axis->length - axis->shift - axis->length % 2
                                    : t + axis->shift);
}

/* The product of the weights on every axis but the last. */
static double complex line_weight(const struct verifier *verifier, uint64_t line, bool mirrored) {
    double complex weight = 1;
    for (int index = verifier->transform.rank - 2; index >= 0; index--) {
        const struct axis *axis = &verifier->axes[index];
        weight = times(weight, root(axis, weights_from(axis, line % axis->length, mirrored).angle));
        line /= axis->length;
    }
    return weight;
}

/* The sum of values[i] w(column + i) along a line; if mirrored, of conj(values[i]) w(-column - i).
 */
static long double complex weigh(const struct verifier *verifier, const double complex *values,
                                 size_t count, uint64_t line, uint64_t column, bool mirrored) {
    const struct axis *axis = &verifier->axes[verifier->transform.rank - 1];
    struct walk walk = weights_from(axis, column, mirrored);
    long double real = 0, imaginary = 0;
    for (size_t i = 0; i < count; i++) {
        double complex term =
            times(mirrored ? conj(values[i]) : values[i], root(axis, walk_next(&walk)));
        real += creal(term);
        imaginary += cimag(term);
    }
    return __builtin_complex(real, imaginary) * line_weight(verifier, line, mirrored);
}

/* Inputs come conjugated, since sum of x conj(w) is the conjugate of sum of conj(x) w. */
static void load(const struct side *side, size_t first, size_t count, double complex *values) {
    const struct problem *problem = side->verifier->problem;
    const void *data = side->verifier->operands[side->operand];
    bool input = side->operand == FFT_INPUT, real = input && problem->kind == FFT_R2C;
    double parts[2 * CHUNK_LENGTH];
    dtype_load(problem->dtype, data, real ? first : 2 * first, real ? count : 2 * count, parts);
    for (size_t i = 0; i < count; i++)
        values[i] =
            real ? parts[i]
                 : __builtin_complex(parts[2 * i], input ? -parts[2 * i + 1] : parts[2 * i + 1]);
}

/* The stored columns of a real transform that stand for a second one are 1 to (N - 1) / 2. */
static long double complex weigh_mirror(const struct verifier *verifier,
                                        const double complex *values, size_t count, uint64_t line,
                                        uint64_t column) {
    uint64_t length = verifier->axes[verifier->transform.rank - 1].length;
    uint64_t begin = column > 0 ? column : 1, end = column + count;
    if (end > (length + 1) / 2)
        end = (length + 1) / 2;
    return begin < end ? weigh(verifier, values + (begin - column), end - begin, line, begin, true)
                       : 0;
}

static void sum_range(void *context, size_t begin, size_t end) {
    struct side *side = context;
    const struct verifier *verifier = side->verifier;
    const struct transform *transform = &verifier->transform;
    bool output = side->operand == FFT_OUTPUT;
    size_t points = (size_t)(output ? transform->output_points : transform->points);
    size_t columns =
        (size_t)(output ? transform->output_sides : transform->sides)[transform->rank - 1];
    long double complex sum = 0;
    double squares = 0;
    for (size_t at = begin, count = 0; at < end; at += count) {
        size_t line = at / columns, column = at % columns, line_end = at - column + columns;
        count = chunk_length(at, line_end < end ? line_end : end);
        double complex values[CHUNK_LENGTH];
        load(side, side->transform * points + at, count, values);
        sum += weigh(verifier, values, count, line, column, false);
        if (output && verifier->problem->kind == FFT_R2C)
            sum += weigh_mirror(verifier, values, count, line, column);
        for (size_t i = 0; !output && i < count; i++)
            squares += creal(values[i]) * creal(values[i]) + cimag(values[i]) * cimag(values[i]);
    }
    pthread_mutex_lock(&side->lock);
    side->sum += sum;
    side->squares += squares;
    pthread_mutex_unlock(&side->lock);
}

static void judge_transforms(void *context, size_t begin, size_t end) {
    struct verifier *verifier = context;
    double points = (double)verifier->transform.points;
    /* A good transform's relative error is under sqrt(log2 N) roundings; a padded one's, twice
     * that. */
    double tolerance = 32 * dtype_rounding_unit(verifier->problem->dtype) * sqrt(log2(points) + 1);
    struct tally tally = {0};
    for (size_t index = begin; index < end; index++) {
        struct side input = {verifier, FFT_INPUT, index, .lock = PTHREAD_MUTEX_INITIALIZER};
        struct side output = {verifier, FFT_OUTPUT, index, .lock = PTHREAD_MUTEX_INITIALIZER};
        parallel_for((size_t)verifier->transform.points, 4, sum_range, &input);
        parallel_for((size_t)verifier->transform.output_points, 4, sum_range, &output);
        /* By Parseval, the input's norm is the RMS of the right output. */
        double rms = sqrt(input.squares);
        double residual = cabs((double complex)(output.sum - verifier->factor * conjl(input.sum)));
        tally_add(&tally, residual, rms * fmin(tolerance * sqrt(points), 0.07),
                  input.squares * points, index, 0);
    }
    tally_merge(&verifier->tally, &tally);
}

static unsigned table_bits(int64_t length) {
    return (unsigned)ceil(log2(2 * (double)length) / 2);
}

double fft_verify_bytes(const struct problem *problem) {
    struct transform transform = fft_transform(problem);
    double entries = 0;
    for (int axis = 0; axis < transform.rank; axis++)
        entries += 2 * exp2(table_bits(transform.sides[axis]));
    return entries * sizeof(double complex);
}

static void build_tables(struct verifier *verifier, double complex *space) {
    for (int index = 0; index < verifier->transform.rank; index++) {
        int64_t length = verifier->transform.sides[index];
        unsigned bits = table_bits(length);
        size_t entries = (size_t)1 << bits;
        verifier->axes[index] = (struct axis){(uint64_t)length, 0, bits, space, space + entries};
        for (size_t i = 0; i < entries; i++) {
            space[i] = (double complex)turn((long double)(i << bits) / length);
            space[entries + i] = (double complex)turn((long double)i / length);
        }
        space += 2 * entries;
    }
}

/* The second probe's shift is next to the first's, which rules out cancelling at short lengths. */
static void choose_shifts(struct verifier *verifier, unsigned probe) {
    uint64_t key = random_key(verifier->problem->seed, STREAM_VERIFY + probe);
    verifier->factor = 1;
    for (int index = 0; index < verifier->transform.rank; index++) {
        struct axis *axis = &verifier->axes[index];
        bool last = index == verifier->transform.rank - 1;
        axis->shift = (probe == 1 ? axis->shift + last : random_bits(key, index)) % axis->length;
        /* Such a shift makes the weights symmetric, and so blind to a reversed output. */
        if (probe == 0 && (2 * axis->shift + axis->length % 2) % axis->length == 0)
            axis->shift = (axis->shift + 1) % axis->length;
        long double length = axis->length, odd = (long double)(axis->length % 2);
        verifier->factor *= sqrtl(length) * turn((1 - odd / length) / 4) *
                            turn(walk_from(axis, axis->shift).angle / length);
    }
}

bool fft_verify(const struct problem *problem, void *const *operands, struct check *check,
                struct error *error) {
    double complex *space = malloc((size_t)fft_verify_bytes(problem));
    if (!space)
        return error_set(error, ERROR_NO_MEMORY, "%.0f bytes for verification were refused",
                         fft_verify_bytes(problem));
    struct verifier verifier = {problem, operands, .transform = fft_transform(problem)};
    build_tables(&verifier, space);
    size_t batch = (size_t)problem->batch, points = (size_t)verifier.transform.points;
    for (unsigned probe = 0; probe < (problem->kind == FFT_R2C ? REAL_PROBES : 1); probe++) {
        choose_shifts(&verifier, probe);
        /* Threads share out the transforms, or else each transform. */
        if (batch > points / 4096)
            parallel_for(batch, 8 * points + 64, judge_transforms, &verifier);
        else
            judge_transforms(&verifier, 0, batch);
    }
    tally_finish(&verifier.tally, check, "transform %zu", verifier.tally.row);
    free(space);
    return true;
}
