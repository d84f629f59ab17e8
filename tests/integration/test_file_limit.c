/* The daemon under a low limit on open files. */
#include "tests/support/inspect.h"
#include "tests/support/sockets.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    FILE_LIMIT = 256,
    CLIENT_COUNT = 300,
};

static struct daemon_options limit_open_files(int file_limit) {
    const char *script = format("%s/gpubenchd", scratch_directory());
    file_write(script, format("#!/bin/sh\nulimit -n %d && exec %s \"$@\"\n", file_limit,
                              daemon_program_path(DAEMON_TEST)));
    chmod(script, 0700);
    return (struct daemon_options){.path = script};
}

static void assert_healthz_responds(const struct daemon *daemon) {
    struct pollfd client = {.fd = socket_send_get(daemon, "/healthz"), .events = POLLIN};
    ck_assert_int_eq(poll(&client, 1, 30000), 1);
    assert_contains(socket_receive(client.fd), " 200 OK");
}

START_TEST(idle_connections_leave_descriptors_for_reads_and_jobs) {
    struct daemon_options options = limit_open_files(FILE_LIMIT);
    struct daemon *daemon = daemon_start(&options);
    for (int i = 0; i < CLIENT_COUNT; i++)
        socket_send(daemon, "");
    assert_healthz_responds(daemon);
    assert_job_done(job_run(daemon, QUICK_JOB));
    ck_assert_int_lt(json_integer(http_get(daemon, "/v1/catalog")->json, "limits.connections"),
                     FILE_LIMIT / 2);
}
END_TEST

START_TEST(waiters_leave_descriptors_for_other_requests) {
    struct daemon_options options = limit_open_files(FILE_LIMIT);
    struct daemon *daemon = daemon_start(&options);
    int64_t id = job_enter_fault(daemon, "long_call");
    for (int i = 0; i < CLIENT_COUNT; i++)
        socket_send_get(daemon, "/v1/jobs/1?wait=60");
    assert_healthz_responds(daemon);
    http_expect(http_get(daemon, "/v1/status"), 200);
    daemon_steer(daemon, "release", 1);
    wait_until(strstr(daemon_log(daemon), "job 1 "));
    assert_job_done(job_get(daemon, id));
}
END_TEST

/* As when a library has taken more descriptors than are reserved for it. */
START_TEST(an_idle_connection_is_closed_when_no_descriptor_is_free) {
    struct daemon *daemon = daemon_start(NULL);
    const struct rlimit limit = {FILE_LIMIT, FILE_LIMIT};
    ck_assert_int_eq(prlimit(daemon->process, RLIMIT_NOFILE, &limit, NULL), 0);
    for (int i = 0; i < CLIENT_COUNT; i++)
        socket_send(daemon, "");
    assert_healthz_responds(daemon);
    http_expect(http_get(daemon, "/v1/status"), 200);
    daemon_kill(daemon);
}
END_TEST

START_TEST(a_limit_that_is_too_low_is_refused_at_the_start) {
    struct daemon_options options = limit_open_files(40);
    assert_contains(daemon_refusal(&options), "the limit on open files is 40");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("file_limit");
    TCase *limit = suite_case(suite, "limit");
    tcase_add_test(limit, idle_connections_leave_descriptors_for_reads_and_jobs);
    tcase_add_test(limit, waiters_leave_descriptors_for_other_requests);
    tcase_add_test(limit, an_idle_connection_is_closed_when_no_descriptor_is_free);
    tcase_add_test(limit, a_limit_that_is_too_low_is_refused_at_the_start);
    return suite;
}
