/* A GPU reads host memory at half its speed, or less, from lines that a core has just written. */
#pragma once

#include <stddef.h>

/* Writes the bytes back to memory, and drops them from every core's caches. */
void evict_from_caches(const void *data, size_t size_bytes);

/* memcpy, leaving none of `to` in a cache where the processor allows. `to` starts a cache line. */
void copy_past_caches(void *to, const void *from, size_t size_bytes);
