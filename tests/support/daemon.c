#include "tests/support/support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STRINGS_MAX = 64,
    DAEMONS_MAX = 256,
};

/* A fixture's daemon belongs to the runner, and is only inherited by each test's process. */
static struct {
    struct daemon daemon;
    pid_t owner;
} daemons[DAEMONS_MAX];
static size_t daemon_count;

static void stop_own_daemons(void) {
    for (size_t i = 0; i < daemon_count; i++)
        if (daemons[i].owner == getpid() && daemons[i].daemon.process)
            daemon_stop(&daemons[i].daemon);
}

static void append(const char **list, const char *const *more) {
    size_t count = 0;
    while (list[count])
        count++;
    for (; more && *more; more++) {
        ck_assert_uint_lt(count + 1, STRINGS_MAX);
        list[count++] = *more;
    }
}

const char *get_numpy_python(void) {
    const char *python = getenv("GPUBENCH_TEST_PYTHON");
    return python ? python : "python3";
}

const char *daemon_program_path(enum daemon_program program) {
    return built_path(STRINGS("../gpubenchd", "gpubenchd-test", "gpubenchd-fake")[program]);
}

static struct daemon *create(const struct daemon_options *options) {
    ck_assert_uint_lt(daemon_count, DAEMONS_MAX);
    atexit(stop_own_daemons);
    daemons[daemon_count].owner = getpid();
    struct daemon *daemon = &daemons[daemon_count++].daemon;
    if (options)
        daemon->options = *options;
    if (!daemon->options.directory)
        daemon->options.directory = scratch_directory();
    daemon->database = format("%s/gpubench.db", daemon->options.directory);
    daemon->token_file = format("%s/token", daemon->options.directory);
    daemon->log_file = format("%s/log", scratch_directory());
    file_write(daemon->log_file, "");
    for (const char *const *next = daemon->options.steering; next && *next; next++) {
        int length = (int)strcspn(*next, "=");
        daemon_steer(daemon, format("%.*s", length, *next), strtod(*next + length + 1, NULL));
    }
    return daemon;
}

static void spawn(struct daemon *daemon) {
    const struct daemon_options *options = &daemon->options;
    const char *arguments[STRINGS_MAX] = {options->path ? options->path
                                                        : daemon_program_path(options->program)};
    append(arguments, STRINGS("--listen", "127.0.0.1:0", "--db", daemon->database, "--token-file",
                              daemon->token_file));
    /* It starts sooner with no interpreter to survey. */
    if (options->program == DAEMON_STANDIN)
        append(arguments, STRINGS("--python", "/nonexistent"));
    append(arguments, options->arguments);

    const char *environment[STRINGS_MAX] = {
        format("GPUBENCH_TEST_DIRECTORY=%s", options->directory), "OPENBLAS_CORETYPE"};
    if (options->program == DAEMON_STANDIN)
        append(environment,
               STRINGS(format("LD_LIBRARY_PATH=%s", built_path("fakes")), "CUDA_VISIBLE_DEVICES"));
    else if (!options->real_gpu)
        append(environment, STRINGS("CUDA_VISIBLE_DEVICES="));
    append(environment, options->environment);
    daemon->process = process_start(arguments, environment, daemon->log_file, daemon->log_file);
}

static bool serves(struct daemon *daemon, size_t log_start) {
    int status = 0;
    if (process_ended(daemon->process, &status))
        ck_abort_msg("the daemon ended with %d: %.1500s", status, daemon_log(daemon) + log_start);
    const char *line = strstr(daemon_log(daemon) + log_start, "listening on ");
    return line && strchr(line, '\n') && sscanf(line, "listening on %79s", daemon->url) == 1;
}

void daemon_restart(struct daemon *daemon) {
    if (daemon->process)
        daemon_stop(daemon);
    size_t log_start = strlen(daemon_log(daemon));
    spawn(daemon);
    wait_until(serves(daemon, log_start));
    daemon->port = (int)strtol(strrchr(daemon->url, ':') + 1, NULL, 10);
    if (access(daemon->token_file, R_OK) == 0) {
        char *token = file_read(daemon->token_file, NULL);
        token[strcspn(token, "\r\n")] = '\0';
        daemon->token = token;
    }
}

struct daemon *daemon_start(const struct daemon_options *options) {
    struct daemon *daemon = create(options);
    daemon_restart(daemon);
    return daemon;
}

int daemon_wait(struct daemon *daemon) {
    int status = 0;
    wait_until(process_ended(daemon->process, &status));
    daemon->process = 0;
    assert_no_sanitizer_report(daemon_log(daemon));
    return status;
}

static int end_with(struct daemon *daemon, int signal_number) {
    ck_assert_msg(daemon->process > 0, "the daemon is not running");
    kill(daemon->process, signal_number);
    return daemon_wait(daemon);
}

void daemon_stop(struct daemon *daemon) {
    int status = end_with(daemon, SIGTERM);
    ck_assert_msg(status == 0, "the daemon ended with %d", status);
}

void daemon_kill(struct daemon *daemon) {
    ck_assert_int_eq(end_with(daemon, SIGKILL), 128 + SIGKILL);
}

static const char *ends_with(const struct daemon_options *options, int status) {
    struct daemon *daemon = create(options);
    spawn(daemon);
    ck_assert_int_eq(daemon_wait(daemon), status);
    return daemon_log(daemon);
}

const char *daemon_refusal(const struct daemon_options *options) {
    return ends_with(options, 1);
}

const char *daemon_misuse(const struct daemon_options *options) {
    return ends_with(options, 2);
}

const char *daemon_log(const struct daemon *daemon) {
    return file_read(daemon->log_file, NULL);
}

void daemon_steer(const struct daemon *daemon, const char *name, double value) {
    daemon_plant_file(daemon, name, format("%.17g", value));
}

void daemon_plant_file(const struct daemon *daemon, const char *name, const char *text) {
    char *path = format("%s/%s", daemon->options.directory, name);
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(format("%.*s", (int)(slash - path), path), 0700);
    file_write(path, text);
}

bool daemon_marked(const struct daemon *daemon, const char *name) {
    return access(format("%s/%s", daemon->options.directory, name), F_OK) == 0;
}
