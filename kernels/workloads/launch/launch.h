#pragma once

#include "kernels/solver.h"

extern const struct solver launch_runtime, launch_driver, launch_graph;
