#include "api/http/waiters.h"

#include "common/clock.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool waiters_join(struct waiters *waiters, struct waiter *waiter, int64_t job,
                  struct error *error) {
    pthread_mutex_lock(&waiters->lock);
    int event = waiters->count < waiters->limit ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    *waiter = (struct waiter){.job = job, .event = event, .next = waiters->first};
    if (event >= 0) {
        waiters->first = waiter;
        waiters->count++;
    }
    pthread_mutex_unlock(&waiters->lock);
    return event >= 0 ||
           error_set(error, ERROR_OVERLOADED,
                     "too many requests are waiting (the limit is %d); try again later",
                     waiters->limit);
}

void waiters_leave(struct waiters *waiters, struct waiter *waiter) {
    pthread_mutex_lock(&waiters->lock);
    struct waiter **link = &waiters->first;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
    waiters->count--;
    pthread_mutex_unlock(&waiters->lock);
    close(waiter->event);
}

bool waiters_sleep(struct waiters *waiters, const struct waiter *waiter, int socket,
                   double deadline) {
    struct pollfd events[] = {{.fd = waiter->event, .events = POLLIN},
                              {.fd = socket, .events = POLLRDHUP}};
    int milliseconds = (int)ceil(fmax(0, deadline - clock_seconds()) * 1000);
    eventfd_t changes;
    return !waiters_dismissed(waiters) && poll(events, 2, milliseconds) > 0 &&
           eventfd_read(waiter->event, &changes) == 0;
}

void waiters_wake(struct waiters *waiters, int64_t job) {
    pthread_mutex_lock(&waiters->lock);
    for (const struct waiter *waiter = waiters->first; waiter; waiter = waiter->next)
        if (waiter->job == job)
            eventfd_write(waiter->event, 1);
    pthread_mutex_unlock(&waiters->lock);
}

void waiters_dismiss(struct waiters *waiters) {
    pthread_mutex_lock(&waiters->lock);
    waiters->dismissed = true;
    for (const struct waiter *waiter = waiters->first; waiter; waiter = waiter->next)
        eventfd_write(waiter->event, 1);
    pthread_mutex_unlock(&waiters->lock);
}

bool waiters_dismissed(struct waiters *waiters) {
    pthread_mutex_lock(&waiters->lock);
    bool dismissed = waiters->dismissed;
    pthread_mutex_unlock(&waiters->lock);
    return dismissed;
}
