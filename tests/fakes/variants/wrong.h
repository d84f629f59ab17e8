/* Variants that run a real one and then spoil its output. Each workload with an output has these,
 * on the host and, prefixed `cuda_`, on the GPU. Each runs only when named.
 *
 *   wrong_nothing                          writes nothing
 *   wrong_nan                              leaves one NaN (or -1, among whole numbers)
 *   wrong_first, wrong_middle, wrong_last  moves that element by a tenth of its row's RMS
 *   wrong_late                             as wrong_middle, but not in its first run
 *
 * gemm also has `cuda_tf32_as_f32`, and `cuda_assert`, whose kernel fails an assertion. */
#pragma once

#include "kernels/solver.h"

/* NULL past the last. */
const struct variant *wrong_variant(size_t index);

/* In cuda_wrong.c. */
extern const struct solver tf32_as_f32_solver, assert_solver;
bool copy_with_gpu(const struct trial *trial, void *to, const void *from, size_t size_bytes,
                   struct error *error);
