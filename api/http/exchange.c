#include "api/http/exchange.h"

#include "api/limits.h"
#include "core/json/fields.h"
#include "core/json/json.h"

#include <stdarg.h>

enum {
    SMALL_RESPONSE_BYTES_MAX = 256 << 10
};

void exchange_set_header(struct exchange *exchange, const char *name, const char *format, ...) {
    exchange->header_name = name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(exchange->header_value, sizeof exchange->header_value, format, arguments);
    va_end(arguments);
}

bool exchange_answer(struct exchange *exchange, cJSON *json, struct error *error) {
    bool written = json_write(exchange->out, json);
    fputc('\n', exchange->out);
    return written || error_out_of_memory(error);
}

bool exchange_answer_large(struct exchange *exchange, cJSON *json, struct error *error) {
    if (!exchange_answer(exchange, json, error))
        return false;
    long size_bytes = ftell(exchange->out);
    if (size_bytes <= SMALL_RESPONSE_BYTES_MAX)
        return true;
    exchange->reserved_bytes = size_bytes;
    return atomic_fetch_add(&exchange->service->reserved_bytes, size_bytes) <
               LIMIT_LARGE_RESPONSES_BYTES ||
           error_set(error, ERROR_OVERLOADED,
                     "%d MiB of large responses are still being sent to other clients; try again",
                     LIMIT_LARGE_RESPONSES_BYTES >> 20);
}

static unsigned status_of(enum error_code code) {
    switch (code) {
    case ERROR_MALFORMED:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_UNAUTHORIZED:
        return MHD_HTTP_UNAUTHORIZED;
    case ERROR_FORBIDDEN:
        return MHD_HTTP_FORBIDDEN;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_METHOD:
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    case ERROR_CONFLICT:
        return MHD_HTTP_CONFLICT;
    case ERROR_TOO_LARGE:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case ERROR_OVERLOADED:
        return MHD_HTTP_TOO_MANY_REQUESTS;
    case ERROR_DISK_FULL:
        return MHD_HTTP_INSUFFICIENT_STORAGE;
    case ERROR_DATABASE_MISSING:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    case ERROR_STORAGE:
    case ERROR_SYSTEM:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    default: /* invalid, or one of the reasons why a job cannot run here */
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    }
}

void exchange_refuse(struct exchange *exchange, const struct error *error) {
    exchange->status = status_of(error->code);
    exchange->content_type = "application/problem+json";
    exchange->write_more = NULL;
    if (error->code == ERROR_UNAUTHORIZED)
        exchange_set_header(exchange, "WWW-Authenticate", "Bearer");
    else if (error->code == ERROR_OVERLOADED)
        exchange_set_header(exchange, "Retry-After", "1");
    cJSON *problem = cJSON_CreateObject();
    field_add_text(problem, "type", "about:blank");
    field_add_text(problem, "title", MHD_get_reason_phrase_for(exchange->status));
    field_add_number(problem, "status", exchange->status);
    field_add_text(problem, "code", error_code_name(error->code));
    field_add_text(problem, "detail", error->message);
    rewind(exchange->out);
    exchange_answer(exchange, problem, &(struct error){0});
}
