/* From what size a GPU variant always beats the CPU. */
#pragma once

#include "core/analysis/rivals.h"

/* One variant, device and set of settings, along a sweep. */
struct line {
    const struct series **points; /* by ascending size, measured or not */
    size_t count;
};

enum outcome_kind {
    OUTCOME_UNKNOWN,
    OUTCOME_ALWAYS,
    OUTCOME_FROM,
    OUTCOME_NEVER,
    OUTCOME_MIXED, /* it wins at some sizes, but not at the largest */
};

struct outcome {
    enum outcome_kind kind;
    const struct series *from; /* for OUTCOME_ALWAYS and OUTCOME_FROM */
};

/* Only sizes at which both the line and a tuned CPU variant were measured are compared, each with
 * the fastest CPU variant there. */
struct crossover {
    const struct line *line;
    size_t compared;
    struct contest first, last; /* among those compared */
    const char *reason;         /* NULL, or why nothing is claimed */
    struct outcome compute, end_to_end;
    bool has_undecided_size;
};

struct crossover crossover_of(const struct line *line);

/* For qsort(): the order in which to tell of them. */
int crossover_order(const void *left, const void *right);

const char *outcome_name(enum outcome_kind kind);
