/* Jobs and the rest of the routes, with real measurements. */
#include "common/array.h"
#include "tests/support/inspect.h"

#include <stdlib.h>

static const struct daemon_options with_faults = {.program = DAEMON_TEST};

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

START_TEST(a_job_is_shown_alike_everywhere_and_after_a_restart) {
    struct daemon *daemon = daemon_start(NULL);
    struct http_response *response =
        http_post(daemon, "/v1/jobs?wait=60",
                  JSON({"workload": "gemm", "n": 40, "variant": ["cpu_loop", "openblas"], "max_seconds": 0.1}));
    const cJSON *job = http_expect(response, 200);
    ck_assert_str_eq(http_header(response, "Location"), "/v1/jobs/1");
    assert_job_has_results(job, 2);
    ck_assert_int_eq(json_integer(job, "progress.done"), 2);
    ck_assert_str_eq(json_text(job, "workloads.0"), "gemm");
    ck_assert_str_eq(json_text(job, "summary_text"), json_text(job, "summary.sentences.0"));
    ck_assert_double_eq_tol(json_number(job, "results.0.gflops") *
                                json_number(job, "results.0.seconds.median") * 1e9,
                            2 * 40 * 40 * 40, 1e-6);

    daemon_restart(daemon);
    ck_assert_str_eq(json_print(job_get(daemon, 1)), json_print(job));
    ck_assert_str_eq(json_print(json_at(http_get(daemon, "/v1/results?after=0")->json, "items")),
                     json_print(json_at(job, "results")));
    cJSON *result = http_get(daemon, "/v1/results/1")->json;
    int count = json_length(result, "samples");
    ck_assert_int_eq(count, json_integer(result, "seconds.count"));
    double *samples = scratch_keep(calloc((size_t)count, sizeof *samples));
    for (int i = 0; i < count; i++)
        samples[i] = json_number(result, "samples.%d", i);
    qsort(samples, (size_t)count, sizeof *samples, ascending);
    ck_assert_double_eq_tol((samples[(count - 1) / 2] + samples[count / 2]) / 2,
                            json_number(result, "seconds.median"), 1e-15);
    cJSON_DeleteItemFromObject(result, "samples");
    ck_assert_str_eq(json_print(result), json_print(json_at(job, "results.0")));
}
END_TEST

START_TEST(a_wait_ends_at_its_time_or_with_the_job) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    double began = clock_seconds();
    const cJSON *job = http_expect(http_get(daemon, "/v1/jobs/1?wait=0.2"), 200);
    ck_assert_double_ge(clock_seconds() - began, 0.2);
    ck_assert_str_eq(json_text(job, "state"), "running");
    ck_assert_int_eq(json_length(job, "results"), 1);
    ck_assert_int_eq(json_integer(job, "progress.total"), 3);
    ck_assert(json_is_null(job, "summary") && json_is_null(job, "ended_at"));
    job = http_expect(http_post(daemon, "/v1/jobs?wait=0.1&results=false", QUICK_JOB), 202);
    ck_assert(!json_find(job, "results"));
    ck_assert_str_eq(json_print(json_at(daemon_status(daemon), "queue")),
                     "{\"queued\":1,\"running\":1}");
    ck_assert_int_eq(json_integer(http_get(daemon, "/v1/jobs?state=queued")->json, "items.0.id"),
                     2);
    assert_contains(json_text(http_expect(http_get(daemon, "/v1/compare?a=1&b=2"), 409), "detail"),
                    "job 1 is running");

    daemon_steer(daemon, "release", 1);
    assert_job_done(http_get(daemon, "/v1/jobs/2?wait=60")->json);
}
END_TEST

START_TEST(a_cancel_leaves_an_ended_job_as_it_is) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    job_submit(daemon, QUICK_JOB);
    const cJSON *job = http_expect(http_post(daemon, "/v1/jobs/2/cancel", NULL), 200);
    ck_assert_str_eq(json_text(job, "state"), "cancelled");
    ck_assert(json_is_null(job, "started_at") && json_is_null(job, "error"));
    daemon_steer(daemon, "release", 1);
    const char *ended = json_print(job_wait(daemon, 1));
    ck_assert_str_eq(json_print(http_post(daemon, "/v1/jobs/1/cancel", NULL)->json), ended);
    ck_assert_int_eq(json_length(job_get(daemon, 2), "results"), 0);
}
END_TEST

static struct http_response *send_with_key(struct daemon *daemon, const char *key,
                                           const char *body) {
    return http_send(
        daemon, &(struct http_request){.path = "/v1/jobs?wait=60",
                                       .body = body,
                                       .token = daemon->token,
                                       .headers = STRINGS(format("Idempotency-Key: %s", key))});
}

START_TEST(a_key_gives_one_job_even_across_a_crash) {
    struct daemon *daemon = daemon_start(NULL);
    ck_assert_int_eq(json_integer(send_with_key(daemon, "a", QUICK_JOB)->json, "id"), 1);
    daemon_kill(daemon);
    daemon_restart(daemon);
    ck_assert_int_eq(json_integer(send_with_key(daemon, "a", " " QUICK_JOB "\n")->json, "id"), 1);
    ck_assert_int_eq(json_integer(send_with_key(daemon, "b", QUICK_JOB)->json, "id"), 2);
    http_expect(send_with_key(daemon, "a", JSON({"suite": "tour"})), 409);
    http_expect(send_with_key(daemon, format("%0256d", 0), QUICK_JOB), 422);
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 2);
}
END_TEST

static const struct {
    const char *method, *path, *body;
    int status;
    const char *cause;
} refusals[] = {
    {"POST", "/v1/jobs", "{\"workload\":", 400, "invalid JSON"},
    {"POST", "/v1/jobs", "", 400, "empty"},
    {"POST", "/v1/jobs", JSON({"workload": "gemm", "n": 0}), 422, "n must be"},
     {"POST", "/v1/jobs", JSON({"workload": "gemm", "n": 900000}), 422, "bytes"},
      {"POST", "/v1/jobs", JSON({"workload": "gemm", "n": 8, "variant": "cublas"}), 422, "cublas"},
       {"POST", "/v1/jobs?wait=61", QUICK_JOB, 422, "to 60"},
       {"POST", "/v1/jobs?wiat=1", QUICK_JOB, 422, "did you mean wait"},
       {"POST", "/v1/jobs/1/cancel", "", 404, "no job 1"},
       {"PUT", "/v1/jobs", "", 405, "GET, POST"},
       {"GET", "/v1/jobs/1?wait=60", NULL, 404, "no job 1"},
       {"GET", "/v1/jobs/1x", NULL, 404, "not an id"},
       {"GET", "/v1/jobs/99999999999999999999", NULL, 404, "not an id"},
       {"GET", "/v1/jobs%00x", NULL, 400, "NUL"}, {"GET", "/v1/%ff%22", NULL, 404, "nothing at"},
       {"GET", "/../token", NULL, 404, "nothing at"},
       {"GET", "/v1/jobs?state=don", NULL, 422, "did you mean done"},
       {"GET", "/v1/jobs?limit=1001", NULL, 422, "to 1000"},
       {"GET", "/v1/jobs?limit", NULL, 422, "with a value"},
       {"GET", "/v1/results/1", NULL, 404, "no result 1"},
       {"GET", "/v1/results?n=1&N=2", NULL, 422, "once"},
       {"GET", "/v1/results?variant=cublass", NULL, 422, "did you mean cublas"},
       {"GET", "/v1/results?dtype=f33&format=csv", NULL, 422, "dtype"},
       {"GET", "/v1/results?workload=gemm&batch=2", NULL, 422, "gemm has no parameter batch"},
       {"GET", "/v1/results?device=7", NULL, 422, "device must be"},
       {"GET", "/v1/results?since=2027-02-30", NULL, 422, "since must be"},
       {"GET", "/v1/results?since=yesterday", NULL, 422, "since must be"},
       {"GET", "/v1/series/1/history", NULL, 404, "no series 1"},
       {"GET", "/v1/compare?b=1", NULL, 422, "a is missing"},
       {"GET", "/v1/status?x=1", NULL, 422, "takes none"},
       {"DELETE", "/v1/devices/GPU-0", NULL, 404, "no known GPU"},
};

START_TEST(each_refusal_is_a_problem_that_names_its_cause) {
    struct daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++) {
        struct http_response *response =
            http_send(daemon, &(struct http_request){refusals[i].method, refusals[i].path,
                                                     refusals[i].body, .token = daemon->token});
        const cJSON *problem = http_expect(response, refusals[i].status);
        ck_assert_str_eq(http_header(response, "Content-Type"), "application/problem+json");
        ck_assert_int_eq(json_integer(problem, "status"), refusals[i].status);
        assert_contains(json_text(problem, "detail"), refusals[i].cause);
        ck_assert(!strchr(response->body, '\xff'));
        ck_assert_int_eq(http_header(response, "Allow") != NULL, refusals[i].status == 405);
    }
    ck_assert_int_eq(json_integer(job_run(daemon, QUICK_JOB), "id"), 1);
}
END_TEST

/* A note as JSON, and its cell. */
static const char *const notes[][2] = {
    {"=1+1", "\"'=1+1\""},
    {" \\t@SUM(A1)", "\"  '@SUM(A1)\""},
    {"-2", "\"'-2\""},
    {"a;+b", "\"a;'+b\""},
    {"x\\\",=y", "\"x\"\",=y\""},
    {"a\\r\\n\\u001b[2J\\u009b\\u202eb", "\"a   [2J  b\""},
    {"5 µs, a-b = c", "\"5 µs, a-b = c\""},
};

START_TEST(a_note_is_kept_as_given_and_is_inert_in_csv) {
    struct daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(notes); i++) {
        const char *request = format("{\"steps\": %s, \"note\": \"%s\"}", QUICK_JOB, notes[i][0]);
        ck_assert_str_eq(json_text(job_run(daemon, request), "note"),
                         json_text(scratch_keep(cJSON_Parse(request)), "note"));
        const char *csv = http_get(daemon, "/v1/jobs?format=csv&limit=1")->body;
        assert_contains(csv, format(",%s,", notes[i][1]));
        ck_assert_uint_eq(count_of(csv, "\n"), 2);
    }
}
END_TEST

START_TEST(the_dashboard_comes_with_a_strict_policy) {
    struct daemon *daemon = daemon_start(NULL);
    struct http_response *page = http_get(daemon, "/?from=mail");
    assert_contains(page->body, "<html");
    assert_contains(http_header(page, "Content-Type"), "text/html");
    assert_contains(http_header(page, "Content-Security-Policy"), "default-src 'none'");
    ck_assert(!strstr(http_header(page, "Content-Security-Policy"), "unsafe"));
    ck_assert_str_eq(http_header(page, "X-Content-Type-Options"), "nosniff");
    struct http_response *head = http_send(daemon, &(struct http_request){"HEAD", .path = "/"});
    ck_assert_str_eq(http_header(head, "Content-Length"), format("%zu", page->body_bytes));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("api");
    TCase *jobs = suite_case(suite, "jobs");
    tcase_add_test(jobs, a_job_is_shown_alike_everywhere_and_after_a_restart);
    tcase_add_test(jobs, a_wait_ends_at_its_time_or_with_the_job);
    tcase_add_test(jobs, a_cancel_leaves_an_ended_job_as_it_is);
    tcase_add_test(jobs, a_key_gives_one_job_even_across_a_crash);
    TCase *text = suite_case(suite, "text");
    tcase_add_test(text, each_refusal_is_a_problem_that_names_its_cause);
    tcase_add_test(text, a_note_is_kept_as_given_and_is_inert_in_csv);
    tcase_add_test(text, the_dashboard_comes_with_a_strict_policy);
    return suite;
}
