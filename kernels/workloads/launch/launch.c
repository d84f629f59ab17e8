#include "kernels/workloads/launch/launch.h"

#include "common/array.h"
#include "kernels/workloads/workloads.h"

static struct layout layout(const struct problem *problem) {
    (void)problem;
    return (struct layout){0};
}

static const struct variant variants[] = {
    {&launch_workload, "runtime", "Launches through the runtime API", SITE_GPU, .library = true,
     .solver = CUDA_SOLVER(launch_runtime)},
    {&launch_workload, "driver", "Launches through cuLaunchKernel", SITE_GPU, .library = true,
     .solver = CUDA_SOLVER(launch_driver)},
    {&launch_workload, "graph", "Launches replayed from a CUDA graph", SITE_GPU, .tuned = true,
     .library = true, .solver = CUDA_SOLVER(launch_graph)},
};

const struct workload launch_workload = {
    .name = "launch",
    .help = "The cost of one empty kernel, among many launched back to back",
    .rate = RATE_TIME,
    .variants = variants,
    .variant_count = ARRAY_LENGTH(variants),
    .layout = layout,
};
