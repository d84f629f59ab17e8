/* The sign of life that systemd's WatchdogSec asks for. */
#pragma once

/* For the main thread: gives one if it is due. Returns when the next is, on clock_seconds(), which
 * without such a watchdog is INFINITY. */
double heartbeat_give(void);
