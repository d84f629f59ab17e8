#include "daemon/watchdog.h"

#include "common/clock.h"
#include "common/units.h"
#include "daemon/events.h"
#include "daemon/heartbeat.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* How long a halted call has to return. It leaves time to record a cancel, or grant a hold, within
 * a second. */
static const double GRACE_SECONDS = 0.4;
/* The worker moves its deadline without notice, so during a call it is read this often. */
static const double CHECK_SECONDS = 1;
/* Waiting for a disk looks like being stuck, but not for this long. */
static const double STUCK_SECONDS = 1;

static struct watch watch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t job;
static bool cancelled;
static atomic_bool evicted;
static double halted_at = INFINITY, entered_at;
static pid_t caller; /* the worker's thread while it is in a call, or 0 */
static bool abandoned;

static bool find_halt(struct error *cause) {
    if (cancelled)
        error_set(cause, ERROR_CANCELLED, "the job was cancelled");
    else if (events_stop_asked())
        error_set(cause, ERROR_INTERRUPTED, "the daemon was stopped while the job ran");
    else if (evicted)
        error_set(cause, ERROR_HELD, "a GPU in use was put under a hold");
    else
        return false;
    halted_at = fmin(halted_at, clock_seconds());
    watch.cancel = true;
    return true;
}

bool watchdog_halted(struct error *cause) {
    pthread_mutex_lock(&lock);
    bool halted = find_halt(cause);
    pthread_mutex_unlock(&lock);
    return halted;
}

bool watchdog_sleep(double seconds, struct error *cause) {
    double until = clock_seconds() + seconds;
    while (!watchdog_halted(cause)) {
        if (clock_seconds() >= until)
            return true;
        clock_sleep(0.05);
    }
    return false;
}

void watchdog_set_job(int64_t id) {
    pthread_mutex_lock(&lock);
    job = id;
    cancelled = false;
    halted_at = INFINITY;
    watch.cancel = false;
    pthread_mutex_unlock(&lock);
}

void watchdog_cancel(int64_t id) {
    pthread_mutex_lock(&lock);
    cancelled |= id == job;
    pthread_mutex_unlock(&lock);
    events_raise(EVENT_WORKER_CHANGED);
}

void watchdog_evict(void) {
    evicted = true;
    events_raise(EVENT_JOB_QUEUED);
    events_raise(EVENT_WORKER_CHANGED);
}

bool watchdog_evicted(void) {
    return evicted;
}

struct watch *watchdog_enter(double allowed_seconds) {
    pthread_mutex_lock(&lock);
    caller = gettid();
    entered_at = clock_seconds();
    watch.deadline = entered_at + allowed_seconds;
    pthread_mutex_unlock(&lock);
    events_raise(EVENT_WORKER_CHANGED);
    return &watch;
}

void watchdog_leave(void) {
    pthread_mutex_lock(&lock);
    bool too_late = abandoned;
    if (!too_late)
        caller = 0;
    pthread_mutex_unlock(&lock);
    if (too_late)
        for (;;)
            pause();
}

static bool call_overdue(struct error *cause, double *check_again_at) {
    double now = clock_seconds(), deadline = watch.deadline;
    if (find_halt(cause)) {
        *check_again_at = halted_at + GRACE_SECONDS;
        return now >= *check_again_at;
    }
    *check_again_at = now + CHECK_SECONDS;
    error_set(cause, ERROR_TIMEOUT, "a call hung, and was given up after %s",
              units_seconds(now - entered_at).text);
    return deadline > 0 && now > deadline;
}

bool watchdog_check(struct error *cause, double *check_again_at) {
    *check_again_at = INFINITY;
    pthread_mutex_lock(&lock);
    bool overdue = abandoned = caller && call_overdue(cause, check_again_at);
    pthread_mutex_unlock(&lock);
    return overdue;
}

static bool sleeps_uninterruptibly(pid_t thread) {
    char path[64], line[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && strncmp(name_end, ") D", 3) == 0;
}

bool watchdog_worker_stuck(void) {
    double until = fmax(clock_seconds() + STUCK_SECONDS, watch.deadline);
    for (; clock_seconds() < until && !events_stop_asked(); clock_sleep(0.05)) {
        heartbeat_give();
        if (!sleeps_uninterruptibly(caller))
            return false;
    }
    return true;
}
