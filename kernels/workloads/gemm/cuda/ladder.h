/* The hand-written kernels. The caller reads cudaGetLastError(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A block has a thread for each element of a square tile of C. */
enum {
    GEMM_TILE = 32
};

struct gemm_arguments {
    const void *a, *b;
    void *c;
    size_t m, n, k;
};

/* Tiles are numbered along one grid axis, since the others end at 65,535. */
static inline unsigned gemm_tile_count(const struct gemm_arguments *arguments) {
    return (unsigned)(((arguments->m + GEMM_TILE - 1) / GEMM_TILE) *
                      ((arguments->n + GEMM_TILE - 1) / GEMM_TILE));
}

void gemm_naive_launch(const struct gemm_arguments *arguments, bool f64, void *stream);
void gemm_tiled_launch(const struct gemm_arguments *arguments, bool f64, void *stream);

#ifdef __cplusplus
}
#endif
