/* Runs lines of bash as a user would, with the built programs on the PATH and, unless `daemon` is
 * NULL, with GPUBENCH_URL and GPUBENCH_TOKEN_FILE naming it. */
#pragma once

#include "tests/support/support.h"

#define SHELL_LINE(at) __attribute__((format(printf, at, at + 1)))

#define CONTROL_C "\x03"

/* Its standard output is a pipe. */
SHELL_LINE(2) struct outcome shell_run(const struct daemon *daemon, const char *line, ...);

/* The output of a line that must succeed. */
SHELL_LINE(2) const char *shell_output(const struct daemon *daemon, const char *line, ...);

#define assert_outcome(expression, wanted_status, stream, part)                                    \
    do {                                                                                           \
        struct outcome seen = (expression);                                                        \
        ck_assert_msg(seen.status == (wanted_status), "exit %d: %.1000s%.1000s", seen.status,      \
                      seen.output, seen.errors);                                                   \
        assert_contains(seen.stream, part);                                                        \
    } while (0)

#define assert_lacks(text, part)                                                                   \
    do {                                                                                           \
        const char *whole_text = (text), *unwanted_part = (part);                                  \
        ck_assert_msg(!strstr(whole_text, unwanted_part), "\"%s\" is in: %.1500s", unwanted_part,  \
                      whole_text);                                                                 \
    } while (0)

/* A pseudo-terminal, 80 columns wide. */
struct terminal {
    pid_t process;
    int master;
    const char *screen; /* every byte so far */
};

SHELL_LINE(2) struct terminal *terminal_start(const struct daemon *daemon, const char *line, ...);
void terminal_type(const struct terminal *terminal, const char *keys);
void terminal_await(struct terminal *terminal, const char *text);

/* Waits for the line to end. The output and the errors are both the screen. */
struct outcome terminal_finish(struct terminal *terminal);
