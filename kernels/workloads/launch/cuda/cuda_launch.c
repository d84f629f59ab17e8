#include "common/embed.h"
#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/cuda/driver.h"
#include "kernels/workloads/launch/cuda/empty.h"
#include "kernels/workloads/launch/launch.h"

EMBED_FILE(empty_module, "kernels/workloads/launch/cuda/empty.fatbin");

static struct driver_kernel kernel;

static bool run_runtime(struct trial *trial, struct error *error) {
    empty_launch(trial->stream);
    return cuda_launched(error);
}

static bool prepare_driver(struct trial *trial, struct error *error) {
    (void)trial;
    return driver_kernel_load(&kernel, empty_module, "empty_kernel", error);
}

static bool run_driver(struct trial *trial, struct error *error) {
    return driver_kernel_launch(&kernel, 1, 1, trial->stream, NULL, error);
}

static void release_driver(struct trial *trial) {
    (void)trial;
    driver_kernel_unload(&kernel);
}

const struct solver launch_runtime = {.timing = TIMING_EVENTS, .run = run_runtime};
const struct solver launch_graph = {.timing = TIMING_GRAPH, .run = run_runtime};
const struct solver launch_driver = {
    .timing = TIMING_EVENTS,
    .load = driver_load,
    .prepare = prepare_driver,
    .run = run_driver,
    .release = release_driver,
};
