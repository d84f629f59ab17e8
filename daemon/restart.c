#include "daemon/restart.h"

#include "common/clock.h"
#include "daemon/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* "LISTENER LOCK SURVEY PATH". An older build writes it for a newer one, so its form is fixed. */
#define INHERITANCE_VARIABLE "GPUBENCHD_INHERITANCE"
#define THIS_BUILD "/proc/self/exe"

static struct {
    char path[PATH_MAX];
    char **arguments;
    char **environment; /* its strings are the process's first, which setenv() leaves alone */
    size_t variable_count;
} origin;

static int take_descriptor(char **text) {
    int descriptor = (int)strtol(*text, text, 10);
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 ? descriptor : -1;
}

/* An exec ends the thread that started them, which kills them, but leaves them to be reaped. */
static void reap_children(void) {
    double give_up_at = clock_seconds() + 1;
    while (waitpid(-1, NULL, WNOHANG) >= 0 && clock_seconds() < give_up_at)
        clock_sleep(0.001);
}

static void inherit(char *text, struct inheritance *inheritance) {
    inheritance->listener = take_descriptor(&text);
    inheritance->database_lock = take_descriptor(&text);
    inheritance->survey = take_descriptor(&text);
    snprintf(origin.path, sizeof origin.path, "%s", text + strspn(text, " "));
    unsetenv(INHERITANCE_VARIABLE);
    reap_children();
}

bool restart_remember(char **arguments, struct inheritance *inheritance, struct error *error) {
    *inheritance = (struct inheritance){-1, -1, -1};
    char *inherited = getenv(INHERITANCE_VARIABLE);
    if (inherited)
        inherit(inherited, inheritance);
    else if (readlink(THIS_BUILD, origin.path, sizeof origin.path - 1) < 0)
        return error_set(error, ERROR_SYSTEM, "cannot read " THIS_BUILD ": %s", strerror(errno));

    origin.arguments = arguments;
    while (environ[origin.variable_count])
        origin.variable_count++;
    origin.environment = calloc(origin.variable_count + 1, sizeof(char *));
    if (!origin.environment)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    memcpy(origin.environment, environ, origin.variable_count * sizeof(char *));
    return true;
}

/* `environment` has room for two more than the original's variables. */
static char **environment_with(const char *setting, char **environment) {
    environment[0] = (char *)setting;
    memcpy(environment + 1, origin.environment, (origin.variable_count + 1) * sizeof(char *));
    return environment;
}

/* Libraries may open files without O_CLOEXEC, and letting go of theirs is the point. */
static void keep_only(const struct inheritance *kept) {
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        bool keep = descriptor <= STDERR_FILENO || descriptor == kept->listener ||
                    descriptor == kept->database_lock || descriptor == kept->survey;
        fcntl(descriptor, F_SETFD, keep ? 0 : FD_CLOEXEC);
    }
    closedir(descriptors);
}

void restart_in_place(const struct inheritance *inheritance, struct error *error) {
    char setting[PATH_MAX + 80], *environment[origin.variable_count + 2];
    snprintf(setting, sizeof setting, INHERITANCE_VARIABLE "=%d %d %d %s", inheritance->listener,
             inheritance->database_lock, inheritance->survey, origin.path);
    environment_with(setting, environment);
    keep_only(inheritance);
    execve(origin.path, origin.arguments, environment);
    log_line("cannot execute %s: %s; going on with the running build", origin.path,
             strerror(errno));
    execve(THIS_BUILD, origin.arguments, environment);
    error_set(error, ERROR_SYSTEM, "cannot restart: %s", strerror(errno));
}

pid_t restart_as_child(const char *setting, int descriptor, struct error *error) {
    char *environment[origin.variable_count + 2];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, descriptor, RESTART_CHILD_DESCRIPTOR);
    pid_t child = 0;
    int failure = posix_spawn(&child, THIS_BUILD, &actions, NULL, origin.arguments,
                              environment_with(setting, environment));
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        error_set(error, ERROR_SYSTEM, "could not start: %s", strerror(failure));
    return failure ? 0 : child;
}
