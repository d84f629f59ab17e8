#include "tests/support/checkups.h"

const cJSON *health_get(const struct daemon *daemon) {
    const cJSON *health = http_get(daemon, "/v1/health")->json;
    ck_assert_ptr_nonnull(health);
    return health;
}

const char *health_line(const struct daemon *daemon) {
    const cJSON *gpu = json_at(health_get(daemon), "gpus.0");
    const char *status = json_text(gpu, "status");
    return json_is_null(gpu, "reason") ? status
                                       : format("%s: %s", status, json_text(gpu, "reason"));
}

const cJSON *health_check_named(const struct daemon *daemon, const char *name) {
    return json_where(json_at(health_get(daemon), "gpus.0.checks"), "name", name);
}

/* A restart in place may close a connection on which no request has arrived yet. */
double hold_take(const struct daemon *daemon, const char *name, const char *body) {
    const struct http_request request = {.method = "PUT",
                                         .path = format("/v1/holds/%s", name),
                                         .body = body,
                                         .token = daemon->token,
                                         .may_fail = true};
    double began = clock_seconds();
    wait_until(http_send(daemon, &request)->status == 200);
    return clock_seconds() - began;
}

void hold_release(const struct daemon *daemon, const char *name) {
    const struct http_request request = {
        .method = "DELETE", .path = format("/v1/holds/%s", name), .token = daemon->token};
    ck_assert_int_eq(http_send(daemon, &request)->status, 204);
}
