/* A result's memory on the host and the GPU, and the copies between them. Copies are queued on the
 * trial's stream; the caller waits. */
#pragma once

#include "kernels/backends/cuda/managed.h"
#include "kernels/harness/site.h"

struct buffers {
    char *device;                 /* every set of the working operands */
    struct managed managed;       /* the chosen operands, if they are managed */
    unsigned long long *checksum; /* on the device, under `sustain` */
    bool is_host_copy_poisoned;
};

/* Sets the bench's `host` and its trial's `operands`. */
bool buffers_open(struct buffers *buffers, struct bench *bench, struct error *error);
void buffers_close(struct buffers *buffers);

/* Points the trial at the set of operands that run number `run` uses. */
void buffers_select(const struct buffers *buffers, struct bench *bench, size_t run);

/* Both use the selected set. */
bool buffers_upload(const struct bench *bench, struct error *error);
bool buffers_download(struct buffers *buffers, const struct bench *bench, struct error *error);

/* Filling and verifying leave the inputs in every core's cache. A GPU reads pinned lines from there
 * more slowly than from memory, and its reading leaves them there. */
void buffers_evict_inputs(const struct bench *bench);

/* Adds the checksum of the selected set's outputs, and waits for the GPU. Only under `sustain`. */
bool buffers_compute_checksum(const struct buffers *buffers, const struct bench *bench,
                              uint64_t *checksum, struct error *error);

bool buffers_poison(struct buffers *buffers, struct bench *bench, struct error *error);
