/* A test of the GPU's memory. The memory under test never leaves the card: the one operand is a
 * `struct pattern_findings` on the host. */
#pragma once

#include "kernels/solver.h"
#include "kernels/workloads/memtest/cuda/pattern.h"

extern const struct solver memtest_pattern;
