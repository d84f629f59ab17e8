/* Detects another program on a GPU. */
#pragma once

#include "kernels/backends/cuda/context.h"
#include "kernels/harness/footprint.h"

enum contention {
    CONTENTION_NONE,
    CONTENTION_GRAPHICS, /* a desktop is under load: the result is flagged, but is not skipped */
    CONTENTION_BUSY,
};

/* The state of the current result, which decides what this process may have allocated. */
enum contention_phase {
    CONTENTION_OPENING,  /* nothing is allocated yet */
    CONTENTION_SETUP,    /* operands, plans and library code are being allocated */
    CONTENTION_SAMPLING, /* the first run is complete, and nothing more is allocated */
    CONTENTION_CLOSED,   /* the operands and plans have been freed */
};

/* Sets `evidence` if it returns CONTENTION_BUSY. When opening and when closed, it can block for up
 * to 2 s, until the driver's utilization figure excludes this process's own load. */
enum contention contention_check(struct context *context, enum contention_phase phase,
                                 const struct footprint *footprint, struct error *evidence);

/* Follows context_enter(), and precedes a result's first allocation. `was_busy` is the outcome of
 * the opening check. */
void contention_begin_setup(struct context *context, bool is_new_context, bool was_busy);
