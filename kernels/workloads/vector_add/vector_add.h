/* c = a + b, element by element. */
#pragma once

#include "kernels/solver.h"
#include "kernels/workloads/dtype.h"

enum {
    VECTOR_A,
    VECTOR_B,
    VECTOR_C,
};

/* 0.1 s at 10 GB/s. Smaller parts would be estimated from the cache. */
#define VECTOR_PILOT_FLOPS 1e8

extern const struct solver vector_add_numpy, vector_add_cpu, vector_add_cpu_threads,
    vector_add_cuda_scalar, vector_add_cuda_vector;
