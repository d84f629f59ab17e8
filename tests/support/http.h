/* An HTTP client, with a new connection for each request. Any thread may use it. */
#pragma once

#include "tests/support/daemon.h"

#include <cjson/cJSON.h>
#include <curl/curl.h>
#include <stdint.h>

struct http_request {
    const char *method; /* NULL: POST if there is a body, else GET */
    const char *path;
    const char *body;
    size_t body_bytes;          /* 0: up to its NUL */
    const char *token;          /* NULL: none is sent */
    const char *const *headers; /* STRINGS("Host: example.org") */
    const char *certificate;    /* the file to trust, for TLS */
    bool may_fail;              /* otherwise, getting no whole answer fails the test */
};

struct http_response {
    CURLcode failure;
    int status;
    char *headers, *body;
    size_t headers_bytes, body_bytes;
    cJSON *json; /* NULL unless the body is JSON */
};

struct http_response *http_send(const struct daemon *daemon, const struct http_request *request);

/* These send the daemon's token. */
__attribute__((format(printf, 2, 3))) struct http_response *http_get(const struct daemon *daemon,
                                                                     const char *path, ...);
struct http_response *http_post(const struct daemon *daemon, const char *path, const char *body);

/* NULL if it is absent. */
const char *http_header(const struct http_response *response, const char *name);

/* The JSON of a response that must have this status. */
const cJSON *http_expect(const struct http_response *response, int status);

/* Gives back a response's contents early, for long loops. */
void http_release(struct http_response *response);

/* Submits a job that must be accepted, and gives its id. */
int64_t job_submit(const struct daemon *daemon, const char *request);

/* These give the job: as it is now, once it has ended, and submitted and ended. */
const cJSON *job_get(const struct daemon *daemon, int64_t id);
const cJSON *job_wait(const struct daemon *daemon, int64_t id);
const cJSON *job_run(const struct daemon *daemon, const char *request);

const char *job_state(const struct daemon *daemon, int64_t id);
