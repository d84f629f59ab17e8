/* Explicit copies, from pinned or pageable memory. */
#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/parallel.h"
#include "kernels/workloads/transfer/transfer.h"

/* For `both`, the downward copy has a stream of its own, forked from the trial's and joined to it.
 */
static struct {
    cudaStream_t stream;
    cudaEvent_t forked, joined;
} second;

static cudaError_t copy(const struct trial *trial, size_t index) {
    static const enum cudaMemcpyKind kinds[] = {[DIRECTION_UP] = cudaMemcpyHostToDevice,
                                                [DIRECTION_DOWN] = cudaMemcpyDeviceToHost,
                                                [DIRECTION_DEVICE] = cudaMemcpyDeviceToDevice};
    return cudaMemcpyAsync(
        trial->operands[2 * index + 1], trial->operands[2 * index], (size_t)trial->problem.bytes,
        kinds[transfer_way(&trial->problem, index)], index == 0 ? trial->stream : second.stream);
}

static bool prepare(struct trial *trial, struct error *error) {
    return transfer_copies(&trial->problem) == 1 ||
           (CUDA(cudaStreamCreateWithFlags, &second.stream, cudaStreamNonBlocking) &&
            CUDA(cudaEventCreateWithFlags, &second.forked, cudaEventDisableTiming) &&
            CUDA(cudaEventCreateWithFlags, &second.joined, cudaEventDisableTiming));
}

static void release(struct trial *trial) {
    (void)trial;
    if (second.joined)
        cudaEventDestroy(second.joined);
    if (second.forked)
        cudaEventDestroy(second.forked);
    if (second.stream)
        cudaStreamDestroy(second.stream);
    second.stream = NULL;
    second.forked = second.joined = NULL;
}

struct copies {
    const struct trial *trial;
    cudaError_t outcomes[2];
};

static void copy_range(void *context, size_t begin, size_t end) {
    struct copies *copies = context;
    for (size_t index = begin; index < end; index++) {
        cudaSetDevice(copies->trial->gpu->index);
        copies->outcomes[index] = copy(copies->trial, index);
    }
}

static bool run(struct trial *trial, struct error *error) {
    if (transfer_copies(&trial->problem) == 1)
        return cuda_ok(copy(trial, 0), "cudaMemcpyAsync", error);
    if (!CUDA(cudaEventRecord, second.forked, trial->stream) ||
        !CUDA(cudaStreamWaitEvent, second.stream, second.forked, 0))
        return false;
    /* A pageable copy blocks its caller, so two at once take two threads. */
    struct copies copies = {.trial = trial};
    parallel_split(trial->problem.variant->memory == MEMORY_PAGEABLE ? 2 : 1, 2, copy_range,
                   &copies);
    return cuda_ok(copies.outcomes[0], "cudaMemcpyAsync", error) &&
           cuda_ok(copies.outcomes[1], "cudaMemcpyAsync", error) &&
           CUDA(cudaEventRecord, second.joined, second.stream) &&
           CUDA(cudaStreamWaitEvent, trial->stream, second.joined, 0);
}

const struct solver transfer_pageable = {
    .timing = TIMING_HOST,
    .pilot_bytes_or_flops = TRANSFER_PILOT_BYTES,
    .prepare = prepare,
    .run = run,
    .release = release,
};

const struct solver transfer_pinned = {
    .timing = TIMING_EVENTS,
    .pilot_bytes_or_flops = TRANSFER_PILOT_BYTES,
    .prepare = prepare,
    .run = run,
    .release = release,
};
