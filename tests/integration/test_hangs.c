/* Calls into the stand-in driver that never return. Their deadlines are the real ones, so the
 * daemons wait them out side by side. */
#include "tests/support/checkups.h"

#include <pthread.h>

static struct daemon *hang_in_a_job(const char *steering_name) {
    struct daemon *daemon = standin_start(.steering = NULL);
    bool at_start = strcmp(steering_name, "hang_at_start") == 0;
    daemon_steer(daemon, steering_name, at_start);
    job_submit(daemon, GPU_JOB(", \"sustain\": 600"));
    wait_until(at_start || daemon_marked(daemon, "entered"));
    daemon_steer(daemon, steering_name, 1);
    wait_until(daemon_marked(daemon, "hung"));

    job_submit(daemon, QUICK_JOB);
    ck_assert_int_eq(json_integer(daemon_status(daemon), "queue.running"), 1);
    return daemon;
}

static void assert_gives_up(const struct daemon *daemon, const char *cause) {
    const cJSON *job = job_wait(daemon, 1);
    assert_job_failed(job, "timeout");
    assert_contains(json_text(job, "error.detail"), cause);
    assert_job_done(job_wait(daemon, 2));
    ck_assert_uint_eq(daemon_starts(daemon), 2);
}

static void assert_recovers(const struct daemon *daemon, const char *steering_name) {
    daemon_steer(daemon, steering_name, 0);
    assert_job_done(job_run(daemon, GPU_JOB("")));
}

static void *ask_for_the_gpu(void *daemon) {
    wait_until(strstr(http_post(daemon, "/v1/jobs", GPU_JOB(""))->body, "got no answer"));
    return NULL;
}

START_TEST(hung_calls_are_given_up_while_the_api_answers) {
    struct daemon *surveying = standin_start(.steering = STRINGS("no_driver=1"));
    daemon_steer(surveying, "hang_at_start", 1);
    daemon_steer(surveying, "no_driver", 0);
    pthread_t asker;
    ck_assert_int_eq(pthread_create(&asker, NULL, ask_for_the_gpu, surveying), 0);
    wait_until(daemon_marked(surveying, "hung"));
    ck_assert_str_eq(json_text(daemon_status(surveying), "gpu_trouble.code"), "no_gpu");

    struct daemon *in_cuda = hang_in_a_job("hang_in_cuda"),
                  *in_nvml = hang_in_a_job("hang_in_nvml");
    struct daemon *at_start = hang_in_a_job("hang_at_start");
    struct daemon *in_health = standin_start(.steering = STRINGS("paced=1", "hang_in_cuda=1"));
    job_submit(in_health, HEALTH_JOB);
    job_submit(in_health, QUICK_JOB);
    struct daemon *in_one_of_two =
        standin_start(.steering = STRINGS("paced=1", "cards=2", "kernel_hang=1"));
    job_submit(in_one_of_two, HEALTH_JOB);

    assert_gives_up(in_cuda, "cuda_tiled on gemm");
    assert_recovers(in_cuda, "hang_in_cuda");
    assert_gives_up(in_nvml, "cuda_tiled on gemm");
    assert_recovers(in_nvml, "hang_in_nvml");
    assert_gives_up(at_start, "listing the GPUs");
    ck_assert_str_eq(json_text(daemon_status(at_start), "gpu_trouble.code"), "gpu_failed");
    assert_recovers(at_start, "hang_at_start");
    assert_gives_up(in_health, "cuda_vector on vector_add");
    assert_contains(health_line(in_health), "failed: GPU 0: memory bandwidth faulted; ");
    assert_job_failed(job_wait(in_one_of_two, 1), "timeout");
    assert_contains(health_line(in_one_of_two), "failed: GPU 0: memory bandwidth faulted; ");
    ck_assert_str_eq(json_text(health_get(in_one_of_two), "gpus.1.status"), "ok");

    pthread_join(asker, NULL);
    ck_assert_str_eq(json_text(daemon_status(surveying), "gpu_trouble.code"), "gpu_failed");
    ck_assert_str_eq(daemon_children(surveying), "");
    assert_job_done(job_run(surveying, QUICK_JOB));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("hangs");
    if (suite_has_standin())
        tcase_add_test(suite_case(suite, "hangs"), hung_calls_are_given_up_while_the_api_answers);
    return suite;
}
