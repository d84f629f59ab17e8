#include "daemon/events.h"

#include "common/array.h"
#include "common/clock.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

static int stop_descriptor;
static int event_descriptors[EVENT_COUNT];

bool events_start(struct error *error) {
    /* Both are reported by the write that fails. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    stop_descriptor = signalfd(-1, &stops, SFD_CLOEXEC);
    bool ok = stop_descriptor >= 0;
    for (size_t i = 0; ok && i < EVENT_COUNT; i++) {
        event_descriptors[i] = eventfd(0, EFD_CLOEXEC);
        ok = event_descriptors[i] >= 0;
    }
    return ok || error_set(error, ERROR_SYSTEM, "cannot wait for events: %s", strerror(errno));
}

bool events_stop_asked(void) {
    return poll(&(struct pollfd){.fd = stop_descriptor, .events = POLLIN}, 1, 0) > 0;
}

void events_raise(enum event event) {
    eventfd_write(event_descriptors[event], 1);
}

void events_await(enum event event, double until) {
    if (events_await_readable(event_descriptors[event], until))
        eventfd_read(event_descriptors[event], &(eventfd_t){0});
}

bool events_await_readable(int descriptor, double until) {
    struct pollfd watched[] = {{.fd = descriptor, .events = POLLIN},
                               {.fd = stop_descriptor, .events = POLLIN}};
    int milliseconds = 0;
    do
        milliseconds = isinf(until) ? -1 : (int)ceil(1000 * fmax(0, until - clock_seconds()));
    while (poll(watched, ARRAY_LENGTH(watched), milliseconds) < 0 && errno == EINTR);
    return watched[0].revents != 0;
}
