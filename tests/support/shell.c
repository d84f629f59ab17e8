#include "tests/support/shell.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const char *script(const struct daemon *daemon, const char *line) {
    const char *connection = daemon ? format("GPUBENCH_URL='%s' GPUBENCH_TOKEN_FILE='%s'",
                                             daemon->url, daemon->token_file)
                                    : "";
    return format(
        "unset NO_COLOR DISPLAY WAYLAND_DISPLAY SSH_CONNECTION STATE_DIRECTORY "
        "XDG_STATE_HOME GPUBENCH_URL GPUBENCH_TOKEN_FILE GPUBENCH_CACERT; set -o pipefail\n"
        "export PATH='%s':$PATH TERM=xterm HOME='%s' %s; cd\n%s",
        built_path(".."), scratch_directory(), connection, line);
}

#define FORMATTED(line)                                                                            \
    va_list arguments;                                                                             \
    va_start(arguments, line);                                                                     \
    (line) = format_list(line, arguments);                                                         \
    va_end(arguments)

struct outcome shell_run(const struct daemon *daemon, const char *line, ...) {
    FORMATTED(line);
    return process_run(STRINGS("bash", "-c", script(daemon, format("{ %s\n} | cat", line))), NULL);
}

const char *shell_output(const struct daemon *daemon, const char *line, ...) {
    FORMATTED(line);
    struct outcome outcome = shell_run(daemon, "%s", line);
    ck_assert_msg(outcome.status == 0, "%.500s: exit %d: %.1000s%.1000s", line, outcome.status,
                  outcome.output, outcome.errors);
    return outcome.output;
}

struct terminal *terminal_start(const struct daemon *daemon, const char *line, ...) {
    FORMATTED(line);
    const char *whole = script(daemon, line);
    struct terminal *terminal = scratch_keep(malloc(sizeof *terminal));
    terminal->screen = "";
    terminal->process =
        forkpty(&terminal->master, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80});
    if (terminal->process == 0) {
        /* A test that was started in the background has these ignored. */
        signal(SIGINT, SIG_DFL);
        signal(SIGPIPE, SIG_DFL);
        execlp("bash", "bash", "-c", whole, NULL);
        _exit(127);
    }
    ck_assert_int_gt(terminal->process, 0);
    fcntl(terminal->master, F_SETFL, O_NONBLOCK);
    return terminal;
}

void terminal_type(const struct terminal *terminal, const char *keys) {
    ck_assert_int_eq(write(terminal->master, keys, strlen(keys)), (ssize_t)strlen(keys));
}

static const char *refresh(struct terminal *terminal) {
    char bytes[4096];
    for (ssize_t count; (count = read(terminal->master, bytes, sizeof bytes)) > 0;)
        terminal->screen = format("%s%.*s", terminal->screen, (int)count, bytes);
    return terminal->screen;
}

void terminal_await(struct terminal *terminal, const char *text) {
    for (double give_up_at = clock_seconds() + 60; clock_seconds() < give_up_at; clock_sleep(0.005))
        if (strstr(refresh(terminal), text))
            return;
    assert_contains(terminal->screen, text);
}

struct outcome terminal_finish(struct terminal *terminal) {
    struct outcome outcome = {0};
    wait_until(refresh(terminal) && process_ended(terminal->process, &outcome.status));
    outcome.output = outcome.errors = refresh(terminal);
    close(terminal->master);
    assert_no_sanitizer_report(outcome.errors);
    return outcome;
}
