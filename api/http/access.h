/* Who may do what. Once loaded it never changes, so any thread may check a request. */
#pragma once

#include "api/api.h"

#include <microhttpd.h>

/* Each includes those above it. */
enum right {
    RIGHT_NONE,
    RIGHT_READ,
    RIGHT_WRITE,
    RIGHT_ADMIN,
    RIGHT_COUNT,
};

enum {
    TOKEN_BYTES_MAX = 256
};

struct access {
    char tokens[RIGHT_COUNT][TOKEN_BYTES_MAX + 1]; /* padded with NULs; empty: there is none */
    bool require_token;
};

/* Reads the token files, creating those that are missing. */
bool access_load(struct access *access, const struct api_options *options, struct error *error);

/* Fails with ERROR_UNAUTHORIZED or ERROR_FORBIDDEN. */
bool access_check(const struct access *access, struct MHD_Connection *connection, enum right needed,
                  struct error *error);

bool access_is_loopback(const struct sockaddr *address);

/* A small text file's contents, which the caller frees. `kind` names it in a message. */
char *access_read_file(const char *kind, const char *path, struct error *error);
