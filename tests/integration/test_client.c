/* The command line in a pipe: its words, its formats and its exit status. */
#include "common/array.h"
#include "common/units.h"
#include "tests/support/inspect.h"
#include "tests/support/relay.h"
#include "tests/support/shell.h"

#include <math.h>

#define QUICK "gemm n=8 variant=cpu_loop max_seconds=0.001"

static struct daemon *start(void) {
    return daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
}

static const cJSON *json_of(const char *text) {
    static cJSON *last;
    cJSON_Delete(last);
    last = cJSON_ParseWithOpts(text, NULL, true);
    ck_assert_msg(last, "not JSON: %.1000s", text);
    return last;
}

START_TEST(a_pipe_gets_the_table_and_summary_with_no_colour_or_bar) {
    struct daemon *daemon = start();
    struct outcome run =
        shell_run(daemon, "gpubench run gemm n=8,16 variant=cpu_loop,openblas max_seconds=0.001");
    assert_outcome(run, 0, output, "Job 1 done");
    ck_assert_str_eq(run.errors, "");
    ck_assert_ptr_null(strpbrk(run.output, "\033\r"));
    const cJSON *job = job_get(daemon, 1);
    assert_contains(run.output, json_text(job, "summary.sentences.0"));
    for (int i = 0; i < 4; i++) {
        const cJSON *result = json_at(job, "results.%d", i);
        assert_contains(shell_output(daemon, "gpubench show 1 | grep -E '^ +%d +%s '",
                                     (int)json_integer(result, "params.n"),
                                     json_text(result, "variant")),
                        units_seconds(json_number(result, "seconds.median")).text);
    }
}
END_TEST

START_TEST(a_problems_rows_stand_together) {
    struct daemon *daemon = start();
    job_run(daemon, JSON({"steps": [
        {"workload": "gemm", "n": [8, 16], "variant": "cpu_loop", "max_seconds": 0.001},
        {"workload": "gemm", "n": [8, 16], "variant": "openblas", "max_seconds": 0.002}]}));
    ck_assert_str_eq(
        shell_output(daemon, "gpubench show 1 | awk 'NR > 1 && NR < 7 {print $1, $2}'"),
        "m=n=k variant\n8 cpu_loop\n8 openblas\n16 cpu_loop\n16 openblas\n");
    assert_lacks(shell_output(daemon, "gpubench show 1"), "max_seconds");
    assert_contains(shell_output(daemon, "gpubench run " QUICK " seed=1,2"), "  seed  ");
}
END_TEST

START_TEST(json_and_csv_are_the_apis_own) {
    struct daemon *daemon = start();
    const cJSON *printed = json_of(shell_output(daemon, "gpubench run " QUICK " --json"));
    ck_assert_str_eq(json_print(printed), json_print(job_get(daemon, 1)));
    ck_assert_str_eq(shell_output(daemon, "gpubench show 1 --csv"),
                     http_get(daemon, "/v1/results?job=1&format=csv")->body);
    ck_assert_str_eq(shell_output(daemon, "gpubench jobs --csv"),
                     http_get(daemon, "/v1/jobs?format=csv")->body);
    assert_contains(shell_output(daemon, "gpubench show 1 --markdown"), "|\n|---|--:|");
}
END_TEST

static const char *const same_jobs[] = {
    "gpubench run GEMM N=8 Variant=CPU-Loop max_seconds=0.001",
    "gpubench run workload=" QUICK,
    "echo '" QUICK_JOB "' | gpubench run -",
    "printf '\\xEF\\xBB\\xBF%s\\r\\n' '" QUICK_JOB "' >job.json; gpubench run job.json",
    "echo '" QUICK_JOB "' >a=b; gpubench run a=b note='again, with \"words\"'",
};

START_TEST(a_job_is_words_a_file_or_standard_input) {
    struct daemon *daemon = start();
    for (size_t i = 0; i < ARRAY_LENGTH(same_jobs); i++) {
        const cJSON *job = json_of(shell_output(daemon, "%s --json", same_jobs[i]));
        ck_assert_int_eq(json_length(job, "results"), 1);
        ck_assert_int_eq(json_integer(job, "results.0.series"), 1);
    }
    ck_assert_str_eq(json_text(job_get(daemon, ARRAY_LENGTH(same_jobs)), "note"),
                     "again, with \"words\"");
}
END_TEST

START_TEST(a_name_that_is_both_is_the_suite_unless_a_problem_is_given) {
    struct daemon *daemon = start();
    job_enter_fault(daemon, "long_call");
    const cJSON *job = json_of(shell_output(daemon, "gpubench run fft note=x --no-wait --json"));
    ck_assert_str_eq(json_text(job, "suite"), "fft");
    job = json_of(shell_output(daemon, "gpubench run fft n={8,16} --no-wait --json"));
    ck_assert(json_is_null(job, "suite"));
    ck_assert_int_eq(json_length(job, "request.n"), 2);
    job = json_of(shell_output(daemon, "gpubench run fft shape=8,8x8 --no-wait --json"));
    ck_assert_int_eq(json_length(job, "request.shape"), 2);
    job = json_of(shell_output(daemon, "gpubench run vector_add --no-wait --json"));
    ck_assert_str_eq(json_text(job, "suite"), "vector-add");
    daemon_kill(daemon);
}
END_TEST

START_TEST(only_a_done_job_exits_with_0) {
    struct daemon *daemon = start();
    assert_outcome(shell_run(daemon, "gpubench run gemm n=8 variant=wrong_nan"), 1, output,
                   "wrong: ");
    assert_outcome(shell_run(daemon, "gpubench show 1 --json"), 1, output, "failed");
    assert_outcome(shell_run(daemon, "gpubench show 1 --csv"), 1, errors, "Job 1 failed");
    assert_outcome(shell_run(daemon, "gpubench cancel 1"), 1, output, "Too late");

    ck_assert_str_eq(shell_output(daemon, "gpubench run gemm n=8 variant=long_call --no-wait"),
                     "2\n");
    ck_assert_str_eq(shell_output(daemon, "gpubench run " QUICK " --no-wait"), "3\n");
    assert_outcome(shell_run(daemon, "gpubench show 3"), 1, output, "Job 3 queued");
    assert_outcome(shell_run(daemon, "gpubench cancel 3"), 0, output, "Job 3 cancelled");
    assert_outcome(shell_run(daemon, "gpubench show 3"), 1, output, "Job 3 cancelled");
    daemon_steer(daemon, "release", 1);
    assert_outcome(shell_run(daemon, "gpubench show 2 --wait"), 0, output, "Job 2 done");
    assert_outcome(shell_run(daemon, "gpubench show 2 >/dev/full"), 2, errors, "cannot write");
}
END_TEST

static const struct {
    const char *line, *advice;
} mistakes[] = {
    {"rnu gemm", "did you mean run?"},
    {"run gem", "did you mean gemm?"},
    {"run tuor", "did you mean tour?"},
    {"run gemm n=8 varaint=cpu_loop", "did you mean variant?"},
    {"run gemm n=8 variant=opneblas", "did you mean openblas?"},
    {"run gemm n=8 --jsno", "did you mean --json?"},
    {"run gemm --n 8", "n=VALUE"},
    {"run gemm --variant=cublas", "variant=VALUE"},
    {"run gemm n=1,024", "a comma separates values"},
    {"run gemm n=8, 16", "is not NAME=VALUE"},
    {"run fft shape=16,32", "shape=16x32"},
    {"jobs format=csv", "with --json, --csv"},
    {"results Format=csv", "with --json, --csv"},
    {"run gemm n=0", "from 1"},
    {"run missing.json", "cannot read missing.json"},
    {"run", "usage: gpubench run"},
    {"catalog gemmm", "did you mean gemm?"},
    {"show one", "is not an id"},
    {"show 99", "99"},
    {"jobs --wait", "--wait is not for jobs"},
    {"jobs --json --csv", "only one"},
    {"jobs --url", "--url needs a value"},
    {"jobs --url ftp://127.0.0.1", "is not an address"},
    {"compare 1 2 --fail-on-slower much", "a percentage"},
    {"compare 1 2 --fail-on-slower 0.05", "a percentage"},
};

START_TEST(a_mistake_is_named_and_submits_nothing) {
    struct daemon *daemon = start();
    for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++) {
        struct outcome outcome = shell_run(daemon, "gpubench %s", mistakes[i].line);
        assert_outcome(outcome, 2, errors, mistakes[i].advice);
        ck_assert_str_eq(outcome.output, "");
    }
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 0);
}
END_TEST

START_TEST(lists_filter_and_say_how_to_go_on) {
    struct daemon *daemon = start();
    assert_outcome(shell_run(daemon, "gpubench jobs"), 0, errors, "No jobs yet");
    shell_output(daemon,
                 "gpubench run " QUICK " note=older; gpubench run " QUICK " n=24 note=newer");
    struct outcome page = shell_run(daemon, "gpubench jobs limit=1");
    assert_outcome(page, 0, errors, "before=2");
    assert_contains(page.output, "newer");
    assert_lacks(page.output, "older");
    assert_contains(shell_output(daemon, "gpubench jobs before=2"), "older");
    ck_assert_uint_eq(count_of(shell_output(daemon, "gpubench results n=8"), "  cpu_loop"), 2);
    ck_assert_uint_eq(count_of(shell_output(daemon, "gpubench results n=24"), "  cpu_loop"), 1);
    assert_contains(shell_output(daemon, "gpubench results 1"), "first_run");
}
END_TEST

START_TEST(help_comes_from_the_catalog) {
    struct daemon *daemon = start();
    const cJSON *workload = NULL, *variant = NULL, *param = NULL;
    cJSON_ArrayForEach(workload, json_at(http_get(daemon, "/v1/catalog")->json, "workloads")) {
        const char *help =
            shell_output(daemon, "gpubench run %s --help", json_text(workload, "name"));
        cJSON_ArrayForEach(param, json_at(workload, "params")) {
            assert_contains(help, json_text(param, "help"));
        }
        cJSON_ArrayForEach(variant, json_at(workload, "variants")) {
            assert_contains(
                help, json_text(variant, json_bool(variant, "available") ? "help" : "reason"));
        }
    }
    assert_contains(shell_output(daemon, "gpubench status"),
                    json_text(http_get(daemon, "/v1/status")->json, "devices.0.name"));
    ck_assert_str_eq(shell_output(daemon, "gpubench dashboard"), format("%s/\n", daemon->url));
}
END_TEST

#define GATE "gpubench compare %d %d --fail-on-slower %g%%"

static double median_of_new_job(const struct daemon *daemon) {
    return json_number(job_run(daemon, QUICK_JOB), "results.0.seconds.median");
}

START_TEST(the_gate_fails_just_past_its_limit) {
    struct daemon *daemon = start();
    double first = median_of_new_job(daemon), last = first;
    int id = 1;
    for (; last == first; id++)
        last = median_of_new_job(daemon);
    int faster = first < last ? 1 : id, slower = first < last ? id : 1;
    double percent = 100 * (fmax(first, last) / fmin(first, last) - 1);
    assert_outcome(shell_run(daemon, GATE, faster, slower, 0.99 * percent), 1, errors,
                   "FAIL cpu_loop");
    assert_outcome(shell_run(daemon, GATE " --csv", faster, slower, 0.0), 1, output,
                   "\"cpu_loop\"");
    assert_outcome(shell_run(daemon, GATE, faster, slower, 1.01 * percent), 0, errors, "PASS");
    assert_outcome(shell_run(daemon, GATE, slower, faster, 0.0), 0, errors, "PASS");
    shell_output(daemon, "gpubench compare %d %d", faster, slower);
}
END_TEST

START_TEST(the_gate_fails_for_what_is_missing_skipped_or_wrong) {
    struct daemon *daemon = start();
    shell_run(daemon, "gpubench run gemm n=8,500 variant=cpu_loop,cublas;"
                      "gpubench run " QUICK "; gpubench run " QUICK " n=500;"
                      "gpubench run " QUICK " variant=wrong_nan");
    assert_outcome(shell_run(daemon, GATE, 1, 1, 1e9), 0, errors, "2 series ran in neither");
    assert_outcome(shell_run(daemon, GATE, 1, 2, 1e9), 1, errors, "missing in ");
    assert_outcome(shell_run(daemon, GATE, 1, 3, 1e9), 1, errors, "skipped in ");
    assert_outcome(shell_run(daemon, GATE, 4, 4, 1e9), 1, errors, "wrong in ");
}
END_TEST

/* Two jobs that differ in one series, of which these are the other keys. */
static const char *comparison_url(const char *keys) {
    return stranger_url("200 OK", format("{\"series\": [{\"label\": \"x\", %s}]}", keys));
}

START_TEST(a_share_too_small_to_show_is_not_zero) {
    const char *url = comparison_url("\"ratio\": 0.9999");
    assert_outcome(shell_run(NULL, GATE " --url %s", 1, 2, 0.0, url), 1, errors,
                   "takes <0.1% longer");
}
END_TEST

START_TEST(the_gate_fails_if_the_first_job_shared_its_gpu) {
    const char *url =
        comparison_url("\"ratio\": 1.2, \"a\": {\"flags\": [\"noisy\", \"contended\"]}");
    assert_outcome(shell_run(NULL, GATE " --url %s", 1, 2, 5.0, url), 1, errors, "contended");
}
END_TEST

#define VERDICT "\"verdict\": \"slower\", \"ratio\": 0.8, \"ci95\": [0.7, 0.9], "

START_TEST(a_comparison_shows_what_puts_it_in_doubt) {
    const char *url = comparison_url(
        VERDICT "\"noise\": null, \"a\": {\"flags\": [\"cache_resident\", \"noisy\"]}, "
                "\"b\": {\"flags\": [\"throttled\", \"contended\"]}");
    const char *table = shell_output(NULL, "gpubench compare 1 2 --url %s", url);
    assert_contains(table, " *0.700–0.900  x; first: noisy; second: throttled, contended\n");
    assert_contains(table, "* of the samples alone");

    url = comparison_url(VERDICT "\"noise\": \"rounds\"");
    table = shell_output(NULL, "gpubench compare 1 2 --url %s", url);
    assert_contains(table, " 0.700–0.900  x\n");
    assert_lacks(table, "*");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("client");
    TCase *tests = suite_case(suite, "run");
    tcase_add_test(tests, a_pipe_gets_the_table_and_summary_with_no_colour_or_bar);
    tcase_add_test(tests, a_problems_rows_stand_together);
    tcase_add_test(tests, json_and_csv_are_the_apis_own);
    tcase_add_test(tests, a_job_is_words_a_file_or_standard_input);
    tcase_add_test(tests, a_name_that_is_both_is_the_suite_unless_a_problem_is_given);
    tcase_add_test(tests, only_a_done_job_exits_with_0);
    tcase_add_test(tests, a_mistake_is_named_and_submits_nothing);
    tests = suite_case(suite, "read");
    tcase_add_test(tests, lists_filter_and_say_how_to_go_on);
    tcase_add_test(tests, help_comes_from_the_catalog);
    tests = suite_case(suite, "gate");
    tcase_add_test(tests, the_gate_fails_just_past_its_limit);
    tcase_add_test(tests, the_gate_fails_for_what_is_missing_skipped_or_wrong);
    tcase_add_test(tests, a_share_too_small_to_show_is_not_zero);
    tcase_add_test(tests, the_gate_fails_if_the_first_job_shared_its_gpu);
    tcase_add_test(tests, a_comparison_shows_what_puts_it_in_doubt);
    return suite;
}
