/* Numbers, lists and names in a job's strings, which the client and the form send as typed. */
#include "common/array.h"
#include "tests/support/made_up.h"
#include "tests/support/support.h"

#define NO_BREAK_SPACE "\u00a0"
#define NARROW_SPACE "\u202f"

/* The rest of a spec with one variant, so that each value gives one item. */
#define GEMM_SIZE "\"workload\": \"gemm\", \"variant\": \"cublas\""
#define GEMM_SETTING GEMM_SIZE ", \"n\": 8"
#define GEMM_THREADS "\"workload\": \"gemm\", \"variant\": \"mkl\", \"n\": 8"
#define VECTOR_SIZE "\"workload\": \"vector_add\", \"variant\": \"cuda_vector\""
#define FFT_SIZE "\"workload\": \"fft\", \"variant\": \"cufft\""
#define FFT_SETTING FFT_SIZE ", \"n\": 8"
#define TRANSFER_SIZE "\"workload\": \"transfer\", \"variant\": \"pinned\""

static const char *format_request(const char *spec, const char *key, const char *text) {
    return format("{%s, \"%s\": %s}", spec, key,
                  json_print(scratch_keep(cJSON_CreateString(text))));
}

/* The value of `key` in each item, separated by spaces. A shape of one side is stored as n. */
static const char *plan_values(const char *spec, const char *key, const char *text) {
    const struct plan *plan = plan_of(format_request(spec, key, text), made_up_survey(2));
    const char *values = "";
    for (size_t i = 0; i < plan->count; i++) {
        struct facts facts;
        problem_facts(&plan->items[i].problem, ROLE_CONTROL, &facts);
        for (const struct fact *fact = facts.items; fact < facts.items + facts.count; fact++)
            if (strcmp(fact->name, key) == 0 ||
                (strcmp(key, "shape") == 0 && strcmp(fact->name, "n") == 0))
                values = fact->type == FACT_TEXT ? format("%s %s", values, fact->text)
                                                 : format("%s %.15g", values, fact->number);
    }
    return values + (*values == ' ');
}

static const struct {
    const char *spec, *key, *text, *expected;
} accepted[] = {
    {GEMM_SIZE, "n", "64,128", "64 128"},
    {GEMM_SIZE, "n", "256,512,1024", "256 512 1024"},
    {GEMM_SIZE, "n", "16,128,256,384,512,640,768,896", "16 128 256 384 512 640 768 896"},
    {GEMM_SIZE, "n", "10,100,200,1000", "10 100 200 1000"},
    {GEMM_SIZE, "n", " 256,512, ", "256 512"},
    {GEMM_SIZE, "n", "16, 24 32", "16 24 32"},
    {GEMM_SIZE, "n", "64 128 100 200", "64 128 100 200"},
    {GEMM_SIZE, "n", "8\t192\r\n500\n", "8 192 500"},
    {GEMM_SIZE, "n", "8;192", "8 192"},
    {GEMM_SIZE, "n", "[8,192]", "8 192"},
    {GEMM_SIZE, "n", "\"8, 192\"", "8 192"},
    {GEMM_SIZE, "n", "1.000e3", "1000"},
    {VECTOR_SIZE, "n", "1_000_000", "1000000"},
    {VECTOR_SIZE, "n", "1'048'576, 65’536", "1048576 65536"},
    {VECTOR_SIZE, "n", "8" NARROW_SPACE "192", "8192"},
    {GEMM_THREADS, "threads", "1,6", "1 6"},
    {GEMM_THREADS, "threads", "8.000", "8"},
    {GEMM_SETTING, "seed", "8,192", "8 192"},
    {GEMM_SETTING, "sustain", "0,5", "0 5"},
    {GEMM_SETTING, "sustain", "0,30s", "0 30"},
    {GEMM_SETTING, "max_seconds", "1.500", "1.5"},
    {GEMM_SETTING, "max_seconds", "500 ms, 1 2s", "0.5 1 2"},
    {TRANSFER_SIZE, "bytes", "1 KiB 512 MiB, 64", "1024 536870912 64"},
    {TRANSFER_SIZE, "bytes", "512,1KiB,1.125MiB", "512 1024 1179648"},
    {TRANSFER_SIZE, "bytes", "2" NARROW_SPACE "KiB", "2048"},
    {FFT_SIZE, "shape", "(512, 512)", "512x512"},
    {FFT_SIZE, "shape", "[31,29,30]", "31x29x30"},
    {FFT_SIZE, "shape", "torch.Size([8, 192])", "8x192"},
    {FFT_SIZE, "shape", "(512,)", "512"},
    {FFT_SIZE, "shape", "[(4, 8), (8,192)]", "4x8 8x192"},
    {FFT_SIZE, "shape", "['4x8', '8x8']", "4x8 8x8"},
    {FFT_SIZE, "shape", "64 x 64 8 × 4, 128", "64x64 8x4 128"},
    {GEMM_SETTING, "dtype", "torch.float32", "f32"},
    {GEMM_SETTING, "dtype", "[torch.bfloat16, torch.half, torch.float]", "bf16 f16 f32"},
    {GEMM_SETTING, "dtype", "np.float64,numpy.single,jax.numpy.float16", "f64 f32 f16"},
    {GEMM_SETTING, "dtype", "['FP 32', 'f64']", "f32 f64"},
    {VECTOR_SIZE ", \"n\": 8", "dtype", "np.int32, torch.int", "i32 i32"},
    {FFT_SETTING, "dtype", "torch.complex64, complex128", "f32 f64"},
};

START_TEST(unambiguous_text_gives_the_values_meant) {
    ck_assert_str_eq(plan_values(accepted[_i].spec, accepted[_i].key, accepted[_i].text),
                     accepted[_i].expected);
}

/* Each spelling that the message must offer, and the values that it must then give. */
static const struct {
    const char *spec, *key, *text;
    struct {
        const char *spelling, *expected;
    } advice[2];
} ambiguous[] = {
    {GEMM_SIZE, "n", "8,192", {{"8192", "8192"}, {"8, 192", "8 192"}}},
    {GEMM_SIZE, "n", "1024,8,192", {{"8192", "8192"}, {"8, 192", "8 192"}}},
    {GEMM_SIZE, "n", "1,536", {{"1536", "1536"}, {"1, 536", "1 536"}}},
    {GEMM_SIZE, "n", "12,288", {{"12288", "12288"}, {"12, 288", "12 288"}}},
    {GEMM_SIZE, "n", "8 192", {{"8192", "8192"}, {"8, 192", "8 192"}}},
    {GEMM_SIZE, "n", "1 500", {{"1500", "1500"}, {"1, 500", "1 500"}}},
    {GEMM_SIZE, "n", "8" NO_BREAK_SPACE "192", {{"8192", "8192"}}},
    {GEMM_SIZE, "n", "8.192", {{"8192", "8192"}}},
    {GEMM_SIZE, "n", "[4,096]", {{"4096", "4096"}}},
    {GEMM_SIZE, "n", "4, 096", {{"4096", "4096"}}},
    {GEMM_SIZE, "n", "(64, 128)", {{"64, 128", "64 128"}}},
    {VECTOR_SIZE, "n", "65,536", {{"65536", "65536"}, {"65, 536", "65 536"}}},
    {VECTOR_SIZE, "n", "16,777,216", {{"16777216", "16777216"}, {"16, 777, 216", "16 777 216"}}},
    {VECTOR_SIZE, "n", "1 000 000", {{"1000000", "1000000"}}},
    {VECTOR_SIZE, "n", "1.048.576", {{"1048576", "1048576"}}},
    {VECTOR_SIZE, "n", "100.000", {{"100000", "100000"}, {"100", "100"}}},
    {VECTOR_SIZE, "n", "1,500; 2,500", {{"1500", "1500"}}},
    {VECTOR_SIZE, "n", "1,500, 2,500", {{"1500", "1500"}, {"1, 500", "1 500"}}},
    {GEMM_SETTING, "repeat", "1.000", {{"1000", "1000"}, {"1", "1"}}},
    {GEMM_SETTING, "repeat", "10,000", {{"10000", "10000"}}},
    {TRANSFER_SIZE, "bytes", "1,5MB", {{"1.5MB", "1500000"}, {"1B, 5MB", "1 5000000"}}},
    {TRANSFER_SIZE, "bytes", "12,5 kB", {{"12.5 kB", "12500"}, {"12B, 5 kB", "12 5000"}}},
    {TRANSFER_SIZE, "bytes", "2, 4 kB", {{"2kB, 4 kB", "2000 4000"}, {"2B, 4 kB", "2 4000"}}},
    {TRANSFER_SIZE, "bytes", "1.024kB", {{"1024kB", "1024000"}, {"1024", "1024"}}},
    {TRANSFER_SIZE, "bytes", "1,024 kB", {{"1024 kB", "1024000"}}},
    {TRANSFER_SIZE, "bytes", "1,500kB", {{"1500kB", "1500000"}, {"1B, 500kB", "1 500000"}}},
    {GEMM_SETTING, "max_seconds", "0,5", {{"0.5", "0.5"}}},
    {GEMM_SETTING, "sustain", "0,05", {{"0.05", "0.05"}}},
    {GEMM_SETTING, "sustain", "1,5min", {{"1.5min", "90"}, {"1s, 5min", "1 300"}}},
    {GEMM_SETTING, "sustain", "100,500ms", {{"100ms, 500ms", "0.1 0.5"}}},
    {FFT_SIZE, "shape", "8,192x64", {{"8192", "8192"}, {"8, 192", NULL}}},
    {FFT_SIZE, "shape", "1.000x64", {{"1000x64", "1000x64"}, {"1x64", "1x64"}}},
};

START_TEST(ambiguous_text_is_refused_with_spellings_that_work) {
    const char *spec = ambiguous[_i].spec, *key = ambiguous[_i].key;
    struct error error =
        refusal_of(format_request(spec, key, ambiguous[_i].text), made_up_survey(2));
    ck_assert_int_eq(error.code, ERROR_INVALID);
    for (size_t i = 0; i < 2 && ambiguous[_i].advice[i].spelling; i++) {
        const char *spelling = ambiguous[_i].advice[i].spelling;
        assert_contains(error.message, format("\"%s\"", spelling));
        if (ambiguous[_i].advice[i].expected)
            ck_assert_str_eq(plan_values(spec, key, spelling), ambiguous[_i].advice[i].expected);
    }
}

static const struct {
    const char *text, *advice;
} separated_sides[] = {
    {"32, 32", "shape=32x32 for one shape, or n=\"32, 32\""},
    {"32 32", "shape=32x32 for one shape, or n=\"32, 32\""},
    {"8,192", "shape=8x192 for one shape, or n=\"8, 192\""},
    {"31,29,30", "shape=31x29x30 for one shape, or n=\"31, 29, 30\""},
    {"2,3,4,5", "at most 3 sides; write n=\"2, 3, 4, 5\""},
};

START_TEST(a_shape_of_separated_sides_is_refused) {
    const char *request = format_request(FFT_SIZE, "shape", separated_sides[_i].text);
    assert_contains(refusal_of(request, made_up_survey(1)).message, separated_sides[_i].advice);
}

static const struct {
    const char *spec, *key, *text;
} other_names[] = {
    {FFT_SETTING, "kind", "c2r"},
    {FFT_SETTING, "dtype", "tf32"},
    {FFT_SETTING, "dtype", "np.cfloat"},
    {GEMM_SETTING, "dtype", "i32"},
    {GEMM_SETTING, "dtype", "torch.int32"},
    {GEMM_SETTING, "dtype", "np.float"}, /* 64 bits, unlike float and torch.float */
    {VECTOR_SIZE ", \"n\": 8", "dtype", "i64"},
    {VECTOR_SIZE ", \"n\": 8", "dtype", "np.int_"},
    {TRANSFER_SIZE ", \"bytes\": 8", "direction", "h2h"},
};

START_TEST(a_name_with_another_meaning_is_not_suggested) {
    const char *request =
        format_request(other_names[_i].spec, other_names[_i].key, other_names[_i].text);
    struct error error = refusal_of(request, made_up_survey(1));
    assert_contains(error.message, "; valid: ");
}

static const struct {
    const char *request, *message;
} refused_requests[] = {
    {"{" GEMM_SIZE ", \"n\": [1,024]}", "a number with a leading zero"},
    {"{" GEMM_SIZE ", \"n\": [\"8,192\", 64]}", "one value, without commas or spaces: \"8192\""},
    {"{" FFT_SIZE ", \"shape\": [\"4,8\", \"8x8\"]}", "without commas or spaces: \"4x8\""},
    {"{" GEMM_SETTING ", \"rounds\": \"1.000\"}", "\"1000\""},
    {"{\"steps\": [{" GEMM_SETTING "}, {" GEMM_SIZE ", \"N\": \"8,192\"}]}", "step 2: n has"},
};

START_TEST(the_rules_cover_every_part_of_a_request) {
    assert_contains(refusal_of(refused_requests[_i].request, made_up_survey(1)).message,
                    refused_requests[_i].message);
}

START_TEST(variants_and_devices_may_be_lists_in_a_string) {
    const struct plan *plan =
        plan_of(GEMM("n": 8, "variant": "Cpu Loop, cublas", "device": "1,0", "note": "8,192"),
                     made_up_survey(2));
    ck_assert_int_eq(plan->count, 3);
    ck_assert_str_eq(plan->items[0].problem.variant->name, "cpu_loop");
    ck_assert_str_eq(plan->items[1].device, "GPU-bbbb");
    ck_assert_str_eq(plan->items[2].device, "GPU-aaaa");
    ck_assert_str_eq(plan->note, "8,192");
}

static const struct {
    const char *arguments[3], *advice;
} daemon_arguments[] = {
    {{"--keep-days", "1.000"}, "\"1000\""},
    {{"--max-db-size", "2.000MB"}, "\"2000MB\""},
    {{"--max-host-memory", "1,5GB"}, "\"1.5GB\""},
    {{"--health-max-age", "86.400"}, "\"86400\""},
};

START_TEST(the_options_of_the_daemon_follow_the_same_rules) {
    assert_contains(
        daemon_misuse(&(struct daemon_options){.arguments = daemon_arguments[_i].arguments}),
        daemon_arguments[_i].advice);
}

Suite *test_suite(void) {
    Suite *suite = suite_create("typed_values");
    TCase *tests = suite_case(suite, "typed_values");
    tcase_add_loop_test(tests, unambiguous_text_gives_the_values_meant, 0, ARRAY_LENGTH(accepted));
    tcase_add_loop_test(tests, ambiguous_text_is_refused_with_spellings_that_work, 0,
                        ARRAY_LENGTH(ambiguous));
    tcase_add_loop_test(tests, a_shape_of_separated_sides_is_refused, 0,
                        ARRAY_LENGTH(separated_sides));
    tcase_add_loop_test(tests, a_name_with_another_meaning_is_not_suggested, 0,
                        ARRAY_LENGTH(other_names));
    tcase_add_loop_test(tests, the_rules_cover_every_part_of_a_request, 0,
                        ARRAY_LENGTH(refused_requests));
    tcase_add_test(tests, variants_and_devices_may_be_lists_in_a_string);
    tcase_add_loop_test(tests, the_options_of_the_daemon_follow_the_same_rules, 0,
                        ARRAY_LENGTH(daemon_arguments));
    return suite;
}
