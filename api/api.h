/* The HTTP server. It runs on threads of its own, which inherit the caller's signal mask. */
#pragma once

#include "kernels/survey.h"
#include "storage/storage.h"

/* What the server needs from the daemon. Its threads call these, several at once. */
struct api_hooks {
    void *context;
    /* Copies the latest survey. It must not wait. */
    void (*copy_survey)(void *context, struct survey *survey);
    /* Surveys again if no job is running, and returns once that is done or given up. Called before
     * a submission is refused for something unavailable. Reads go on meanwhile. */
    void (*survey_again)(void *context);
    void (*job_queued)(void *context);
    /* Asks that this job stop, and does not wait. queue_claim() has handed it out, perhaps only an
     * instant ago, and it may have ended since. */
    void (*cancel_job)(void *context, int64_t id);
    /* A hold has been stored. It must not wait. */
    void (*holds_changed)(void *context);
    /* Whether the daemon has a context on this GPU, or may be making one. It is asked after a hold
     * is stored, so the worker must make it true before it asks holds_find(). It must not wait. */
    bool (*uses_gpu)(void *context, const char *uuid);
};

/* The strings need only last through api_start(). */
struct api_options {
    int listen_socket;    /* bound and listening; it is made non-blocking, and is never closed */
    int connection_limit; /* from api_get_connection_limit() */
    struct storage *storage;
    struct api_hooks hooks;
    const char *token_file;                         /* each token file that is missing is created */
    const char *read_token_file, *admin_token_file; /* or NULL */
    bool require_token;
    const char *tls_cert_file, *tls_key_file; /* both or neither */
    bool allow_plain_http;                    /* else an address other than loopback needs TLS */
    double health_max_age_seconds;            /* an older verdict is served as unknown */
    /* Unless it is ERROR_NONE, every request gets this error, and neither the storage, the hooks
     * nor the token files are used. */
    struct error refusal;
};

/* The connections that fit under `file_limit` open files, beside the daemon's other descriptors.
 * Fails if there are too few to serve. */
bool api_get_connection_limit(uint64_t file_limit, int *connection_limit, struct error *error);

struct api;

struct api *api_start(const struct api_options *options, struct error *error);

/* Tells those who wait for a job that it has changed. Any thread may call it, until api_stop(). */
void api_job_changed(struct api *api, int64_t id);

/* Stops accepting, answers the requests in flight (waiters at once) with `Connection: close`, and
 * closes idle connections. New connections stay in the socket's backlog. It takes milliseconds,
 * or a few seconds if a client is slow. Hooks may be called until it returns. */
void api_drain(struct api *api);

/* Drains, if that has not been done, and frees everything. Takes NULL. */
void api_stop(struct api *api);
