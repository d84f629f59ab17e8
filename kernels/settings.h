#pragma once

#include "kernels/kernels.h"

/* What kernels_start() was given, with the defaults filled in. */
const struct kernels_options *kernels_settings(void);
