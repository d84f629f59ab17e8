#pragma once

/* Writes one line to stderr, from any thread. Control characters become "?", so that users' text
 * can neither forge a line nor steer a terminal. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
