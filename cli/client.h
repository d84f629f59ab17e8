/* Talks to the daemon. Once it has been reached, a lost connection or a busy daemon is tried again
 * for a minute, or until the timeout; every POST carries an idempotency key, so no job runs twice.
 * Failures are ERROR_UNAVAILABLE if it cannot be reached, and ERROR_INVALID otherwise. */
#pragma once

#include "cli/options.h"

#include <cjson/cJSON.h>
#include <curl/curl.h>

struct client {
    CURL *curl;
    const char *url;              /* with no slash at the end */
    const char *token_file;       /* NULL if none is known */
    const char *spare_token_file; /* to try if that one is refused */
    const char *loopback_port;    /* NULL if the daemon is on another host */
    bool token_needed;            /* false while open reads have served */
    bool reached;
    bool one_of_many;       /* it has a thread of its own, and leaves the terminal alone */
    double timeout_seconds; /* for each answer, with its retries; 0: none */
    char trouble[CURL_ERROR_SIZE];
    struct answer *answers;
};

struct answer {
    struct answer *earlier;
    char *body;
    size_t size_bytes;
    cJSON *json;
};

bool client_open(struct client *client, const struct options *options, struct error *error);
/* Sets a timeout, unless --timeout has. */
void client_hurry(struct client *client);
void client_close(struct client *client);

/* NULL on failure. An answer lasts until it is forgotten or the client is closed. */
const struct answer *client_get(struct client *client, const char *path, struct error *error);
const struct answer *client_post(struct client *client, const char *path, const char *body,
                                 size_t size_bytes, struct error *error);
const struct answer *client_put(struct client *client, const char *path, const char *body,
                                struct error *error);
bool client_delete(struct client *client, const char *path, struct error *error);
/* The stored verdicts, whose `status` is one of the four. */
const struct answer *client_health(struct client *client, struct error *error);
void client_forget_last_answer(struct client *client);

/* Copies a list to standard output as CSV. `path` has a query already. */
bool client_print_csv(struct client *client, const char *path, struct error *error);
