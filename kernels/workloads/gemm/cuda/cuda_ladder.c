/* The hand-written kernels, launched through the runtime or the driver API. */
#include "common/embed.h"
#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/cuda/driver.h"
#include "kernels/workloads/gemm/cuda/ladder.h"
#include "kernels/workloads/gemm/gemm.h"

EMBED_FILE(ladder_module, "kernels/workloads/gemm/cuda/ladder.fatbin");

#define LADDER_PILOT_FLOPS 1e9

static struct driver_kernel kernel;

static struct gemm_arguments arguments_of(const struct trial *trial) {
    const struct problem *problem = &trial->problem;
    return (struct gemm_arguments){trial->operands[GEMM_A], trial->operands[GEMM_B],
                                   trial->operands[GEMM_C], (size_t)problem->m,
                                   (size_t)problem->n,      (size_t)problem->k};
}

static bool run_naive(struct trial *trial, struct error *error) {
    struct gemm_arguments arguments = arguments_of(trial);
    gemm_naive_launch(&arguments, trial->problem.dtype == DTYPE_F64, trial->stream);
    return cuda_launched(error);
}

static bool run_tiled(struct trial *trial, struct error *error) {
    struct gemm_arguments arguments = arguments_of(trial);
    gemm_tiled_launch(&arguments, trial->problem.dtype == DTYPE_F64, trial->stream);
    return cuda_launched(error);
}

static bool prepare_driver(struct trial *trial, struct error *error) {
    const char *name = trial->problem.dtype == DTYPE_F64 ? "gemm_tiled_f64" : "gemm_tiled_f32";
    return driver_kernel_load(&kernel, ladder_module, name, error);
}

static bool run_driver(struct trial *trial, struct error *error) {
    struct gemm_arguments arguments = arguments_of(trial);
    return driver_kernel_launch(&kernel, gemm_tile_count(&arguments), GEMM_TILE, trial->stream,
                                (void *[]){&arguments}, error);
}

static void release_driver(struct trial *trial) {
    (void)trial;
    driver_kernel_unload(&kernel);
}

const struct solver gemm_cuda_naive = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = LADDER_PILOT_FLOPS,
    .run = run_naive,
};

const struct solver gemm_cuda_tiled = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = LADDER_PILOT_FLOPS,
    .run = run_tiled,
};

const struct solver gemm_cuda_driver = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = LADDER_PILOT_FLOPS,
    .load = driver_load,
    .prepare = prepare_driver,
    .run = run_driver,
    .release = release_driver,
};
