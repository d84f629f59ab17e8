/* Adds up the parts of a product that was divided along K, always in the same order. */
#include "kernels/workloads/gemm/cuda/split.h"

namespace {

constexpr unsigned THREADS = 256, TEAM_MAX = 32, PARTS_PER_THREAD = 4;

/* Each element has a team of blockDim.y threads, which share out its parts. */
__global__ void __launch_bounds__(THREADS)
    add(const float *__restrict__ parts, unsigned count, unsigned elements, float *__restrict__ c) {
    __shared__ double by_thread[THREADS];
    unsigned element = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0;
    if (element < elements) {
#pragma unroll PARTS_PER_THREAD
        for (unsigned part = threadIdx.y; part < count; part += blockDim.y)
            sum += parts[part * elements + element];
    }
    by_thread[threadIdx.y * blockDim.x + threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y > 0 || element >= elements)
        return;
    for (unsigned member = 1; member < blockDim.y; member++)
        sum += by_thread[member * blockDim.x + threadIdx.x];
    c[element] = static_cast<float>(sum);
}

} // namespace

void split_parts_launch(const split_job *job, unsigned count, void *stream) {
    if (count == 1)
        return;
    unsigned team = 1, elements = job->m * job->n;
    while (team < TEAM_MAX && team * PARTS_PER_THREAD < count)
        team *= 2;
    dim3 block(THREADS / team, team);
    add<<<(elements - 1) / block.x + 1, block, 0, static_cast<cudaStream_t>(stream)>>>(
        job->parts, count, elements, job->c);
}
