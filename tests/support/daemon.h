/* A real daemon, with a directory of its own, on a free port of the loopback address. One that
 * still runs when its test ends is stopped as by daemon_stop(). */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum daemon_program {
    DAEMON_SHIPPED, /* gpubenchd */
    DAEMON_TEST,    /* with tests/fakes/variants/ */
    DAEMON_STANDIN, /* with those, and tests/fakes/cuda/ for a GPU */
};

/* The lists must last as long as the daemon is started again. */
struct daemon_options {
    enum daemon_program program;
    const char *path;               /* a copy of that program to run instead, or NULL */
    bool real_gpu;                  /* otherwise the machine's GPUs are hidden from it */
    const char *directory;          /* NULL: a new one */
    const char *const *arguments;   /* STRINGS("--idle-release", "1"); these override its own */
    const char *const *environment; /* STRINGS("NAME=value", "NAME_TO_UNSET") */
    const char *const *steering;    /* STRINGS("cards=2"): as daemon_steer(), before it starts */
};

struct daemon {
    struct daemon_options options;
    const char *database, *token_file, *log_file;
    const char *token;
    char url[80]; /* "http://127.0.0.1:PORT"; the port changes with each start */
    int port;
    pid_t process; /* 0 while it is stopped */
};

/* Returns once it serves. `options` may be NULL. */
struct daemon *daemon_start(const struct daemon_options *options);

/* Stops it if it runs, and starts it on the same files. */
void daemon_restart(struct daemon *daemon);

/* SIGTERM. Anything but a clean exit, with no sanitizer's report, fails the test. */
void daemon_stop(struct daemon *daemon);

/* SIGKILL. */
void daemon_kill(struct daemon *daemon);

/* Waits for it to end by itself, and gives the status as process_ended() does. */
int daemon_wait(struct daemon *daemon);

/* These expect a daemon not to start, with status 1 and 2, and give what it said. */
const char *daemon_refusal(const struct daemon_options *options);
const char *daemon_misuse(const struct daemon_options *options);

/* All that it has written to stderr, over all its starts. */
const char *daemon_log(const struct daemon *daemon);

/* An interpreter that has NumPy, for --python. */
const char *get_numpy_python(void);

const char *daemon_program_path(enum daemon_program program);

/* The test's end of tests/fakes/variants/steering.h. */
void daemon_steer(const struct daemon *daemon, const char *name, double value);
bool daemon_marked(const struct daemon *daemon, const char *name);

/* Writes a file below its directory, making the folders on the way. */
void daemon_plant_file(const struct daemon *daemon, const char *name, const char *text);
