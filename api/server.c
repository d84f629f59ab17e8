/* Each connection has a thread. So a route is plain blocking code, and one that waits for a job,
 * the disk or a survey holds up no other. */
#include "api/api.h"

#include "api/http/access.h"
#include "api/http/clients.h"
#include "api/limits.h"
#include "api/routes/routes.h"

#include <semaphore.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Many clients read no answer until they have sent all, so this much is read and dropped. */
    DISCARD_BYTES_MAX = 32 * LIMIT_BODY_BYTES,
    STREAM_BLOCK_BYTES = 64 << 10,
    STACK_BYTES = 1 << 20,
};

static const char *const common_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {NULL, NULL},
};

struct api {
    struct service service;
    struct access access;
    struct error refusal; /* of every request, or ERROR_NONE */
    struct clients *clients;
    char *certificate, *key;
    struct MHD_Daemon *server;
    /* Streams may occupy half of the database's readers, so that short reads find one idle. */
    sem_t stream_permits;
};

struct request {
    struct exchange exchange;
    struct api *api;
    bool begun;
    bool is_http_1_0;
    bool ends_at_close; /* the response is a stream without chunks */
    const struct route *route;
    struct error refusal; /* found before the body has all come */
    size_t received_bytes;
    char *answer; /* what `exchange.out` has written */
    size_t answer_bytes, sent_bytes;
};

static void set_state(const struct request *request, enum client_state state) {
    clients_set_state(request->api->clients, request->exchange.connection, state);
}

/* The only callback that sees the target before it is decoded. */
static void *open_request(void *context, const char *target, struct MHD_Connection *connection) {
    struct api *api = context;
    struct request *request = calloc(1, sizeof *request);
    if (!request)
        return NULL;
    request->api = api;
    request->refusal = api->refusal;
    request->exchange = (struct exchange){
        .service = &api->service,
        .connection = connection,
        .status = MHD_HTTP_OK,
        .content_type = "application/json",
        .out = open_memstream(&request->answer, &request->answer_bytes),
    };
    if (request->exchange.out)
        __fsetlocking(request->exchange.out, FSETLOCKING_BYCALLER); /* one thread uses it */
    if (target && strstr(target, "%00"))
        error_set(&request->refusal, ERROR_MALFORMED, "the URL has a NUL (%%00)");
    set_state(request, CLIENT_TALKING);
    return request;
}

static void close_request(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode code) {
    clients_set_state(((struct api *)context)->clients, connection, CLIENT_IDLE);
    struct request *request = *state;
    if (!request)
        return;
    if (request->ends_at_close && code != MHD_REQUEST_TERMINATED_COMPLETED_OK)
        client_reset(connection);
    if (request->exchange.out)
        fclose(request->exchange.out);
    free(request->answer);
    request->exchange.service->reserved_bytes -= request->exchange.reserved_bytes;
    free(request->exchange.body);
    free(request->exchange.state);
    free(request);
    *state = NULL;
}

static bool refill_buffer(struct request *request) {
    struct exchange *exchange = &request->exchange;
    rewind(exchange->out);
    request->sent_bytes = 0;
    while (sem_wait(&request->api->stream_permits) != 0) {
    }
    bool written = exchange->write_more(exchange, &request->refusal);
    sem_post(&request->api->stream_permits);
    return written && fflush(exchange->out) == 0 && !ferror(exchange->out);
}

static ssize_t read_stream(void *context, uint64_t position, char *block, size_t room) {
    (void)position;
    struct request *request = context;
    struct exchange *exchange = &request->exchange;
    set_state(request, CLIENT_TALKING);
    while (request->sent_bytes == request->answer_bytes) {
        if (!exchange->write_more)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (!refill_buffer(request))
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    size_t left = request->answer_bytes - request->sent_bytes, size = left < room ? left : room;
    memcpy(block, request->answer + request->sent_bytes, size);
    request->sent_bytes += size;
    return (ssize_t)size;
}

static struct MHD_Response *create_response(struct request *request) {
    struct exchange *exchange = &request->exchange;
    if (exchange->write_more)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                 request, NULL);
    return MHD_create_response_from_buffer(request->answer_bytes, request->answer,
                                           MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result send_answer(struct request *request) {
    struct exchange *exchange = &request->exchange;
    if (fflush(exchange->out) != 0 || ferror(exchange->out))
        return MHD_NO;
    request->ends_at_close = request->is_http_1_0 && exchange->write_more;
    struct MHD_Response *response = create_response(request);
    if (!response)
        return MHD_NO;
    for (size_t i = 0; common_headers[i][0]; i++)
        MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    if (exchange->status != MHD_HTTP_NO_CONTENT)
        MHD_add_response_header(response, "Content-Type", exchange->content_type);
    if (exchange->header_name)
        MHD_add_response_header(response, exchange->header_name, exchange->header_value);
    if (waiters_dismissed(&exchange->service->waiters))
        MHD_add_response_header(response, "Connection", "close");
    enum MHD_Result queued = MHD_queue_response(exchange->connection, exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}

static bool is_refused(const struct request *request) {
    return request->refusal.code != ERROR_NONE;
}

static enum MHD_Result answer(struct request *request) {
    set_state(request, CLIENT_SERVED);
    if (is_refused(request) || !route_run(request->route, &request->exchange, &request->refusal))
        exchange_refuse(&request->exchange, &request->refusal);
    set_state(request, CLIENT_TALKING);
    return send_answer(request);
}

static void limit_body(struct request *request, size_t size_bytes) {
    if (!is_refused(request) && size_bytes > LIMIT_BODY_BYTES)
        error_set(&request->refusal, ERROR_TOO_LARGE, "the body is past the limit of %d bytes",
                  LIMIT_BODY_BYTES);
}

/* An answer at this point closes the connection, so it is put off unless that spares an upload. */
static enum MHD_Result begin(struct request *request, const char *method) {
    struct MHD_Connection *connection = request->exchange.connection;
    request->begun = true;
    if (!is_refused(request))
        request->route = route_find(&request->exchange, method, &request->refusal);
    if (request->route)
        access_check(&request->api->access, connection, request->route->right, &request->refusal);
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    size_t announced_bytes = length ? strtoull(length, NULL, 10) : 0;
    limit_body(request, announced_bytes);
    bool asks_first = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Expect") != NULL;
    return is_refused(request) && (asks_first || announced_bytes > DISCARD_BYTES_MAX)
               ? answer(request)
               : MHD_YES;
}

static enum MHD_Result receive(struct request *request, const char *bytes, size_t size_bytes) {
    struct exchange *exchange = &request->exchange;
    request->received_bytes += size_bytes;
    limit_body(request, request->received_bytes);
    if (is_refused(request) || request->route->right < RIGHT_WRITE)
        return request->received_bytes <= DISCARD_BYTES_MAX ? MHD_YES : MHD_NO;
    char *body = realloc(exchange->body, request->received_bytes);
    if (!body)
        return MHD_NO;
    memcpy(body + exchange->body_bytes, bytes, size_bytes);
    exchange->body = body;
    exchange->body_bytes = request->received_bytes;
    return MHD_YES;
}

/* Called once with the headers, once for each piece of the body, and once more at its end. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **state) {
    (void)context, (void)connection;
    struct request *request = *state;
    if (!request || !request->exchange.out)
        return MHD_NO;
    request->exchange.path = path;
    request->is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
    if (!request->begun)
        return begin(request, method);
    size_t size_bytes = *upload_bytes;
    *upload_bytes = 0;
    return size_bytes > 0 ? receive(request, upload, size_bytes) : answer(request);
}

static bool load_tls(struct api *api, const struct api_options *options, struct error *error) {
    if (options->tls_cert_file) {
        api->certificate = access_read_file("TLS certificate", options->tls_cert_file, error);
        api->key =
            api->certificate ? access_read_file("TLS key", options->tls_key_file, error) : NULL;
        return api->key != NULL;
    }
    struct sockaddr_storage address = {0};
    getsockname(options->listen_socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return options->allow_plain_http || access_is_loopback((struct sockaddr *)&address) ||
           error_set(error, ERROR_INVALID,
                     "an address other than loopback needs --tls-cert and --tls-key, or "
                     "--allow-plain-http to let tokens cross the network unencrypted");
}

static bool start_server(struct api *api, const struct api_options *options, struct error *error) {
    struct MHD_OptionItem tls[] = {
        {api->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, api->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, api->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_NO_LISTEN_SOCKET | (api->key ? MHD_USE_TLS : 0);
    /* Its own count of connections lags behind ours, which is the one that binds. */
    // clang-format off
    api->server = MHD_start_daemon(flags, 0, NULL, NULL, handle, NULL,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_URI_LOG_CALLBACK, open_request, api,
        MHD_OPTION_NOTIFY_COMPLETED, close_request, api,
        MHD_OPTION_NOTIFY_CONNECTION, clients_notice, api->clients,
        MHD_OPTION_CONNECTION_LIMIT, 2U * LIMIT_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)LIMIT_IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_END);
    // clang-format on
    if (api->server)
        return clients_accept(api->clients, options->listen_socket, api->server, error);
    if (!api->key)
        return error_set(error, ERROR_SYSTEM, "cannot start the HTTP server");
    return error_set(error, ERROR_INVALID,
                     "cannot start TLS: %s must be a PEM certificate, and %s its key, with no "
                     "passphrase",
                     options->tls_cert_file, options->tls_key_file);
}

struct api *api_start(const struct api_options *options, struct error *error) {
    struct api *api = calloc(1, sizeof *api);
    if (!api) {
        error_out_of_memory(error);
        return NULL;
    }
    api->refusal = options->refusal;
    api->service.storage = options->storage;
    api->service.hooks = options->hooks;
    api->service.health_max_age_seconds = options->health_max_age_seconds;
    pthread_mutex_init(&api->service.waiters.lock, NULL);
    sem_init(&api->stream_permits, 0, STORAGE_READER_COUNT / 2);
    api->service.connection_limit = options->connection_limit;
    api->service.waiters.limit = options->connection_limit * LIMIT_WAITERS / LIMIT_CONNECTIONS;
    api->clients = clients_create(options->connection_limit);
    if ((api->clients || error_out_of_memory(error)) && load_tls(api, options, error) &&
        (api->refusal.code != ERROR_NONE || access_load(&api->access, options, error)) &&
        start_server(api, options, error))
        return api;
    api_stop(api);
    return NULL;
}

void api_job_changed(struct api *api, int64_t id) {
    waiters_wake(&api->service.waiters, id);
}

void api_drain(struct api *api) {
    if (!api->server)
        return;
    waiters_dismiss(&api->service.waiters);
    clients_drain(api->clients);
    MHD_stop_daemon(api->server);
    api->server = NULL;
}

void api_stop(struct api *api) {
    if (!api)
        return;
    api_drain(api);
    clients_destroy(api->clients);
    pthread_mutex_destroy(&api->service.waiters.lock);
    sem_destroy(&api->stream_permits);
    free(api->certificate);
    free(api->key);
    free(api);
}
