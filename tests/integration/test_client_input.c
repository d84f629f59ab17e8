/* Values, options and overrides on the client's command line, as people type them. */
#include "common/array.h"
#include "tests/support/shell.h"

#define RUN_GEMM "gpubench run gemm variant=cpu_loop max_seconds=0.001 "
#define RUN_FFT "gpubench run fft variant=fftw max_seconds=0.001 "

static const struct {
    const char *line, *key, *expected;
} accepted[] = {
    {RUN_GEMM "n=64,128", "n", "64 128"},
    {RUN_GEMM "'n=8, 192'", "n", "8 192"},
    {RUN_GEMM "n={8,192}", "n", "8 192"},
    {RUN_GEMM "n=\"$(seq 8 8 24)\"", "n", "8 16 24"},
    {RUN_GEMM "n=8 Max-Seconds=0.002", "max_seconds", "0.001 0.002"},
    {RUN_GEMM "n=8 dtype=torch.float32,np.float64", "dtype", "\"f32\" \"f64\""},
    {RUN_FFT "'shape=(16, 8)'", "shape", "\"16x8\""},
};

START_TEST(typed_values_reach_the_results) {
    struct daemon *daemon = daemon_start(NULL);
    shell_output(daemon, "%s", accepted[_i].line);
    const cJSON *result = NULL;
    const char *values = "";
    cJSON_ArrayForEach(result, json_at(job_get(daemon, 1), "results")) {
        values =
            format("%s %s", values, json_print(json_at(result, "params.%s", accepted[_i].key)));
    }
    ck_assert_str_eq(values + 1, accepted[_i].expected);
}

static const struct {
    const char *line, *advice;
} refused[] = {
    {RUN_GEMM "n=8,192", "\"8192\" for one value, or \"8, 192\" for a list"},
    {RUN_FFT "n=65,536", "\"65536\" for one value, or \"65, 536\" for a list"},
    {"gpubench run transfer bytes=1,5MB", "\"1.5MB\" or \"1B, 5MB\""},
    {RUN_FFT "'shape=32, 32'", "shape=32x32 "},
    {RUN_FFT "shape=31,29,30", "shape=31x29x30 "},
    {RUN_FFT "n=100.000", "\"100000\" if the dot separates thousands, or \"100\""},
    {RUN_FFT "n=8 kind=c2r", "\"c2r\"; valid: c2c, r2c"},
    {RUN_GEMM "n=8 --m 32", "m=VALUE"},
    {RUN_GEMM "n=8 --rounds 3", "rounds=VALUE"},
    {RUN_GEMM "n=8 --c 3", "c=VALUE"},
    {RUN_GEMM "n=8 --mark", "did you mean --markdown?"},
    {RUN_GEMM "n=8 -v", "unknown option -v"},
    {RUN_GEMM "n=8 note=a note=b", "duplicate key \"note\"; give it once\n"},
    {"gpubench status --verbose", "--help lists them\n"},
    {"gpubench results --format csv", "--json, --csv or --markdown"},
    {"gpubench results job=1,2", "\"1,2\"; give one value, without commas or spaces\n"},
    {"gpubench results variant=mkl,cublas", "give one value"},
    {"gpubench results n=8,192", "\"8192\""},
    {"gpubench results n=100.000", "\"100000\""},
    {"gpubench results shape=16,8", "\"16x8\""},
    {"gpubench results device=GPU-aaaa,GPU-bbbb", "give one value"},
    {"gpubench hold repair ttl_seconds=3.600", "\"3600\""},
};

START_TEST(a_refusal_gives_advice_and_submits_nothing) {
    struct daemon *daemon = daemon_start(NULL);
    assert_outcome(shell_run(daemon, "%s", refused[_i].line), 2, errors, refused[_i].advice);
    ck_assert_int_eq(json_length(http_get(daemon, "/v1/jobs")->json, "items"), 0);
}

START_TEST(a_filter_takes_the_spellings_of_a_job) {
    struct daemon *daemon = daemon_start(NULL);
    shell_output(daemon, RUN_FFT "shape=16x8,8x8 dtype=f32,f64");
    const cJSON *page = scratch_keep(cJSON_Parse(
        shell_output(daemon, "gpubench results 'shape=(16, 8)' dtype=np.float64 --json")));
    ck_assert_int_eq(json_length(page, "items"), 1);
    ck_assert_str_eq(json_text(page, "items.0.params.shape"), "16x8");
    ck_assert_str_eq(json_text(page, "items.0.params.dtype"), "f64");
}

START_TEST(h_is_short_for_help) {
    assert_contains(shell_output(NULL, "gpubench -h"), "Usage:");
}

static struct outcome run_file(const struct daemon *daemon, const char *contents,
                               const char *words) {
    const char *path = format("%s/job.json", scratch_directory());
    file_write(path, contents);
    return shell_run(daemon, "gpubench run %s %s", path, words);
}

START_TEST(the_command_line_overrides_the_file) {
    struct daemon *daemon = daemon_start(NULL);
    const char *contents = "\xEF\xBB\xBF{\"workload\": \"gemm\", \"note\": \"\\\"n\\\": {\",\r\n"
                           " \"\\u004E\" : [4,\r\n 5], \"Max Seconds\": 3, \"device\": 7,\r\n"
                           " \"variant\": \"cpu_loop\"}\r\n";
    assert_outcome(run_file(daemon, contents, "device=0 n=8 max-seconds=0.001 seed=9"), 0, output,
                   "Job 1 done");
    const cJSON *job = job_get(daemon, 1);
    ck_assert_str_eq(json_text(job, "request.device.0"), "0");
    ck_assert_str_eq(json_text(job, "note"), "\"n\": {");
    ck_assert_int_eq(json_length(job, "results"), 1);
    ck_assert_int_eq(json_integer(job, "results.0.params.n"), 8);
    ck_assert_int_eq(json_integer(job, "results.0.params.seed"), 9);
    ck_assert_double_eq(json_number(job, "results.0.params.max_seconds"), 0.001);
}

START_TEST(an_override_leaves_the_keys_of_a_step) {
    struct daemon *daemon = daemon_start(NULL);
    const char *contents =
        JSON({"device": 7, "steps": [
        {"workload": "gemm", "n": 8, "variant": "cpu_loop", "max_seconds": 0.001, "device": 1}]});
    assert_outcome(run_file(daemon, contents, "device=0"), 0, output, "Job 1 done");
    ck_assert_str_eq(json_text(job_get(daemon, 1), "request.device.0"), "0");
    ck_assert_int_eq(json_integer(job_get(daemon, 1), "request.steps.0.device"), 1);
}

START_TEST(an_empty_file_object_takes_every_key_from_the_command_line) {
    assert_outcome(
        run_file(daemon_start(NULL), "{ }", "workload=gemm n=8 variant=cpu_loop max_seconds=0.001"),
        0, output, "Job 1 done");
}

START_TEST(an_override_hides_no_error_in_the_file) {
    struct daemon *daemon = daemon_start(NULL);
    assert_outcome(run_file(daemon, "{\"n\": [1,\n2],\n\"m\": oops}", "n=8"), 2, errors,
                   "line 3, column 6");
    assert_outcome(run_file(daemon, JSON({"workload": "gemm", "n": 1, "N": 2}), "n=8"), 2, errors,
                            "duplicate key");
}

Suite *test_suite(void) {
    Suite *suite = suite_create("client_input");
    TCase *tests = suite_case(suite, "words");
    tcase_add_loop_test(tests, typed_values_reach_the_results, 0, ARRAY_LENGTH(accepted));
    tcase_add_loop_test(tests, a_refusal_gives_advice_and_submits_nothing, 0,
                        ARRAY_LENGTH(refused));
    tcase_add_test(tests, a_filter_takes_the_spellings_of_a_job);
    tcase_add_test(tests, h_is_short_for_help);
    tests = suite_case(suite, "overrides");
    tcase_add_test(tests, the_command_line_overrides_the_file);
    tcase_add_test(tests, an_override_leaves_the_keys_of_a_step);
    tcase_add_test(tests, an_empty_file_object_takes_every_key_from_the_command_line);
    tcase_add_test(tests, an_override_hides_no_error_in_the_file);
    return suite;
}
