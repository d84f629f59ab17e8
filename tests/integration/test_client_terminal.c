/* The command line on a terminal. */
#include "common/array.h"
#include "tests/support/inspect.h"
#include "tests/support/shell.h"

#include <signal.h>

#define HELD_JOB "gemm n=8 variant=cpu_loop,long_call max_seconds=0.01"
#define GREEN "\033[32m"

static struct daemon *start(void) {
    return daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
}

static struct outcome on_terminal(const struct daemon *daemon, const char *line) {
    return terminal_finish(terminal_start(daemon, "%s", line));
}

START_TEST(a_bar_gives_way_to_a_table_in_colour) {
    struct daemon *daemon = start();
    struct terminal *terminal = terminal_start(daemon, "gpubench run " HELD_JOB);
    terminal_await(terminal, "█░");
    terminal_await(terminal, "1 of 2");
    daemon_steer(daemon, "release", 1);
    struct outcome outcome = terminal_finish(terminal);
    assert_outcome(outcome, 0, output, GREEN "Job 1 done");
    assert_contains(outcome.output, "\r\033[K\033[1mgemm");

    outcome = on_terminal(daemon, "NO_COLOR=1 gpubench show 1; TERM=dumb gpubench run " HELD_JOB);
    assert_outcome(outcome, 0, output, "Job 2 done");
    assert_lacks(outcome.output, "\033");
    assert_contains(on_terminal(daemon, "NO_COLOR= gpubench show 1").output, GREEN);
}
END_TEST

START_TEST(control_c_cancels_the_job_and_stops_a_loop) {
    struct daemon *daemon = start();
    struct terminal *terminal =
        terminal_start(daemon, "for round in 1 2; do gpubench run " HELD_JOB "; done");
    terminal_await(terminal, "1 of 2");
    terminal_type(terminal, CONTROL_C);
    struct outcome outcome = terminal_finish(terminal);
    assert_outcome(outcome, 128 + SIGINT, output, "Job 1 cancelled");
    assert_contains(outcome.output, "cpu_loop");
    ck_assert_str_eq(job_state(daemon, 1), "cancelled");
    http_expect(http_get(daemon, "/v1/jobs/2"), 404);
}
END_TEST

START_TEST(sigterm_cancels_a_queued_job_and_no_other) {
    struct daemon *daemon = start();
    job_enter_fault(daemon, "long_call");
    struct terminal *terminal = terminal_start(daemon, "exec gpubench run " HELD_JOB);
    terminal_await(terminal, "queued");
    kill(terminal->process, SIGTERM);
    assert_outcome(terminal_finish(terminal), 128 + SIGTERM, output, "Job 2 cancelled");

    terminal = terminal_start(daemon, "exec gpubench show 1 --wait");
    terminal_await(terminal, "1 of 3");
    terminal_type(terminal, CONTROL_C);
    ck_assert_int_eq(terminal_finish(terminal).status, 128 + SIGINT);
    daemon_steer(daemon, "release", 1);
    assert_job_done(job_wait(daemon, 1));
}
END_TEST

START_TEST(a_second_control_c_does_not_wait_for_a_silent_daemon) {
    struct daemon *daemon = start();
    struct terminal *terminal = terminal_start(daemon, "exec gpubench run " HELD_JOB);
    terminal_await(terminal, "1 of 2");
    kill(daemon->process, SIGSTOP);
    terminal_type(terminal, CONTROL_C);
    terminal_await(terminal, "Ctrl-C again");
    terminal_type(terminal, CONTROL_C);
    ck_assert_int_eq(terminal_finish(terminal).status, 128 + SIGINT);
    daemon_kill(daemon);
}
END_TEST

/* A formula, a window title, a cleared screen, an 8-bit CSI, a return, a reversal and markup. */
#define NOTE "=1+1 \\u001b]0;t\\u0007 \\u001b[2J \\u009b31m \\rover \\u202e <img> [a](b) | end"

static const char *const note_readers[] = {
    "show 1",      "show 1 --json", "show 1 --markdown", "jobs",
    "jobs --json", "jobs --csv",    "jobs --csv | cat",  "jobs --markdown",
};

START_TEST(a_note_cannot_steer_the_terminal) {
    struct daemon *daemon = start();
    const cJSON *job = job_run(daemon, "{\"steps\": [" QUICK_JOB "], \"note\": \"" NOTE "\"}");
    for (size_t i = 0; i < ARRAY_LENGTH(note_readers); i++) {
        struct outcome outcome =
            on_terminal(daemon, format("NO_COLOR=1 gpubench %s", note_readers[i]));
        assert_outcome(outcome, 0, output, "end");
        for (const char *const *raw = STRINGS("\033", "\a", "\xC2\x9B", "\rover", "\xE2\x80\xAE");
             *raw; raw++)
            assert_lacks(outcome.output, *raw);
    }
    assert_contains(shell_output(daemon, "gpubench jobs --markdown"),
                    "\\<img\\> \\[a\\](b) \\| end");
    cJSON *printed = cJSON_Parse(shell_output(daemon, "gpubench show 1 --json"));
    ck_assert_str_eq(json_text(printed, "note"), json_text(job, "note"));
    cJSON_Delete(printed);
    assert_lacks(on_terminal(daemon, "gpubench run $'\\e[2J'").output, "\033");
}
END_TEST

START_TEST(nothing_is_wider_than_the_terminal) {
    struct daemon *daemon = start();
    shell_output(daemon, "gpubench run gemm n=8,16 variant=cpu_loop,openblas,cublas rounds=2 "
                         "max_seconds=0.001 note=\"$(seq -s ' ' 99)\"");
    const char *screen =
        on_terminal(daemon,
                    "for command in --help 'show 1' jobs results 'results 1' status catalog "
                    "'catalog gemm' 'catalog tour' 'compare 1 1'; do\n"
                    "NO_COLOR=1 gpubench $command || exit; done; echo finished")
            .output;
    assert_contains(screen, "finished");
    for (const char *line = screen, *end; (end = strstr(line, "\r\n")); line = end + 2) {
        size_t width = 0;
        for (const char *at = line; at < end; at++)
            width += (*at & 0xC0) != 0x80;
        ck_assert_msg(width <= 80, "too wide: %.*s", (int)(end - line), line);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("client on a terminal");
    TCase *tests = suite_case(suite, "screen");
    tcase_add_test(tests, a_bar_gives_way_to_a_table_in_colour);
    tcase_add_test(tests, a_note_cannot_steer_the_terminal);
    tcase_add_test(tests, nothing_is_wider_than_the_terminal);
    tests = suite_case(suite, "signals");
    tcase_add_test(tests, control_c_cancels_the_job_and_stops_a_loop);
    tcase_add_test(tests, sigterm_cancels_a_queued_job_and_no_other);
    tcase_add_test(tests, a_second_control_c_does_not_wait_for_a_silent_daemon);
    return suite;
}
