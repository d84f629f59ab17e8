/* Copies between the host and a GPU. Operands come in pairs, a source and its destination: one
 * pair, or for `both` the upward pair and then the downward one. */
#pragma once

#include "kernels/solver.h"

enum direction {
    DIRECTION_UP,
    DIRECTION_DOWN,
    DIRECTION_BOTH,
    DIRECTION_DEVICE,
};

static inline size_t transfer_copies(const struct problem *problem) {
    return problem->direction == DIRECTION_BOTH ? 2 : 1;
}

/* Which way the copy with that index goes. */
static inline enum direction transfer_way(const struct problem *problem, size_t copy) {
    if (problem->direction == DIRECTION_BOTH)
        return copy == 0 ? DIRECTION_UP : DIRECTION_DOWN;
    return (enum direction)problem->direction;
}

#define TRANSFER_PILOT_BYTES 3e8

extern const struct solver transfer_pageable, transfer_pinned, transfer_managed,
    transfer_managed_prefetch, transfer_staged;
