#include "kernels/backends/python/child.h"

#include "common/array.h"
#include "common/clock.h"
#include "common/embed.h"
#include "kernels/platform/host.h"
#include "kernels/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED_FILE(child_source, "kernels/backends/python/child.py");

enum {
    CHANNEL_FD = 3, /* in the child */
    LIFELINE_FD = 4,
};

static const double START_SECONDS = 20;

static struct {
    pid_t pid;
    int channel, lifeline;
    int threads;
    struct watch *watch;
    double start_deadline; /* holds while there is no watch */
} child;

void child_stop(void) {
    if (child.pid == 0)
        return;
    kill(-child.pid, SIGKILL);
    waitpid(child.pid, NULL, 0);
    close(child.channel);
    close(child.lifeline);
    child.pid = 0;
}

static bool lost(struct error *error, enum error_code code, const char *what) {
    child_stop();
    return error_set(error, code, "%s %s", kernels_settings()->python, what);
}

/* Gives up a second ahead of the watchdog, since killing the child is the gentler cure. */
static bool await(short events, struct error *error) {
    struct pollfd channel = {.fd = child.channel, .events = events};
    do {
        if (child.watch && child.watch->cancel)
            return lost(error, ERROR_CANCELLED, "was stopped because the job was cancelled");
        if (clock_seconds() > (child.watch ? child.watch->deadline - 1 : child.start_deadline))
            return lost(error, ERROR_TIMEOUT, "did not answer in time, and was stopped");
    } while (poll(&channel, 1, 50) <= 0);
    return true;
}

static bool move_bytes(char *data, size_t size_bytes, short direction, struct error *error) {
    while (size_bytes > 0) {
        if (!await(direction, error))
            return false;
        ssize_t moved = direction == POLLIN
                            ? recv(child.channel, data, size_bytes, MSG_DONTWAIT)
                            : send(child.channel, data, size_bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved < 0 && errno == EAGAIN)
            continue;
        if (moved <= 0)
            return lost(error, ERROR_LIBRARY, "ended unexpectedly");
        data += moved;
        size_bytes -= (size_t)moved;
    }
    return true;
}

bool child_write(const void *data, size_t size_bytes, struct error *error) {
    return move_bytes((char *)data, size_bytes, POLLOUT, error);
}

bool child_read(void *data, size_t size_bytes, struct error *error) {
    return move_bytes(data, size_bytes, POLLIN, error);
}

bool child_command(struct error *error, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return child_write(line, strlen(line), error) && child_write("\n", 1, error);
}

bool child_reply(struct child_reply *reply, struct error *error) {
    char outcome = 0;
    if (!child_read(&outcome, 1, error) || !child_read(reply->text, sizeof reply->text, error))
        return false;
    reply->text[sizeof reply->text - 1] = '\0';
    return outcome == '+' ||
           error_set(error, outcome == 'm' ? ERROR_NO_MEMORY : ERROR_LIBRARY, "%s", reply->text);
}

/* Returns 0 or an error number. */
static int spawn(int channel, int lifeline, int threads) {
    char threads_text[16];
    snprintf(threads_text, sizeof threads_text, "%d", threads);
    char *python = (char *)kernels_settings()->python;
    /* With -c, the working directory would shadow every import. */
    char start[] = "import sys; sys.path = [p for p in sys.path if p]; exec(sys.argv.pop(1))";
    char *arguments[] = {python, "-c", start, (char *)child_source, threads_text, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, lifeline, LIFELINE_FD);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, CHANNEL_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, LIFELINE_FD + 1);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    pid_t pid = 0;
    int failure = posix_spawnp(&pid, python, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    child.pid = failure ? 0 : pid;
    return failure;
}

/* The child holds the reading end of a pipe that nothing is written to. When our end closes, by
 * exit, crash or exec, the kernel sends this signal to the child's whole process group. */
static void arm_lifeline(int reading_end) {
    fcntl(reading_end, F_SETOWN, -child.pid);
    fcntl(reading_end, F_SETSIG, SIGKILL);
    fcntl(reading_end, F_SETFL, O_ASYNC);
}

static bool launch(int threads, struct error *error) {
    int channel[2] = {-1, -1}, lifeline[2] = {-1, -1};
    bool piped = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 &&
                 pipe2(lifeline, O_CLOEXEC) == 0;
    int failure = piped ? spawn(channel[1], lifeline[0], threads) : errno;
    if (!failure)
        arm_lifeline(lifeline[0]);
    int ends[] = {channel[1], lifeline[0], channel[0], lifeline[1]};
    for (size_t i = 0; i < (failure ? ARRAY_LENGTH(ends) : 2); i++)
        if (ends[i] >= 0)
            close(ends[i]);
    if (failure)
        return error_set(error, ERROR_SYSTEM, "%s: %s", kernels_settings()->python,
                         strerror(failure));
    child.channel = channel[0];
    child.lifeline = lifeline[1];
    child.threads = threads;
    struct child_reply greeting;
    if (child_reply(&greeting, error))
        return true;
    child_stop();
    return false;
}

bool child_start(int threads, struct watch *watch, struct error *error) {
    child.watch = watch;
    child.start_deadline = clock_seconds() + START_SECONDS;
    if (threads != 0 && threads != child.threads)
        child_stop();
    return child.pid != 0 || launch(threads ? threads : host_get()->threads, error);
}

bool child_load_python(struct error *error) {
    return child_start(0, NULL, error) ||
           error_set(error, ERROR_UNAVAILABLE,
                     "Python cannot be run (%s); install Python 3.9 or later, or name it with "
                     "gpubenchd --python PATH",
                     error->message);
}

bool child_load_numpy(struct error *error) {
    struct child_reply reply;
    return child_load_python(error) &&
           ((child_command(error, "numpy") && child_reply(&reply, error)) ||
            error_set(error, ERROR_UNAVAILABLE,
                      "NumPy cannot be imported (%s); install it with `%s -m pip install numpy`, "
                      "or name a Python that has it with gpubenchd --python PATH",
                      error->message, kernels_settings()->python));
}
