#include "tests/support/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct curl_slist *request_headers(const struct http_request *request) {
    struct curl_slist *list = NULL;
    if (request->token)
        list = curl_slist_append(list, format("Authorization: Bearer %s", request->token));
    for (const char *const *header = request->headers; header && *header; header++)
        list = curl_slist_append(list, *header);
    return list;
}

static CURL *create_transfer(const char *url, const struct http_request *request) {
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, 90L);
    curl_easy_setopt(curl, CURLOPT_CAINFO, request->certificate);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->method && strcmp(request->method, "HEAD") == 0)
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    if (request->body) {
        size_t size_bytes = request->body_bytes ? request->body_bytes : strlen(request->body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)size_bytes);
    }
    return curl;
}

struct http_response *http_send(const struct daemon *daemon, const struct http_request *request) {
    struct http_response *response = scratch_keep(calloc(1, sizeof *response));
    FILE *headers = open_memstream(&response->headers, &response->headers_bytes);
    FILE *body = open_memstream(&response->body, &response->body_bytes);
    struct curl_slist *sent_headers = request_headers(request);
    CURL *curl = create_transfer(format("%s%s", daemon->url, request->path), request);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, sent_headers);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);

    response->failure = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    response->status = (int)status;

    curl_easy_cleanup(curl);
    curl_slist_free_all(sent_headers);
    fclose(headers);
    fclose(body);
    if (response->failure && !request->may_fail)
        ck_abort_msg("%.200s: %s", request->path, curl_easy_strerror(response->failure));
    response->json = cJSON_ParseWithOpts(response->body, NULL, true);
    return response;
}

struct http_response *http_get(const struct daemon *daemon, const char *path, ...) {
    va_list arguments;
    va_start(arguments, path);
    struct http_request request = {.path = format_list(path, arguments), .token = daemon->token};
    va_end(arguments);
    return http_send(daemon, &request);
}

struct http_response *http_post(const struct daemon *daemon, const char *path, const char *body) {
    return http_send(daemon, &(struct http_request){
                                 .path = path, .body = body ? body : "", .token = daemon->token});
}

const char *http_header(const struct http_response *response, const char *name) {
    const char *start = format("\r\n%s: ", name);
    const char *line = strcasestr(response->headers, start);
    if (!line)
        return NULL;
    const char *value = line + strlen(start);
    return format("%.*s", (int)strcspn(value, "\r"), value);
}

const cJSON *http_expect(const struct http_response *response, int status) {
    ck_assert_msg(response->status == status && response->json,
                  "wanted %d and JSON, got %d: %.1500s", status, response->status, response->body);
    return response->json;
}

void http_release(struct http_response *response) {
    free(response->headers);
    free(response->body);
    cJSON_Delete(response->json);
    *response = (struct http_response){0};
}

int64_t job_submit(const struct daemon *daemon, const char *request) {
    struct http_response *response = http_post(daemon, "/v1/jobs", request);
    int64_t id = json_integer(http_expect(response, response->status == 200 ? 200 : 202), "id");
    http_release(response);
    return id;
}

const cJSON *job_get(const struct daemon *daemon, int64_t id) {
    return http_expect(http_get(daemon, "/v1/jobs/%" PRId64, id), 200);
}

const cJSON *job_wait(const struct daemon *daemon, int64_t id) {
    for (;;) {
        struct http_response *response = http_get(daemon, "/v1/jobs/%" PRId64 "?wait=60", id);
        const char *state = json_text(response->json, "state");
        if (strcmp(state, "queued") != 0 && strcmp(state, "running") != 0)
            return response->json;
        http_release(response);
    }
}

const cJSON *job_run(const struct daemon *daemon, const char *request) {
    return job_wait(daemon, job_submit(daemon, request));
}

const char *job_state(const struct daemon *daemon, int64_t id) {
    return json_text(job_get(daemon, id), "state");
}
