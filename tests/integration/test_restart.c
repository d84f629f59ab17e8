/* What a restart in place keeps, and what it lets go of. */
#include "tests/support/inspect.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct daemon_options with_faults = {.program = DAEMON_TEST};

static void restart_in_place(const struct daemon *daemon) {
    size_t starts = daemon_starts(daemon);
    job_cancel(daemon, job_enter_fault(daemon, "long_call"));
    wait_until(daemon_starts(daemon) == starts + 1);
}

static const char *variables_of(const struct daemon *daemon) {
    size_t size_bytes = 0;
    char *text = file_read(format("/proc/%d/environ", (int)daemon->process), &size_bytes);
    for (size_t i = 0; i < size_bytes; i++)
        text[i] = text[i] ? text[i] : '\n';
    return text;
}

START_TEST(it_starts_again_from_the_original_environment) {
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .program = DAEMON_TEST,
        .environment = STRINGS("OPENBLAS_CORETYPE", "CUDA_LAUNCH_BLOCKING=1")});
    const char *original = variables_of(daemon);
    restart_in_place(daemon);
    restart_in_place(daemon);
    const char *now = variables_of(daemon);
    assert_contains(now, "GPUBENCHD_INHERITANCE=");
    ck_assert_str_eq(strchr(now, '\n') + 1, original);
}
END_TEST

START_TEST(it_keeps_the_lock_and_the_survey) {
    struct daemon *daemon = daemon_start(&with_faults);
    const char *catalog = http_get(daemon, "/v1/catalog")->body;
    daemon_steer(daemon, "crash_on_load", 1);
    restart_in_place(daemon);
    ck_assert(strcmp(http_get(daemon, "/v1/catalog")->body, catalog) == 0);
    assert_contains(daemon_refusal(&daemon->options), "in use by another gpubenchd");
}
END_TEST

START_TEST(it_leaves_no_child_behind) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t id = job_submit(daemon, JSON({"workload": "gemm", "n": 8, "max_seconds": 0.01,
                                          "variant": ["python", "long_call"]}));
    wait_until(daemon_marked(daemon, "entered"));
    ck_assert_str_ne(daemon_children(daemon), "");
    job_cancel(daemon, id);
    wait_until(daemon_starts(daemon) == 2);
    ck_assert_str_eq(daemon_children(daemon), "");
}
END_TEST

/* A request that is only half sent holds the restart up, so the signal lands in the midst of it. */
START_TEST(a_signal_during_the_restart_stops_the_new_process) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t id = job_enter_fault(daemon, "long_call"), next = job_submit(daemon, QUICK_JOB);
    int slow = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)daemon->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    ck_assert_int_eq(connect(slow, (struct sockaddr *)&address, sizeof address), 0);
    dprintf(slow,
            "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
            "Content-Length: 2\r\n\r\n{",
            daemon->token);
    job_cancel(daemon, id);
    wait_until(strstr(daemon_log(daemon), "restarting in place"));
    kill(daemon->process, SIGTERM);
    close(slow);
    ck_assert_int_eq(daemon_wait(daemon), 0);
    daemon_restart(daemon);
    assert_job_done(job_wait(daemon, next));
}
END_TEST

static const char *install(enum daemon_program program, const char *path) {
    unlink(path);
    ck_assert_int_eq(process_run(STRINGS("cp", daemon_program_path(program), path), NULL).status,
                     0);
    return path;
}

/* A copy that can be replaced, laid out so that it finds the libraries of a bundle. */
static struct daemon *start_installed(void) {
    const char *root = scratch_directory();
    ck_assert_int_eq(mkdir(format("%s/tests", root), 0700), 0);
    ck_assert_int_eq(symlink(built_path("../lib"), format("%s/lib", root)), 0);
    return daemon_start(&(struct daemon_options){
        .program = DAEMON_TEST, .path = install(DAEMON_TEST, format("%s/tests/gpubenchd", root))});
}

START_TEST(it_takes_up_an_upgrade_and_surveys_for_it) {
    struct daemon *daemon = start_installed();
    install(DAEMON_TEST, daemon->options.path);
    daemon_steer(daemon, "crash_on_load", 1);
    restart_in_place(daemon);
    ck_assert_ptr_null(strstr(daemon_proc(daemon, "maps"), "gpubenchd (deleted)"));
    assert_contains(daemon_log(daemon), "the survey of the CPU libraries crashed");
}
END_TEST

START_TEST(it_goes_on_with_the_running_build_while_the_program_is_missing) {
    struct daemon *daemon = start_installed();
    unlink(daemon->options.path);
    restart_in_place(daemon);
    assert_contains(daemon_log(daemon), "No such file or directory; going on");
    assert_job_done(job_run(daemon, QUICK_JOB));

    install(DAEMON_TEST, daemon->options.path);
    restart_in_place(daemon);
    ck_assert_ptr_null(strstr(daemon_proc(daemon, "maps"), "gpubenchd (deleted)"));
}
END_TEST

START_TEST(it_exits_with_the_cause_if_nothing_can_be_executed) {
    struct daemon *daemon = start_installed();
    chmod(daemon->options.path, 0600);
    int64_t id = job_enter_fault(daemon, "long_call");
    job_cancel(daemon, id);
    ck_assert_int_eq(daemon_wait(daemon), 1);
    assert_contains(daemon_log(daemon), "cannot restart: Permission denied");
    chmod(daemon->options.path, 0700);
    daemon_restart(daemon);
    ck_assert_str_eq(job_state(daemon, id), "cancelled");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("restart");
    TCase *kept = suite_case(suite, "kept");
    tcase_add_test(kept, it_starts_again_from_the_original_environment);
    tcase_add_test(kept, it_keeps_the_lock_and_the_survey);
    tcase_add_test(kept, it_leaves_no_child_behind);
    tcase_add_test(kept, a_signal_during_the_restart_stops_the_new_process);
    TCase *program = suite_case(suite, "program");
    tcase_add_test(program, it_takes_up_an_upgrade_and_surveys_for_it);
    tcase_add_test(program, it_goes_on_with_the_running_build_while_the_program_is_missing);
    tcase_add_test(program, it_exits_with_the_cause_if_nothing_can_be_executed);
    return suite;
}
