#include "kernels/workloads/launch/cuda/empty.h"

extern "C" __global__ void empty_kernel() {
}

void empty_launch(void *stream) {
    empty_kernel<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>();
}
