#include "storage/readers.h"

#include "storage/query.h"

#include <stdlib.h>

struct readers {
    pthread_mutex_t lock;
    pthread_cond_t released;
    struct connection *idle[STORAGE_READER_COUNT]; /* a stack, which keeps few caches in use */
    int idle_count;
};

static _Thread_local struct connection *acquired;
static _Thread_local int nesting_depth;

static bool add_reader(struct readers *readers, const char *path, struct error *error) {
    struct connection *reader = connection_open(path, false, error);
    if (!reader)
        return false;
    readers->idle[readers->idle_count++] = reader;
    /* SQLite opens the -wal file at the first read. */
    return connection_execute(reader, "PRAGMA user_version", error);
}

struct readers *readers_create(const char *path, struct error *error) {
    struct readers *readers = calloc(1, sizeof *readers);
    if (!readers) {
        error_out_of_memory(error);
        return NULL;
    }
    pthread_mutex_init(&readers->lock, NULL);
    pthread_cond_init(&readers->released, NULL);
    while (readers->idle_count < STORAGE_READER_COUNT)
        if (!add_reader(readers, path, error)) {
            readers_destroy(readers);
            return NULL;
        }
    return readers;
}

void readers_destroy(struct readers *readers) {
    if (!readers)
        return;
    while (readers->idle_count > 0)
        connection_close(readers->idle[--readers->idle_count]);
    pthread_cond_destroy(&readers->released);
    pthread_mutex_destroy(&readers->lock);
    free(readers);
}

struct connection *readers_acquire(struct readers *readers) {
    if (nesting_depth++ > 0)
        return acquired;
    pthread_mutex_lock(&readers->lock);
    while (readers->idle_count == 0)
        pthread_cond_wait(&readers->released, &readers->lock);
    acquired = readers->idle[--readers->idle_count];
    pthread_mutex_unlock(&readers->lock);
    return acquired;
}

void readers_release(struct readers *readers) {
    if (--nesting_depth > 0)
        return;
    pthread_mutex_lock(&readers->lock);
    readers->idle[readers->idle_count++] = acquired;
    pthread_cond_signal(&readers->released);
    pthread_mutex_unlock(&readers->lock);
}
