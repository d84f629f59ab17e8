/* Launchers. The caller reads cudaGetLastError(). */
#pragma once

#include "kernels/workloads/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void add_launcher(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                          void *stream);
add_launcher add_scalar_launch, add_vector_launch;
/* add_vector_launch, with only 1024 threads at once on each of Hopper's multiprocessors. */
add_launcher add_paced_launch;

#ifdef __cplusplus
}
#endif
