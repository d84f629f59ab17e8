/* Scales, splits and lays out A and B, in one launch. A value's scale is known only once its whole
 * row or column has been read. So a thread keeps its last piece in registers, and goes back over
 * any others in reverse, while the cache still has them. */
#include "kernels/workloads/gemm/cuda/split.h"

#include <algorithm>
#include <cooperative_groups.h>
#include <cuda_fp16.h>

namespace {

constexpr unsigned LANES = 32, WARPS = 16, THREADS = LANES * WARPS, ALL_LANES = ~0u;
constexpr unsigned CLUSTER_MAX = 8;
/* Values in a thread's piece, and in one 16-byte chunk of highs or lows. */
constexpr unsigned PIECE = 32, CHUNK = 8, CHUNK_BYTES = 16, CHUNKS = PIECE / CHUNK;

static_assert(PIECE == SPLIT_STEP, "a piece of a column is one step");

__device__ float power_of_two(int exponent) {
    return __int_as_float((127 + exponent) << 23);
}

/* The exponent that takes `largest` to between 2^14 and 2^15. */
__device__ int shift_for(float largest) {
    return 14 - max((__float_as_int(largest) >> 23) - 127, -100);
}

__device__ float largest_of(const float (&values)[PIECE], float largest) {
    for (float value : values)
        largest = fmaxf(largest, fabsf(value));
    return largest;
}

/* Floats that are not negative order as their bits do. */
__device__ float largest_in_warp(float value) {
    return __int_as_float(__reduce_max_sync(ALL_LANES, __float_as_int(value)));
}

__device__ void store_chunk(const float *values, float scale, char *high, char *low) {
    struct alignas(CHUNK_BYTES) Chunk {
        unsigned pairs[CHUNK / 2];
    } highs, lows;
    for (unsigned i = 0; i < CHUNK / 2; i++) {
        float x = values[2 * i] * scale, y = values[2 * i + 1] * scale;
        half2 kept = __floats2half2_rn(x, y);
        half2 lost = __floats2half2_rn(x - __low2float(kept), y - __high2float(kept));
        memcpy(&highs.pairs[i], &kept, sizeof kept);
        memcpy(&lows.pairs[i], &lost, sizeof lost);
    }
    *reinterpret_cast<Chunk *>(high) = highs;
    *reinterpret_cast<Chunk *>(low) = lows;
}

/* A warp's piece of a row is 1024 values, which its lanes take a chunk at a time. */
__device__ void load_from_row(const split_job &job, unsigned row, unsigned piece,
                              float (&values)[PIECE]) {
    const float *source = job.a + size_t{row} * job.k;
#pragma unroll
    for (unsigned i = 0; i < PIECE; i += 4) {
        unsigned at =
            ((piece * CHUNKS + i / CHUNK) * LANES + threadIdx.x % LANES) * CHUNK + i % CHUNK;
        if (job.k % 4 == 0) {
            float4 four =
                at < job.k ? __ldg(reinterpret_cast<const float4 *>(source + at)) : float4{};
            memcpy(values + i, &four, sizeof four);
        } else {
            for (unsigned j = 0; j < 4; j++)
                values[i + j] = at + j < job.k ? __ldg(source + at + j) : 0;
        }
    }
}

/* Each row has `team` of the block's warps. */
__device__ void pack_rows(const split_job &job, unsigned block, unsigned team) {
    __shared__ float largest_by_warp[WARPS];
    unsigned warp = threadIdx.x / LANES, lane = threadIdx.x % LANES, member = warp % team;
    unsigned row = block * (WARPS / team) + warp / team;
    int pieces = row < job.m ? (job.padded.steps + LANES - 1) / LANES : 0, piece = member;
    float values[PIECE], largest = 0;
    for (; piece < pieces; piece += team) {
        load_from_row(job, row, piece, values);
        largest = largest_of(values, largest);
    }
    largest = largest_in_warp(largest);
    if (lane == 0)
        largest_by_warp[warp] = largest;
    __syncthreads();
    int shift = shift_for(largest_in_warp(largest_by_warp[warp - member + lane % team]));
    if (member == 0 && lane == 0 && row < job.m)
        job.row_scales[row] = power_of_two(-shift);

    unsigned chunk = lane % CHUNKS ^ row % 8;
    for (bool held = true; (piece -= team) >= 0; held = false) {
        if (!held)
            load_from_row(job, row, piece, values);
#pragma unroll
        for (unsigned i = 0; i < CHUNKS; i++) {
            unsigned step = ((piece * CHUNKS + i) * LANES + lane) / CHUNKS;
            char *line = job.packed_a + (size_t{step} * job.padded.rows + row) * SPLIT_LINE_BYTES;
            if (step < job.padded.steps)
                store_chunk(values + i * CHUNK, power_of_two(shift), line + chunk * CHUNK_BYTES,
                            line + (chunk ^ CHUNKS) * CHUNK_BYTES);
        }
    }
}

__device__ void load_from_column(const split_job &job, unsigned column, unsigned step,
                                 float (&values)[PIECE]) {
    const float *source = job.b + size_t{step} * SPLIT_STEP * job.n + column;
    int count = column < job.n ? job.k - step * SPLIT_STEP : 0;
#pragma unroll
    for (int i = 0; i < int{PIECE}; i++, source += job.n)
        values[i] = i < count ? __ldg(source) : 0;
}

/* The largest of the values that this lane's namesakes hold, in every warp of the cluster. */
__device__ float largest_in_cluster(float largest) {
    __shared__ float by_warp[WARPS][LANES], by_block[CLUSTER_MAX][LANES];
    auto cluster = cooperative_groups::this_cluster();
    unsigned warp = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    by_warp[warp][lane] = largest;
    cluster.sync(); /* by_warp is whole, and every block has started */
    if (warp < cluster.num_blocks()) {
        for (unsigned other = 0; other < WARPS; other++)
            largest = fmaxf(largest, by_warp[other][lane]);
        cluster.map_shared_rank(by_block[cluster.block_rank()], warp)[lane] = largest;
    }
    cluster.sync(); /* every block's by_block is whole */
    for (unsigned rank = 0; rank < cluster.num_blocks(); rank++)
        largest = fmaxf(largest, by_block[rank][lane]);
    return largest;
}

/* A cluster takes 32 columns, a lane for each, and its warps share out the steps. */
__device__ void pack_columns(const split_job &job) {
    auto cluster = cooperative_groups::this_cluster();
    unsigned column = blockIdx.x / cluster.num_blocks() * LANES + threadIdx.x % LANES;
    int stride = WARPS * cluster.num_blocks(), step = cluster.thread_rank() / LANES;
    float values[PIECE], largest = 0;
    for (; step < static_cast<int>(job.padded.steps); step += stride) {
        load_from_column(job, column, step, values);
        largest = largest_of(values, largest);
    }
    int shift = shift_for(largest_in_cluster(largest));
    if (cluster.thread_rank() < LANES)
        job.column_scales[column] = power_of_two(-shift);

    /* Of each 16 places, a thread of the product holds 2q, 2q + 1, 2q + 8 and 2q + 9. */
    unsigned place = (column & ~14u) | (column & 2) << 2 | (column & 12) >> 1;
    for (bool held = true; (step -= stride) >= 0; held = false) {
        if (!held)
            load_from_column(job, column, step, values);
        char *chunks =
            job.packed_b + place % 8 * CHUNK_BYTES +
            (static_cast<size_t>(step) * job.padded.columns + (place & ~7u)) * SPLIT_LINE_BYTES;
#pragma unroll
        for (unsigned i = 0; i < CHUNKS; i++)
            store_chunk(values + i * CHUNK, power_of_two(shift), chunks + i * 8 * CHUNK_BYTES,
                        chunks + (i + CHUNKS) * 8 * CHUNK_BYTES);
    }
}

__global__ void __launch_bounds__(THREADS, 2)
    pack(split_job job, unsigned column_blocks, unsigned team) {
    cudaTriggerProgrammaticLaunchCompletion();
    if (blockIdx.x < column_blocks)
        pack_columns(job);
    else
        pack_rows(job, blockIdx.x - column_blocks, team);
}

/* The least power of two of warps that can hold a row, up to a whole block. */
unsigned team_for(unsigned steps) {
    unsigned team = 1;
    while (team < WARPS && team * LANES < steps)
        team *= 2;
    return team;
}

} // namespace

void split_pack_launch(const split_job *job, void *stream) {
    unsigned cluster = std::min((job->padded.steps - 1) / WARPS + 1, CLUSTER_MAX);
    unsigned team = team_for(job->padded.steps);
    unsigned column_blocks = ((job->n - 1) / LANES + 1) * cluster;
    unsigned row_blocks = split_round_up((job->m - 1) / (WARPS / team) + 1, cluster);
    cudaLaunchAttribute clustered = {};
    clustered.id = cudaLaunchAttributeClusterDimension;
    clustered.val.clusterDim = {cluster, 1, 1};
    cudaLaunchConfig_t config = {column_blocks + row_blocks,        THREADS,    0,
                                 static_cast<cudaStream_t>(stream), &clustered, 1};
    cudaLaunchKernelEx(&config, pack, *job, column_blocks, team);
}
