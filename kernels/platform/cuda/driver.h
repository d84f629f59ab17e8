/* The CUDA driver API, loaded at run time. Its calls use the runtime's current context. */
#pragma once

#include "common/error.h"

struct driver_kernel {
    void *module, *function;
};

bool driver_load(struct error *error);

/* A MIG slice's own UUID, where the runtime would give its whole card's. */
bool driver_uuid(int index, unsigned char uuid[16], struct error *error);

bool driver_kernel_load(struct driver_kernel *kernel, const void *image, const char *name,
                        struct error *error);
/* Blocks are `side` threads square. */
bool driver_kernel_launch(const struct driver_kernel *kernel, unsigned blocks, unsigned side,
                          void *stream, void **arguments, struct error *error);
void driver_kernel_unload(struct driver_kernel *kernel);
