/* Endurance. The counts are small unless SOAK=1, which also prints what was measured. */
#include "common/array.h"
#include "common/statistics.h"
#include "tests/support/inspect.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CLIENTS = 3,
    JOBS_MAX = 1 << 20,
    RESTARTS_MAX = 100,
};

static bool full_length(void) {
    const char *soak = getenv("SOAK");
    return soak && strcmp(soak, "1") == 0;
}

static int count_for(int brief, int full) {
    return full_length() ? full : brief;
}

#define report(...) ((void)(full_length() && printf(__VA_ARGS__)))

/* What clients have been told, by job id: the job exists, with at least this many results, less 1.
 */
static atomic_int promised[JOBS_MAX];

struct traffic {
    const struct daemon *daemon;
    pthread_t threads[CLIENTS];
    atomic_bool stop;
    atomic_long requests, failures;
};

/* The caller releases the response. It has no JSON if the request failed. */
static struct http_response *send_counted(struct traffic *traffic, const char *path,
                                          const char *body) {
    struct http_response *response = http_send(
        traffic->daemon,
        &(struct http_request){
            .path = path, .body = body, .token = traffic->daemon->token, .may_fail = true});
    traffic->requests++;
    if (response->failure || response->status >= 300) {
        traffic->failures++;
        http_release(response);
    }
    return response;
}

static void *submit_and_follow(void *context) {
    struct traffic *traffic = context;
    const char *request = format(JSON({"steps": [%s], "rounds": 3}), QUICK_JOB);
    for (int64_t id = 0; !traffic->stop;) {
        struct http_response *response =
            id ? send_counted(traffic, format("/v1/jobs/%" PRId64 "?wait=0.005", id), NULL)
               : send_counted(traffic, "/v1/jobs", request);
        if (!response->json)
            continue;
        id = json_integer(response->json, "id");
        ck_assert_int_lt(id, JOBS_MAX);
        promised[id] = 1 + json_length(response->json, "results");
        if (!json_is_null(response->json, "ended_at"))
            id = 0;
        http_release(response);
    }
    return NULL;
}

static void traffic_start(struct traffic *traffic) {
    traffic->stop = false;
    for (size_t i = 0; i < CLIENTS; i++)
        ck_assert_int_eq(pthread_create(&traffic->threads[i], NULL, submit_and_follow, traffic), 0);
}

static void traffic_stop(struct traffic *traffic) {
    traffic->stop = true;
    for (size_t i = 0; i < CLIENTS; i++)
        pthread_join(traffic->threads[i], NULL);
}

struct audit {
    int jobs, results, interrupted;
};

static struct audit audit_promises(const struct daemon *daemon) {
    struct audit audit = {0};
    for (int64_t id = 1; id < JOBS_MAX; id++) {
        if (!promised[id])
            continue;
        const cJSON *job = job_wait(daemon, id);
        int results = json_length(job, "results");
        ck_assert_int_ge(results, promised[id] - 1);
        ck_assert_int_le(results, 3);
        if (json_is_null(job, "error")) {
            ck_assert_int_eq(results, 3);
        } else {
            assert_job_failed(job, "interrupted");
            audit.interrupted++;
        }
        audit.jobs++;
        audit.results += results;
    }
    ck_assert_int_gt(audit.jobs, 0);
    return audit;
}

START_TEST(kills_at_random_moments_lose_nothing) {
    struct daemon *daemon = daemon_start(NULL);
    struct traffic traffic = {.daemon = daemon};
    int kills = count_for(5, 200);
    srand48(1);
    for (int i = 0; i < kills; i++) {
        long requests = traffic.requests;
        traffic_start(&traffic);
        wait_until(traffic.requests > requests);
        clock_sleep(0.2 * drand48());
        /* Requests in flight go on, but none is sent to a port that is no longer ours. */
        traffic.stop = true;
        daemon_kill(daemon);
        traffic_stop(&traffic);
        daemon_restart(daemon);
    }
    struct audit audit = audit_promises(daemon);
    ck_assert_int_le(audit.interrupted, kills);
    daemon_stop(daemon);
    ck_assert_str_eq(database_query(daemon->database, "PRAGMA integrity_check"), "ok");
    report("%d kills: %d acknowledged jobs and %d results kept, %d jobs interrupted, %ld requests "
           "cut off\n",
           kills, audit.jobs, audit.results, audit.interrupted, (long)traffic.failures);
}
END_TEST

static void report_times(const char *what, double *seconds, int count) {
    struct statistics times = statistics_of(seconds, (size_t)count);
    report("%s: median %.3f s, longest %.3f s\n", what, times.median, times.max);
}

START_TEST(restarts_in_place_refuse_and_cut_off_nothing) {
    struct daemon *daemon = daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
    struct traffic traffic = {.daemon = daemon};
    traffic_start(&traffic);
    int restarts = count_for(4, RESTARTS_MAX);
    double cancel_seconds[RESTARTS_MAX], restart_seconds[RESTARTS_MAX];
    for (int i = 0; i < restarts; i++) {
        int64_t id = job_enter_fault(daemon, "long_call");
        double start = clock_seconds();
        job_cancel(daemon, id);
        job_wait(daemon, id);
        cancel_seconds[i] = clock_seconds() - start;
        wait_until(daemon_starts(daemon) == (size_t)i + 2);
        restart_seconds[i] = clock_seconds() - start - cancel_seconds[i];
    }
    traffic_stop(&traffic);
    ck_assert_int_eq(traffic.failures, 0);
    ck_assert_int_eq(audit_promises(daemon).interrupted, 0);
    report("%d restarts in place: none of %ld requests failed\n", restarts, (long)traffic.requests);
    report_times("from a cancel in a long call to `cancelled`", cancel_seconds, restarts);
    report_times("from there to serving again", restart_seconds, restarts);
}
END_TEST

START_TEST(sticky_errors_under_traffic_refuse_nothing) {
    struct daemon *daemon = standin_start(.steering = NULL);
    struct traffic traffic = {.daemon = daemon};
    traffic_start(&traffic);
    int faults = count_for(2, RESTARTS_MAX);
    double seconds[RESTARTS_MAX];
    for (int i = 0; i < faults; i++) {
        double start = clock_seconds();
        assert_job_failed(job_run(daemon, job_with_fault("cuda_assert")), "cuda_error");
        assert_job_done(job_run(daemon, GPU_JOB("")));
        seconds[i] = clock_seconds() - start;
    }
    traffic_stop(&traffic);
    ck_assert_int_eq(traffic.failures, 0);
    report("%d sticky errors: none of %ld requests failed\n", faults, (long)traffic.requests);
    report_times("from sending the faulty job to the next one verified", seconds, faults);
}
END_TEST

static const char *const mixed_jobs[] = {
    JSON({"workload": "gemm", "n": %d, "variant": "cpu_loop", "max_seconds": 0.002}),
         JSON({"workload": "gemm", "n": %d, "variant": ["openblas", "cublas"], "max_seconds": 0.002}),
               JSON({"workload": "vector_add", "n": %d000, "variant": "cpu_threads", "max_seconds": 0.002}),
                    JSON({"workload": "fft", "n": %d, "variant": "fftw", "max_seconds": 0.002, "note": "mixed"}),
                         JSON({"workload": "gemm", "n": %d, "variant": "cpu_loop", "sustain": 600}),
};

static const char *const polls[] = {
    "/v1/jobs/%d",  "/v1/jobs/%d?wait=1",  "/v1/results?job=%d", "/v1/results?job=%d&format=csv",
    "/v1/jobs/%d0", "/v1/jobs?limit=10",   "/v1/status",         "/healthz",
    "/v1/catalog",  "/v1/results?limit=5",
};

static void run_mixed_job(const struct daemon *daemon, int number) {
    const char *request = mixed_jobs[(size_t)number % ARRAY_LENGTH(mixed_jobs)];
    if (number % 100 == 0)
        request = JSON({"workload": "gemm", "n": %d, "variant": "python", "max_seconds": 1});
    int id = (int)job_submit(daemon, format(request, 1 + number % 61));
    bool endless = strstr(request, "sustain");
    if (endless)
        job_cancel(daemon, id);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "state"), endless ? "cancelled" : "done");
    for (size_t i = 0; i < ARRAY_LENGTH(polls); i++) {
        struct http_response *response = http_get(daemon, polls[i], id);
        ck_assert_int_lt(response->status, 500);
        http_release(response);
    }
}

struct level {
    double resident_bytes, log_bytes;
    size_t files;
};

static struct level level_of(const struct daemon *daemon) {
    /* The listener is the one socket that outlasts a request. */
    wait_until(count_of(daemon_open_files(daemon), "socket:") == 1);
    return (struct level){daemon_resident_bytes(daemon),
                          file_size_bytes(format("%s-wal", daemon->database)),
                          count_of(daemon_open_files(daemon), "\n")};
}

START_TEST(memory_files_and_the_log_level_off) {
    struct daemon *daemon = daemon_start(NULL);
    int jobs = count_for(100, 10000);
    struct level levels[4];
    for (int quarter = 0, number = 0; quarter < 4; quarter++) {
        for (; number < jobs / 4 * (quarter + 1); number++)
            run_mixed_job(daemon, number);
        struct level level = levels[quarter] = level_of(daemon);
        report("after %d jobs and %zu polls: %.1f MB resident, %zu files, %.1f MB of WAL\n", number,
               number * ARRAY_LENGTH(polls), level.resident_bytes / 1e6, level.files,
               level.log_bytes / 1e6);
        ck_assert_double_lt(level.log_bytes, 8e6);
    }
    ck_assert_uint_le(levels[3].files, levels[1].files + 4);
    if (full_length())
        ck_assert_double_lt(levels[3].resident_bytes, levels[1].resident_bytes + 2e6);
    ck_assert_uint_eq(daemon_starts(daemon), 1);
}
END_TEST

static double database_bytes(const struct daemon *daemon) {
    return json_number(daemon_status(daemon), "database.size_bytes");
}

static const int results_per_job[] = {1, 20};

START_TEST(gpu_jobs_grow_only_the_database) {
    struct daemon *daemon = standin_start(.steering = NULL);
    double empty_bytes = database_bytes(daemon);
    int results = count_for(40, 1000), rounds = results_per_job[_i];
    for (int i = 0; i < results / rounds; i++)
        assert_job_done(
            job_run(daemon, format(JSON({"workload": "gemm", "n": %d, "variant": "cuda_tiled",
                                 "max_seconds": 0.03, "rounds": %d}),
                                        8 + i % 10, rounds)));
    ck_assert_double_eq(file_size_bytes(format("%s/nvidia0", daemon->options.directory)), 0);
    double result_bytes = (database_bytes(daemon) - empty_bytes) / results;
    ck_assert_double_lt(result_bytes, 8000);
    report("%d GPU results, %d to a job: %.0f bytes each, with %s samples on average\n", results,
           rounds, result_bytes,
           database_query(daemon->database,
                          "SELECT sum(length(samples)) / 8 / count(*) FROM results"));
}
END_TEST

static TCase *long_case(Suite *suite, const char *name) {
    TCase *tcase = suite_case(suite, name);
    tcase_set_timeout(tcase, count_for(300, 3600));
    return tcase;
}

Suite *test_suite(void) {
    Suite *suite = suite_create("soak");
    tcase_add_test(long_case(suite, "kills"), kills_at_random_moments_lose_nothing);
    tcase_add_test(long_case(suite, "restarts"), restarts_in_place_refuse_and_cut_off_nothing);
    tcase_add_test(long_case(suite, "levels"), memory_files_and_the_log_level_off);
    if (suite_has_standin()) {
        tcase_add_test(long_case(suite, "sticky"), sticky_errors_under_traffic_refuse_nothing);
        tcase_add_loop_test(long_case(suite, "growth"), gpu_jobs_grow_only_the_database, 0,
                            ARRAY_LENGTH(results_per_job));
    }
    return suite;
}
