#include "kernels/harness/pool.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static bool map_pages(void **block, size_t size_bytes, struct error *error) {
    *block = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*block == MAP_FAILED)
        return error_set(error, ERROR_NO_MEMORY, "%zu bytes of host memory were refused: %s",
                         size_bytes, strerror(errno));
    /* As NumPy does for its large arrays. */
    madvise(*block, size_bytes, MADV_HUGEPAGE);
    return true;
}

static void unmap_pages(void *block, size_t size_bytes) {
    munmap(block, size_bytes);
}

struct pool ordinary_pool = {.allocate = map_pages, .release = unmap_pages};

bool pool_reserve(struct pool *pool, size_t size_bytes, struct error *error) {
    if (size_bytes <= pool->size_bytes)
        return true;
    pool_release(pool);
    void *block = NULL;
    if (!pool->allocate(&block, size_bytes, error))
        return false;
    pool->block = block;
    pool->size_bytes = size_bytes;
    return true;
}

void pool_trim(struct pool *pool, size_t keep_bytes) {
    if (pool->size_bytes <= keep_bytes)
        return;
    pool->release(pool->block, pool->size_bytes);
    pool->block = NULL;
    pool->size_bytes = 0;
}
