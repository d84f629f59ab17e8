/* The command line's verdicts, baselines and holds. */
#include "common/array.h"
#include "tests/support/inspect.h"
#include "tests/support/judged.h"
#include "tests/support/relay.h"
#include "tests/support/shell.h"

static const struct {
    struct judgement judgement;
    int exit_status;
    const char *line;
} verdicts[] = {
    {{HEALTH_OK, .gflops = 44000, .age_seconds = 3 * 3600}, 0, "OK: 1 GPU, measured 3 hours ago\n"},
    {{HEALTH_DEGRADED, .gflops = 44000}, 1, "DEGRADED: GPU 0: " JUDGED_REASON "\n"},
    {{HEALTH_FAILED, .gflops = 44000}, 2, "FAILED: GPU 0: " JUDGED_REASON "\n"},
    {{HEALTH_OK, .gflops = 44000, .age_seconds = 21 * 86400},
     3,
     "UNKNOWN: GPU 0: not measured for 21 days; it was ok\n"},
};

START_TEST(health_exits_as_a_nagios_plugin) {
    const struct daemon *daemon = judged_start(verdicts[_i].judgement);
    struct outcome outcome = shell_run(daemon, "gpubench health | tr -s ' '");
    assert_outcome(outcome, verdicts[_i].exit_status, output, verdicts[_i].line);
    ck_assert_ptr_eq(strstr(outcome.output, verdicts[_i].line), outcome.output);
    assert_contains(outcome.output, "44 TFLOP/s 50 TFLOP/s -12.0% 30 TFLOP/s\n");
    assert_contains(outcome.output, "memory ok 3 TB/s forming 2 TB/s\n");
    assert_outcome(shell_run(daemon, "gpubench health --json"), verdicts[_i].exit_status, output,
                   "\"gpus\":[");
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 0);
}
END_TEST

START_TEST(a_loss_too_small_to_show_has_no_minus_sign) {
    const struct daemon *daemon = judged_start((struct judgement){HEALTH_OK, .gflops = 49999});
    assert_contains(shell_output(daemon, "gpubench health"), " +0.0% ");
}
END_TEST

START_TEST(a_loss_that_is_ok_says_why) {
    const struct {
        struct judgement judgement;
        size_t remarks;
    } cases[] = {{{HEALTH_OK, .gflops = 44000}, 1},
                 {{HEALTH_OK, .gflops = 50000}, 0},
                 {{HEALTH_DEGRADED, .gflops = 44000}, 0}};
    const char *report = shell_run(judged_start(cases[_i].judgement), "gpubench health").output;
    assert_contains(report, "f32 GEMM");
    ck_assert_uint_eq(count_of(report, "not to the card"), cases[_i].remarks);
}
END_TEST

START_TEST(no_trouble_passes_for_a_verdict) {
    const struct daemon *daemon = daemon_start(NULL);
    const struct {
        const char *line, *cause;
    } troubles[] = {
        {"health --bogus", "unknown option"},
        {"--bogus 3 health", "unknown option"},
        {"health now", "usage"},
        {"health --timeout soon", "--timeout takes"},
        {"health --wait", "not for health"},
        {"health --run --token-file <(echo wrong)", "does not accept"},
        {format("health --url %s", dead_url()), "no daemon answers"},
        {format("health --timeout 1 --url %s", silent_url()), "silent for 1 s"},
        {format("health --url %s", stranger_url("200 OK", JSON({"status": "ok"}))), "not from"},
         {format("health --url %s", stranger_url("500 Oops", "failed")), "not from"},
        };
    for (size_t i = 0; i < ARRAY_LENGTH(troubles); i++) {
        struct outcome outcome = shell_run(daemon, "gpubench %s", troubles[i].line);
        assert_outcome(outcome, 3, output, troubles[i].cause);
        ck_assert_ptr_eq(strstr(outcome.output, "UNKNOWN: "), outcome.output);
    }
    assert_outcome(shell_run(daemon, "gpubench health >/dev/full"), 3, errors, "cannot write");
}
END_TEST

START_TEST(a_run_says_if_it_gave_no_new_verdict) {
    const struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "wrong_result=1"));
    assert_outcome(shell_run(daemon, "gpubench health --run"), 2, output, "FAILED: GPU 0: ");
    daemon_steer(daemon, "wrong_result", 0);
    shell_output(daemon, "gpubench hold mine");
    assert_outcome(shell_run(daemon, "gpubench health --run | grep 'job 2 gave no new verdict: '"),
                   2, output, "mine");
    shell_output(daemon, "gpubench release mine");
    struct outcome outcome = shell_run(daemon, "gpubench health --run");
    assert_outcome(outcome, 0, output, "OK: 1 GPU");
    assert_lacks(outcome.output, "no new verdict");
    assert_outcome(shell_run(daemon, "echo $GPUBENCH_URL | gpubench fleet - --run"), 0, output,
                   " ok ");
    ck_assert_int_eq(json_integer(http_get(daemon, "/v1/health")->json, "gpus.0.measured.job"), 4);
}
END_TEST

START_TEST(a_run_on_a_machine_that_lost_its_gpu_says_failed) {
    struct daemon *daemon = judged_start((struct judgement){HEALTH_OK, .gflops = 50000});
    assert_contains(shell_output(daemon, "gpubench health"), "  ok, measured ");
    daemon_steer(daemon, "cards", 0);
    daemon_restart(daemon);
    assert_outcome(shell_run(daemon, "gpubench health"), 2, output,
                   "  failed; it was ok when measured ");
    assert_outcome(shell_run(daemon, "gpubench health --run"), 2, output, "FAILED: GPU 0: missing");
}
END_TEST

START_TEST(a_baseline_is_accepted_on_the_record) {
    const struct daemon *daemon = standin_start(.steering = STRINGS("paced=1"));
    assert_outcome(shell_run(daemon, "gpubench accept all"), 2, errors, "no baseline");
    assert_contains(shell_output(daemon, "gpubench health --run && gpubench baselines"), "not yet");
    assert_outcome(shell_run(daemon, "gpubench accept note=oops"), 2, errors,
                   "devices is required");
    assert_contains(shell_output(daemon, "gpubench accept 0 note='new fans, \"quiet\"'"),
                    "retired");
    const char *table = shell_output(daemon, "gpubench baselines");
    assert_contains(table, "new fans, \"quiet\"");
    assert_lacks(table, "not yet");
}
END_TEST

START_TEST(holds_are_taken_listed_and_released) {
    const struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    shell_output(daemon, "gpubench hold job@1 && gpubench hold job-2 1 ttl_seconds=600");
    ck_assert_str_eq(shell_output(daemon, "gpubench holds | cut -d ' ' -f 1,3"),
                     "job-2 GPU-bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb\njob@1 all\n");
    ck_assert_uint_eq(count_of(shell_output(daemon, "gpubench holds"), "until"), 1);
    assert_outcome(shell_run(daemon, "gpubench hold x 0,7"), 2, errors, "known GPUs");
    assert_outcome(shell_run(daemon, "gpubench hold x 0 1"), 2, errors, "comma");
    assert_outcome(shell_run(daemon, "gpubench release 'job-2?x'"), 2, errors, "a hold's name");
    ck_assert_str_eq(
        shell_output(
            daemon,
            "for n in job@1 job-2 job-2; do gpubench release $n || exit; done; gpubench holds"),
        "");
}
END_TEST

START_TEST(a_hold_that_is_not_granted_is_no_success) {
    const char *url = stranger_url("202 Accepted", JSON({"granted": false}));
    assert_outcome(shell_run(NULL, "gpubench hold x --timeout 2 --url %s", url), 1, errors,
                   "not yet let go");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("client's health");
    TCase *tests = suite_case(suite, "trouble");
    tcase_add_test(tests, no_trouble_passes_for_a_verdict);
    tcase_add_test(tests, a_hold_that_is_not_granted_is_no_success);
    if (suite_has_standin()) {
        tests = suite_case(suite, "verdicts");
        tcase_add_loop_test(tests, health_exits_as_a_nagios_plugin, 0, ARRAY_LENGTH(verdicts));
        tcase_add_test(tests, a_loss_too_small_to_show_has_no_minus_sign);
        tcase_add_loop_test(tests, a_loss_that_is_ok_says_why, 0, 3);
        tcase_add_test(tests, holds_are_taken_listed_and_released);
        tests = suite_case(suite, "measuring");
        tcase_add_test(tests, a_run_says_if_it_gave_no_new_verdict);
        tcase_add_test(tests, a_run_on_a_machine_that_lost_its_gpu_says_failed);
        tcase_add_test(tests, a_baseline_is_accepted_on_the_record);
    }
    return suite;
}
