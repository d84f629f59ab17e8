/* Where a daemon that runs on its defaults listens and keeps its files, so that clients find it. */
#pragma once

#include "common/error.h"

#include <limits.h>

#define DEFAULT_ADDRESS "127.0.0.1:8750"
#define DATABASE_FILE_NAME "gpubench.db"
#define TOKEN_FILE_NAME "token"

/* The path of a file in the state directory: $STATE_DIRECTORY, which systemd sets, or else
 * $XDG_STATE_HOME/gpubench, or else ~/.local/state/gpubench. It creates nothing. */
bool paths_state_file(const char *name, char path[PATH_MAX], struct error *error);
