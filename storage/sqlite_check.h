/* The requirements on the SQLite library, which can differ from the one of the build. */
#pragma once

#include "common/error.h"

/* Fails with ERROR_STORAGE if the loaded library is too old or has no JSON functions. It opens no
 * file. It initializes SQLite, so any sqlite3_config() call must come first. */
bool sqlite_check_library(struct error *error);
