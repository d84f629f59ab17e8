/* How the command line finds its daemon, and keeps hold of it. */
#include "common/paths.h"
#include "tests/support/inspect.h"
#include "tests/support/relay.h"
#include "tests/support/shell.h"

#include <stdio.h>

#define QUICK "gemm n=8 variant=cpu_loop max_seconds=0.001"

static int job_count(const struct daemon *daemon) {
    return json_length(http_get(daemon, "/v1/jobs")->json, "items");
}

START_TEST(a_retry_never_submits_twice) {
    struct daemon *daemon = daemon_start(NULL);
    struct relay relay = relay_start(daemon, 3);
    assert_contains(shell_output(daemon, "gpubench --url %s run " QUICK, relay.url), "Job 1 done");
    ck_assert_uint_eq(count_of(file_read(relay.requests_file, NULL), "POST /v1/jobs"), 4);
    ck_assert_int_eq(job_count(daemon), 1);
    assert_contains(shell_output(daemon, "gpubench --url %s run " QUICK, relay.url), "Job 2 done");
}
END_TEST

START_TEST(a_waiting_client_outlasts_the_daemon) {
    struct daemon *daemon = daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
    job_enter_fault(daemon, "long_call");
    struct terminal *terminal = terminal_start(daemon, "gpubench run " QUICK);
    terminal_await(terminal, "queued");
    daemon_kill(daemon);
    terminal_await(terminal, "trying again");
    daemon->options.arguments = STRINGS("--listen", format("127.0.0.1:%d", daemon->port));
    daemon_restart(daemon);
    assert_outcome(terminal_finish(terminal), 0, output, "Job 2 done");
    ck_assert_int_eq(job_count(daemon), 2);
}
END_TEST

START_TEST(with_no_daemon_it_says_how_to_start_one) {
    assert_outcome(shell_run(NULL, "gpubench --url %s status", dead_url()), 3, errors,
                   "gpubenchd &");
}
END_TEST

START_TEST(it_finds_a_daemon_that_runs_on_its_defaults) {
    const char *home = scratch_directory();
    struct terminal *served = terminal_start(
        NULL, "HOME=%s CUDA_VISIBLE_DEVICES= timeout --foreground 100 gpubenchd", home);
    terminal_await(served, "listen");
    terminal_await(served, DEFAULT_ADDRESS);
    if (strstr(served->screen, "cannot listen")) {
        puts("SKIP the default address is taken");
        return;
    }
    struct outcome outcome = shell_run(NULL, "HOME=%s gpubench run " QUICK, home);
    terminal_type(served, CONTROL_C);
    terminal_finish(served);
    assert_outcome(outcome, 0, output, "Job 1 done");
}
END_TEST

START_TEST(the_local_token_goes_to_no_other_address) {
    struct daemon *daemon = daemon_start(NULL);
    struct relay relay = relay_start(daemon, 0);
    assert_outcome(shell_run(NULL, "STATE_DIRECTORY=%s gpubench --url %s run " QUICK,
                             daemon->options.directory, relay.url),
                   2, errors, "needs a token");
    assert_lacks(file_read(relay.requests_file, NULL), daemon->token);
}
END_TEST

START_TEST(a_token_file_is_read_as_editors_save_it) {
    struct daemon *daemon =
        daemon_start(&(struct daemon_options){.arguments = STRINGS("--require-token")});
    shell_output(daemon, "gpubench run " QUICK " --token-file <(printf '\\xEF\\xBB\\xBF%s \\r\\n')",
                 daemon->token);
    assert_outcome(shell_run(daemon, "echo other >t; gpubench jobs --token-file t"), 2, errors,
                   "does not accept the token in t");
    assert_outcome(shell_run(daemon, "echo a b >t; gpubench jobs --token-file t"), 2, errors,
                   "is not a token file");
    assert_outcome(shell_run(daemon, "gpubench jobs --token-file t"), 2, errors, "cannot read");
}
END_TEST

START_TEST(an_address_is_taken_as_people_paste_it) {
    struct daemon *daemon = daemon_start(NULL);
    shell_output(daemon, "gpubench status --url 127.0.0.1:%d", daemon->port);
    shell_output(daemon, "gpubench status --url '%s/#/jobs/12'", daemon->url);
    shell_output(daemon, "http_proxy=%s no_proxy= NO_PROXY= gpubench status", dead_url());
}
END_TEST

START_TEST(https_needs_the_certificate_to_be_trusted) {
    const char *folder = scratch_directory();
    const char *certificate = format("%s/cert.pem", folder), *key = format("%s/key.pem", folder);
    shell_output(NULL,
                 "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -out %s -keyout %s "
                 "-addext subjectAltName=IP:127.0.0.1",
                 certificate, key);
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .arguments = STRINGS("--tls-cert", certificate, "--tls-key", key)});
    assert_outcome(shell_run(daemon, "gpubench run " QUICK), 3, errors, "--cacert");
    assert_contains(shell_output(daemon, "gpubench run " QUICK " --cacert %s", certificate),
                    "Job 1 done");
    shell_output(daemon, "GPUBENCH_CACERT=%s gpubench status", certificate);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("client's connection");
    TCase *tests = suite_case(suite, "retries");
    tcase_add_test(tests, a_retry_never_submits_twice);
    tcase_add_test(tests, a_waiting_client_outlasts_the_daemon);
    tests = suite_case(suite, "finding");
    tcase_add_test(tests, with_no_daemon_it_says_how_to_start_one);
    tcase_add_test(tests, it_finds_a_daemon_that_runs_on_its_defaults);
    tcase_add_test(tests, the_local_token_goes_to_no_other_address);
    tcase_add_test(tests, a_token_file_is_read_as_editors_save_it);
    tcase_add_test(tests, an_address_is_taken_as_people_paste_it);
    tcase_add_test(tests, https_needs_the_certificate_to_be_trusted);
    return suite;
}
