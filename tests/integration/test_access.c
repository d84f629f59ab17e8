/* Tokens, the Host check and TLS. */
#include "api/http/access.h"
#include "common/array.h"
#include "tests/support/inspect.h"

#include <netdb.h>
#include <sys/stat.h>

static int status_with(const struct daemon *daemon, const char *method, const char *path,
                       const char *token) {
    const char *body = strcmp(method, "POST") == 0 ? QUICK_JOB : NULL;
    return http_send(daemon, &(struct http_request){method, path, body, .token = token})->status;
}

START_TEST(a_change_needs_the_whole_token) {
    struct daemon *daemon = daemon_start(NULL);
    struct stat file;
    ck_assert_int_eq(stat(daemon->token_file, &file), 0);
    ck_assert_uint_eq(file.st_mode & 0777, 0600);
    ck_assert_uint_ge(strlen(daemon->token), 32);
    ck_assert_str_ne(daemon->token, daemon_start(NULL)->token);
    const char *const wrong[] = {NULL, "", format("%.47s", daemon->token),
                                 format("%s0", daemon->token), format("%0999d", 0)};
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++) {
        struct http_response *response = http_send(
            daemon,
            &(struct http_request){.path = "/v1/jobs", .body = QUICK_JOB, .token = wrong[i]});
        assert_contains(json_text(http_expect(response, 401), "detail"), "Bearer TOKEN");
        ck_assert_str_eq(http_header(response, "WWW-Authenticate"), "Bearer");
        ck_assert_int_eq(status_with(daemon, "POST", "/v1/jobs/1/cancel", wrong[i]), 401);
        ck_assert_int_eq(status_with(daemon, "DELETE", "/v1/devices/GPU-0", wrong[i]), 401);
    }
    ck_assert_int_eq(json_integer(job_run(daemon, QUICK_JOB), "id"), 1);
    ck_assert(!strstr(daemon_log(daemon), daemon->token));
}
END_TEST

static const struct {
    const char *header;
    int status;
} origins[] = {
    {"Host: localhost", 200},
    {"Host: LOCALHOST:9000", 200},
    {"Host: 127.0.0.2:8750", 200},
    {"Host: [::1]:8750", 200},
    {"Host: [::1]", 200},
    {"Host:", 401},
    {"Host: example.org", 401},
    {"Host: localhost.example.org", 401},
    {"Host: 127.0.0.1.example.org:8750", 401},
    {"Host: 192.0.2.1", 401},
    {"X-Forwarded-For: 192.0.2.1", 401},
    {"forwarded: for=192.0.2.1", 401},
    {"X-Real-IP: 192.0.2.1", 401},
};

START_TEST(reads_are_open_only_to_this_machine) {
    struct daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(origins); i++) {
        struct http_request request = {.path = "/v1/jobs", .headers = STRINGS(origins[i].header)};
        ck_assert_msg(http_send(daemon, &request)->status == origins[i].status, "%s",
                      origins[i].header);
        request.token = daemon->token;
        http_expect(http_send(daemon, &request), 200);
    }
}
END_TEST

START_TEST(only_loopback_addresses_count_as_this_machine) {
    const char *const addresses[] = {"127.0.0.1", "127.9.9.9", "::1",         "::ffff:127.0.0.1",
                                     "0.0.0.0",   "::",        "192.0.2.127", "::ffff:192.0.2.1"};
    for (size_t i = 0; i < ARRAY_LENGTH(addresses); i++) {
        struct addrinfo *parsed;
        ck_assert_int_eq(getaddrinfo(addresses[i], NULL,
                                     &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &parsed),
                         0);
        ck_assert_int_eq(access_is_loopback(parsed->ai_addr), i < 4);
        freeaddrinfo(parsed);
    }
}
END_TEST

START_TEST(each_token_has_its_rights) {
    const char *directory = scratch_directory();
    const char *read = format("%s/read", directory), *admin = format("%s/admin", directory);
    file_write(read, "\xEF\xBB\xBFreader \r\n");
    file_write(admin, "chief");
    struct daemon *daemon = daemon_start(
        &(struct daemon_options){.arguments = STRINGS("--require-token", "--read-token-file", read,
                                                      "--admin-token-file", admin)});
    const struct {
        const char *token;
        int read, cancel, delete;
    } holders[] = {{NULL, 401, 401, 401},
                   {"reader", 200, 403, 403},
                   {daemon->token, 200, 404, 403},
                   {"chief", 200, 404, 404}};
    for (size_t i = 0; i < ARRAY_LENGTH(holders); i++) {
        const char *token = holders[i].token;
        ck_assert_int_eq(status_with(daemon, "GET", "/v1/results", token), holders[i].read);
        ck_assert_int_eq(status_with(daemon, "POST", "/v1/jobs/1/cancel", token),
                         holders[i].cancel);
        ck_assert_int_eq(status_with(daemon, "DELETE", "/v1/devices/GPU-0", token),
                         holders[i].delete);
        ck_assert_int_eq(status_with(daemon, "GET", "/healthz", token), 200);
        ck_assert_int_eq(status_with(daemon, "GET", "/", token), 200);
    }
    const cJSON *path;
    cJSON_ArrayForEach(path, json_at(http_get(daemon, "/openapi.json")->json, "paths")) {
        if (json_find(path, "get") && strcmp(path->string, "/healthz") != 0)
            ck_assert_int_eq(status_with(daemon, "GET", path->string, NULL), 401);
    }
}
END_TEST

START_TEST(a_token_file_that_would_open_too_much_is_refused) {
    const char *path = format("%s/given", scratch_directory());
    const char *const contents[] = {"", " \n", "two words\n", "one\ntwo\n"};
    for (size_t i = 0; i < ARRAY_LENGTH(contents); i++) {
        file_write(path, contents[i]);
        assert_contains(
            daemon_misuse(&(struct daemon_options){.arguments = STRINGS("--token-file", path)}),
            "must hold one word");
    }
    file_write(path, "shared");
    assert_contains(daemon_misuse(&(struct daemon_options){
                        .arguments = STRINGS("--token-file", path, "--read-token-file", path)}),
                    "the same token");
}
END_TEST

START_TEST(plain_http_is_refused_beyond_loopback) {
    assert_contains(
        daemon_misuse(&(struct daemon_options){.arguments = STRINGS("--listen", "0.0.0.0:0")}),
        "--allow-plain-http");
}
END_TEST

static bool shakes_hands(const struct daemon *daemon, const char *version) {
    const char *command = format("openssl s_client -connect 127.0.0.1:%d %s"
                                 " -cipher DEFAULT@SECLEVEL=0 </dev/null",
                                 daemon->port, version);
    return process_run(STRINGS("/bin/sh", "-c", command), NULL).status == 0;
}

START_TEST(tls_serves_from_version_1_2) {
    const char *directory = scratch_directory();
    const char *certificate = format("%s/cert", directory), *key = format("%s/key", directory);
    ck_assert_int_eq(
        process_run(STRINGS("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                            "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out",
                            certificate, "-keyout", key),
                    NULL)
            .status,
        0);
    assert_contains(daemon_misuse(&(struct daemon_options){
                        .arguments = STRINGS("--tls-cert", key, "--tls-key", certificate)}),
                    "must be a PEM certificate");
    assert_contains(
        daemon_misuse(&(struct daemon_options){
            .arguments = STRINGS("--tls-cert", certificate, "--tls-key", "/nonexistent")}),
        "cannot read the TLS key /nonexistent");
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .arguments = STRINGS("--tls-cert", certificate, "--tls-key", key)});
    assert_job_done(http_send(daemon, &(struct http_request){.path = "/v1/jobs?wait=60",
                                                             .body = QUICK_JOB,
                                                             .token = daemon->token,
                                                             .certificate = certificate})
                        ->json);
    ck_assert(shakes_hands(daemon, "-tls1_3"));
    ck_assert(shakes_hands(daemon, "-tls1_2"));
    ck_assert(!shakes_hands(daemon, "-tls1_1"));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("access");
    TCase *tokens = suite_case(suite, "tokens");
    tcase_add_test(tokens, a_change_needs_the_whole_token);
    tcase_add_test(tokens, each_token_has_its_rights);
    tcase_add_test(tokens, a_token_file_that_would_open_too_much_is_refused);
    TCase *network = suite_case(suite, "network");
    tcase_add_test(network, reads_are_open_only_to_this_machine);
    tcase_add_test(network, only_loopback_addresses_count_as_this_machine);
    tcase_add_test(network, plain_http_is_refused_beyond_loopback);
    tcase_add_test(network, tls_serves_from_version_1_2);
    return suite;
}
