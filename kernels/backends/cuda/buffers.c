#include "kernels/backends/cuda/buffers.h"

#include "kernels/backends/cuda/evict.h"
#include "kernels/backends/cuda/pinned_pool.h"
#include "kernels/harness/checksum.h"
#include "kernels/platform/parallel.h"
#include "kernels/settings.h"

/* For libraries' code and work areas, and for a desktop. */
static const double GPU_SPARE_BYTES = 128 << 20, DISPLAY_SPARE_SHARE = 0.125;

static bool open_host(struct buffers *buffers, struct bench *bench, struct error *error) {
    const struct footprint *footprint = &bench->footprint;
    void *block = NULL;
    if (footprint->pinned_bytes > 0) {
        if (!pinned_pool_reserve(bench, &block, error))
            return false;
    } else if (footprint->managed_bytes > 0) {
        size_t size_bytes = (size_t)footprint->managed_bytes;
        if (!CUDA(cudaMallocManaged, &block, size_bytes, cudaMemAttachGlobal))
            return false;
        buffers->managed =
            (struct managed){bench->trial.gpu, bench->trial.stream, block, size_bytes};
    }
    bench_point(&footprint->chosen, block, 0, bench->host);
    return true;
}

static bool gpu_free_bytes(const struct gpu *gpu, double *bytes, struct error *error) {
    size_t free_bytes = 0, total_bytes = 0;
    if (!CUDA(cudaMemGetInfo, &free_bytes, &total_bytes))
        return false;
    /* An integrated GPU draws on the host's memory, which is checked on its own. */
    *bytes = (double)(gpu->integrated ? total_bytes : free_bytes) - GPU_SPARE_BYTES -
             (gpu->display ? DISPLAY_SPARE_SHARE * (double)total_bytes : 0);
    return true;
}

bool buffers_open(struct buffers *buffers, struct bench *bench, struct error *error) {
    const struct footprint *footprint = &bench->footprint;
    if (footprint->pinned_bytes == 0)
        pinned_pool_trim(kernels_settings()->budgets.host_bytes / 16);
    double free_bytes = 0;
    if (!gpu_free_bytes(bench->trial.gpu, &free_bytes, error) ||
        !bench_reserve(bench, footprint->ordinary.bytes, free_bytes, pinned_pool_get_bytes(),
                       error) ||
        !open_host(buffers, bench, error))
        return false;
    size_t device_bytes =
        footprint->in_place ? 0 : (size_t)(footprint->working.bytes * footprint->sets);
    if (device_bytes > 0 && !CUDA(cudaMalloc, (void **)&buffers->device, device_bytes))
        return false;
    if (bench->trial.problem.sustain > 0 &&
        !CUDA(cudaMalloc, (void **)&buffers->checksum, sizeof *buffers->checksum))
        return false;
    for (size_t i = 0; i < footprint->layout.count; i++)
        bench->trial.operands[i] = bench->host[i];
    buffers_select(buffers, bench, 0);
    return true;
}

void buffers_close(struct buffers *buffers) {
    if (buffers->device)
        cudaFree(buffers->device);
    if (buffers->checksum)
        cudaFree(buffers->checksum);
    if (buffers->managed.data)
        cudaFree(buffers->managed.data);
    *buffers = (struct buffers){0};
}

void buffers_select(const struct buffers *buffers, struct bench *bench, size_t run) {
    if (buffers->device)
        bench_point(&bench->footprint.working, buffers->device, bench_set(bench, run),
                    bench->trial.operands);
}

static bool copy_operands(const struct bench *bench, bool outputs, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    for (size_t i = 0; i < layout->count; i++) {
        void *host = bench->host[i], *device = bench->trial.operands[i];
        if (layout->operands[i].output == outputs && host != device &&
            !CUDA(cudaMemcpyAsync, outputs ? host : device, outputs ? device : host,
                  (size_t)layout->operands[i].bytes,
                  outputs ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice, bench->trial.stream))
            return false;
    }
    return true;
}

bool buffers_upload(const struct bench *bench, struct error *error) {
    return copy_operands(bench, false, error);
}

bool buffers_download(struct buffers *buffers, const struct bench *bench, struct error *error) {
    buffers->is_host_copy_poisoned = false;
    return copy_operands(bench, true, error);
}

void buffers_evict_inputs(const struct bench *bench) {
    const struct footprint *footprint = &bench->footprint;
    for (size_t i = 0; footprint->pinned_bytes > 0 && i < footprint->layout.count; i++)
        if (footprint->chosen.holds[i] && !footprint->layout.operands[i].output)
            evict_from_caches(bench->host[i], (size_t)footprint->layout.operands[i].bytes);
}

bool buffers_compute_checksum(const struct buffers *buffers, const struct bench *bench,
                              uint64_t *checksum, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    cudaStream_t stream = bench->trial.stream;
    unsigned long long device_sum = 0;
    if (!CUDA(cudaMemsetAsync, buffers->checksum, 0, sizeof device_sum, stream))
        return false;
    for (size_t i = 0; i < layout->count; i++) {
        const struct operand *operand = &layout->operands[i];
        if (operand->output && operand->stays_on_host)
            *checksum += checksum_compute(bench->host[i], (size_t)operand->bytes);
        else if (operand->output)
            checksum_launch(bench->trial.operands[i], (size_t)operand->bytes, buffers->checksum,
                            stream);
    }
    bool ok = cuda_launched(error) &&
              CUDA(cudaMemcpyAsync, &device_sum, buffers->checksum, sizeof device_sum,
                   cudaMemcpyDeviceToHost, stream) &&
              CUDA(cudaStreamSynchronize, stream);
    *checksum += device_sum;
    return ok;
}

/* The host's copy of a device output changes only by a download. Skipping it otherwise keeps the
 * gap in a sustained load short. */
static bool poison_host_outputs(struct buffers *buffers, struct bench *bench, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    bool was_poisoned = buffers->is_host_copy_poisoned;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->operands[i].output && (!was_poisoned || layout->operands[i].stays_on_host))
            parallel_memset(bench->host[i], POISON_BYTE, (size_t)layout->operands[i].bytes);
    buffers->is_host_copy_poisoned = true;
    return was_poisoned || !bench->footprint.in_place ||
           managed_prefetch(&buffers->managed, true, error);
}

bool buffers_poison(struct buffers *buffers, struct bench *bench, struct error *error) {
    const struct footprint *footprint = &bench->footprint;
    cudaStream_t stream = bench->trial.stream;
    if (!poison_host_outputs(buffers, bench, error))
        return false;
    buffers_select(buffers, bench, 0);
    for (size_t i = 0; i < footprint->layout.count; i++)
        if (footprint->layout.operands[i].output && footprint->working.holds[i] &&
            !CUDA(cudaMemsetAsync, bench->trial.operands[i], POISON_BYTE,
                  (size_t)footprint->layout.operands[i].bytes, stream))
            return false;
    size_t set_bytes = (size_t)footprint->working.bytes;
    for (size_t done = 1; done < (size_t)footprint->sets; done *= 2)
        if (!CUDA(cudaMemcpyAsync, buffers->device + done * set_bytes, buffers->device,
                  done * set_bytes, cudaMemcpyDeviceToDevice, stream))
            return false;
    return true;
}
