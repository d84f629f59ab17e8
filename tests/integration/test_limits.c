/* The server at its limits, and with clients that are slow or have gone. */
#include "api/limits.h"
#include "tests/support/inspect.h"
#include "tests/support/sockets.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define WAIT_REQUEST "GET /v1/jobs/1?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n"

static const struct daemon_options with_faults = {.program = DAEMON_TEST};

static void allow_many_files(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

START_TEST(a_body_is_read_up_to_its_limit) {
    struct daemon *daemon = daemon_start(NULL);
    ck_assert_int_eq(json_integer(http_get(daemon, "/v1/catalog")->json, "limits.body_bytes"),
                     LIMIT_BODY_BYTES);
    const char *const ways[] = {"Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked"};
    for (int extra = 0; extra <= 1; extra++) {
        struct http_request request = {.path = "/v1/jobs?wait=60",
                                       .body = format("%*s", LIMIT_BODY_BYTES + extra, QUICK_JOB),
                                       .token = daemon->token,
                                       .headers = STRINGS(ways[_i])};
        http_expect(http_send(daemon, &request), extra ? 413 : 200);
    }
    int huge =
        socket_send(daemon, format("POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: "
                                   "Bearer %s\r\nContent-Length: 99999999999\r\n\r\n",
                                   daemon->token));
    assert_contains(socket_receive(huge), " 413 ");
}
END_TEST

START_TEST(a_full_queue_says_when_to_come_back) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    for (int i = 0; i < LIMIT_QUEUED_JOBS; i++)
        job_submit(daemon, QUICK_JOB);
    struct http_response *response = http_post(daemon, "/v1/jobs", QUICK_JOB);
    assert_contains(json_text(http_expect(response, 429), "detail"), "queue is full");
    ck_assert(http_header(response, "Retry-After"));
    job_cancel(daemon, 2);
    ck_assert_int_eq(job_submit(daemon, QUICK_JOB), LIMIT_QUEUED_JOBS + 2);
    daemon_kill(daemon);
}
END_TEST

static int status_of_a_wait(const struct daemon *daemon) {
    return http_get(daemon, "/v1/jobs/1?wait=0.001")->status;
}

/* One more than fit are sent, and the one that is turned away shows that the rest are waiting. */
static void fill_waiters(const struct daemon *daemon, struct pollfd clients[LIMIT_WAITERS + 1]) {
    for (int i = 0; i <= LIMIT_WAITERS; i++)
        clients[i] = (struct pollfd){.fd = socket_send(daemon, WAIT_REQUEST), .events = POLLIN};
    ck_assert_int_eq(poll(clients, LIMIT_WAITERS + 1, 50000), 1);
    for (int i = 0; i <= LIMIT_WAITERS; i++)
        if (clients[i].revents) {
            assert_contains(socket_receive(clients[i].fd), "Retry-After");
            clients[i] = clients[LIMIT_WAITERS];
            return;
        }
}

START_TEST(waiters_are_limited_and_one_that_leaves_makes_room) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    struct pollfd clients[LIMIT_WAITERS + 1];
    fill_waiters(daemon, clients);
    ck_assert_int_eq(status_of_a_wait(daemon), 429);
    ck_assert_str_eq(job_state(daemon, 1), "running");
    http_expect(http_post(daemon, "/v1/jobs?wait=60", QUICK_JOB), 202);

    close(clients[0].fd);
    wait_until(status_of_a_wait(daemon) == 200);
    ck_assert_int_eq(poll(clients + 1, LIMIT_WAITERS - 1, 0), 0);
    daemon_steer(daemon, "release", 1);
    for (int i = 1; i < LIMIT_WAITERS; i++)
        assert_contains(socket_receive(clients[i].fd), "\"state\":\"done\"");
}
END_TEST

START_TEST(slow_clients_give_way_and_a_waiter_does_not) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    struct pollfd waiters[LIMIT_WAITERS + 1];
    fill_waiters(daemon, waiters);
    const char *const beginnings[] = {
        "", "GET /healthz HTTP/1.1\r\nHo",
        "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"};
    struct pollfd slow[LIMIT_CONNECTIONS];
    for (int i = 0; i < LIMIT_CONNECTIONS; i++)
        slow[i] = (struct pollfd){.fd = socket_send(daemon, beginnings[i % 3]), .events = POLLIN};
    http_expect(http_get(daemon, "/healthz"), 200);
    ck_assert_int_ge(poll(slow, LIMIT_CONNECTIONS, 0), LIMIT_WAITERS);
    ck_assert_str_eq(socket_receive(slow[0].fd), "");
    daemon_steer(daemon, "release", 1);
    for (int i = 0; i < LIMIT_WAITERS; i++)
        assert_contains(socket_receive(waiters[i].fd), " 200 OK");
}
END_TEST

START_TEST(a_stop_answers_the_requests_in_flight) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    job_submit(daemon, QUICK_JOB);
    int waiter = socket_send(daemon, "GET /v1/jobs/2?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    int halfway = socket_send(daemon, "GET /healthz HTTP/1.1\r\n");
    http_get(daemon, "/healthz"); /* so those two have been accepted */
    kill(daemon->process, SIGTERM);
    assert_contains(socket_receive(waiter), "Connection: close");
    dprintf(halfway, "Host: localhost\r\n\r\n");
    assert_contains(socket_receive(halfway), " 200 OK");
    ck_assert_int_eq(daemon_wait(daemon), 0);
}
END_TEST

Suite *test_suite(void) {
    allow_many_files();
    Suite *suite = suite_create("limits");
    TCase *sizes = suite_case(suite, "sizes");
    tcase_add_loop_test(sizes, a_body_is_read_up_to_its_limit, 0, 3);
    tcase_add_test(sizes, a_full_queue_says_when_to_come_back);
    TCase *clients = suite_case(suite, "clients");
    tcase_add_test(clients, waiters_are_limited_and_one_that_leaves_makes_room);
    tcase_add_test(clients, slow_clients_give_way_and_a_waiter_does_not);
    tcase_add_test(clients, a_stop_answers_the_requests_in_flight);
    return suite;
}
