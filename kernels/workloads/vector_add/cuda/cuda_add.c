#include "kernels/backends/cuda/calls.h"
#include "kernels/workloads/vector_add/cuda/add.h"
#include "kernels/workloads/vector_add/vector_add.h"

static bool launch(add_launcher *launcher, const struct trial *trial, struct error *error) {
    launcher(trial->problem.dtype, trial->operands[VECTOR_A], trial->operands[VECTOR_B],
             trial->operands[VECTOR_C], (size_t)trial->problem.n, trial->stream);
    return cuda_launched(error);
}

static bool run_scalar(struct trial *trial, struct error *error) {
    return launch(add_scalar_launch, trial, error);
}

/* Half of an H100's threads fill its memory bus, and more of them cost 1.4%. Quicker memory, and
 * the cache, need them all. Other architectures have not been measured. */
static bool gains_from_pacing(const struct trial *trial) {
    const struct gpu *gpu = trial->gpu;
    const double gbps_from_half = 26; /* for each multiprocessor */
    double operand_bytes = (double)trial->problem.n * (double)dtype_size(trial->problem.dtype);
    return gpu->capability == CAPABILITY_HOPPER && operand_bytes > gpu->cache_bytes &&
           gpu->peak[UNIT_MEMORY] <= gbps_from_half * gpu->multiprocessors;
}

static bool run_vector(struct trial *trial, struct error *error) {
    return launch(gains_from_pacing(trial) ? add_paced_launch : add_vector_launch, trial, error);
}

const struct solver vector_add_cuda_scalar = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = VECTOR_PILOT_FLOPS,
    .run = run_scalar,
};

const struct solver vector_add_cuda_vector = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = VECTOR_PILOT_FLOPS,
    .run = run_vector,
};
