/* Executing this program again, as it was first started: in place, or as a child. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* The descriptors that a process leaves to the one that replaces it. Each is -1 at a fresh start.
 */
struct inheritance {
    int listener, database_lock, survey;
};

/* Before anything changes the environment. `arguments` must last. */
bool restart_remember(char **arguments, struct inheritance *inheritance, struct error *error);

/* Executes the path that the program had at its fresh start, which by now may hold a newer build.
 * Failing that, it executes this build. It returns only if both fail. */
void restart_in_place(const struct inheritance *inheritance, struct error *error);

enum {
    RESTART_CHILD_DESCRIPTOR = 3
};

/* Starts this very build, with "NAME=value" added to its environment, and `descriptor` as its
 * RESTART_CHILD_DESCRIPTOR. Gives 0 on failure. Any thread may call it. */
pid_t restart_as_child(const char *setting, int descriptor, struct error *error);
