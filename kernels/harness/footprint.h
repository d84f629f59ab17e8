/* Where a problem's operands lie, and how much of each kind of memory that takes. */
#pragma once

#include "kernels/survey.h"

/* Some of the operands, one after another. */
struct packing {
    bool holds[OPERANDS_MAX];
    double offsets[OPERANDS_MAX];
    double bytes;
};

struct footprint {
    struct layout layout;
    enum host_memory memory;
    /* On the host: in pinned or managed `memory`, and in ordinary memory. A CPU
     * variant has only the second; a transfer keeps there what serves verification alone. */
    struct packing chosen, ordinary;
    /* Where the runs execute, `sets` times over: a power of two, and 1 unless `cache` is cold. */
    struct packing working;
    double sets;
    bool in_place; /* runs work on managed memory itself, so there is no device copy */
    bool cache_resident;
    double host_bytes, pinned_bytes, managed_bytes, gpu_bytes;
};

/* `gpu` is NULL for a CPU variant. */
struct footprint footprint_of(const struct problem *problem, const struct host *host,
                              const struct gpu *gpu);

/* Fails with ERROR_NO_MEMORY if a need is past its room. `when` ends the message. */
bool footprint_fits(const struct footprint *footprint, const struct problem *problem,
                    const struct budgets *room, const char *when, struct error *error);
