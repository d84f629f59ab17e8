/* OpenBLAS's kernel sets, by the instruction sets that they use. */
#pragma once

#include <stdbool.h>

/* The value of OPENBLAS_CORETYPE for this processor, or NULL to leave the choice to OpenBLAS. */
const char *openblas_select_kernel(void);

/* Whether the kernel set of that name uses this processor's widest vector instructions. */
bool openblas_is_kernel_tuned(const char *name);
