/* `gpubench fleet`, against daemons on loopback. */
#include "common/array.h"
#include "tests/support/inspect.h"
#include "tests/support/judged.h"
#include "tests/support/relay.h"
#include "tests/support/shell.h"

#include <math.h>
#include <stdio.h>

#define QUICK "gemm n=8 variant=cpu_loop max_seconds=0.001"

static const char *hosts_file(const char *lines) {
    const char *path = format("%s/hosts", scratch_directory());
    file_write(path, lines);
    return path;
}

static const char *line_of(const struct daemon *daemon) {
    return format("%s %s\n", daemon->url, daemon->token_file);
}

/* The row of a table that has this host, with one space between its words. */
static const char *row_of(const char *table, const char *url) {
    const char *start = strstr(table, format("%s ", url));
    ck_assert_msg(start, "no %s in: %.1500s", url, table);
    char *row = format("%.*s", (int)strcspn(start, "\n"), start), *end = row;
    for (const char *next = row; *next; next++)
        if (*next != ' ' || next[1] != ' ')
            *end++ = *next;
    *end = '\0';
    return row + strlen(url) + 1;
}

static cJSON *parsed(const char *text) {
    static cJSON *last;
    cJSON_Delete(last);
    last = cJSON_Parse(text);
    ck_assert_msg(last, "not JSON: %.500s", text);
    return last;
}

START_TEST(a_hundred_hosts_take_one_timeout) {
    const char *urls[100], *lines = "";
    for (int i = 0; i < 100; i++) {
        const struct judgement judgement = {HEALTH_OK, .gflops = i == 97 ? 45000 : 50000};
        urls[i] = i % 20 == 0   ? dead_url()
                  : i % 20 == 1 ? silent_url()
                                : judged_start(judgement)->url;
        lines = format("%s%s\n", lines, urls[i]);
    }
    const char *hosts = hosts_file(lines);
    struct outcome outcome = {0};
    double seconds = INFINITY;
    /* A busy machine may hold up one try. */
    for (int try = 0; try < 5 && seconds > 3; try++) {
        double start = clock_seconds();
        outcome = shell_run(NULL, "ulimit -Sn 64; gpubench fleet %s --timeout 2", hosts);
        seconds = clock_seconds() - start;
    }
    printf("100 hosts, with a timeout of 2 s: %.2f s\n", seconds);
    fflush(stdout);
    ck_assert_double_le(seconds, 3);
    assert_outcome(outcome, 3, output, "90 of 100 hosts answered. Outliers: 1.");
    for (int i = 0; i < 100; i++)
        assert_contains(row_of(outcome.output, urls[i]), i % 20 == 0   ? "no daemon answers"
                                                         : i % 20 == 1 ? "silent for 2 s"
                                                                       : "GPU 0 Stand-in ok");
    assert_contains(row_of(outcome.output, urls[97]), "-10.0% outlier among 90 at f32 GEMM");
    ck_assert_ptr_eq(strstr(outcome.output, "http"),
                     strstr(outcome.output, format("%s ", urls[97])));
}
END_TEST

START_TEST(outliers_come_first_and_then_the_gravest) {
    const struct judgement judgements[] = {
        {HEALTH_OK, .gflops = 47000},
        {HEALTH_OK, .gflops = 44000},
        {HEALTH_FAILED, .gflops = NAN},
        {HEALTH_DEGRADED, .gflops = 50000},
        {HEALTH_OK, .gflops = 1000, .age_seconds = 86400 * 3},
        {HEALTH_OK, .gflops = 48000},
        {HEALTH_OK, .gflops = 50000},
        {HEALTH_OK, .gflops = 50000},
        {HEALTH_OK, .gflops = 51000},
        {HEALTH_OK, .gflops = 1000, .lag_seconds = 86400 * 3},
    };
    const char *urls[ARRAY_LENGTH(judgements)], *lines = "";
    for (size_t i = 0; i < ARRAY_LENGTH(judgements); i++)
        lines = format("%s%s\n", lines, urls[i] = judged_start(judgements[i])->url);
    const char *hosts = hosts_file(lines);
    struct outcome outcome = shell_run(NULL, "gpubench fleet %s health", hosts);
    assert_outcome(outcome, 2, output, "Outliers: 2.");
    const char *rest = outcome.output;
    for (size_t i = 0; i < ARRAY_LENGTH(urls); i++) {
        rest = strstr(rest, format("%s ", urls[i < 2 ? 1 - i : i]));
        ck_assert_msg(rest, "out of order: %s", outcome.output);
    }
    assert_contains(row_of(outcome.output, urls[3]), "+0.0% " JUDGED_REASON);
    assert_contains(row_of(outcome.output, urls[4]), "unknown 3 days ago not measured for");

    assert_contains(shell_output(NULL, "gpubench health --url %s", urls[9]), "kept from");

    const cJSON *json = parsed(shell_run(NULL, "gpubench fleet %s --json", hosts).output);
    ck_assert_str_eq(json_text(json, "status"), "failed");
    ck_assert_int_eq(json_length(json, "outliers"), 2);
    ck_assert_str_eq(json_text(json, "outliers.0.url"), urls[1]);
    ck_assert_double_eq_tol(json_number(json, "outliers.0.share_of_median"), 0.88, 1e-9);
    ck_assert_int_eq(json_integer(json, "outliers.0.devices"), 7);
    ck_assert_str_eq(json_text(json, "hosts.3.answer.status"), "degraded");

    assert_contains(shell_output(NULL, "sed -n '2p;7p' %s | gpubench fleet -", hosts),
                    "Outliers: 0.");
}
END_TEST

/* A daemon's answer for one GPU. */
static const char *card_of(const char *model, double rate) {
    return stranger_url(
        "200 OK", format(JSON({"status": "ok", "gpus": [{"name": "%s",
        "present": true, "status": "ok", "checks": [{"name": "x", "status": "ok", "rate": %g}]}]}),
                               model, rate));
}

START_TEST(models_are_not_mixed) {
    const char *lines = "", *slow = card_of("B\\u001b[2J", 9);
    for (int i = 0; i < 5; i++)
        lines = format("%s%s\n", lines, i < 3 ? card_of("A", 100) : card_of("B\\u001b[2J", 10));
    const char *table =
        shell_output(NULL, "gpubench fleet %s", hosts_file(format("%s%s", lines, slow)));
    assert_contains(table, "Outliers: 1.");
    assert_contains(row_of(table, slow), "B\\u001b[2J ok -10.0% outlier among 3");
}
END_TEST

START_TEST(a_job_runs_on_every_host_that_answers) {
    const struct daemon *daemons[] = {daemon_start(NULL), daemon_start(NULL), daemon_start(NULL)};
    const char *lines = "";
    for (size_t i = 0; i < ARRAY_LENGTH(daemons); i++)
        lines = format("%s%s", lines, line_of(daemons[i]));
    const char *table =
        shell_output(NULL, "gpubench fleet %s run " QUICK " rounds=2", hosts_file(lines));
    ck_assert_uint_eq(count_of(table, "gemm cpu_loop m=8 n=8 k=8  ok"), 6);
    ck_assert_uint_eq(count_of(table, "FLOP/s"), 6);
    ck_assert_uint_eq(count_of(table, "%"), 6);
    assert_lacks(table, "among 6");

    const char *hosts = hosts_file(format("%s\n%s", dead_url(), lines));
    struct outcome outcome =
        shell_run(NULL, "echo '%s' | gpubench fleet %s run - seed=2,3 --json", QUICK_JOB, hosts);
    ck_assert_int_eq(outcome.status, 1);
    const cJSON *json = parsed(outcome.output);
    assert_contains(json_text(json, "hosts.0.error"), "no daemon answers");
    for (int i = 1; i <= 3; i++) {
        ck_assert_int_eq(json_integer(json, "hosts.%d.answer.id", i), 2);
        assert_job_has_results(json_at(json, "hosts.%d.answer", i), 2);
    }
    assert_outcome(shell_run(NULL, "gpubench fleet %s run " QUICK " seed=2,3", hosts), 1, output,
                   "k=8 seed=3");
    assert_outcome(shell_run(NULL, "gpubench fleet %s run gem", hosts), 2, errors, "gemm");
    assert_outcome(shell_run(NULL, "gpubench fleet %s run gemm n=-1", hosts), 1, output, "refused");
}
END_TEST

START_TEST(ctrl_c_cancels_on_every_host) {
    const struct daemon_options options = {.program = DAEMON_TEST};
    const struct daemon *daemons[] = {daemon_start(&options), daemon_start(&options)};
    const char *hosts = hosts_file(format("%s%s", line_of(daemons[0]), line_of(daemons[1])));
    struct terminal *terminal = terminal_start(NULL, "exec gpubench fleet %s run %s", hosts,
                                               hosts_file(job_with_fault("long_call")));
    wait_until(daemon_marked(daemons[0], "entered") && daemon_marked(daemons[1], "entered"));
    terminal_type(terminal, CONTROL_C);
    assert_outcome(terminal_finish(terminal), 130, output, "cancelled");
    for (size_t i = 0; i < ARRAY_LENGTH(daemons); i++)
        ck_assert_str_eq(job_state(daemons[i], 1), "cancelled");
}
END_TEST

START_TEST(each_host_gets_its_own_token_from_a_file_as_people_save_it) {
    const struct daemon_options closed = {.arguments = STRINGS("--require-token")};
    const struct daemon *first = daemon_start(&closed), *second = daemon_start(&closed);
    const struct relay relay = relay_start(second, 0);
    const char *hosts =
        hosts_file(format("\xEF\xBB\xBF# The lab\r\n\r\n  127.0.0.1:%d\tmy token # old\r\n"
                          "%s/ ~/second\r\n%s missing\r\nlocalhost:%d",
                          first->port, relay.url, second->url, second->port));
    file_write(format("%.*smy token", (int)(strlen(hosts) - strlen("hosts")), hosts), first->token);
    struct outcome outcome =
        shell_run(NULL, "cp %s second; gpubench fleet %s", second->token_file, hosts);
    assert_outcome(outcome, 3, output, "2 of 4 hosts answered");
    assert_contains(row_of(outcome.output, first->url), "unknown ");
    assert_contains(row_of(outcome.output, second->url), "refused cannot read the token file");
    assert_contains(outcome.output, "needs a token");
    assert_contains(file_read(relay.requests_file, NULL), second->token);
    assert_lacks(file_read(relay.requests_file, NULL), first->token);
}
END_TEST

START_TEST(a_stranger_is_not_taken_for_a_daemon) {
    const char *hosts =
        hosts_file(format("%s\n%s\n", stranger_url("200 OK", JSON({"status": "ok"})),
                                                   stranger_url("200 OK", "<html>")));
    assert_outcome(shell_run(NULL, "gpubench fleet %s", hosts), 3, output, "0 of 2 hosts");
    assert_outcome(shell_run(NULL, "gpubench fleet %s run tour", hosts), 1, output, "0 of 2 hosts");
}
END_TEST

START_TEST(a_bad_list_is_refused_whole) {
    const struct daemon *daemon = daemon_start(NULL);
    const struct {
        const char *command, *cause;
    } lists[] = {
        {"true", "cannot read hosts"},
        {"echo '# none' >hosts", "lists no host"},
        {"printf '%s\\n' $GPUBENCH_URL ftp://localhost >hosts", "hosts, line 2: \"ftp:"},
        {"printf '%s\\n' $GPUBENCH_URL $GPUBENCH_URL/ >hosts", "listed twice"},
        {"printf '\\xFF\\xFEh\\0' >hosts", "save it as UTF-8"},
        {"seq -f $GPUBENCH_URL/%g 2001 >hosts", "over 2000 hosts"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        assert_outcome(shell_run(daemon, "%s; gpubench fleet hosts run " QUICK, lists[i].command),
                       2, errors, lists[i].cause);
        assert_outcome(shell_run(daemon, "%s; gpubench fleet hosts", lists[i].command), 3, output,
                       lists[i].cause);
    }
    assert_outcome(shell_run(NULL, "gpubench fleet hosts status"), 3, output, "usage");
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("client's fleet");
    TCase *tests = suite_case(suite, "hosts");
    tcase_add_test(tests, each_host_gets_its_own_token_from_a_file_as_people_save_it);
    tcase_add_test(tests, a_stranger_is_not_taken_for_a_daemon);
    tcase_add_test(tests, a_bad_list_is_refused_whole);
    tcase_add_test(tests, models_are_not_mixed);
    tests = suite_case(suite, "jobs");
    tcase_add_test(tests, a_job_runs_on_every_host_that_answers);
    tcase_add_test(tests, ctrl_c_cancels_on_every_host);
    if (suite_has_standin()) {
        tcase_add_test(suite_case(suite, "verdicts"), outliers_come_first_and_then_the_gravest);
        tests = suite_case(suite, "hundred");
        tcase_set_timeout(tests, 600);
        tcase_add_test(tests, a_hundred_hosts_take_one_timeout);
    }
    return suite;
}
