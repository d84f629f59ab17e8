#include "storage/write_lock.h"

void write_lock_acquire(struct write_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    uint64_t ticket = lock->next_ticket++;
    while (lock->owner_ticket != ticket)
        pthread_cond_wait(&lock->released, &lock->mutex);
    pthread_mutex_unlock(&lock->mutex);
}

void write_lock_release(struct write_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    lock->owner_ticket++;
    pthread_cond_broadcast(&lock->released);
    pthread_mutex_unlock(&lock->mutex);
}
