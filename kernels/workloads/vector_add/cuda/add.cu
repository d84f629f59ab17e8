#include "kernels/workloads/vector_add/cuda/add.h"

namespace {

/* Eight paced blocks, each with 1 KiB of the system's, fill that share of the shared memory. */
constexpr unsigned PACED_THREADS = 128, PACED_SHARED_BYTES = 11776, PACED_SHARED_PERCENT = 43;

template <typename T, int LANES> struct alignas(sizeof(T) * LANES) Packet { T lanes[LANES]; };

/* A thread adds one packet. With one lane, too few bytes are in flight to fill the memory bus;
 * 16-byte packets fill it. The thread just past the last whole packet adds what is left. */
template <typename T, int LANES, unsigned THREADS>
__global__ void __launch_bounds__(THREADS)
    add(const T *__restrict__ a, const T *__restrict__ b, T *__restrict__ c, size_t count) {
    using P = Packet<T, LANES>;
    size_t index = size_t{blockIdx.x} * THREADS + threadIdx.x;
    if (index < count / LANES) {
        P left = reinterpret_cast<const P *>(a)[index],
          right = reinterpret_cast<const P *>(b)[index];
        for (int lane = 0; lane < LANES; lane++)
            left.lanes[lane] += right.lanes[lane];
        reinterpret_cast<P *>(c)[index] = left;
    } else if (index == count / LANES) {
        for (size_t i = index * LANES; i < count; i++)
            c[i] = a[i] + b[i];
    }
}

template <typename T, bool WIDE, bool PACED>
void launch_typed(const void *a, const void *b, void *c, size_t count, void *stream) {
    constexpr int LANES = WIDE ? 16 / sizeof(T) : 1;
    constexpr unsigned THREADS = PACED ? PACED_THREADS : 256;
    auto kernel = add<T, LANES, THREADS>;
    if (PACED)
        cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                             PACED_SHARED_PERCENT);
    unsigned blocks = (count + LANES * THREADS - 1) / (LANES * THREADS);
    kernel<<<blocks, THREADS, PACED ? PACED_SHARED_BYTES : 0, static_cast<cudaStream_t>(stream)>>>(
        static_cast<const T *>(a), static_cast<const T *>(b), static_cast<T *>(c), count);
}

template <bool WIDE, bool PACED> auto launcher_for(enum dtype dtype) {
    return dtype == DTYPE_I32   ? launch_typed<int32_t, WIDE, PACED>
           : dtype == DTYPE_F32 ? launch_typed<float, WIDE, PACED>
                                : launch_typed<double, WIDE, PACED>;
}

} // namespace

void add_scalar_launch(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                       void *stream) {
    launcher_for<false, false>(dtype)(a, b, c, count, stream);
}

void add_vector_launch(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                       void *stream) {
    launcher_for<true, false>(dtype)(a, b, c, count, stream);
}

void add_paced_launch(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                      void *stream) {
    launcher_for<true, true>(dtype)(a, b, c, count, stream);
}
