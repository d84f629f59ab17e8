#include "kernels/workloads/gemm/cuda/ladder.h"

namespace {

constexpr int THREADS = GEMM_TILE * GEMM_TILE;

/* The element of C that this thread owns, which may lie past the edge. A warp runs along a row. */
struct Element {
    size_t row, column;

    __device__ explicit Element(size_t n) {
        unsigned tiles_across = (n + GEMM_TILE - 1) / GEMM_TILE;
        row = size_t{blockIdx.x / tiles_across} * GEMM_TILE + threadIdx.y;
        column = size_t{blockIdx.x % tiles_across} * GEMM_TILE + threadIdx.x;
    }
};

/* A thread walks its row of A and its column of B in global memory: two loads for each product. */
template <typename T> __global__ void __launch_bounds__(THREADS) naive(gemm_arguments job) {
    Element own(job.n);
    if (own.row >= job.m || own.column >= job.n)
        return;
    const T *a = static_cast<const T *>(job.a) + own.row * job.k;
    const T *b = static_cast<const T *>(job.b) + own.column;
    T sum = 0;
    for (size_t p = 0; p < job.k; p++)
        sum += a[p] * b[p * job.n];
    static_cast<T *>(job.c)[own.row * job.n + own.column] = sum;
}

/* The block stages a tile of A and one of B in shared memory, each thread fetching one element of
 * each, so global memory is read 32 times less often. Zeros pad the edges. */
template <typename T> __device__ void tiled(const gemm_arguments &job) {
    __shared__ T a_tile[GEMM_TILE][GEMM_TILE], b_tile[GEMM_TILE][GEMM_TILE];
    Element own(job.n);
    const T *a = static_cast<const T *>(job.a), *b = static_cast<const T *>(job.b);
    unsigned x = threadIdx.x, y = threadIdx.y;
    T sum = 0;
    for (size_t p = 0; p < job.k; p += GEMM_TILE) {
        a_tile[y][x] = own.row < job.m && p + x < job.k ? a[own.row * job.k + p + x] : 0;
        b_tile[y][x] = own.column < job.n && p + y < job.k ? b[(p + y) * job.n + own.column] : 0;
        __syncthreads(); /* both tiles are whole */
        for (int i = 0; i < GEMM_TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads(); /* nobody still reads them */
    }
    if (own.row < job.m && own.column < job.n)
        static_cast<T *>(job.c)[own.row * job.n + own.column] = sum;
}

void launch(void (*kernel)(gemm_arguments), const gemm_arguments *arguments, void *stream) {
    kernel<<<gemm_tile_count(arguments), dim3(GEMM_TILE, GEMM_TILE), 0,
             static_cast<cudaStream_t>(stream)>>>(*arguments);
}

} // namespace

/* The driver API finds these two by name. */
extern "C" __global__ void __launch_bounds__(THREADS) gemm_tiled_f32(gemm_arguments job) {
    tiled<float>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS) gemm_tiled_f64(gemm_arguments job) {
    tiled<double>(job);
}

void gemm_naive_launch(const gemm_arguments *arguments, bool f64, void *stream) {
    launch(f64 ? naive<double> : naive<float>, arguments, stream);
}

void gemm_tiled_launch(const gemm_arguments *arguments, bool f64, void *stream) {
    launch(f64 ? gemm_tiled_f64 : gemm_tiled_f32, arguments, stream);
}
