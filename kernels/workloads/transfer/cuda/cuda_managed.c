/* Managed pages, moved by being touched or by a prefetch. Going up, they start on the host, and a
 * kernel reads them into device memory. Coming down, a kernel has just written them, and the host
 * reads each one. */
#include "kernels/backends/cuda/calls.h"
#include "kernels/backends/cuda/managed.h"
#include "kernels/workloads/transfer/cuda/copy.h"
#include "kernels/workloads/transfer/transfer.h"

/* Downward prefetches go here, so that they overlap an upward one. */
static cudaStream_t down_stream;

static bool prepare(struct trial *trial, struct error *error) {
    if (!trial->gpu->concurrent_managed)
        return error_set(error, ERROR_UNSUPPORTED,
                         "this GPU or system (WSL, for one) cannot move managed pages on demand");
    return CUDA(cudaStreamCreateWithFlags, &down_stream, cudaStreamNonBlocking);
}

static void release(struct trial *trial) {
    (void)trial;
    if (down_stream)
        cudaStreamDestroy(down_stream);
    down_stream = NULL;
}

/* A copy's managed end: the source going up, the destination coming down. */
static struct managed pages_of(const struct trial *trial, size_t index) {
    bool up = transfer_way(&trial->problem, index) == DIRECTION_UP;
    return (struct managed){trial->gpu, up ? trial->stream : down_stream,
                            trial->operands[2 * index + !up], (size_t)trial->problem.bytes};
}

static bool copy_on_gpu(const struct trial *trial, size_t index, bool prefetch,
                        struct error *error) {
    struct managed pages = pages_of(trial, index);
    if (prefetch && !managed_prefetch(&pages, true, error))
        return false;
    copy_launch(trial->operands[2 * index + 1], trial->operands[2 * index], pages.size_bytes,
                pages.stream);
    return cuda_launched(error);
}

static bool rewind_pages(struct trial *trial, struct error *error) {
    for (size_t index = 0; index < transfer_copies(&trial->problem); index++) {
        struct managed pages = pages_of(trial, index);
        bool up = transfer_way(&trial->problem, index) == DIRECTION_UP;
        if (!(up ? managed_bring_home(&pages, error) : copy_on_gpu(trial, index, true, error)))
            return false;
    }
    return CUDA(cudaStreamSynchronize, down_stream);
}

static bool move_pages(const struct trial *trial, bool prefetch, struct error *error) {
    const struct problem *problem = &trial->problem;
    if (problem->direction != DIRECTION_DOWN && !copy_on_gpu(trial, 0, prefetch, error))
        return false;
    if (problem->direction == DIRECTION_UP)
        return true;
    struct managed pages = pages_of(trial, transfer_copies(problem) - 1);
    if (prefetch &&
        !(managed_prefetch(&pages, false, error) && CUDA(cudaStreamSynchronize, down_stream)))
        return false;
    managed_read(&pages);
    return true;
}

static bool run_faulting(struct trial *trial, struct error *error) {
    return move_pages(trial, false, error);
}

static bool run_prefetching(struct trial *trial, struct error *error) {
    return move_pages(trial, true, error);
}

const struct solver transfer_managed = {
    .pilot_bytes_or_flops = TRANSFER_PILOT_BYTES,
    .prepare = prepare,
    .rewind = rewind_pages,
    .run = run_faulting,
    .release = release,
};

const struct solver transfer_managed_prefetch = {
    .pilot_bytes_or_flops = TRANSFER_PILOT_BYTES,
    .prepare = prepare,
    .rewind = rewind_pages,
    .run = run_prefetching,
    .release = release,
};
