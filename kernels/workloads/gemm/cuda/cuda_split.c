#include "kernels/backends/cuda/calls.h"
#include "kernels/workloads/gemm/cuda/split.h"
#include "kernels/workloads/gemm/gemm.h"

#define NEEDS_HOPPER "cuda_split needs a Hopper GPU (compute capability 9.0, such as an H100)"

#ifdef HAVE_SM_90A

static bool load(struct error *error) {
    static struct gpu_list gpus;
    if (gpus.count == 0)
        kernels_discover(&gpus);
    for (size_t i = 0; i < gpus.count; i++)
        if (gpus.items[i].capability == CAPABILITY_HOPPER)
            return true;
    return error_set(error, ERROR_UNAVAILABLE, NEEDS_HOPPER ", and this machine has none");
}

static struct split_padding padding_of(const struct problem *problem) {
    return split_pad((unsigned)problem->m, (unsigned)problem->n, (unsigned)problem->k);
}

static bool prepare(struct trial *trial, struct error *error) {
    if (trial->gpu->capability != CAPABILITY_HOPPER)
        return error_set(error, ERROR_UNSUPPORTED, NEEDS_HOPPER ", not the %s", trial->gpu->name);
    bool thin = gemm_too_thin_to_split(&trial->problem);
    facts_text(trial->environment, "kernel", thin ? "thin f32" : "split f16");
    if (!thin)
        trial->flags |= FLAG_EMULATED;
    size_t size_bytes = (size_t)split_work_bytes(padding_of(&trial->problem), thin);
    return CUDA(cudaMalloc, &trial->state, size_bytes) &&
           CUDA(cudaMemsetAsync, trial->state, 0, size_bytes, trial->stream);
}

static bool run(struct trial *trial, struct error *error) {
    const struct problem *problem = &trial->problem;
    struct split_job job = {
        .a = trial->operands[GEMM_A],
        .b = trial->operands[GEMM_B],
        .c = trial->operands[GEMM_C],
        .m = (unsigned)problem->m,
        .n = (unsigned)problem->n,
        .k = (unsigned)problem->k,
        .padded = padding_of(problem),
        .parts = trial->state,
    };
    unsigned multiprocessors = (unsigned)trial->gpu->multiprocessors;
    if (gemm_too_thin_to_split(problem)) {
        split_thin_launch(&job, multiprocessors, trial->stream);
        return cuda_launched(error);
    }
    size_t line_bytes = (size_t)job.padded.steps * SPLIT_LINE_BYTES;
    job.packed_a = (char *)trial->state + SPLIT_PARTS_BYTES;
    job.packed_b = job.packed_a + line_bytes * job.padded.rows;
    job.row_scales = (float *)(job.packed_b + line_bytes * job.padded.columns);
    job.column_scales = job.row_scales + job.padded.rows;
    split_pack_launch(&job, trial->stream);
    split_product_launch(&job, multiprocessors, trial->stream);
    return cuda_launched(error);
}

static void release(struct trial *trial) {
    cudaFree(trial->state);
}

const struct solver gemm_cuda_split = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = 2e12,
    .load = load,
    .prepare = prepare,
    .run = run,
    .release = release,
};

#else

static bool load(struct error *error) {
    return error_set(error, ERROR_UNAVAILABLE,
                     NEEDS_HOPPER " and CUDA 12.0 or newer, but gpubench was built with CUDA %s; "
                                  "rebuild it with a newer CUDA Toolkit",
                     CUDA_TOOLKIT_VERSION);
}

const struct solver gemm_cuda_split = {.timing = TIMING_GRAPH, .load = load};

#endif
