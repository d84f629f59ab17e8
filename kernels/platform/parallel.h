/* A pool of threads that sleep between loops, so that they never disturb a measurement. Only the
 * worker starts outer loops. */
#pragma once

#include <stddef.h>

typedef void parallel_body(void *context, size_t begin, size_t end);

/* Splits [0, count) evenly over `threads`, the caller among them, and waits for all. Inside
 * another loop, it runs on the caller alone. */
void parallel_split(size_t threads, size_t count, parallel_body *body, void *context);

/* The same for a loop that is measured. The threads spin for 1 ms before they sleep, as OpenMP's
 * do, so the next run need not wake them. Inside another loop, it takes further threads. */
void parallel_split_spinning(size_t threads, size_t count, parallel_body *body, void *context);

/* parallel_split() on as many of the host's threads as pay when an item costs `item_cost` elements.
 */
void parallel_for(size_t count, size_t item_cost, parallel_body *body, void *context);

/* How many of `available` threads it pays to wake for a pass over `elements`. */
size_t parallel_threads(double elements, size_t available);

void parallel_memset(void *data, int byte, size_t size_bytes);

/* Ends the pool's threads. The next loop starts them again. */
void parallel_stop(void);

/* Bodies convert elements through arrays of this length on their stack. */
enum {
    CHUNK_LENGTH = 512
};

static inline size_t chunk_length(size_t first, size_t end) {
    return end - first < CHUNK_LENGTH ? end - first : CHUNK_LENGTH;
}
