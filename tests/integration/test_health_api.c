/* Verdicts, baselines and holds, as they are stored and served. The verdicts are made up. */
#include "common/array.h"
#include "core/health/verdict.h"
#include "storage/baselines.h"
#include "storage/holds.h"
#include "tests/support/inspect.h"
#include "tests/support/made_up.h"
#include "tests/support/planted.h"
#include "tests/support/shell.h"

#include <math.h>

#define CARD_A "GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
#define CARD_B "GPU-bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb"
#define BOTH_CARDS JSON({"workload": "gemm", "n": 1000, "variant": "cublas", "device": "all"})

static const double HOUR = 3600;

static struct verdict verdict_of(enum health_status status, double age_seconds,
                                 const char *driver) {
    int64_t at = clock_unix_milliseconds() - llround(age_seconds * 1e3);
    struct verdict verdict = {.status = status,
                              .reason = "f32 GEMM 12% below\nbaseline",
                              .job = 4,
                              .at = at,
                              .readings = {.ecc_uncorrected = NAN, .pcie_width = 16},
                              .check_count = 2,
                              .checks = {{.name = "f32 \"GEMM\"\\",
                                          .status = status,
                                          .result = 9,
                                          .series = 3,
                                          .at = at,
                                          .rate_kind = RATE_FLOPS,
                                          .rate = 44000,
                                          .baseline = 50000,
                                          .floor = 30000,
                                          .baseline_runs = 5,
                                          .tolerance = 0.02},
                                         {.name = "memory",
                                          .status = HEALTH_UNKNOWN,
                                          .rate_kind = RATE_BYTES,
                                          .rate = -NAN,
                                          .baseline = 3000,
                                          .floor = INFINITY,
                                          .tolerance = NAN}}};
    snprintf(verdict.driver_version, sizeof verdict.driver_version, "%s", driver);
    return verdict;
}

/* Two stand-in cards, of which the first is ok. */
static struct daemon *serve_verdict(const struct verdict *second) {
    static const char *const two_cards[] = {"cards=2", NULL};
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    const struct verdict first = verdict_of(HEALTH_OK, 0, "999.1");
    assert_succeeds(verdict_store(storage, CARD_A, &first, &error));
    assert_succeeds(!second || verdict_store(storage, CARD_B, second, &error));
    storage_close(storage);
    return standin_start(.directory = directory, .steering = two_cards);
}

static const cJSON *health_is(const struct daemon *daemon, const char *status, const char *reason) {
    const cJSON *health = http_expect(http_get(daemon, "/v1/health"), reason ? 503 : 200);
    ck_assert_str_eq(json_text(health, "status"), status);
    if (reason)
        assert_contains(json_text(health, "reason"), reason);
    else
        ck_assert(json_is_null(health, "reason"));
    ck_assert_str_eq(json_text(daemon_status(daemon), "health.status"), status);
    return health;
}

static struct http_response *send_as(const struct daemon *daemon, const char *token,
                                     const char *method, const char *path, const char *body) {
    return http_send(daemon, &(struct http_request){
                                 .method = method, .path = path, .body = body, .token = token});
}

static struct http_response *ask(const struct daemon *daemon, const char *method, const char *path,
                                 const char *body) {
    return send_as(daemon, daemon->token, method, path, body);
}

static const struct {
    enum health_status stored;
    double age_hours;
    const char *driver, *status, *reason;
} standings[] = {
    {HEALTH_OK, 23.9, "999.1", "ok", NULL},
    {HEALTH_DEGRADED, 0, "999.1", "degraded", "GPU 1: f32 GEMM 12% below baseline"},
    {HEALTH_FAILED, 1, "999.1", "failed", "GPU 1: f32 GEMM"},
    {HEALTH_OK, 24.1, "999.1", "unknown", "GPU 1: not measured for 24 hours; it was ok"},
    {HEALTH_FAILED, 21 * 24, "999.1", "unknown", "GPU 1: not measured for 21 days; it was failed"},
    {HEALTH_OK, -2, "999.1", "unknown", "GPU 1: not measured since the clock was set back"},
    {HEALTH_OK, 0, "580.2", "unknown",
     "GPU 1: not measured under driver 999.1; it was ok under 580.2"},
};

START_TEST(a_verdict_stands_only_while_it_is_fresh_and_under_its_driver) {
    const struct verdict verdict =
        verdict_of(standings[_i].stored, standings[_i].age_hours * HOUR, standings[_i].driver);
    struct daemon *daemon = serve_verdict(&verdict);
    const cJSON *health = health_is(daemon, standings[_i].status, standings[_i].reason);
    ck_assert_str_eq(json_text(health, "gpus.0.status"), "ok");
    const cJSON *gpu = json_at(health, "gpus.1");
    ck_assert_str_eq(json_text(gpu, "status"), standings[_i].status);
    ck_assert_str_eq(json_text(gpu, "measured.status"), health_status_name(verdict.status));
    if (standings[_i].age_hours < 0)
        ck_assert(json_is_null(gpu, "age_seconds"));
    else
        ck_assert_double_eq_tol(json_number(gpu, "age_seconds"), standings[_i].age_hours * HOUR,
                                120);
    ck_assert_double_eq(json_number(gpu, "checks.0.baseline"), 50000);
    ck_assert(json_is_null(gpu, "checks.1.rate") && json_is_null(gpu, "readings.ecc_uncorrected"));
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 0);
    assert_lacks(daemon_open_files(daemon), "nvidia");
}
END_TEST

START_TEST(a_card_that_has_gone_is_failed_until_it_is_deleted) {
    struct daemon *daemon = serve_verdict(NULL);
    daemon->options.steering = NULL;
    ck_assert(
        json_is_null(health_is(daemon, "unknown", "GPU 1: never measured"), "gpus.1.age_seconds"));
    daemon_steer(daemon, "cards", 1);
    daemon_restart(daemon);
    ck_assert(!json_bool(health_is(daemon, "failed", "GPU 1: missing"), "gpus.1.present"));
    http_expect(ask(daemon, "PUT", "/v1/holds/job-7", JSON({"devices": "0,1"})), 200);
    ck_assert_int_eq(ask(daemon, "DELETE", "/v1/devices/" CARD_B, NULL)->status, 204);
    health_is(daemon, "ok", NULL);
    daemon_steer(daemon, "cuda_start_error", 803);
    daemon_restart(daemon);
    assert_contains(json_text(health_is(daemon, "failed", "GPU 0: "), "reason"),
                    json_text(daemon_status(daemon), "gpu_trouble.detail"));
}
END_TEST

START_TEST(no_gpu_is_unknown_and_one_that_never_worked_is_failed) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=0"));
    ck_assert_int_eq(json_length(health_is(daemon, "unknown", "GPU"), "gpus"), 0);
    health_is(standin_start(.steering = STRINGS("cuda_start_error=803")), "failed",
              "differ in version");
}
END_TEST

START_TEST(a_verdict_is_loaded_as_it_was_stored) {
    struct storage *storage = plant_open(scratch_directory());
    struct error error = {0};
    struct verdict loaded, stored = verdict_of(HEALTH_DEGRADED, 5, "580.2");
    assert_succeeds(verdict_load(storage, CARD_A, &loaded, &error));
    ck_assert(loaded.status == HEALTH_UNKNOWN && !loaded.at && isnan(loaded.readings.pcie_width));
    assert_succeeds(verdict_store(storage, CARD_A, &stored, &error));
    assert_succeeds(verdict_load(storage, CARD_A, &loaded, &error));
    ck_assert(loaded.status == HEALTH_DEGRADED && loaded.at == stored.at && loaded.job == 4);
    ck_assert(loaded.readings.pcie_width == 16 && isnan(loaded.readings.ecc_uncorrected));
    const struct health_check *check = loaded.checks;
    ck_assert_str_eq(check->name, stored.checks[0].name);
    ck_assert(check->status == HEALTH_DEGRADED && check->at == stored.at && check->result == 9 &&
              check->series == 3);
    ck_assert(check->rate == 44000 && check->baseline == 50000 && check->floor == 30000);
    ck_assert(check->baseline_runs == 5 && check->tolerance == 0.02);
    ck_assert(loaded.check_count == 2 && check[1].rate_kind == RATE_BYTES && isnan(check[1].rate) &&
              !check[1].at);
    storage_close(storage);
}
END_TEST

START_TEST(metrics_give_each_known_figure_once) {
    const struct verdict verdict = verdict_of(HEALTH_DEGRADED, HOUR, "999.1");
    struct daemon *daemon = serve_verdict(&verdict);
    job_run(daemon, QUICK_JOB);
    http_expect(ask(daemon, "PUT", "/v1/holds/a", JSON({"devices": 1})), 200);
    const struct http_response *response = http_get(daemon, "/metrics");
    assert_contains(http_header(response, "Content-Type"), "text/plain; version=0.0.4");
    const char *card = format("uuid=\"" CARD_B "\",model=\"%s\"",
                              json_text(daemon_status(daemon), "devices.1.name"));
    const char *gemm = format("%s,check=\"f32 \\\"GEMM\\\"\\\\\",unit=\"flops\"", card);
    const char *const lines[] = {
        "health_status{status=\"degraded\"} 1\n",
        "health_status{status=\"ok\"} 0\n",
        format("gpu_health_status{%s,status=\"degraded\"} 1\n", card),
        format("gpu_held{%s} 1\n", card),
        format("gpu_health_timestamp_seconds{%s} %.15g\n", card, (double)verdict.at / 1e3),
        format("check_rate{%s} 44000000000000\n", gemm),
        format("check_baseline_rate{%s} 50000000000000\n", gemm),
        format("check_age_seconds{%s} 36", gemm),
        "jobs_ended_total{state=\"done\"} 1\n",
        "results_total{status=\"ok\"} 1\n",
        "holds 1\n"};
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
        ck_assert_msg(strstr(response->body, format("\ngpubench_%s", lines[i])), "no %s", lines[i]);
    ck_assert_uint_eq(count_of(response->body, "check=\"memory\""), 2);
    const char *path = format("%s/metrics", scratch_directory());
    file_write(path, response->body);
    /* tests/e2e/fleet runs promtool, which lets a repeated series pass. */
    ck_assert_str_eq(shell_output(NULL, "sed 's/ [^ ]*$//' %s | sort | uniq -d", path), "");
}
END_TEST

static double planted_seconds;

static void take_planted_seconds(const struct plan_item *item, struct measurement *measurement) {
    (void)item;
    measurement->seconds.median = planted_seconds;
}

/* A run on each of two cards, whose series are 1 and 2. */
static void add_run(struct storage *storage, double seconds) {
    struct error error = {0};
    planted_seconds = seconds;
    int64_t job = plant_job(storage, BOTH_CARDS, take_planted_seconds);
    for (int64_t repeat = 0; repeat < 4; repeat++)
        assert_succeeds(baselines_add_run(storage, "f32 GEMM", 2 * job - 1 + repeat % 2, &error));
}

static struct baseline baseline_of(struct storage *storage, int64_t series) {
    struct error error = {0};
    struct baseline baseline;
    assert_succeeds(baselines_get(storage, series, &baseline, &error));
    return baseline;
}

static void prune_all(struct storage *storage) {
    struct error error = {0};
    int64_t deleted;
    clock_sleep(0.005);
    assert_succeeds(
        storage_prune(storage, &(struct retention){.keep_days = 1e-9}, &deleted, &error));
    ck_assert_int_gt(deleted, 0);
}

START_TEST(a_baseline_is_the_median_of_five_runs_and_outlasts_pruning) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    const struct verdict verdict = verdict_of(HEALTH_OK, 0, "");
    assert_succeeds(record_devices(storage, &made_up_survey(2)->gpus, &error));
    assert_succeeds(verdict_store(storage, "GPU-aaaa", &verdict, &error));
    const double runs[] = {9, 4, 1, 5, 2, 20, 20, 20, 20, 20, 20};
    for (int i = 0; i < (int)ARRAY_LENGTH(runs); i++) {
        add_run(storage, runs[i]);
        struct baseline baseline = baseline_of(storage, 1);
        ck_assert_int_eq(baseline.runs, i < 4 ? i + 1 : 5);
        ck_assert(i < 4 ? isnan(baseline.seconds) && !baseline.fixed_at
                        : baseline.seconds == 4 && baseline.run_seconds[0] == 1 &&
                              baseline.run_seconds[4] == 9);
        prune_all(storage);
    }
    struct daemon *daemon = plant_serve(storage, directory);
    const cJSON *history = http_expect(http_get(daemon, "/v1/series/1/history"), 200);
    ck_assert_double_eq(json_number(history, "baseline.gflops"), 0.5);
    ck_assert(json_is_null(history, "series.latest") && json_length(history, "points") == 0);
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/health")->json, "gpus.0.checks"), 2);
    assert_contains(http_get(daemon, "/metrics")->body, "jobs_ended_total{state=\"done\"} 11\n");
}
END_TEST

START_TEST(accepting_a_baseline_is_an_administrators_recorded_act) {
    const char *directory = scratch_directory(), *admin = format("%s/admin", directory);
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    assert_succeeds(record_devices(storage, &made_up_survey(2)->gpus, &error));
    for (int i = 0; i < BASELINE_RUNS; i++)
        add_run(storage, 1);
    storage_close(storage);
    file_write(admin, "chief");
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .directory = directory, .arguments = STRINGS("--admin-token-file", admin)});
    const char *order = JSON({"devices": 1, "note": "new \"cooler\""});
    http_expect(ask(daemon, "POST", "/v1/baselines", order), 403);
    http_expect(ask(daemon, "PUT", "/v1/holds/a", NULL), 403);
    http_expect(ask(daemon, "DELETE", "/v1/holds/a", NULL), 403);
    assert_contains(send_as(daemon, "chief", "POST", "/v1/baselines", "")->body,
                    "devices is required");
    const cJSON *retired =
        http_expect(send_as(daemon, "chief", "POST", "/v1/baselines", order), 200);
    ck_assert_int_eq(json_length(retired, "items"), 1);
    ck_assert_str_eq(json_text(retired, "items.0.note"), "new \"cooler\"");
    ck_assert(json_number(retired, "items.0.seconds") == 1 &&
              !json_is_null(retired, "items.0.retired_at"));
    http_expect(send_as(daemon, "chief", "POST", "/v1/baselines", order), 409);
    ck_assert(json_is_null(http_get(daemon, "/v1/series/2/history")->json, "baseline"));
    daemon_stop(daemon);

    storage = plant_open(directory);
    assert_succeeds(baselines_add_run(storage, "f32 GEMM", 10, &error));
    ck_assert_msg(baseline_of(storage, 2).runs == 0, "a run from before the act was counted");
    for (int i = 0; i < BASELINE_RUNS; i++)
        add_run(storage, 2);
    ck_assert(baseline_of(storage, 1).seconds == 1 && baseline_of(storage, 2).seconds == 2);
    daemon = plant_serve(storage, directory);
    const cJSON *record = http_expect(http_get(daemon, "/v1/baselines?device=gpu-BBBB"), 200);
    ck_assert(json_length(record, "items") == 2 && json_number(record, "items.0.seconds") == 2);
    ck_assert_str_eq(json_print(json_at(record, "items.1")),
                     json_print(json_at(retired, "items.0")));
    ck_assert_int_eq(json_length(
        ask(daemon, "POST", "/v1/baselines", JSON({"devices": "all"}))->json, "items"), 2);
}
END_TEST

static const char *held(const struct daemon *daemon) {
    const cJSON *health = http_get(daemon, "/v1/health")->json;
    return format("%d%d", json_bool(health, "gpus.0.held"), json_bool(health, "gpus.1.held"));
}

START_TEST(a_hold_follows_its_card_until_it_is_deleted_or_expires) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    const cJSON *hold =
        http_expect(ask(daemon, "PUT", "/v1/holds/slurm-7", JSON({"devices": [1]})), 200);
    ck_assert_str_eq(json_print(json_at(hold, "devices")), "[\"" CARD_B "\"]");
    ck_assert(json_bool(hold, "granted") && json_is_null(hold, "expires_at"));
    ck_assert_str_eq(held(daemon), "01");
    daemon_kill(daemon);
    daemon_steer(daemon, "swapped", 1);
    daemon_restart(daemon);
    ck_assert_str_eq(held(daemon), "10");
    ck_assert_str_eq(json_print(json_at(http_get(daemon, "/v1/holds")->json, "items.0")),
                     json_print(hold));

    ck_assert(json_is_null(http_expect(ask(daemon, "PUT", "/v1/holds/all", NULL), 200), "devices"));
    ck_assert_str_eq(held(daemon), "11");
    http_expect(ask(daemon, "PUT", "/v1/holds/all", JSON({"ttl_seconds": [1]})), 200);
    wait_until(strcmp(held(daemon), "10") == 0);
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/holds")->json, "items"), 1);
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(ask(daemon, "DELETE", "/v1/holds/slurm-7", NULL)->status, 204);
    ck_assert_str_eq(held(daemon), "00");
}
END_TEST

START_TEST(a_hold_is_read_as_people_write_it_or_refused_whole) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    const char *const refused[][3] = {
        {"a", JSON({"devices": [0, 2]}), "not 2; they are 0 (" CARD_A "), 1 ("},
         {"a", JSON({"devices": ""}), "not \\\"\\\""},
          {"a", JSON({"devices": []}), "empty list"},
           {"a", JSON({"devices": 0, "device": 1}), "duplicate key"},
            {"a", JSON({"ttl": 5}), "valid: devices, ttl_seconds"},
             {"a", JSON({"ttl_seconds": 0}), "ttl_seconds"},
              {"a", JSON({"ttl_seconds": 1e12}), "ttl_seconds"},
               {"a", JSON([0]), "must be a JSON object"}, {"a%20b", "", "name must be"},
                {format("%065d", 0), "", "up to 64"},
               };
    for (size_t i = 0; i < ARRAY_LENGTH(refused); i++) {
        const struct http_response *response =
            ask(daemon, "PUT", format("/v1/holds/%s", refused[i][0]), refused[i][1]);
        http_expect(response, 422);
        assert_contains(response->body, refused[i][2]);
    }
    ck_assert_str_eq(held(daemon), "00");
    const char *const spellings[] = {
        JSON({"devices": "0, 1"}),
             JSON({"Device": [0, "1", 1], "TTL seconds": "60"}),
                  "\xEF\xBB\xBF{\"devices\": \"gpu-AAAAAAAA-aaaa-aaaa-aaaa-aaaaaaaaaaaa," CARD_B
                  "\"}\r\n"};
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++)
        ck_assert_str_eq(
            json_print(json_at(http_expect(ask(daemon, "PUT", "/v1/holds/a", spellings[i]), 200),
                               "devices")),
            "[\"" CARD_A "\",\"" CARD_B "\"]");
}
END_TEST

START_TEST(past_the_limit_a_hold_can_only_be_renewed) {
    struct storage *storage = plant_open(scratch_directory());
    struct error error = {0};
    assert_succeeds(
        holds_put(storage, &(struct hold){.name = "expired", .expires_at = 1}, 1, &error));
    for (int i = 0; i < 2; i++)
        assert_succeeds(holds_put(storage, &(struct hold){.name = "a"}, 1, &error));
    ck_assert(!holds_put(storage, &(struct hold){.name = "b"}, 1, &error));
    ck_assert_int_eq(error.code, ERROR_OVERLOADED);
    storage_close(storage);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("health API");
    TCase *stored = suite_case(suite, "stored");
    tcase_add_test(stored, a_verdict_is_loaded_as_it_was_stored);
    tcase_add_test(stored, a_baseline_is_the_median_of_five_runs_and_outlasts_pruning);
    tcase_add_test(stored, accepting_a_baseline_is_an_administrators_recorded_act);
    tcase_add_test(stored, past_the_limit_a_hold_can_only_be_renewed);
    if (!suite_has_standin())
        return suite;
    TCase *served = suite_case(suite, "served");
    tcase_add_loop_test(served, a_verdict_stands_only_while_it_is_fresh_and_under_its_driver, 0,
                        ARRAY_LENGTH(standings));
    tcase_add_test(served, a_card_that_has_gone_is_failed_until_it_is_deleted);
    tcase_add_test(served, no_gpu_is_unknown_and_one_that_never_worked_is_failed);
    tcase_add_test(served, metrics_give_each_known_figure_once);
    tcase_add_test(served, a_hold_follows_its_card_until_it_is_deleted_or_expires);
    tcase_add_test(served, a_hold_is_read_as_people_write_it_or_refused_whole);
    return suite;
}
