/* A first-in, first-out lock, for the rest of `storage/` only. With a plain mutex, a thread that
 * writes batch after batch could take the lock again before a waiting one wakes. */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct write_lock {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    uint64_t next_ticket, owner_ticket;
};

#define WRITE_LOCK_INITIALIZER                                                                     \
    ((struct write_lock){.mutex = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER})

void write_lock_acquire(struct write_lock *lock);
void write_lock_release(struct write_lock *lock);
