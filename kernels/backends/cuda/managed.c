#include "kernels/backends/cuda/managed.h"

enum {
    PAGE_BYTES = 4096
};

bool managed_prefetch(const struct managed *pages, bool to_gpu, struct error *error) {
    if (!pages->gpu->concurrent_managed)
        return true;
#if CUDART_VERSION >= 13000
    struct cudaMemLocation place = {.type = to_gpu ? cudaMemLocationTypeDevice
                                                   : cudaMemLocationTypeHost,
                                    .id = to_gpu ? pages->gpu->index : 0};
    return CUDA(cudaMemPrefetchAsync, pages->data, pages->size_bytes, place, 0, pages->stream);
#else
    return CUDA(cudaMemPrefetchAsync, pages->data, pages->size_bytes,
                to_gpu ? pages->gpu->index : cudaCpuDeviceId, pages->stream);
#endif
}

bool managed_bring_home(const struct managed *pages, struct error *error) {
    if (!managed_prefetch(pages, false, error) || !CUDA(cudaStreamSynchronize, pages->stream))
        return false;
    volatile char *data = pages->data;
    for (size_t at = 0; at < pages->size_bytes; at += PAGE_BYTES) {
        char byte = data[at];
        data[at] = byte;
    }
    return true;
}

void managed_read(const struct managed *pages) {
    const volatile char *data = pages->data;
    for (size_t at = 0; at < pages->size_bytes; at += PAGE_BYTES)
        (void)data[at];
}
