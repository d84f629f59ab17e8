/* Sleeping until something happens. SIGTERM and SIGINT are blocked and never taken: once sent, they
 * stay pending, where every thread sees them, and so does the process after a restart in place. */
#pragma once

#include "common/error.h"

enum event {
    EVENT_JOB_QUEUED,     /* for the worker */
    EVENT_WORKER_CHANGED, /* for the main thread */
    EVENT_COUNT,
};

/* Before any thread starts. */
bool events_start(struct error *error);

bool events_stop_asked(void);

void events_raise(enum event event);

/* Each returns early if a stop is asked. `until` is on clock_seconds(), and may be INFINITY. */
void events_await(enum event event, double until);
bool events_await_readable(int descriptor, double until);
