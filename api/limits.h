/* The server's limits. docs/api.md states them, and /v1/catalog most of them. */
#pragma once

enum {
    LIMIT_BODY_BYTES = 1 << 20,
    LIMIT_LARGE_RESPONSES_BYTES = 32 << 20, /* the total of those that wait in memory to be sent */
    LIMIT_QUEUED_JOBS = 1000,
    LIMIT_CONNECTIONS = 1000,              /* fewer under a low limit on open files */
    LIMIT_WAITERS = LIMIT_CONNECTIONS / 2, /* so that waiters never take every connection */
    LIMIT_WAIT_SECONDS = 60,
    LIMIT_IDLE_SECONDS = 120, /* above the longest wait, during which a connection is silent */
    LIMIT_PAGE_ITEMS = 1000,
    LIMIT_HISTORY_POINTS = 2000,
    LIMIT_KEY_BYTES = 255,
    LIMIT_HOLDS = 1000,
    LIMIT_HOLD_SECONDS = 366 * 86400,
};
