/* The workloads, and what their tables are written with. */
#pragma once

#include "kernels/catalog.h"

extern const struct workload gemm_workload, fft_workload, vector_add_workload, transfer_workload,
    launch_workload, memtest_workload;

/* Opens a `struct param` row for the field of that name in `struct problem`. */
#define PARAM(field, param_type, param_role)                                                       \
    .name = #field, .offset = offsetof(struct problem, field), .type = (param_type),               \
    .role = (param_role)

/* The largest size that a parameter takes: past any memory, and still exact in JSON. */
#define SIZE_LIMIT 1e14

/* A variant's `unit`, where memory always bounds it. */
enum unit unit_memory(const struct problem *problem);

/* `size` cut to `share` of itself, and at least 1. */
int64_t size_share(int64_t size, double share);
