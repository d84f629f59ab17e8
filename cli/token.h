/* Token files. */
#pragma once

#include "common/error.h"

#define SERVICE_STATE_DIRECTORY "/var/lib/gpubench"
#define SERVICE_TOKEN_FILE SERVICE_STATE_DIRECTORY "/token"
#define SERVICE_ADMIN_TOKEN_FILE SERVICE_STATE_DIRECTORY "/admin-token"

/* The Authorization header, or NULL. A file is read once only, since it may be a pipe. Any thread
 * may call this. */
const char *token_header(const char *path, struct error *error);
