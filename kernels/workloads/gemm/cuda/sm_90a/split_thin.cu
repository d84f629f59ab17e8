/* A thin product in plain f32, where reading an operand once takes less time than splitting it.
 * Tiles are long in the direction that C is. A block multiplies one step from shared memory while
 * the next is on its way to registers. */
#include "kernels/workloads/gemm/cuda/split.h"

#include <algorithm>

namespace {

constexpr unsigned THREADS = 128, BLOCKS_AT_ONCE = 3, STEP = SPLIT_STEP;
constexpr unsigned SHORT = 32, LONG = 128;
/* A thread's elements of C. They lie apart, so that adjacent threads touch adjacent addresses. */
constexpr unsigned OWN_ROWS = 8, OWN_COLUMNS = 4;

template <unsigned ROWS, unsigned COLUMNS> struct Tile {
    static constexpr unsigned DOWN = ROWS / OWN_ROWS, ACROSS = COLUMNS / OWN_COLUMNS;
    static constexpr unsigned A_DOWN = THREADS / STEP;
    static_assert(DOWN * ACROSS == THREADS, "every element has a thread");

    struct Shared {
        alignas(16) float a[ROWS][STEP + 4]; /* the 4 put adjacent rows in different banks */
        float4 b[STEP][ACROSS];
    };

    /* What a thread carries of a step. Zeros pad the edges. */
    struct Carried {
        float a[ROWS / A_DOWN], b[STEP / DOWN][OWN_COLUMNS];
    };

    unsigned row, column, down, across;

    /* Blocks that read the same piece of the large operand are adjacent. */
    __device__ explicit Tile(const split_job &job) {
        unsigned count = ((ROWS == SHORT ? job.m : job.n) - 1) / SHORT + 1;
        unsigned near = blockIdx.x % count * SHORT, far = blockIdx.x / count * LONG;
        row = ROWS == SHORT ? near : far;
        column = ROWS == SHORT ? far : near;
        down = threadIdx.x / ACROSS;
        across = threadIdx.x % ACROSS;
    }

    __device__ void fetch(const split_job &job, unsigned at, Carried &carried) const {
        unsigned a_row = row + threadIdx.x / STEP, a_at = at + threadIdx.x % STEP;
        const float *a = job.a + size_t{a_row} * job.k + a_at;
        int rows = a_at < job.k ? job.m - a_row : 0;
#pragma unroll
        for (int i = 0; i < int{ROWS / A_DOWN}; i++, a += size_t{A_DOWN} * job.k)
            carried.a[i] = i * int{A_DOWN} < rows ? __ldg(a) : 0;
        const float *b = job.b + size_t{at + down} * job.n + column + across;
#pragma unroll
        for (unsigned i = 0; i < STEP / DOWN; i++, b += size_t{DOWN} * job.n)
#pragma unroll
            for (unsigned j = 0; j < OWN_COLUMNS; j++) {
                bool within = at + down + i * DOWN < job.k && has_column(job, j);
                carried.b[i][j] = within ? __ldg(b + j * ACROSS) : 0;
            }
    }

    __device__ bool has_column(const split_job &job, unsigned j) const {
        return column + across + j * ACROSS < job.n;
    }

    __device__ void put(const Carried &carried, Shared &shared) const {
#pragma unroll
        for (unsigned i = 0; i < ROWS / A_DOWN; i++)
            shared.a[threadIdx.x / STEP + i * A_DOWN][threadIdx.x % STEP] = carried.a[i];
#pragma unroll
        for (unsigned i = 0; i < STEP / DOWN; i++) {
            const float *four = carried.b[i];
            shared.b[down + i * DOWN][across] = {four[0], four[1], four[2], four[3]};
        }
    }

    /* Four terms of each sum. */
    __device__ void multiply(const Shared &shared, unsigned at,
                             float (&sums)[OWN_ROWS][OWN_COLUMNS]) const {
        float4 b[4];
#pragma unroll
        for (unsigned term = 0; term < 4; term++)
            b[term] = shared.b[at + term][across];
#pragma unroll
        for (unsigned i = 0; i < OWN_ROWS; i++) {
            float4 four = *reinterpret_cast<const float4 *>(&shared.a[down + i * DOWN][at]);
            float a[] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (unsigned term = 0; term < 4; term++) {
                sums[i][0] += a[term] * b[term].x;
                sums[i][1] += a[term] * b[term].y;
                sums[i][2] += a[term] * b[term].z;
                sums[i][3] += a[term] * b[term].w;
            }
        }
    }

    __device__ void store(const split_job &job,
                          const float (&totals)[OWN_ROWS][OWN_COLUMNS]) const {
        float *c = job.c + (size_t{blockIdx.y} * job.m + row + down) * job.n + column + across;
#pragma unroll
        for (unsigned i = 0; i < OWN_ROWS; i++, c += size_t{DOWN} * job.n)
#pragma unroll
            for (unsigned j = 0; j < OWN_COLUMNS; j++)
                if (row + down + i * DOWN < job.m && has_column(job, j))
                    c[j * ACROSS] = totals[i][j];
    }
};

/* What the total cannot hold stays in the sum, so that the error does not grow with K. */
__device__ void carry_over(float (&sums)[OWN_ROWS][OWN_COLUMNS],
                           float (&totals)[OWN_ROWS][OWN_COLUMNS]) {
#pragma unroll
    for (unsigned i = 0; i < OWN_ROWS; i++)
#pragma unroll
        for (unsigned j = 0; j < OWN_COLUMNS; j++) {
            float total = totals[i][j] + sums[i][j];
            sums[i][j] += totals[i][j] - total;
            totals[i][j] = total;
        }
}

/* blockIdx.y is the part. */
template <unsigned ROWS, unsigned COLUMNS>
__global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE) thin(split_job job, unsigned terms) {
    using Own = Tile<ROWS, COLUMNS>;
    __shared__ typename Own::Shared shared;
    typename Own::Carried carried;
    Own tile(job);
    float sums[OWN_ROWS][OWN_COLUMNS] = {}, totals[OWN_ROWS][OWN_COLUMNS] = {};
    unsigned at = blockIdx.y * terms, end = min(at + terms, job.k);
    for (tile.fetch(job, at, carried); at < end; at += STEP) {
        tile.put(carried, shared);
        __syncthreads(); /* the step is whole */
        if (at + STEP < end)
            tile.fetch(job, at + STEP, carried);
#pragma unroll
        for (unsigned term = 0; term < STEP; term += 8) {
            if (at + term >= end)
                break;
            tile.multiply(shared, term, sums);
            tile.multiply(shared, term + 4, sums);
        }
        carry_over(sums, totals);
        __syncthreads(); /* nobody still reads it */
    }
    tile.store(job, totals);
}

} // namespace

void split_thin_launch(const split_job *job, unsigned multiprocessors, void *stream) {
    unsigned tiles =
        ((std::min(job->m, job->n) - 1) / SHORT + 1) * ((std::max(job->m, job->n) - 1) / LONG + 1);
    split_division division =
        split_divide(job, (job->k - 1) / STEP + 1, BLOCKS_AT_ONCE * multiprocessors / tiles);
    auto kernel = job->m <= job->n ? thin<SHORT, LONG> : thin<LONG, SHORT>;
    kernel<<<dim3(tiles, division.parts), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        split_into_parts(job, division.parts), division.steps * STEP);
    split_parts_launch(job, division.parts, stream);
}
