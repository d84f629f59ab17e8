#pragma once

#include <stdint.h>

/* Monotonic, from an arbitrary origin. */
double clock_seconds(void);

/* Wall-clock time since 1970, UTC. */
int64_t clock_unix_milliseconds(void);

/* Time since the machine booted, including suspension. Setting the wall clock does not move it. */
int64_t clock_uptime_milliseconds(void);

void clock_sleep(double seconds);
