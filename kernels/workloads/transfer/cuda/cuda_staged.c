/* Pageable memory, moved through pinned pieces. The driver does the same on one thread, whose
 * memcpy is then the limit. Here each of several lanes takes a stretch of the copy, and fills or
 * drains one of its two pieces while the other is on the link. */
#include "kernels/backends/cuda/calls.h"
#include "kernels/backends/cuda/evict.h"
#include "kernels/platform/parallel.h"
#include "kernels/settings.h"
#include "kernels/workloads/transfer/transfer.h"

#include <math.h>
#include <string.h>

enum {
    /* Long enough to amortise the calls, and short enough to keep the link busy. */
    PIECE_BYTES = 1 << 20,
    LANES_MAX = 16,
};

struct lane {
    cudaStream_t streams[2];
    char *pieces;
    struct error error;
};

static struct lane lanes[LANES_MAX];
static size_t lane_count;

static bool prepare(struct trial *trial, struct error *error) {
    double copies = (double)transfer_copies(&trial->problem);
    double most = fmin(fmin((double)trial->problem.threads, LANES_MAX),
                       kernels_settings()->budgets.pinned_bytes / (2 * PIECE_BYTES));
    double each = fmin(floor(most / copies), ceil((double)trial->problem.bytes / PIECE_BYTES));
    lane_count = (size_t)(copies * fmax(each, 1));
    facts_number(trial->environment, "threads", (double)lane_count);
    for (struct lane *lane = lanes; lane < lanes + lane_count; lane++)
        if (!CUDA(cudaStreamCreateWithFlags, &lane->streams[0], cudaStreamNonBlocking) ||
            !CUDA(cudaStreamCreateWithFlags, &lane->streams[1], cudaStreamNonBlocking) ||
            !CUDA(cudaHostAlloc, (void **)&lane->pieces, (size_t)2 * PIECE_BYTES, 0))
            return false;
    return true;
}

static void release(struct trial *trial) {
    (void)trial;
    for (struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
        for (size_t i = 0; i < 2 && lane->streams[i]; i++)
            cudaStreamDestroy(lane->streams[i]);
        if (lane->pieces)
            cudaFreeHost(lane->pieces);
        *lane = (struct lane){0};
    }
}

static size_t piece_length(size_t index, size_t size_bytes) {
    size_t left = size_bytes - index * PIECE_BYTES;
    return left < PIECE_BYTES ? left : PIECE_BYTES;
}

/* Turn i starts piece i, and then finishes piece i - 1. */
static bool move(struct lane *lane, bool up, char *to, const char *from, size_t size_bytes) {
    struct error *error = &lane->error;
    size_t count = (size_bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    for (size_t i = 0; i <= count; i++) {
        if (i < count) {
            char *piece = lane->pieces + i % 2 * PIECE_BYTES;
            size_t at = i * PIECE_BYTES, length = piece_length(i, size_bytes);
            if (up)
                copy_past_caches(piece, from + at, length);
            if (!CUDA(cudaMemcpyAsync, up ? to + at : piece, up ? piece : from + at, length,
                      up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost, lane->streams[i % 2]))
                return false;
        }
        if (i > 0 && !CUDA(cudaStreamSynchronize, lane->streams[(i - 1) % 2]))
            return false;
        if (i > 0 && !up)
            memcpy(to + (i - 1) * PIECE_BYTES, lane->pieces + (i - 1) % 2 * PIECE_BYTES,
                   piece_length(i - 1, size_bytes));
    }
    return true;
}

static void run_lanes(void *context, size_t begin, size_t end) {
    const struct trial *trial = context;
    size_t each = lane_count / transfer_copies(&trial->problem);
    size_t size_bytes = (size_t)trial->problem.bytes;
    for (size_t index = begin; index < end; index++) {
        size_t copy = index / each, part = index % each;
        size_t first = size_bytes * part / each / 256 * 256;
        size_t last = part + 1 < each ? size_bytes * (part + 1) / each / 256 * 256 : size_bytes;
        struct error *error = &lanes[index].error;
        if (CUDA(cudaSetDevice, trial->gpu->index))
            move(&lanes[index], transfer_way(&trial->problem, copy) == DIRECTION_UP,
                 (char *)trial->operands[2 * copy + 1] + first,
                 (const char *)trial->operands[2 * copy] + first, last - first);
    }
}

static bool run(struct trial *trial, struct error *error) {
    parallel_split(lane_count, lane_count, run_lanes, trial);
    for (size_t index = 0; index < lane_count; index++)
        if (lanes[index].error.code != ERROR_NONE) {
            *error = lanes[index].error;
            return false;
        }
    return true;
}

const struct solver transfer_staged = {
    .timing = TIMING_HOST,
    .pilot_bytes_or_flops = TRANSFER_PILOT_BYTES,
    .prepare = prepare,
    .run = run,
    .release = release,
};
