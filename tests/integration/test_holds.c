/* How the worker gives way: to a hold, and to the suite health. On the stand-in GPU. */
#include "tests/support/checkups.h"

#include <stdio.h>

#define STEP(more) "{\"workload\": \"gemm\", \"n\": 8, \"max_seconds\": 0.01, " more "}"
#define ON_CPU STEP("\"variant\": \"cpu_loop\"")
#define ON_GPU(index) STEP("\"variant\": \"cuda_tiled\", \"device\": " #index)
#define STEPS(list) "{\"steps\": [" list "]}"
#define FIRST_GPU JSON({"devices": 0})

static bool has_context(const struct daemon *daemon, int slot) {
    return strstr(daemon_open_files(daemon), format("nvidia%d", slot)) != NULL;
}

static void assert_result(const cJSON *job, int index, const char *code) {
    const cJSON *result = json_at(job, "results.%d", index);
    ck_assert_str_eq(json_text(result, "status"), code ? "skipped" : "ok");
    if (code)
        ck_assert_str_eq(json_text(result, "code"), code);
}

START_TEST(a_held_gpu_is_not_touched_even_after_a_restart) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    hold_take(daemon, "slurm-7", FIRST_GPU);
    daemon_restart(daemon);
    const cJSON *job = job_run(daemon, GPU_JOB(", \"device\": \"all\", \"allow_busy\": true"));
    assert_no_speed(job, "skipped", "held", "slurm-7");
    assert_result(job, 1, NULL);
    ck_assert(!daemon_marked(daemon, "nvidia0"));
    hold_take(daemon, "slurm-8", FIRST_GPU);
    ck_assert(has_context(daemon, 1));
    ck_assert_uint_eq(daemon_starts(daemon), 2);

    hold_release(daemon, "slurm-7");
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "held", "slurm-8");
    hold_release(daemon, "slurm-8");
    assert_job_done(job_run(daemon, GPU_JOB("")));
}
END_TEST

START_TEST(an_idle_context_is_given_up) {
    struct daemon *daemon = standin_start(.steering = NULL);
    assert_job_done(job_run(daemon, GPU_JOB("")));
    ck_assert(has_context(daemon, 0));
    hold_take(daemon, "all", NULL);
    ck_assert_ptr_null(strstr(daemon_open_files(daemon), "nvidia"));
    ck_assert_uint_eq(daemon_starts(daemon), 2);
}
END_TEST

START_TEST(a_run_is_cut_short_and_its_job_goes_on) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    bool hangs = _i == 1;
    daemon_steer(daemon, "hang_in_cuda", hangs);
    int64_t id = job_submit(
        daemon, STEPS(ON_CPU "," STEP(
                    "\"variant\": \"cuda_tiled\", \"sustain\": 600") "," ON_CPU "," ON_GPU(0)));
    wait_until(daemon_marked(daemon, hangs ? "hung" : "entered"));
    printf("granted in %.3f s, from a call that %s\n", hold_take(daemon, "job", FIRST_GPU),
           hangs ? "hangs" : "returns");
    ck_assert(!has_context(daemon, 0));
    const cJSON *job = job_wait(daemon, id);
    assert_job_done(job);
    assert_job_has_results(job, 4);
    for (int i = 0; i < 4; i++)
        assert_result(job, i, i % 2 ? "held" : NULL);
    ck_assert_uint_eq(daemon_starts(daemon), 2);
}
END_TEST

START_TEST(a_run_on_a_free_gpu_is_taken_again) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    assert_job_done(job_run(daemon, ON_GPU(0)));
    daemon_steer(daemon, "hang_in_cuda", 1);
    int64_t id = job_submit(daemon, ON_GPU(1));
    wait_until(daemon_marked(daemon, "hung"));
    hold_take(daemon, "job", FIRST_GPU);
    daemon_steer(daemon, "hang_in_cuda", 0);
    const cJSON *job = job_wait(daemon, id);
    assert_job_has_results(job, 1);
    assert_result(job, 0, NULL);
    ck_assert(!has_context(daemon, 0));
}
END_TEST

START_TEST(a_paused_job_whose_gpus_have_changed_fails) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2", "hang_in_cuda=1"));
    int64_t id =
        job_submit(daemon, "{\"device\": \"all\", \"steps\": [" ON_CPU "," GPU_JOB("") "]}");
    wait_until(daemon_marked(daemon, "hung"));
    daemon_steer(daemon, "cards", 3);
    hold_take(daemon, "job", NULL);
    const cJSON *job = job_wait(daemon, id);
    assert_job_failed(job, "interrupted");
    assert_job_has_results(job, 1);
}
END_TEST

START_TEST(health_runs_between_results_and_either_job_can_be_cancelled) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "hang_in_cuda=1"));
    int64_t id = job_submit(daemon, STEPS(ON_GPU(0) "," ON_CPU "," STEP(
                                        "\"variant\": \"cuda_tiled\", \"sustain\": 600")));
    wait_until(daemon_marked(daemon, "hung"));
    int64_t queued = job_submit(daemon, QUICK_JOB), health = job_submit(daemon, HEALTH_JOB);
    daemon_steer(daemon, "hang_in_cuda", 0);
    if (_i == 1) {
        wait_until(strcmp(job_state(daemon, health), "queued") != 0);
        job_cancel(daemon, health);
    }
    const cJSON *checkup = job_wait(daemon, health);
    ck_assert_str_eq(json_text(checkup, "state"), _i == 1 ? "cancelled" : "done");
    assert_contains(health_line(daemon), _i == 1 ? "never measured" : "ok");
    wait_until(json_length(job_get(daemon, id), "results") == 2);
    ck_assert_str_eq(job_state(daemon, queued), "queued");
    job_cancel(daemon, id);
    const cJSON *job = job_wait(daemon, id);
    ck_assert_str_eq(json_text(job, "state"), "cancelled");
    ck_assert_int_eq(json_integer(job, "results.1.id") - json_integer(job, "results.0.id"),
                     1 + json_length(checkup, "results"));
    assert_job_done(job_wait(daemon, queued));
}
END_TEST

START_TEST(a_paused_job_is_cancelled_at_once) {
    struct daemon *daemon = standin_start(.steering = STRINGS("paced=1", "hang_in_cuda=1"));
    int64_t id = job_submit(
        daemon, STEPS(ON_GPU(0) "," STEP("\"variant\": \"cuda_tiled\", \"sustain\": 600")));
    wait_until(daemon_marked(daemon, "hung"));
    int64_t health = job_submit(daemon, HEALTH_JOB);
    daemon_steer(daemon, "hang_in_cuda", 0);
    wait_until(strcmp(job_state(daemon, health), "queued") != 0);
    job_cancel(daemon, id);
    ck_assert_str_eq(job_state(daemon, id), "cancelled");
    assert_job_done(job_wait(daemon, health));
    const cJSON *job = job_wait(daemon, id);
    ck_assert_str_eq(json_text(job, "state"), "cancelled");
    assert_job_has_results(job, 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("holds");
    if (!suite_has_standin())
        return suite;
    TCase *holds = suite_case(suite, "holds");
    tcase_add_test(holds, a_held_gpu_is_not_touched_even_after_a_restart);
    tcase_add_test(holds, an_idle_context_is_given_up);
    tcase_add_loop_test(holds, a_run_is_cut_short_and_its_job_goes_on, 0, 2);
    tcase_add_test(holds, a_run_on_a_free_gpu_is_taken_again);
    tcase_add_test(holds, a_paused_job_whose_gpus_have_changed_fails);
    TCase *turns = suite_case(suite, "turns");
    tcase_add_loop_test(turns, health_runs_between_results_and_either_job_can_be_cancelled, 0, 2);
    tcase_add_test(turns, a_paused_job_is_cancelled_at_once);
    return suite;
}
