#include "cli/client.h"

#include "cli/field.h"
#include "cli/text.h"
#include "cli/token.h"
#include "cli/verdict.h"
#include "common/clock.h"
#include "common/paths.h"
#include "common/version.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define DEFAULT_URL "http://" DEFAULT_ADDRESS
#define DEFAULT_PORT strchr(DEFAULT_ADDRESS, ':')

enum {
    RETRY_SECONDS = 60,
    QUIET_RETRY_SECONDS = 2,
    CONNECT_SECONDS = 10,
    SILENCE_SECONDS = 60,
    HURRIED_SECONDS = 5,
    TIMEOUT_SECONDS_MAX = 3600,
};

struct exchange {
    struct client *client;
    const char *path;
    const char *method; /* NULL: GET, or POST if there is a body */
    const char *body;
    size_t body_bytes;
    const char *key_header;
    bool to_output;   /* a good answer is printed as it comes */
    bool for_verdict; /* which comes with 503 unless it is good */

    struct answer *answer;
    double deadline;
    FILE *buffer;
    bool printed;
    CURLcode failure;
    long status;
};

static const char *url_part(CURLU *url, CURLUPart which) {
    char *part = NULL;
    const char *copy = curl_url_get(url, which, &part, 0) ? "" : text_format("%s", part);
    curl_free(part);
    return copy;
}

static bool is_loopback(const char *host) {
    return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
           strncmp(host, "127.", strlen("127.")) == 0;
}

/* Takes an address as it stands in a browser, or with no scheme, or as a host alone. */
static bool set_url(struct client *client, const char *given, struct error *error) {
    CURLU *url = curl_url();
    const char *whole = strstr(given, "://") ? given : text_format("http://%s", given);
    bool parsed = curl_url_set(url, CURLUPART_URL, whole, 0) == CURLUE_OK;
    if (whole != given && !*url_part(url, CURLUPART_PORT))
        curl_url_set(url, CURLUPART_PORT, DEFAULT_PORT + 1, 0);
    curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    curl_url_set(url, CURLUPART_QUERY, NULL, 0);
    const char *scheme = url_part(url, CURLUPART_SCHEME), *host = url_part(url, CURLUPART_HOST);
    const char *root = url_part(url, CURLUPART_URL), *port = url_part(url, CURLUPART_PORT);
    curl_url_cleanup(url);
    if (!parsed || !(text_equal(scheme, "http") || text_equal(scheme, "https")))
        return error_set(error, ERROR_INVALID, "\"%s\" is not an address such as " DEFAULT_URL,
                         given);
    const char *slash = strrchr(root, '/');
    client->url = slash && !slash[1] ? text_format("%.*s", (int)(slash - root), root) : root;
    if (is_loopback(host)) {
        client->loopback_port = *port ? port : NULL;
        /* A proxy has a loopback of its own, and must not see the token. */
        curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
    }
    return true;
}

/* The local daemon's token goes to no other address. That daemon is the user's or the system's. */
static void find_token_files(struct client *client) {
    if (!text_equal(client->url, DEFAULT_URL) &&
        !text_equal(client->url, text_format("http://localhost%s", DEFAULT_PORT)))
        return;
    char path[PATH_MAX];
    if (paths_state_file(TOKEN_FILE_NAME, path, &(struct error){0}))
        client->token_file = text_format("%s", path);
    if (access(SERVICE_STATE_DIRECTORY, F_OK) != 0)
        return;
    bool has_own = client->token_file && access(client->token_file, F_OK) == 0;
    *(has_own ? &client->spare_token_file : &client->token_file) =
        access(SERVICE_ADMIN_TOKEN_FILE, R_OK) == 0 ? SERVICE_ADMIN_TOKEN_FILE : SERVICE_TOKEN_FILE;
}

static bool set_timeout(struct client *client, const char *given, struct error *error) {
    char *unit = NULL;
    client->timeout_seconds = strtod(given, &unit);
    return ((!*unit || text_equal(unit, "s")) && client->timeout_seconds >= 1 &&
            client->timeout_seconds <= TIMEOUT_SECONDS_MAX) ||
           error_set(error, ERROR_INVALID, "--timeout takes 1 to %d seconds, not \"%s\"",
                     TIMEOUT_SECONDS_MAX, given);
}

bool client_open(struct client *client, const struct options *options, struct error *error) {
    const char *url = options->values[OPTION_URL], *token_file = options->values[OPTION_TOKEN_FILE];
    client->curl = curl_easy_init();
    if (!client->curl)
        return error_set(error, ERROR_SYSTEM, "libcurl could not start");
    if (!set_url(client, url ? url : DEFAULT_URL, error))
        return false;
    const char *timeout = options->values[OPTION_TIMEOUT];
    if (timeout && !set_timeout(client, timeout, error))
        return false;
    client->token_file = token_file;
    client->token_needed = token_file != NULL;
    if (!token_file)
        find_token_files(client);

    curl_easy_setopt(client->curl, CURLOPT_USERAGENT, "gpubench/" GPUBENCH_VERSION);
    curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, client->trouble);
    curl_easy_setopt(client->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(client->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(client->curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise a timeout still waits for the name's look-up to end. */
    curl_easy_setopt(client->curl, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (options->values[OPTION_CACERT])
        curl_easy_setopt(client->curl, CURLOPT_CAINFO, options->values[OPTION_CACERT]);
    return true;
}

void client_hurry(struct client *client) {
    if (client->timeout_seconds == 0)
        client->timeout_seconds = HURRIED_SECONDS;
}

void client_forget_last_answer(struct client *client) {
    struct answer *answer = client->answers;
    client->answers = answer->earlier;
    cJSON_Delete(answer->json);
    free(answer->body);
}

void client_close(struct client *client) {
    while (client->answers)
        client_forget_last_answer(client);
    curl_easy_cleanup(client->curl);
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    struct exchange *exchange = context;
    curl_easy_getinfo(exchange->client->curl, CURLINFO_RESPONSE_CODE, &exchange->status);
    exchange->printed = exchange->to_output && exchange->status == 200;
    return fwrite(bytes, size, count, exchange->printed ? stdout : exchange->buffer);
}

static void perform(struct exchange *exchange, const struct curl_slist *headers) {
    struct client *client = exchange->client;
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, text_format("%s%s", client->url, exchange->path));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, exchange->method);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, (long)client->one_of_many);
    if (client->timeout_seconds > 0)
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                         lround(fmax(1, 1e3 * (exchange->deadline - clock_seconds()))));
    if (exchange->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)exchange->body_bytes);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, exchange->body);
    } else {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }
    client->trouble[0] = '\0';
    exchange->failure = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &exchange->status);
    long sent_bytes = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    client->reached = client->reached || sent_bytes > 0;
}

/* Fails only if the request could not be made; how it went is in `exchange`. */
static bool attempt(struct exchange *exchange, struct error *error) {
    struct client *client = exchange->client;
    const char *authorization = NULL;
    if (client->token_file && client->token_needed &&
        !(authorization = token_header(client->token_file, error)))
        return false;
    struct answer *answer = text_keep(calloc(1, sizeof *answer));
    exchange->buffer = open_memstream(&answer->body, &answer->size_bytes);
    if (!exchange->buffer) {
        error_set(error, ERROR_SYSTEM, "out of memory");
        return false;
    }

    struct curl_slist *headers = authorization ? curl_slist_append(NULL, authorization) : NULL;
    if (exchange->body)
        headers = curl_slist_append(headers, "Content-Type: application/json");
    if (exchange->key_header)
        headers = curl_slist_append(headers, exchange->key_header);
    perform(exchange, headers);
    curl_slist_free_all(headers);
    fclose(exchange->buffer);

    answer->json = cJSON_Parse(answer->body);
    answer->earlier = client->answers;
    exchange->answer = client->answers = answer;
    return true;
}

static bool succeeded(const struct exchange *exchange) {
    if (exchange->for_verdict)
        return !exchange->failure && verdict_is_in(exchange->answer->json);
    return !exchange->failure && exchange->status / 100 == 2;
}

static bool may_pass(const struct exchange *exchange) {
    if (exchange->printed || !exchange->client->reached || succeeded(exchange))
        return false;
    if (field_is(exchange->answer->json, "code", error_code_name(ERROR_DATABASE_MISSING)))
        return false;
    return exchange->failure || exchange->status == 429 ||
           (exchange->status >= 502 && exchange->status <= 504);
}

static const char *cause(const struct exchange *exchange) {
    if (exchange->failure == CURLE_COULDNT_CONNECT)
        return "nothing listens there";
    if (exchange->failure == CURLE_OPERATION_TIMEDOUT && clock_seconds() + 0.1 > exchange->deadline)
        return text_format("silent for %g s", exchange->client->timeout_seconds);
    if (exchange->failure)
        return *exchange->client->trouble ? text_clean(exchange->client->trouble, "")
                                          : curl_easy_strerror(exchange->failure);
    const char *detail = field_text(exchange->answer->json, "detail");
    return *detail ? detail : text_format("HTTP %ld, and not from gpubenchd", exchange->status);
}

static bool report_unreachable(const struct exchange *exchange, struct error *error) {
    const struct client *client = exchange->client;
    if (exchange->failure == CURLE_COULDNT_CONNECT && !client->reached)
        return error_set(error, ERROR_UNAVAILABLE,
                         "no daemon answers at %s\n"
                         "Start one with:   gpubenchd &\n"
                         "Or name another:  gpubench --url http://HOST:PORT ...",
                         client->url);
    bool untrusted = exchange->failure == CURLE_PEER_FAILED_VERIFICATION ||
                     exchange->failure == CURLE_SSL_CACERT_BADFILE;
    return error_set(error, ERROR_UNAVAILABLE, "no answer from %s: %s%s", client->url,
                     cause(exchange),
                     untrusted ? "\nName the certificate to trust with --cacert." : "");
}

static bool judge(const struct exchange *exchange, struct error *error) {
    const struct client *client = exchange->client;
    if (exchange->failure == CURLE_WRITE_ERROR)
        return error_set(error, ERROR_SYSTEM, "cannot write the output");
    if (succeeded(exchange))
        return true;
    if (exchange->printed)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the output is incomplete: the transfer from %s failed (%s)\n"
                         "The daemon may have pruned some of the rows, or stopped. Try again.",
                         client->url, cause(exchange));
    if (exchange->failure || !exchange->answer->json)
        return report_unreachable(exchange, error);
    if (exchange->status == 401)
        return error_set(
            error, ERROR_INVALID, "%s %s\nName the daemon's with --token-file.", client->url,
            client->token_file ? text_format("does not accept the token in %s", client->token_file)
                               : "needs a token");
    return error_set(error, ERROR_INVALID, "%s", cause(exchange));
}

/* After a 401: whether there is a token that has not been tried. */
static bool take_next_token(struct client *client) {
    if (client->token_needed) {
        if (!client->spare_token_file)
            return false;
        client->token_file = client->spare_token_file;
        client->spare_token_file = NULL;
    }
    client->token_needed = true;
    return client->token_file != NULL;
}

static bool complete(struct exchange *exchange, struct error *error) {
    struct client *client = exchange->client;
    double first_failure = NAN, pause = 0.05;
    bool timed = client->timeout_seconds > 0;
    exchange->deadline = timed ? clock_seconds() + client->timeout_seconds : INFINITY;
    for (bool announced = timed; attempt(exchange, error); client_forget_last_answer(client)) {
        if (exchange->status == 401 && take_next_token(client))
            continue;
        first_failure = fmin(first_failure, clock_seconds());
        double waited = clock_seconds() - first_failure;
        curl_off_t asked_seconds = 0;
        curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &asked_seconds);
        double rest = fmax(pause, fmin((double)asked_seconds, RETRY_SECONDS - waited));
        if (!may_pass(exchange) || waited > RETRY_SECONDS ||
            clock_seconds() + rest >= exchange->deadline)
            return judge(exchange, error);
        if (!announced && (waited > QUIET_RETRY_SECONDS || exchange->status == 429)) {
            fprintf(stderr, "%sgpubench: %s: %s; trying again for a minute\n",
                    output_is_terminal(STDERR_FILENO) ? OUTPUT_ERASE_LINE : "", client->url,
                    cause(exchange));
            announced = true;
        }
        clock_sleep(rest);
        pause = fmin(2 * pause, 1);
    }
    return false;
}

static const struct answer *fetch_json(struct exchange *exchange, struct error *error) {
    if (!complete(exchange, error))
        return NULL;
    if (cJSON_IsObject(exchange->answer->json))
        return exchange->answer;
    report_unreachable(exchange, error);
    return NULL;
}

const struct answer *client_get(struct client *client, const char *path, struct error *error) {
    return fetch_json(&(struct exchange){.client = client, .path = path}, error);
}

const struct answer *client_post(struct client *client, const char *path, const char *body,
                                 size_t size_bytes, struct error *error) {
    uint64_t key[2];
    if (getentropy(key, sizeof key) != 0) {
        error_set(error, ERROR_SYSTEM, "no random bytes: %s", strerror(errno));
        return NULL;
    }
    struct exchange exchange = {
        .client = client,
        .path = path,
        .body = body,
        .body_bytes = size_bytes,
        .key_header = text_format("Idempotency-Key: %016" PRIx64 "%016" PRIx64, key[0], key[1]),
    };
    /* A large body is then sent once. Before that, a missing daemon explains a missing token. */
    client->token_needed = client->token_needed || client->reached;
    return fetch_json(&exchange, error);
}

const struct answer *client_put(struct client *client, const char *path, const char *body,
                                struct error *error) {
    struct exchange exchange = {
        .client = client, .method = "PUT", .path = path, .body = body, .body_bytes = strlen(body)};
    return fetch_json(&exchange, error);
}

bool client_delete(struct client *client, const char *path, struct error *error) {
    return complete(&(struct exchange){.client = client, .method = "DELETE", .path = path}, error);
}

const struct answer *client_health(struct client *client, struct error *error) {
    struct exchange exchange = {.client = client, .path = "/v1/health", .for_verdict = true};
    return fetch_json(&exchange, error);
}

bool client_print_csv(struct client *client, const char *path, struct error *error) {
    struct exchange exchange = {
        .client = client,
        .path = text_format("%s&format=csv", path),
        .to_output = !isatty(STDOUT_FILENO),
    };
    if (!complete(&exchange, error))
        return false;
    output_answer(exchange.answer->body);
    return true;
}
