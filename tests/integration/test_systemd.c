/* The test plays systemd: it passes the listening socket, and receives the notifications. */
#include "tests/support/inspect.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* A script that opens a socket of this kind, says where, and becomes the daemon. */
static const char *activator(const char *kind, const char *host) {
    const char *path = format("%s/activate", scratch_directory());
    file_write(path, format("#!/usr/bin/env python3\n"
                            "import os, socket, sys\n"
                            "passed = socket.socket(type=socket.%s)\n"
                            "passed.bind(('%s', 0))\n"
                            "if passed.type == socket.SOCK_STREAM: passed.listen()\n"
                            "print('passing port %%d.' %% passed.getsockname()[1], flush=True)\n"
                            "os.set_inheritable(os.dup2(passed.fileno(), 3), True)\n"
                            "own = str(os.getpid())\n"
                            "os.environ.update(LISTEN_FDS='1', LISTEN_PID=own, WATCHDOG_PID=own)\n"
                            "os.execv('%s', sys.argv)\n",
                            kind, host, daemon_program_path(DAEMON_TEST)));
    ck_assert_int_eq(chmod(path, 0700), 0);
    return path;
}

static int open_mailbox(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int mailbox = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    ck_assert_int_eq(bind(mailbox, (struct sockaddr *)&address, sizeof address), 0);
    return mailbox;
}

static bool receives(int mailbox, const char *wanted) {
    for (char text[64];;) {
        ssize_t count = recv(mailbox, text, sizeof text - 1, 0);
        if (count < 0)
            return false;
        text[count] = '\0';
        if (strcmp(text, wanted) == 0)
            return true;
    }
}

static void await_heartbeats(int mailbox) {
    while (receives(mailbox, "WATCHDOG=1")) {
    }
    for (int i = 0; i < 2; i++)
        wait_until(receives(mailbox, "WATCHDOG=1"));
}

START_TEST(the_socket_and_the_notifications_survive_a_restart_in_place) {
    const char *path = format("%s/notify", scratch_directory());
    int mailbox = open_mailbox(path);
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .path = activator("SOCK_STREAM", "127.0.0.1"),
        .environment = STRINGS(format("NOTIFY_SOCKET=%s", path), "WATCHDOG_USEC=900000")});
    assert_contains(daemon_log(daemon), format("passing port %d.", daemon->port));
    wait_until(receives(mailbox, "READY=1"));
    await_heartbeats(mailbox);

    int64_t id = job_enter_fault(daemon, "long_call");
    await_heartbeats(mailbox);
    job_cancel(daemon, id);
    wait_until(receives(mailbox, "READY=1"));
    ck_assert_uint_eq(count_of(daemon_log(daemon), format("listening on %s\n", daemon->url)), 2);
    await_heartbeats(mailbox);
    assert_job_done(job_run(daemon, QUICK_JOB));

    await_heartbeats(mailbox);
    daemon_stop(daemon);
    ck_assert(receives(mailbox, "STOPPING=1"));
}
END_TEST

START_TEST(a_socket_of_the_wrong_kind_is_refused) {
    assert_contains(
        daemon_misuse(&(struct daemon_options){.path = activator("SOCK_DGRAM", "127.0.0.1")}),
        "ListenStream");
}
END_TEST

START_TEST(a_socket_beyond_loopback_needs_tls) {
    assert_contains(
        daemon_misuse(&(struct daemon_options){.path = activator("SOCK_STREAM", "0.0.0.0")}),
        "--allow-plain-http");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("systemd");
    TCase *tcase = suite_case(suite, "systemd");
    tcase_add_test(tcase, the_socket_and_the_notifications_survive_a_restart_in_place);
    tcase_add_test(tcase, a_socket_of_the_wrong_kind_is_refused);
    tcase_add_test(tcase, a_socket_beyond_loopback_needs_tls);
    return suite;
}
