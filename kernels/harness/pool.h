/* One block of host memory kept from one result to the next, since faulting in or pinning it costs
 * more than a small measurement does. */
#pragma once

#include "common/error.h"

#include <stddef.h>

struct pool {
    bool (*allocate)(void **block, size_t size_bytes, struct error *error);
    void (*release)(void *block, size_t size_bytes);
    char *block;
    size_t size_bytes;
};

/* Pageable memory. */
extern struct pool ordinary_pool;

/* Makes `block` at least that large. Its contents are lost. */
bool pool_reserve(struct pool *pool, size_t size_bytes, struct error *error);

/* Gives the block back if it is larger than `keep_bytes`. */
void pool_trim(struct pool *pool, size_t keep_bytes);

static inline void pool_release(struct pool *pool) {
    pool_trim(pool, 0);
}
