#pragma once

#include <stdint.h>

/* Carries `hash` on over `text`, which may be NULL, by FNV-1a. It never gives 0. */
static inline int64_t hash_text(int64_t hash, const char *text) {
    uint64_t state = ((uint64_t)hash ^ 0xcbf29ce484222325) * 0x100000001b3;
    for (; text && *text; text++)
        state = (state ^ (unsigned char)*text) * 0x100000001b3;
    return state ? (int64_t)state : 1;
}
