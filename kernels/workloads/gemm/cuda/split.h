/* An f32 product on Hopper's f16 tensor cores.
 *
 * Each row of A and column of B is scaled by a power of two, so that its largest value lies between
 * 2^14 and 2^15, and each value is split into an f16 and the f16 of what that lost. The product is
 * low*high + high*low + high*high, scaled back.
 *
 * The packed operands are laid out just as shared memory holds them, so that a tile's share of one
 * step is one contiguous copy. A step is 32 of K: 128 bytes a row or column, in eight chunks of 16,
 * four of highs and then four of lows.
 *
 *   A: [step][row][chunk ^ row % 8]           the tensor cores' 128-byte swizzle
 *   B: [step][place / 8][chunk][place % 8]    their unswizzled layout
 *
 * A column's place differs from its number so that a thread ends up with four adjacent columns.
 *
 * Where C has too few tiles to fill the card, K is divided. Each part makes a C of its own, and
 * those are then added. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SPLIT_STEP = 32,
    SPLIT_LINE_BYTES = 128,
    /* Tensor cores truncate as they add, so their sums move to an f32 one after this many steps. */
    SPLIT_ROUND_STEPS = 2,
    /* Tiles of C are worked on in pairs, one above the other or side by side. */
    SPLIT_PAIR = 2,
    SPLIT_TILE_ROWS = 128,
    SPLIT_WIDEST_TILE = 208,
    /* Room for a tile from each multiprocessor. */
    SPLIT_PARTS_BYTES = 16 << 20,
};

/* Rows and columns past the matrices' own hold anything, and reach no element of C. */
struct split_padding {
    unsigned rows, columns, steps;
};

struct split_job {
    const float *a, *b;
    float *c;
    unsigned m, n, k;
    struct split_padding padded;
    char *packed_a, *packed_b;
    float *row_scales, *column_scales; /* these undo the scaling */
    float *parts;
};

struct split_division {
    unsigned parts, steps; /* the last part may have fewer steps */
};

static inline unsigned split_round_up(unsigned count, unsigned unit) {
    return (count + unit - 1) / unit * unit;
}

static inline struct split_padding split_pad(unsigned m, unsigned n, unsigned k) {
    struct split_padding padding = {split_round_up(m, SPLIT_PAIR * SPLIT_TILE_ROWS),
                                    split_round_up(n + SPLIT_PAIR * SPLIT_WIDEST_TILE, 32),
                                    split_round_up(k, SPLIT_ROUND_STEPS * SPLIT_STEP) / SPLIT_STEP};
    return padding;
}

static inline double split_work_bytes(struct split_padding padded, bool thin) {
    double line_bytes = (double)padded.steps * SPLIT_LINE_BYTES + sizeof(float);
    return SPLIT_PARTS_BYTES + (thin ? 0 : ((double)padded.rows + padded.columns) * line_bytes);
}

/* Into at most `wanted` parts, or as many as there is room for, each of whole rounds. */
static inline struct split_division split_divide(const struct split_job *job, unsigned steps,
                                                 unsigned wanted) {
    unsigned room = SPLIT_PARTS_BYTES / (unsigned)sizeof(float) / job->m / job->n;
    unsigned most = wanted < room ? wanted : room;
    unsigned each = split_round_up(most ? (steps - 1) / most + 1 : steps, SPLIT_ROUND_STEPS);
    struct split_division division = {(steps - 1) / each + 1, each};
    return division;
}

/* The job as its parts see it: part i writes the i-th matrix from `c`. */
static inline struct split_job split_into_parts(const struct split_job *job, unsigned parts) {
    struct split_job divided = *job;
    divided.c = parts > 1 ? job->parts : job->c;
    return divided;
}

/* Pack and then product, or thin alone. The caller reads cudaGetLastError(). */
void split_pack_launch(const struct split_job *job, void *stream);
void split_product_launch(const struct split_job *job, unsigned multiprocessors, void *stream);
void split_thin_launch(const struct split_job *job, unsigned multiprocessors, void *stream);

/* Both kinds of product end with this, which does nothing for one part. */
void split_parts_launch(const struct split_job *job, unsigned count, void *stream);

#ifdef __cplusplus
}
#endif
