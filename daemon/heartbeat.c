#include "daemon/heartbeat.h"

#include "common/clock.h"

#include <math.h>
#include <systemd/sd-daemon.h>

double heartbeat_give(void) {
    static double due_at;
    double now = clock_seconds();
    if (now < due_at)
        return due_at;
    uint64_t microseconds = 0;
    due_at = INFINITY;
    if (sd_watchdog_enabled(0, &microseconds) > 0) {
        sd_notify(0, "WATCHDOG=1");
        due_at = now + (double)microseconds / 1e6 / 3;
    }
    return due_at;
}
