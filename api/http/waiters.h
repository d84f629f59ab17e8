/* Requests that wait: for a job to change, or for their turn. Thread-safe. */
#pragma once

#include "common/error.h"

#include <pthread.h>
#include <stdint.h>

struct waiter {
    int64_t job;
    int event;
    struct waiter *next;
};

struct waiters {
    pthread_mutex_t lock;
    struct waiter *first;
    int count, limit;
    bool dismissed;
};

/* No change to `job` after this call is missed. Fails with ERROR_OVERLOADED. */
bool waiters_join(struct waiters *waiters, struct waiter *waiter, int64_t job, struct error *error);
void waiters_leave(struct waiters *waiters, struct waiter *waiter);

/* True if the job has changed. False at the deadline (on clock_seconds()), when the client on
 * `socket` has gone, and once all are dismissed. */
bool waiters_sleep(struct waiters *waiters, const struct waiter *waiter, int socket,
                   double deadline);

void waiters_wake(struct waiters *waiters, int64_t job);

/* Ends every wait, now and from now on. */
void waiters_dismiss(struct waiters *waiters);
bool waiters_dismissed(struct waiters *waiters);
