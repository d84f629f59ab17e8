/* Page-locked host memory, kept between results and placed on the GPU's NUMA node. */
#pragma once

#include "kernels/harness/site.h"

/* Reserves the footprint's pinned bytes, and records in the environment where they are. */
bool pinned_pool_reserve(struct bench *bench, void **block, struct error *error);

double pinned_pool_get_bytes(void);

/* Frees the pool if it is larger than `keep_bytes`. */
void pinned_pool_trim(double keep_bytes);

/* Frees the pool if it is too large to keep between jobs. */
void pinned_pool_end_job(void);
