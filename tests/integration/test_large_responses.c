/* The memory and CPU time that the readers of a large job cost the daemon. */
#include "api/limits.h"
#include "common/array.h"
#include "tests/support/inspect.h"
#include "tests/support/large_jobs.h"
#include "tests/support/relay.h"
#include "tests/support/shell.h"
#include "tests/support/sockets.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RESULT_COUNT = 4000
};

/* AddressSanitizer keeps a cache of freed memory for each thread. */
#ifdef __SANITIZE_ADDRESS__
static const double THREAD_OVERHEAD_BYTES = 1.5e6;
#else
static const double THREAD_OVERHEAD_BYTES = 0;
#endif

static const char *planted_directory;

static void plant_sweep(void) {
    planted_directory = scratch_directory();
    struct storage *storage = plant_open(planted_directory);
    plant_job(storage, large_job_request("m", RESULT_COUNT), NULL);
    storage_close(storage);
}

/* Freed memory would stay resident in AddressSanitizer's quarantine, or in each thread's arena. */
static struct daemon *start_daemon(void) {
    static const char *const environment[] = {"ASAN_OPTIONS=quarantine_size_mb=0",
                                              "MALLOC_ARENA_MAX=1", NULL};
    return daemon_start(&(struct daemon_options){
        .directory = large_job_copy_database(planted_directory), .environment = environment});
}

static const char *const stalled_paths[] = {"/v1/jobs/1?results=false", "/v1/jobs/1"};

START_TEST(a_stalled_client_holds_a_fraction_of_its_response_in_memory) {
    struct daemon *daemon = start_daemon();
    const char *path = stalled_paths[_i];
    int client_count = 20;
    double response_bytes = (double)http_get(daemon, "%s", path)->body_bytes;
    double initial_bytes = daemon_resident_bytes(daemon);
    for (int i = 0; i < client_count; i++)
        assert_contains(socket_receive(socket_send_get(daemon, path)), " 200 OK");
    ck_assert_double_lt((daemon_resident_bytes(daemon) - initial_bytes) / client_count,
                        response_bytes / 2 + THREAD_OVERHEAD_BYTES);
    daemon_kill(daemon);
}
END_TEST

#define LARGE_COMPARISON "/v1/compare?a=1&b=1"

/* The limit on file size stands for a full or read-only disk. */
START_TEST(a_large_comparison_writes_no_file) {
    struct daemon *daemon = start_daemon();
    ck_assert_int_eq(prlimit(daemon->process, RLIMIT_FSIZE, &(struct rlimit){0}, NULL), 0);
    const struct http_response *response = http_get(daemon, LARGE_COMPARISON);
    http_expect(response, 200);
    ck_assert_uint_gt(response->body_bytes, 1 << 20);
    daemon_kill(daemon);
}
END_TEST

START_TEST(stalled_comparisons_are_limited_by_their_total_size) {
    struct daemon *daemon = start_daemon();
    job_run(daemon, QUICK_JOB);
    size_t response_bytes = http_get(daemon, LARGE_COMPARISON)->body_bytes;
    socket_wait_until_all_closed(daemon);
    int client = -1;
    for (size_t total_bytes = 0; total_bytes < LIMIT_LARGE_RESPONSES_BYTES;
         total_bytes += response_bytes) {
        client = socket_send_get(daemon, LARGE_COMPARISON);
        assert_contains(socket_receive(client), " 200 OK");
    }
    const struct http_response *refused = http_get(daemon, LARGE_COMPARISON);
    http_expect(refused, 429);
    ck_assert_ptr_nonnull(http_header(refused, "Retry-After"));
    http_expect(http_get(daemon, "/v1/compare?a=2&b=2"), 200);
    close(client);
    wait_until(http_get(daemon, LARGE_COMPARISON)->status == 200);
    daemon_kill(daemon);
}
END_TEST

static double get_peak_resident_kilobytes(const struct daemon *daemon) {
    return strtod(strstr(daemon_proc(daemon, "status"), "VmHWM:") + strlen("VmHWM:"), NULL);
}

/* Sends each client's last byte, so that the daemon parses their bodies at once. */
static void complete_submissions(const int *clients, size_t client_count) {
    for (size_t i = 0; i < client_count; i++)
        ck_assert_int_eq(write(clients[i], "}", 1), 1);
    for (size_t i = 0; i < client_count; i++)
        assert_contains(socket_receive(clients[i]), " 422 ");
}

/* The job has too many results, which is found once its body has been parsed. */
START_TEST(concurrent_large_submissions_take_little_more_memory_than_one) {
    struct daemon *daemon = start_daemon();
    const char *body = large_job_request("seed", 150000);
    const char *request = format("POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\n"
                                 "Authorization: Bearer %s\r\nContent-Length: %zu\r\n\r\n%.*s",
                                 daemon->token, strlen(body), (int)strlen(body) - 1, body);
    int clients[16];
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        clients[i] = socket_send(daemon, request);
    double initial_kilobytes = get_peak_resident_kilobytes(daemon);
    complete_submissions(clients, 1);
    double single_kilobytes = get_peak_resident_kilobytes(daemon) - initial_kilobytes;
    complete_submissions(clients + 1, ARRAY_LENGTH(clients) - 1);
    ck_assert_double_lt(get_peak_resident_kilobytes(daemon) - initial_kilobytes,
                        3 * single_kilobytes);
}
END_TEST

START_TEST(a_streamed_job_is_complete) {
    const cJSON *job = job_get(start_daemon(), 1);
    ck_assert_int_eq(json_length(job, "request.m"), RESULT_COUNT);
    ck_assert_int_eq(json_length(job, "summary.problems"), RESULT_COUNT);
    ck_assert_int_eq(json_length(job, "results"), RESULT_COUNT);
    ck_assert_int_eq(json_integer(job, "results.%d.params.m", RESULT_COUNT - 1), RESULT_COUNT);
}
END_TEST

START_TEST(summary_false_omits_the_summary_and_the_request) {
    struct daemon *daemon = start_daemon();
    const struct http_response *responses[] = {
        http_get(daemon, "/v1/jobs/1?results=false&summary=false"),
        http_post(daemon, "/v1/jobs/1/cancel?results=false&summary=false", NULL),
        http_post(daemon, "/v1/jobs?wait=60&results=false&summary=false", QUICK_JOB)};
    for (size_t i = 0; i < ARRAY_LENGTH(responses); i++) {
        ck_assert_str_eq(json_text(http_expect(responses[i], 200), "state"), "done");
        ck_assert_uint_lt(responses[i]->body_bytes, 1000);
    }
    const cJSON *job = http_expect(http_get(daemon, "/v1/jobs/1?summary=false"), 200);
    ck_assert(!json_find(job, "summary") && !json_find(job, "request"));
    ck_assert_int_eq(json_length(job, "results"), RESULT_COUNT);
}
END_TEST

START_TEST(the_client_polls_without_the_summary) {
    struct daemon *daemon = start_daemon();
    struct relay relay = relay_start(daemon, 0);
    shell_output(daemon, "gpubench --url %s run gemm n=8 variant=cpu_loop max_seconds=0.001",
                 relay.url);
    const char *requests = file_read(relay.requests_file, NULL);
    ck_assert_uint_gt(count_of(requests, "summary=false"), 0);
    ck_assert_uint_eq(count_of(requests, "summary=false"), count_of(requests, "results=false"));
}
END_TEST

START_TEST(abandoned_comparisons_are_dropped) {
    struct daemon *daemon = start_daemon();
    const char *path = LARGE_COMPARISON;
    double start_seconds = daemon_cpu_seconds(daemon);
    http_expect(http_get(daemon, "%s", path), 200);
    double comparison_seconds = daemon_cpu_seconds(daemon) - start_seconds;
    int clients[20];
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        clients[i] = socket_send_get(daemon, path);
    http_get(daemon, "/healthz"); /* the earlier connections have been accepted */
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        close(clients[i]);
    start_seconds = daemon_cpu_seconds(daemon);
    socket_wait_until_all_closed(daemon);
    ck_assert_double_lt(daemon_cpu_seconds(daemon) - start_seconds, 4 * comparison_seconds);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("large_responses");
    TCase *reads = suite_case(suite, "reads");
    tcase_add_unchecked_fixture(reads, plant_sweep, NULL);
    tcase_add_loop_test(reads, a_stalled_client_holds_a_fraction_of_its_response_in_memory, 0,
                        ARRAY_LENGTH(stalled_paths));
    tcase_add_test(reads, a_large_comparison_writes_no_file);
    tcase_add_test(reads, stalled_comparisons_are_limited_by_their_total_size);
    tcase_add_test(reads, concurrent_large_submissions_take_little_more_memory_than_one);
    tcase_add_test(reads, a_streamed_job_is_complete);
    tcase_add_test(reads, summary_false_omits_the_summary_and_the_request);
    tcase_add_test(reads, the_client_polls_without_the_summary);
    tcase_add_test(reads, abandoned_comparisons_are_dropped);
    return suite;
}
