/* Moving the pages of a piece of managed memory. */
#pragma once

#include "kernels/backends/cuda/calls.h"

struct managed {
    const struct gpu *gpu;
    cudaStream_t stream;
    char *data;
    size_t size_bytes;
};

/* Queues the move. It does nothing on a system that cannot prefetch. */
bool managed_prefetch(const struct managed *pages, bool to_gpu, struct error *error);

/* Leaves the pages as if the host had just written them. */
bool managed_bring_home(const struct managed *pages, struct error *error);

/* Reads from each page on the host, which faults in those that are on the GPU. */
void managed_read(const struct managed *pages);
