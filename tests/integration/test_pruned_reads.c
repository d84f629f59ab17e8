/* A read that overlaps pruning returns all of its rows, or fails. */
#include "common/array.h"
#include "tests/support/inspect.h"
#include "tests/support/large_jobs.h"
#include "tests/support/shell.h"
#include "tests/support/sockets.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RESULT_COUNT = 4000 /* their CSV exceeds the socket buffers of the client program */
};

#define LAST_CHUNK "\r\n0\r\n\r\n"

/* Planted once, and copied by each test: job 1 has 10 results, and job 2 has RESULT_COUNT. */
static const char *planted_directory;

static void plant_jobs(void) {
    planted_directory = scratch_directory();
    struct storage *storage = plant_open(planted_directory);
    plant_job(storage, large_job_request("seed", 10), NULL);
    plant_job(storage, large_job_request("m", RESULT_COUNT), large_job_pad_result);
    storage_close(storage);
}

static struct daemon *start_daemon(void) {
    static const char *const arguments[] = {"--keep-days", "1", NULL};
    const char *directory = large_job_copy_database(planted_directory);
    return daemon_start(&(struct daemon_options){.directory = directory, .arguments = arguments});
}

/* The daemon prunes after each job that it runs. */
static void prune_jobs_up_to(const struct daemon *daemon, int last_id) {
    database_query(daemon->database,
                   format("UPDATE jobs SET ended_at = 1 WHERE id <= %d", last_id));
    job_run(daemon, QUICK_JOB);
    wait_until(strstr(daemon_log(daemon), "pruned"));
}

static int send_request(const struct daemon *daemon, const char *path, const char *version) {
    return socket_send(daemon, format("GET %s HTTP/%s\r\nHost: localhost\r\n"
                                      "Connection: close\r\n\r\n",
                                      path, version));
}

/* Returns once the response has begun. It then stalls on the full socket buffers. */
static int start_transfer(const struct daemon *daemon, const char *path, const char *version) {
    int client = send_request(daemon, path, version);
    assert_contains(socket_receive(client), " 200 OK");
    return client;
}

struct transfer {
    const char *text;
    bool has_last_chunk;
    int receive_error; /* errno, or 0 after an orderly close */
};

static struct transfer finish_transfer(int client) {
    char *body = NULL, block[1 << 16];
    size_t size_bytes = 0;
    FILE *out = open_memstream(&body, &size_bytes);
    ssize_t count;
    while ((count = recv(client, block, sizeof block, 0)) > 0)
        fwrite(block, 1, (size_t)count, out);
    int receive_error = count < 0 ? errno : 0;
    fclose(out);
    return (struct transfer){scratch_keep(body), strstr(body, LAST_CHUNK) != NULL, receive_error};
}

static const char *const streamed_paths[] = {
    "/v1/jobs/2",
    "/v1/results?format=csv",
    "/v1/results?format=csv&job=2&after=0",
    "/v1/results?format=csv&variant=cpu_loop&status=ok&after=0",
};

START_TEST(a_transfer_fails_if_its_unsent_rows_are_pruned) {
    struct daemon *daemon = start_daemon();
    int clients[ARRAY_LENGTH(streamed_paths)];
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        clients[i] = start_transfer(daemon, streamed_paths[i], "1.1");
    prune_jobs_up_to(daemon, 2);
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        ck_assert_msg(!finish_transfer(clients[i]).has_last_chunk, "%s ended normally",
                      streamed_paths[i]);
}
END_TEST

START_TEST(only_a_transfer_that_loses_rows_fails) {
    struct daemon *daemon = start_daemon();
    int oldest_first = start_transfer(daemon, "/v1/results?format=csv&after=0", "1.1");
    int other_job = start_transfer(daemon, "/v1/results?format=csv&job=2", "1.1");
    int newest_first = start_transfer(daemon, "/v1/results?format=csv", "1.1");
    prune_jobs_up_to(daemon, 1);
    ck_assert(finish_transfer(oldest_first).has_last_chunk);
    ck_assert(finish_transfer(other_job).has_last_chunk);
    ck_assert(!finish_transfer(newest_first).has_last_chunk);
}
END_TEST

/* HTTP/1.0 has no chunks, so an orderly close would mark the body as complete. */
START_TEST(a_failed_http_1_0_transfer_is_reset) {
    struct daemon *daemon = start_daemon();
    int failing = start_transfer(daemon, "/v1/results?format=csv", "1.0");
    int complete = start_transfer(daemon, "/v1/results?format=csv&job=2", "1.0");
    prune_jobs_up_to(daemon, 1);
    ck_assert_int_eq(finish_transfer(failing).receive_error, ECONNRESET);
    ck_assert_int_eq(finish_transfer(complete).receive_error, 0);
}
END_TEST

START_TEST(an_export_of_jobs_fails_if_its_unsent_rows_are_pruned) {
    struct daemon *daemon = start_daemon();
    database_query(daemon->database,
                   "INSERT INTO jobs (state, submitted_at, ended_at, total, outline)"
                   " SELECT 2, jobs.ended_at, jobs.ended_at, 0,"
                   "  json_object('note', hex(zeroblob(2000)))"
                   " FROM results, jobs WHERE jobs.id = 1");
    int client = start_transfer(daemon, "/v1/jobs?format=csv&state=done", "1.1");
    prune_jobs_up_to(daemon, 1);
    ck_assert(!finish_transfer(client).has_last_chunk);
}
END_TEST

START_TEST(the_next_page_is_refused_if_its_first_row_is_pruned) {
    static const char *const paths[] = {"/v1/results?after=0&limit=4", "/v1/jobs?before=3&limit=1",
                                        "/v1/results?job=1&limit=4"};
    struct daemon *daemon = start_daemon();
    const char *next_paths[ARRAY_LENGTH(paths)];
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        next_paths[i] = json_text(http_get(daemon, "%s", paths[i])->json, "next");
    const char *intact_path =
        json_text(http_get(daemon, "/v1/results?after=0&limit=10")->json, "next");
    prune_jobs_up_to(daemon, 1);
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        assert_contains(
            json_text(http_expect(http_get(daemon, "%s", next_paths[i]), 404), "detail"), "pruned");
    ck_assert_int_eq(json_integer(http_get(daemon, "%s", intact_path)->json, "items.0.id"), 11);
    ck_assert_int_eq(json_integer(http_get(daemon, "/v1/results?after=4")->json, "items.0.id"), 11);
    http_expect(http_get(daemon, "/v1/results?job=1&after=4"), 404);
    http_expect(http_get(daemon, "/v1/results?job=1&after=0&format=csv"), 404);
}
END_TEST

START_TEST(the_client_reports_an_incomplete_export) {
    struct daemon *daemon = start_daemon();
    const char *script = "set -o pipefail; gpubench results job=2 --csv | "
                         "{ read -r; echo began; read -r </dev/tty; cat >/dev/null; }";
    struct terminal *terminal = terminal_start(daemon, "%s", script);
    terminal_await(terminal, "began");
    prune_jobs_up_to(daemon, 2);
    terminal_type(terminal, "\n");
    assert_outcome(terminal_finish(terminal), 3, errors, "the output is incomplete");
}
END_TEST

/* Comparisons run one at a time, so the others wait when the first response arrives. The daemon is
 * suspended while the test deletes job 1 in its place, so that they cannot finish first. */
START_TEST(a_comparison_of_a_job_that_is_pruned_while_it_waits_is_refused) {
    struct daemon *daemon = start_daemon();
    struct pollfd clients[8];
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++)
        clients[i] =
            (struct pollfd){send_request(daemon, "/v1/compare?a=2&b=1", "1.1"), .events = POLLIN};
    ck_assert_int_gt(poll(clients, ARRAY_LENGTH(clients), 60000), 0);
    kill(daemon->process, SIGSTOP);
    database_query(daemon->database, "DELETE FROM jobs WHERE id = 1");
    kill(daemon->process, SIGCONT);
    int refused_count = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(clients); i++) {
        const char *response = finish_transfer(clients[i].fd).text;
        bool is_refused = strstr(response, " 404 Not Found") != NULL;
        assert_contains(response, is_refused ? "there is no job 1" : "\"unmatched\":3999}");
        refused_count += is_refused;
    }
    ck_assert_int_gt(refused_count, 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("pruned_reads");
    TCase *reads = suite_case(suite, "reads");
    tcase_add_unchecked_fixture(reads, plant_jobs, NULL);
    tcase_add_test(reads, a_transfer_fails_if_its_unsent_rows_are_pruned);
    tcase_add_test(reads, only_a_transfer_that_loses_rows_fails);
    tcase_add_test(reads, a_failed_http_1_0_transfer_is_reset);
    tcase_add_test(reads, an_export_of_jobs_fails_if_its_unsent_rows_are_pruned);
    tcase_add_test(reads, the_next_page_is_refused_if_its_first_row_is_pruned);
    tcase_add_test(reads, the_client_reports_an_incomplete_export);
    tcase_add_test(reads, a_comparison_of_a_job_that_is_pruned_while_it_waits_is_refused);
    return suite;
}
