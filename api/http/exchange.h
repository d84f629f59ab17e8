/* One request and its answer, as a route sees them. All of it is on the connection's own thread,
 * so a route may block. */
#pragma once

#include "api/api.h"
#include "api/http/waiters.h"

#include <cjson/cJSON.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>

/* What all routes share. */
struct service {
    struct storage *storage;
    struct api_hooks hooks;
    double health_max_age_seconds;
    int connection_limit;
    struct waiters waiters;
    atomic_long reserved_bytes; /* the sum over the exchanges */
};

struct exchange {
    struct service *service;
    struct MHD_Connection *connection;
    const char *path;
    char segment[256]; /* what the `*` of its route stands for */
    char *body;
    size_t body_bytes;

    unsigned status;          /* 200 unless set */
    const char *content_type; /* JSON unless set */
    const char *header_name;  /* one more header, or NULL */
    char header_value[64];
    FILE *out;           /* the answer's body */
    long reserved_bytes; /* the size of a large body, from exchange_answer_large() */
    /* While set, it is called to write more each time that `out` has been sent. */
    bool (*write_more)(struct exchange *exchange, struct error *error);
    void *state; /* freed with the exchange */
};

__attribute__((format(printf, 3, 4))) void
exchange_set_header(struct exchange *exchange, const char *name, const char *format, ...);

/* Writes `json` as the whole body, and deletes it. NULL is taken for a lack of memory. */
bool exchange_answer(struct exchange *exchange, cJSON *json, struct error *error);

/* The same for JSON that can be large and cannot be streamed. Slow clients keep such bodies in
 * memory, so it fails with ERROR_OVERLOADED while LIMIT_LARGE_RESPONSES_BYTES of them are unsent.
 */
bool exchange_answer_large(struct exchange *exchange, cJSON *json, struct error *error);

/* Replaces the answer with an RFC 9457 problem. */
void exchange_refuse(struct exchange *exchange, const struct error *error);
