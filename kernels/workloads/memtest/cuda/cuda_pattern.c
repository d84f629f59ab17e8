#include "kernels/backends/cuda/calls.h"
#include "kernels/workloads/memtest/memtest.h"

#include <math.h>

/* The driver hands out memory in pages of this size. */
static const double PAGE_BYTES = 2 << 20;

static void *words;
static struct pattern_findings *findings;

static bool prepare(struct trial *trial, struct error *error) {
    int64_t *bytes = &trial->problem.bytes;
    if (*bytes == 0)
        *bytes = (int64_t)(fmax(1, floor(0.9 * trial->gpu_room_bytes / PAGE_BYTES)) * PAGE_BYTES);
    if ((double)*bytes < 2 * trial->gpu->cache_bytes)
        trial->flags |= FLAG_CACHE_RESIDENT;
    return CUDA(cudaMalloc, (void **)&findings, sizeof *findings) &&
           CUDA(cudaMemsetAsync, findings, 0, sizeof *findings, trial->stream) &&
           CUDA(cudaMalloc, &words, (size_t)*bytes);
}

static bool run(struct trial *trial, struct error *error) {
    size_t count = (size_t)trial->problem.bytes / PATTERN_WORD_BYTES;
    for (int inverted = 0; inverted <= 1; inverted++) {
        pattern_write_launch(words, count, inverted, trial->stream);
        pattern_check_launch(words, count, inverted, findings, trial->stream);
    }
    return cuda_launched(error) && CUDA(cudaMemcpyAsync, trial->operands[0], findings,
                                        sizeof *findings, cudaMemcpyDeviceToHost, trial->stream);
}

static void release(struct trial *trial) {
    (void)trial;
    cudaFree(words);
    cudaFree(findings);
    words = findings = NULL;
}

const struct solver memtest_pattern = {
    .timing = TIMING_GRAPH,
    .prepare = prepare,
    .run = run,
    .release = release,
};
