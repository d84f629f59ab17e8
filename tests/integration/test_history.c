/* Reading results back: lists, filters, CSV, speed-ups, histories and headlines. The measurements
 * are made up, so that the right answers are known. */
#include "common/array.h"
#include "storage/results.h"
#include "tests/support/inspect.h"
#include "tests/support/made_up.h"
#include "tests/support/planted.h"

#include <stdio.h>
#include <stdlib.h>

/* The ids in a list, over all its pages, with spaces between. */
static const char *ids_of(const struct daemon *daemon, const char *path) {
    char *ids;
    size_t size_bytes;
    FILE *out = open_memstream(&ids, &size_bytes);
    while (path) {
        const cJSON *page = http_expect(http_get(daemon, "%s", path), 200), *item;
        cJSON_ArrayForEach(item, json_at(page, "items")) {
            fprintf(out, "%s%.0f", ftell(out) ? " " : "", json_number(item, "id"));
        }
        path = json_is_null(page, "next") ? NULL : json_text(page, "next");
    }
    fclose(out);
    return scratch_keep(ids);
}

static const char *ids_from(int first, int last) {
    char *ids;
    size_t size_bytes;
    FILE *out = open_memstream(&ids, &size_bytes);
    for (; first != last; first += first < last ? 1 : -1)
        fprintf(out, "%d ", first);
    fprintf(out, "%d", last);
    fclose(out);
    return scratch_keep(ids);
}

START_TEST(pages_and_csv_give_each_result_once) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_job(storage, JSON({"workload": "gemm", "n": 8, "variant": "openblas", "rounds": 1000, "seed": [1, 2]}),
                             NULL);
    struct daemon *daemon = plant_serve(storage, directory);
    const int limits[] = {37, 999, 1000};
    for (size_t i = 0; i < ARRAY_LENGTH(limits); i++) {
        ck_assert_str_eq(ids_of(daemon, format("/v1/results?limit=%d", limits[i])),
                         ids_from(2000, 1));
        ck_assert_str_eq(
            ids_of(daemon, format("/v1/results?after=2&before=700&limit=%d", limits[i])),
            ids_from(3, 699));
    }
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/results")->json, "items"), 100);
    ck_assert(json_is_null(http_get(daemon, "/v1/results?limit=750&before=751")->json, "next"));
    ck_assert_int_eq(json_integer(job_get(daemon, 1), "results.1999.round"), 1000);
    const char *csv = http_get(daemon, "/v1/results?format=csv&after=0")->body;
    ck_assert_uint_eq(count_of(csv, "\r\n"), 2001);
    ck_assert_uint_eq(count_of(csv, ",") % 2001, 0);
    for (int id = 1; id <= 2000; id++)
        ck_assert((csv = strstr(csv, format("\r\n%d,1,1,", id))));
}
END_TEST

static void spoil_f64(const struct plan_item *item, struct measurement *measurement) {
    if (item->problem.dtype != 0 && item_is(item, "cublas"))
        plant_failure(measurement, ERROR_WRONG_RESULT);
}

static const char *const filters[][2] = {
    {"results?job=2", "6 5"},
    {"results?workload=GEMM", "4 3 2 1"},
    {"results?variant=cublas&dtype=FP32", "2"},
    {"results?variant=cublas&status=wrong", "4"},
    {"results?status=ok&n=1e3&k=1000", "3 2 1"},
    {"results?series=4&status=ok", ""},
    {"results?series=4", "4"},
    {"results?n=100", ""},
    {"results?device=cpu", "7 3 1"},
    {"results?device=gpu-BBBB&job=2", "6"},
    {"results?device=+GPU-bbbb%0D&job=2", "6"},
    {"results?device=cpu+", "7 3 1"},
    {"results?bytes=1+MiB", "6 5"},
    {"results?shape=4X8&seed=7", "7"},
    {"results?since=2026-01-04", "7 6 5 4"},
    {"results?since=2026-01-04T00:00:00.001Z", "7 6 5"},
    {"results?since=2026-01-04T02:00:00+02:00", "7 6 5 4"},
    {"results?since=2026-01-03t19:01-05:00&dtype=f32", "7"},
    {"results?since=2100-01-01", ""},
    {"results?since=1900-01-01&job=3", "7"},
    {"series?", "7 6 5 3 2 1"},
    {"series?dtype=float32&device=cpu", "7 1"},
    {"jobs?state=failed", "1"},
    {"jobs?after=1", "2 3"},
};

START_TEST(a_shape_of_one_side_finds_the_transform_of_that_length) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_job(storage, JSON({"workload": "gemm", "n": 64, "variant": "openblas"}), NULL);
    plant_job(storage, JSON({"workload": "fft", "shape": ["64", "64x64"], "variant": "fftw"}),
                             NULL);
    struct daemon *daemon = plant_serve(storage, directory);
    ck_assert_str_eq(ids_of(daemon, "/v1/results?shape=64"), "2");
    ck_assert_str_eq(ids_of(daemon, "/v1/series?shape=64"), "2");
}
END_TEST

START_TEST(filters_pick_what_they_name_however_it_is_spelt) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_job(storage, JSON({"workload": "gemm", "n": 1000, "dtype": ["f32", "f64"], "variant": ["openblas", "cublas"]}),
                             spoil_f64);
    plant_job(storage, JSON({"workload": "transfer", "bytes": 1048576, "direction": "h2d", "variant": "pinned", "device": "all"}),
                            NULL);
    plant_job(storage, JSON({"workload": "fft", "shape": [4, 8], "seed": 7, "variant": "fftw"}),
                             NULL);
    storage_close(storage);
    database_query(format("%s/gpubench.db", directory),
                   "UPDATE results SET (at, watermark) ="
                   " (SELECT at, at FROM (SELECT strftime('%s', '2026-01-0' || id) * 1000 AS at))");
    struct daemon *daemon = plant_serve(NULL, directory);
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
        const char *ids = ids_of(daemon, format("/v1/%s&limit=2", filters[i][0]));
        ck_assert_msg(strcmp(ids, filters[i][1]) == 0, "%s gave %s", filters[i][0], ids);
    }
    const cJSON *job = job_get(daemon, 1);
    ck_assert_str_eq(json_text(job, "error.code"), "wrong_result");
    ck_assert_str_eq(json_text(job, "error.detail"), "1 of 4 results is wrong; cublas: made up");
}
END_TEST

START_TEST(a_filter_pages_alike_where_its_matches_are_dense_and_sparse) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    const char *wanted =
        JSON({"workload": "gemm", "n": 8, "variant": "openblas", "seed": [1, 2, 3], "rounds": 10});
    plant_job(storage, wanted, NULL);
    plant_job(storage, JSON({"workload": "gemm", "n": [8, 9], "variant": "cublas", "rounds": 50}),
                             NULL);
    plant_job(storage, wanted, NULL);
    struct daemon *daemon = plant_serve(storage, directory);
    const char *const queries[] = {"variant=openblas", "n=8&device=cpu&status=ok", "series=1&n=8"};
    for (size_t i = 0; i < ARRAY_LENGTH(queries); i++) {
        const char *path = format("/v1/results?%s&limit=4", queries[i]);
        ck_assert_str_eq(ids_of(daemon, path),
                         format("%s %s", ids_from(160, 131), ids_from(30, 1)));
        ck_assert_str_eq(ids_of(daemon, format("%s&after=0", path)),
                         format("%s %s", ids_from(1, 30), ids_from(131, 160)));
    }
}
END_TEST

static void by_variant(const struct plan_item *item, struct measurement *measurement) {
    double seconds = item_is(item, "cublas") ? 1 : item_is(item, "openblas") ? 8 : 64;
    measurement->seconds.median = seconds * (double)item->problem.n * item->round;
}

static void add_speedup(void *text, const struct stored_result *result) {
    const cJSON *speedup = result->speedup ? scratch_keep(cJSON_Parse(result->speedup)) : NULL;
    *(char **)text = format("%s %g", *(char **)text, speedup ? json_number(speedup, "compute") : 0);
}

#define THREE_VARIANTS                                                                             \
    JSON({"steps": [{"workload": "gemm", "n": [2, 4], "variant": "cublas"},                        \
                    {"workload": "gemm", "n": [2, 4], "variant": "cpu_loop"},                      \
                    {"workload": "gemm", "n": [2, 4], "variant": "openblas"}], "rounds": %d})

START_TEST(a_speedup_follows_the_best_result_so_far) {
    static const char *const expected[] = {" 0", " 0 0", " 64 0 1", " 64 64 1 1",
                                           " 8 64 0.125 1 1"};
    struct storage *storage = plant_open(scratch_directory());
    plant_begin(storage, format(THREE_VARIANTS, 1), (size_t)_i + 1, by_variant);
    struct error error = {0};
    const char *speedups = "";
    assert_succeeds(results_list(storage, &(struct result_filter){0},
                                 &(struct page){.oldest_first = true}, add_speedup, &speedups,
                                 &error));
    ck_assert_str_eq(speedups, expected[_i]);
    storage_close(storage);
}
END_TEST

/* The cell under `column` in the only row. No cell before it may have a comma. */
static double csv_number(const char *csv, const char *column) {
    const char *name = strstr(csv, format(",%s,", column)), *cell = strchr(csv, '\n');
    for (const char *next = csv; next <= name; next++)
        cell = *next == ',' ? strchr(cell, ',') + 1 : cell;
    return strtod(cell, NULL);
}

START_TEST(every_speedup_is_final_once_an_interrupted_job_is_recovered) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_begin(storage, format(THREE_VARIANTS, 200), 6 * 101, by_variant);
    struct daemon *daemon = plant_serve(storage, directory);
    const cJSON *job = job_wait(daemon, 1), *result;
    assert_job_failed(job, "interrupted");
    ck_assert_int_eq(json_length(job, "results"), 6 * 101);
    cJSON_ArrayForEach(result, json_at(job, "results")) {
        const cJSON *over = json_at(job, "results.%.0f", json_number(result, "speedup.result") - 1);
        ck_assert_str_eq(json_text(over, "variant"), "openblas");
        ck_assert_double_eq(json_number(result, "speedup.compute"),
                            8 * json_number(result, "params.n") * json_number(result, "round") /
                                json_number(result, "seconds.median"));
    }
    ck_assert_double_eq(json_number(http_get(daemon, "/v1/results/601")->json, "speedup.compute"),
                        8);
    const char *csv = http_get(daemon, "/v1/results?variant=cublas&limit=1&format=csv")->body;
    ck_assert_double_eq(csv_number(csv, "speedup_compute"), 8);
    ck_assert_double_eq(csv_number(csv, "speedup_end_to_end"), 4);
    ck_assert_double_eq(csv_number(csv, "seconds_median"), 4 * 101);
    ck_assert_double_eq(csv_number(csv, "n"), 4);
}
END_TEST

enum {
    SKIPPED = 5,
    DIP = 411,
    WRONG = 412,
    SPIKE = 800,
    UPGRADE = 1500,
    LATE_DIP = 1990,
    LAST = 2000,
};

static void over_time(const struct plan_item *item, struct measurement *measurement) {
    static int id;
    (void)item;
    id++;
    measurement->seconds.median = id == DIP        ? 3
                                  : id == LATE_DIP ? 2
                                  : id == SPIKE    ? 0.5
                                                   : 1 + id % 7 / 100.0;
    facts_text(&measurement->environment, "driver", id < UPGRADE ? "570" : "580");
    facts_text(&measurement->environment, "library", "13");
    if (id == SKIPPED || id == WRONG)
        plant_failure(measurement, id == WRONG ? ERROR_WRONG_RESULT : ERROR_BUSY);
}

static struct storage *plant_series(const char *directory) {
    struct storage *storage = plant_open(directory);
    for (int i = 0; i < 4; i++)
        plant_job(storage, JSON({"workload": "gemm", "n": 8, "variant": "cublas", "rounds": 500}),
                                over_time);
    return storage;
}

static bool has_point(const cJSON *history, int id) {
    const cJSON *point;
    cJSON_ArrayForEach(point, json_at(history, "points")) {
        if (json_integer(point, "result") == id)
            return true;
    }
    return false;
}

START_TEST(thinning_keeps_the_ends_the_dips_and_the_failures) {
    const char *directory = scratch_directory();
    struct daemon *daemon = plant_serve(plant_series(directory), directory);
    const int limits[] = {10, 100, 1000, LAST - 2, LAST - 1};
    for (size_t i = 0; i < ARRAY_LENGTH(limits); i++) {
        const cJSON *history = http_get(daemon, "/v1/series/1/history?points=%d", limits[i])->json;
        ck_assert_int_eq(json_integer(history, "count"), LAST - 1);
        ck_assert_int_eq(json_bool(history, "thinned"), limits[i] < LAST - 1);
        ck_assert_int_le(json_length(history, "points"), limits[i]);
        ck_assert_int_ge(json_length(history, "points"),
                         limits[i] < LAST - 1 ? limits[i] / 2 : LAST - 1);
        const int kept[] = {1, DIP, WRONG, SPIKE, LATE_DIP, LAST};
        for (size_t k = 0; k < ARRAY_LENGTH(kept); k++)
            ck_assert_msg(has_point(history, kept[k]), "%d points lose %d", limits[i], kept[k]);
        ck_assert(!has_point(history, SKIPPED));
        ck_assert_int_eq(json_length(history, "marks"), 1);
        ck_assert_int_eq(json_integer(history, "marks.0.result"), UPGRADE);
        ck_assert_str_eq(json_print(json_at(history, "marks.0.changes")),
                         "[{\"name\":\"driver\",\"from\":\"570\",\"to\":\"580\"}]");
    }
}
END_TEST

START_TEST(a_history_starts_where_since_or_pruning_has_cut_it) {
    const char *directory = scratch_directory();
    struct daemon *daemon = plant_serve(plant_series(directory), directory);
    daemon_stop(daemon);
    database_query(daemon->database,
                   "UPDATE results SET at = 1000, watermark = 1000 WHERE id <= 1600");
    database_query(daemon->database, "UPDATE marks SET at = 1000");
    database_query(daemon->database, "UPDATE jobs SET ended_at = 1000 WHERE id = 1");
    daemon->options.arguments = STRINGS("--keep-days", "1");
    daemon_restart(daemon);
    wait_until(http_get(daemon, "/v1/jobs/1?results=false")->status == 404);
    const struct {
        const char *query;
        int first, marks;
    } cuts[] = {{"", 501, 1}, {"&since=2000-01-01", 1601, 0}};
    for (size_t i = 0; i < ARRAY_LENGTH(cuts); i++) {
        const cJSON *history =
            http_get(daemon, "/v1/series/1/history?points=20%s", cuts[i].query)->json;
        ck_assert_int_eq(json_integer(history, "series.count"), LAST - 500);
        ck_assert_int_eq(json_integer(history, "count"), LAST - cuts[i].first + 1);
        ck_assert_int_eq(json_integer(history, "points.0.result"), cuts[i].first);
        ck_assert_int_eq(json_length(history, "marks"), cuts[i].marks);
        ck_assert(has_point(history, LATE_DIP));
    }
}
END_TEST

static void as_seed_says(const struct plan_item *item, struct measurement *measurement) {
    measurement->seconds.median = item->problem.seed == 2 ? 4 : 1;
    measurement->flags = item->problem.seed == 3   ? FLAG_CONTENDED
                         : item->problem.seed == 4 ? FLAG_CACHE_RESIDENT
                                                   : 0;
}

static void on_another_cpu(const struct plan_item *item, struct measurement *measurement) {
    (void)item;
    facts_text(&measurement->environment, "cpu", "An older one");
}

START_TEST(a_new_processor_does_not_inherit_headlines) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    plant_job(storage, GEMM("n": 1000, "variant": "openblas"), on_another_cpu);
    struct daemon *daemon = plant_serve(storage, directory);
    ck_assert_int_eq(json_length(daemon_status(daemon), "devices.0.headlines"), 0);
    job_run(daemon, GEMM("n": 8, "variant": "cpu_loop", "max_seconds": 0.01));
    daemon_restart(daemon);
    ck_assert_int_eq(json_integer(daemon_status(daemon), "devices.0.headlines.0.result"), 2);
}
END_TEST

START_TEST(a_headline_is_the_latest_result_of_the_fastest_series) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    struct survey *survey = made_up_survey(2);
    survey->gpus.items[0].peak[UNIT_F32] = 50;
    struct error error = {0};
    assert_succeeds(record_devices(storage, &survey->gpus, &error));
    plant_job(storage,
              JSON({"steps": [
        {"workload": "gemm", "variant": "cublas", "n": 1000, "seed": [1, 2]},
        {"workload": "gemm", "variant": "cublas", "n": 900},
        {"workload": "gemm", "variant": "cublas", "n": 2000, "seed": 3},
        {"workload": "vector_add", "variant": "cuda_vector", "n": 1000, "seed": 4},
        {"workload": "gemm", "variant": "openblas", "n": 1000}]}),
                                 as_seed_says);
    struct daemon *daemon = plant_serve(storage, directory);
    const cJSON *devices = json_at(daemon_status(daemon), "devices");
    const cJSON *gpu = json_where(devices, "id", "GPU-aaaa");
    ck_assert(!json_bool(gpu, "present"));
    ck_assert_int_eq(json_length(gpu, "headlines"), 1);
    ck_assert_str_eq(json_text(gpu, "headlines.0.label"), "f32");
    ck_assert_int_eq(json_integer(gpu, "headlines.0.result"), 2);
    ck_assert_double_eq(json_number(gpu, "headlines.0.rate"), 0.5);
    ck_assert_double_eq(json_number(gpu, "headlines.0.peak"), 50);
    ck_assert_int_eq(json_length(json_where(devices, "id", "GPU-bbbb"), "headlines"), 0);
    ck_assert_str_eq(json_text(devices, "2.headlines.0.label"), "gemm f32");
    ck_assert_double_eq(json_number(devices, "2.headlines.0.rate"), 2);

    struct http_request removal = {"DELETE", "/v1/devices/GPU-aaaa", .token = daemon->token};
    ck_assert_int_eq(http_send(daemon, &removal)->status, 204);
    ck_assert_int_eq(json_length(daemon_status(daemon), "devices"), 2);
    ck_assert_str_eq(ids_of(daemon, "/v1/results?device=GPU-aaaa"), "5 4 3 2 1");
}
END_TEST

static void steady_then_slow(const struct plan_item *item, struct measurement *measurement) {
    static int job;
    (void)item;
    job++;
    measurement->seconds.median = job == 12 ? 2 : 1 + job % 3 / 1000.0;
}

START_TEST(a_comparison_learns_the_noise_from_other_jobs) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    for (int i = 0; i < 12; i++)
        plant_job(storage, JSON({"workload": "gemm", "n": 8, "variant": "cublas"}),
                                steady_then_slow);
    const cJSON *comparison =
        http_expect(http_get(plant_serve(storage, directory), "/v1/compare?a=3&b=12"), 200);
    ck_assert_int_eq(json_integer(comparison, "b"), 12);
    ck_assert_double_eq_tol(json_number(comparison, "series.0.ratio"), 0.5, 1e-12);
    ck_assert_str_eq(json_text(comparison, "series.0.noise"), "history");
    ck_assert_str_eq(json_text(comparison, "series.0.verdict"), "slower");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("history");
    TCase *lists = suite_case(suite, "lists");
    tcase_add_test(lists, pages_and_csv_give_each_result_once);
    tcase_add_test(lists, filters_pick_what_they_name_however_it_is_spelt);
    tcase_add_test(lists, a_shape_of_one_side_finds_the_transform_of_that_length);
    tcase_add_test(lists, a_filter_pages_alike_where_its_matches_are_dense_and_sparse);
    TCase *speedups = suite_case(suite, "speedups");
    tcase_add_loop_test(speedups, a_speedup_follows_the_best_result_so_far, 0, 5);
    tcase_add_test(speedups, every_speedup_is_final_once_an_interrupted_job_is_recovered);
    TCase *series = suite_case(suite, "series");
    tcase_add_test(series, thinning_keeps_the_ends_the_dips_and_the_failures);
    tcase_add_test(series, a_history_starts_where_since_or_pruning_has_cut_it);
    tcase_add_test(series, a_new_processor_does_not_inherit_headlines);
    tcase_add_test(series, a_headline_is_the_latest_result_of_the_fastest_series);
    tcase_add_test(series, a_comparison_learns_the_noise_from_other_jobs);
    return suite;
}
