/* How a test steers the variants and stand-ins inside its daemon: by files in the daemon's
 * directory, which are read at each use. It is all inline, since the stand-in libraries share it.
 */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline const char *steering_directory(void) {
    const char *directory = getenv("GPUBENCH_TEST_DIRECTORY");
    return directory ? directory : ".";
}

static inline int steering_open(const char *name, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", steering_directory(), name);
    return open(path, flags, 0600);
}

/* The number in that file, or `preset` if there is no such file. */
static inline double steering_number(const char *name, double preset) {
    int file = steering_open(name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return preset;
    char text[32] = "";
    ssize_t count = read(file, text, sizeof text - 1);
    close(file);
    return count > 0 ? strtod(text, NULL) : preset;
}

static inline bool steering_on(const char *name) {
    return steering_number(name, 0) != 0;
}

/* Leaves a file for the test to find. */
static inline void steering_mark(const char *name) {
    int file = steering_open(name, O_WRONLY | O_CREAT | O_CLOEXEC);
    if (file >= 0)
        close(file);
}
