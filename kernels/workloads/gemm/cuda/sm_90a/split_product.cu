/* The product of the packed operands. Pairs of blocks stay on their multiprocessors and work
 * through the tiles of C. In a block, one thread loads steps into a ring of stages, and two
 * warpgroups of 64 rows take turns at the tensor cores: while one multiplies, the other adds up its
 * last round. */
#include "kernels/workloads/gemm/cuda/sm_90a/hopper.cuh"
#include "kernels/workloads/gemm/cuda/split.h"

#include <algorithm>

namespace {

constexpr unsigned PAIR = SPLIT_PAIR, ROWS = SPLIT_TILE_ROWS;
constexpr unsigned GROUPS = 2, GROUP_ROWS = ROWS / GROUPS, GROUP_WARPS = 4, GROUP_THREADS = 128;
constexpr unsigned THREADS = (1 + GROUPS) * GROUP_THREADS;
/* Pairs go down this many rows before across, so that those at work share their operands in the
 * cache. */
constexpr unsigned BAND_ROWS = 2048;
/* The sums of a warp are squares of this side, in a row. */
constexpr unsigned SQUARE = 16;
using Squares = float[GROUPS * GROUP_WARPS][SQUARE][SQUARE];
constexpr unsigned SHARED_BYTES = 227 * 1024 - sizeof(Squares);
constexpr unsigned ALIGNMENT = 1024, BARRIERS_BYTES = 256;

/* Shared memory, and a thread's place in its ring. */
template <unsigned WIDTH> struct Ring {
    static constexpr unsigned A_BYTES = ROWS * SPLIT_LINE_BYTES, B_BYTES = WIDTH * SPLIT_LINE_BYTES;
    static constexpr unsigned STAGE_BYTES = A_BYTES + B_BYTES;
    static constexpr unsigned STAGES = (SHARED_BYTES - ALIGNMENT - BARRIERS_BYTES) / STAGE_BYTES;
    static_assert(STAGE_BYTES % ALIGNMENT == 0, "the swizzle repeats every 1024 bytes");
    static_assert((2 * STAGES + GROUPS) * Barrier::BYTES <= BARRIERS_BYTES, "the barriers fit");
    static_assert(WIDTH % SQUARE == 0 && WIDTH <= SPLIT_WIDEST_TILE, "B is packed for such tiles");

    unsigned base, stage, lap;

    INLINE unsigned a() const {
        return base + stage * STAGE_BYTES;
    }
    INLINE unsigned b() const {
        return a() + A_BYTES;
    }
    INLINE Barrier barrier(unsigned index) const {
        return {base + STAGES * STAGE_BYTES + index * Barrier::BYTES};
    }
    /* The stage has been loaded. */
    INLINE Barrier full() const {
        return barrier(stage);
    }
    /* Both blocks have finished with it. */
    INLINE Barrier empty() const {
        return barrier(STAGES + stage);
    }
    /* The other warpgroup has started all the products of its round. */
    INLINE Barrier turn(unsigned group) const {
        return barrier(2 * STAGES + group);
    }
    INLINE void advance() {
        if (++stage == STAGES) {
            stage = 0;
            lap ^= 1;
        }
    }
};

/* C, in pairs of tiles. One above the other, they share their columns of B; side by side, their
 * rows of A. blockIdx.y is the part of K. */
struct Tiling {
    bool stacked;
    unsigned down, across;
    split_division division;

    INLINE unsigned first_step() const {
        return blockIdx.y * division.steps;
    }
    INLINE unsigned steps(const split_job &job) const {
        return min(division.steps, job.padded.steps - first_step());
    }
    __host__ __device__ unsigned count() const {
        return down * across;
    }
};

struct Corner {
    unsigned row, column;
};

/* This block's tile of a pair. Every other band runs backwards, to start on cached columns. */
template <unsigned WIDTH> INLINE Corner corner_of(Tiling tiling, unsigned pair) {
    unsigned band_height = BAND_ROWS / ROWS / (tiling.stacked ? PAIR : 1);
    unsigned band = pair / (band_height * tiling.across);
    unsigned within = pair % (band_height * tiling.across);
    unsigned height = min(band_height, tiling.down - band * band_height);
    unsigned down = band * band_height + within % height;
    unsigned across = band % 2 ? tiling.across - 1 - within / height : within / height;
    if (tiling.stacked)
        return {(down * PAIR + blockIdx.x % PAIR) * ROWS, across * WIDTH};
    return {down * ROWS, (across * PAIR + blockIdx.x % PAIR) * WIDTH};
}

/* Of an operand that they share, each block fetches half for both. */
INLINE void fetch(unsigned to, const char *from, unsigned bytes, bool shared, Barrier done) {
    unsigned offset = blockIdx.x % PAIR * (bytes / PAIR);
    if (shared)
        copy_in_to_both(to + offset, from + offset, bytes / PAIR, done);
    else
        copy_in(to, from, bytes, done);
}

template <unsigned WIDTH> INLINE void load(const split_job &job, Tiling tiling, Ring<WIDTH> ring) {
    for (unsigned pair = blockIdx.x / PAIR; pair < tiling.count(); pair += gridDim.x / PAIR) {
        Corner corner = corner_of<WIDTH>(tiling, pair);
        size_t first = tiling.first_step();
        const char *a = job.packed_a + (first * job.padded.rows + corner.row) * SPLIT_LINE_BYTES;
        const char *b =
            job.packed_b + (first * job.padded.columns + corner.column) * SPLIT_LINE_BYTES;
        for (unsigned left = tiling.steps(job); left > 0; left--, ring.advance()) {
            ring.empty().wait(ring.lap ^ 1);
            ring.full().arrive_expecting(ring.STAGE_BYTES);
            fetch(ring.a(), a, ring.A_BYTES, !tiling.stacked, ring.full());
            fetch(ring.b(), b, ring.B_BYTES, tiling.stacked, ring.full());
            a += size_t{job.padded.rows} * SPLIT_LINE_BYTES;
            b += size_t{job.padded.columns} * SPLIT_LINE_BYTES;
        }
    }
    /* The block must outlast the other's last arrivals at its barriers. */
    for (unsigned stage = 0; stage < ring.STAGES; stage++, ring.advance())
        ring.empty().wait(ring.lap ^ 1);
}

/* The small terms go first, while the sum is still small enough to keep their bits. */
template <unsigned WIDTH>
INLINE void multiply_step(const Ring<WIDTH> &ring, unsigned group, bool keep,
                          float (&sums)[WIDTH / 2]) {
    /* Two chunks make the 16 of K that one product takes. */
    constexpr unsigned A_NEXT = 2 * 16, B_NEXT = 2 * 128;
    Operand a_high = Operand::swizzled(ring.a() + group * GROUP_ROWS * SPLIT_LINE_BYTES);
    Operand b_high = Operand::unswizzled(ring.b());
    Operand a_low = a_high.after(2 * A_NEXT), b_low = b_high.after(2 * B_NEXT);
    ring.full().wait(ring.lap);
    begin_products();
    multiply(sums, a_low, b_high, keep);
    multiply(sums, a_low.after(A_NEXT), b_high.after(B_NEXT), true);
    multiply(sums, a_high, b_low, true);
    multiply(sums, a_high.after(A_NEXT), b_low.after(B_NEXT), true);
    multiply(sums, a_high, b_high, true);
    multiply(sums, a_high.after(A_NEXT), b_high.after(B_NEXT), true);
    commit_products();
}

/* A warp tells both blocks that it has finished with a stage. */
INLINE void release(Barrier empty) {
    if (threadIdx.x % 32 < PAIR)
        empty.arrive_in_block(threadIdx.x % 32);
}

template <unsigned WIDTH>
INLINE void multiply_round(Ring<WIDTH> &ring, unsigned group, float (&totals)[WIDTH / 2]) {
    static_assert(SPLIT_ROUND_STEPS == 2, "a round is written out");
    float sums[WIDTH / 2];
    Barrier first = ring.empty();
    multiply_step(ring, group, false, sums);
    ring.advance();
    multiply_step(ring, group, true, sums);
    if (threadIdx.x % 32 == 0)
        ring.turn(group ^ 1).arrive();
    await_products<1>();
    release(first);
    await_products<0>();
    release(ring.empty());
    ring.advance();
#pragma unroll
    for (unsigned i = 0; i < WIDTH / 2; i++)
        totals[i] += settled(sums[i]);
}

/* Of each square, a thread has four adjacent columns in two rows, eight apart. */
struct Share {
    float4 upper, lower;
};

INLINE float4 scaled(float4 sums, float row, float4 columns) {
    return {sums.x * row * columns.x, sums.y * row * columns.y, sums.z * row * columns.z,
            sums.w * row * columns.w};
}

INLINE float *element(const split_job &job, unsigned row, unsigned column) {
    return job.c + size_t{blockIdx.y * job.m + row} * job.n + column;
}

template <unsigned COUNT>
INLINE void store_aligned(const split_job &job, Corner own, const Share (&shares)[COUNT]) {
    float *upper = element(job, own.row, own.column), *lower = upper + size_t{8} * job.n;
#pragma unroll
    for (unsigned i = 0; i < COUNT; i++) {
        bool within = own.column + i * SQUARE < job.n;
        if (within && own.row < job.m)
            __stcs(reinterpret_cast<float4 *>(upper + i * SQUARE), shares[i].upper);
        if (within && own.row + 8 < job.m)
            __stcs(reinterpret_cast<float4 *>(lower + i * SQUARE), shares[i].lower);
    }
}

/* Rows that do not start on 16 bytes take one value at a time. Each square is first dealt out
 * afresh, so that adjacent lanes write adjacent values. */
template <unsigned COUNT>
INLINE void store_unaligned(const split_job &job, Corner first, float (&square)[SQUARE][SQUARE],
                            const Share (&shares)[COUNT]) {
    unsigned lane = threadIdx.x % 32, down = lane / SQUARE, across = lane % SQUARE;
    float *to = element(job, first.row + down, first.column + across);
#pragma unroll
    for (unsigned i = 0; i < COUNT; i++) {
        *reinterpret_cast<float4 *>(&square[lane / 4][lane % 4 * 4]) = shares[i].upper;
        *reinterpret_cast<float4 *>(&square[lane / 4 + 8][lane % 4 * 4]) = shares[i].lower;
        __syncwarp();
#pragma unroll
        for (unsigned row = 0; row < SQUARE; row += 2) {
            float value = square[row + down][across];
            if (first.row + row + down < job.m && first.column + i * SQUARE + across < job.n)
                to[size_t{row} * job.n + i * SQUARE] = value;
        }
        __syncwarp();
    }
}

/* Every scale is read before anything is written, or each would wait for the write before it. */
template <unsigned WIDTH>
INLINE void store(const split_job &job, Corner corner, const float (&totals)[WIDTH / 2]) {
    alignas(16) __shared__ Squares squares;
    unsigned warp = threadIdx.x / 32 - GROUP_WARPS;
    Corner first = {corner.row + warp * SQUARE, corner.column};
    Corner own = {first.row + threadIdx.x % 32 / 4, first.column + threadIdx.x % 4 * 4};
    float upper = job.row_scales[own.row], lower = job.row_scales[own.row + 8];
    Share shares[WIDTH / SQUARE];
#pragma unroll
    for (unsigned i = 0; i < WIDTH / SQUARE; i++) {
        const float *sums = totals + 8 * i;
        float4 columns =
            *reinterpret_cast<const float4 *>(job.column_scales + own.column + i * SQUARE);
        shares[i] = {scaled({sums[0], sums[1], sums[4], sums[5]}, upper, columns),
                     scaled({sums[2], sums[3], sums[6], sums[7]}, lower, columns)};
    }
    if (job.n % 4 == 0)
        store_aligned(job, own, shares);
    else
        store_unaligned(job, first, squares[warp], shares);
}

template <unsigned WIDTH>
INLINE void compute(const split_job &job, Tiling tiling, Ring<WIDTH> ring) {
    /* The shuffle tells the compiler that a warp agrees on it. */
    unsigned group = __shfl_sync(~0u, threadIdx.x / GROUP_THREADS - 1, 0), turn_parity = group ^ 1;
    for (unsigned pair = blockIdx.x / PAIR; pair < tiling.count(); pair += gridDim.x / PAIR) {
        float totals[WIDTH / 2] = {};
        for (unsigned left = tiling.steps(job); left > 0; left -= SPLIT_ROUND_STEPS) {
            ring.turn(group).wait(turn_parity);
            turn_parity ^= 1;
            multiply_round(ring, group, totals);
        }
        store<WIDTH>(job, corner_of<WIDTH>(tiling, pair), totals);
    }
}

template <unsigned WIDTH>
__global__ void __cluster_dims__(PAIR) __launch_bounds__(THREADS, 1)
    product(const __grid_constant__ split_job job, Tiling tiling) {
    extern __shared__ char stages[];
    unsigned base = (__cvta_generic_to_shared(stages) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    Ring<WIDTH> ring = {base, 0, 0};
    if (threadIdx.x == 0) {
        for (Ring<WIDTH> each = ring; each.lap == 0; each.advance()) {
            each.full().init(1);
            each.empty().init(PAIR * GROUPS * GROUP_WARPS);
        }
        for (unsigned group = 0; group < GROUPS; group++)
            ring.turn(group).init(GROUP_WARPS);
    }
    publish_barriers();
    cudaGridDependencySynchronize(); /* the operands are packed */
    if (threadIdx.x < GROUP_THREADS) {
        shrink_registers<24>();
        if (threadIdx.x == 0)
            load(job, tiling, ring);
    } else {
        grow_registers<240>();
        compute(job, tiling, ring);
    }
}

struct Kernel {
    unsigned width;
    void (*function)(split_job, Tiling);
};

const Kernel kernels[] = {{208, product<208>}, {192, product<192>}, {160, product<160>},
                          {128, product<128>}, {96, product<96>},   {64, product<64>}};

struct Plan {
    Kernel kernel;
    Tiling tiling;
    double cost;
};

/* The cost is in steps of one column of a tile, about 3.4 ns. A tile costs its width and a little
 * more, and tiles side by side share less. Adding parts costs a launch and a pass over them. */
Plan plan_for(const split_job &job, unsigned pairs, Kernel kernel, bool stacked, bool divided) {
    Tiling tiling = {stacked,
                     (job.m - 1) / (stacked ? PAIR * ROWS : ROWS) + 1,
                     (job.n - 1) / (stacked ? kernel.width : PAIR * kernel.width) + 1,
                     {}};
    tiling.division = split_divide(&job, job.padded.steps, divided ? pairs / tiling.count() : 1);
    auto [parts, steps] = tiling.division;
    unsigned waves = (tiling.count() - 1) / pairs + 1;
    double adding = parts > 1 ? 900 + 6e-4 * parts * job.m * job.n : 0;
    return {kernel, tiling, (kernel.width + 12.0) * waves * steps * (stacked ? 1 : 1.02) + adding};
}

void launch(const split_job &job, unsigned pairs, Plan plan, cudaStream_t stream) {
    cudaFuncSetAttribute(plan.kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         SHARED_BYTES);
    /* Blocks may start, and set up their barriers, before the packing has ended. */
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    unsigned parts = plan.tiling.division.parts;
    dim3 blocks(std::min(plan.tiling.count(), pairs) * PAIR, parts);
    cudaLaunchConfig_t config = {blocks, THREADS, SHARED_BYTES, stream, &early, 1};
    cudaLaunchKernelEx(&config, plan.kernel.function, split_into_parts(&job, parts), plan.tiling);
    split_parts_launch(&job, parts, stream);
}

} // namespace

void split_product_launch(const split_job *job, unsigned multiprocessors, void *stream) {
    unsigned pairs = std::max(multiprocessors / PAIR, 1u);
    Plan best = plan_for(*job, pairs, kernels[0], true, false);
    for (Kernel kernel : kernels)
        for (bool stacked : {true, false})
            for (bool divided : {false, true})
                if (Plan plan = plan_for(*job, pairs, kernel, stacked, divided);
                    plan.cost < best.cost)
                    best = plan;
    launch(*job, pairs, best, static_cast<cudaStream_t>(stream));
}
