/* The order of the queue: health goes first, its duplicates merge, and a job can be paused for it.
 */
#include "common/array.h"
#include "storage/jobs.h"
#include "tests/support/inspect.h"
#include "tests/support/made_up.h"
#include "tests/support/planted.h"

#include <stdlib.h>

#define HEALTH JSON({"suite": "health"})
#define ROUNDS JSON({"workload": "gemm", "n": 8, "variant": "openblas", "rounds": 40})

static int64_t add(struct storage *storage, bool urgent, int64_t merge_key) {
    const struct new_job job = {.request = ROUNDS,
                                .outline = JSON({"note": null, "suite": null, "workloads": []}),
                                                 .total = 40, .urgent = urgent,
                                                 .merge_key = merge_key};
    struct error error = {0};
    int64_t id;
    assert_succeeds(queue_add(storage, &job, 2, &id, &error));
    return id;
}

static struct claimed_job claim(struct storage *storage) {
    struct error error = {0};
    struct claimed_job job;
    assert_succeeds(queue_claim(storage, &job, &error));
    free(job.request);
    return job;
}

static void end(struct storage *storage, int64_t id) {
    struct error error = {0};
    assert_succeeds(record_end(storage, id, NULL, &(struct job_outcome){0}, &error));
}

START_TEST(an_urgent_job_passes_a_full_queue_and_a_paused_job_comes_next) {
    struct storage *storage = plant_open(scratch_directory());
    struct error error = {0};
    int64_t paused = plant_begin(storage, ROUNDS, 3, NULL), queued = add(storage, false, 0),
            recovered;
    add(storage, false, 0);
    int64_t urgent = add(storage, true, 7);
    assert_succeeds(queue_pause(storage, paused, &error));
    ck_assert(!queue_pause(storage, queued, &error));
    struct queue_status status;
    assert_succeeds(queue_status(storage, &status, &error));
    ck_assert(status.queued == 3 && status.urgent == 1 && !status.running_id &&
              status.paused_id == paused);

    struct claimed_job job = claim(storage);
    ck_assert(job.id == urgent && job.urgent);
    ck_assert_int_eq(add(storage, true, 7), urgent);
    assert_succeeds(record_recover(storage, &recovered, &error));
    ck_assert_int_eq(recovered, urgent);
    assert_succeeds(record_recover(storage, &recovered, &error));
    ck_assert_int_eq(recovered, 0);

    enum job_state state;
    assert_succeeds(queue_cancel(storage, paused, &state, &error));
    ck_assert_int_eq(state, JOB_RUNNING);
    job = claim(storage);
    ck_assert(job.id == paused && !job.urgent && job.done == 3 && job.total == 40 &&
              job.cancel_asked);
    end(storage, paused);
    ck_assert_int_eq(claim(storage).id, queued);
    ck_assert_int_gt(add(storage, true, 7), urgent);
    storage_close(storage);
}
END_TEST

static void record(struct storage *storage, int64_t job, int count) {
    static struct measurement measurement;
    plant_failure(&measurement, ERROR_CUDA);
    struct error error = {0};
    const struct plan *plan = plan_of(ROUNDS, made_up_survey(0));
    for (int i = 0; i < count; i++)
        assert_succeeds(record_result(storage, job, plan, 0, &measurement, &error));
}

/* One series has 3 results of job 1, then 35 of job 2, then 40 more of job 1. */
START_TEST(pruning_a_job_that_was_overtaken_leaves_a_true_history) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    int64_t overtaken = plant_begin(storage, ROUNDS, 3, NULL), urgent = add(storage, true, 0),
            deleted;
    assert_succeeds(queue_pause(storage, overtaken, &error));
    record(storage, claim(storage).id, 35);
    end(storage, urgent);
    clock_sleep(0.005);
    record(storage, claim(storage).id, 40);
    end(storage, overtaken);
    const struct retention tiny = {.max_bytes = 1};
    assert_succeeds(storage_prune(storage, &tiny, &deleted, &error));
    ck_assert_msg(deleted == 0, "the job that ended last was pruned");

    database_query(format("%s/gpubench.db", directory), "DELETE FROM jobs WHERE id = 1");
    struct daemon *daemon = plant_serve(storage, directory);
    const cJSON *history = http_expect(http_get(daemon, "/v1/series/1/history"), 200);
    ck_assert_int_eq(json_integer(history, "count"), 35);
    ck_assert_int_eq(json_length(history, "points"), 35);
    ck_assert_int_eq(json_integer(history, "series.latest.result"), 38);
}
END_TEST

static int64_t submit_with_key(const struct daemon *daemon, const char *request, const char *key,
                               int status) {
    const cJSON *answer = http_expect(
        http_send(daemon,
                  &(struct http_request){.path = "/v1/jobs",
                                         .body = request,
                                         .token = daemon->token,
                                         .headers = STRINGS(format("Idempotency-Key: %s", key))}),
        status);
    return status < 400 ? json_integer(answer, "id") : 0;
}

START_TEST(only_requests_that_ask_the_same_are_merged) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    job_enter_fault(daemon, "long_call");
    int64_t first = job_submit(daemon, HEALTH);
    ck_assert_int_eq(job_submit(daemon, HEALTH), first);
    const char *respelt = JSON({"Device": [0, 1], "suite": "Health", "rounds": 1});
    ck_assert_int_eq(submit_with_key(daemon, respelt, "timer", 202), first);

    const char *const others[] = {JSON({"suite": "health", "device": 1}),
                                       JSON({"suite": "health", "note": "after the swap"}),
                                            JSON({"suite": "health", "allow_busy": true}),
                                                 JSON({"suite": "health", "rounds": 2}),
                                                      JSON({"suite": "health-deep"}), QUICK_JOB,
                                                           QUICK_JOB};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        ck_assert_int_eq(job_submit(daemon, others[i]), first + 1 + (int64_t)i);
    ck_assert_int_eq(job_submit(daemon, others[4]), first + 5);
    ck_assert_str_eq(
        database_query(daemon->database, "SELECT group_concat(id) FROM jobs WHERE urgent"),
        "2,3,4,5");

    job_cancel(daemon, first);
    ck_assert_int_eq(submit_with_key(daemon, respelt, "timer", 200), first);
    submit_with_key(daemon, HEALTH, "timer", 409);
    ck_assert_int_eq(job_submit(daemon, HEALTH), first + 8);
    daemon_kill(daemon);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("queue");
    TCase *order = suite_case(suite, "order");
    tcase_add_test(order, an_urgent_job_passes_a_full_queue_and_a_paused_job_comes_next);
    tcase_add_test(order, pruning_a_job_that_was_overtaken_leaves_a_true_history);
    if (suite_has_standin())
        tcase_add_test(order, only_requests_that_ask_the_same_are_merged);
    return suite;
}
