/* When a result of a health check is slow, and what the reason says. The card is like an H100. */
#include "common/array.h"
#include "core/health/speed.h"
#include "tests/support/support.h"

#include <math.h>

static const struct gpu_condition condition = {.pcie_generation_max = 5,
                                               .pcie_width_max = 16,
                                               .memory_mhz_max = 2619,
                                               .default_power_limit_watts = 700};

/* What is left 0 is as on a sound card. A negative peak or clock is not known. */
static const struct row {
    enum unit unit;
    double rate, baseline, peak;
    const char *throttle;
    int mhz, memory_mhz, watts, generation, width, baseline_mhz;
    const char *reason;
    bool unclean;
} rows[] = {
    {UNIT_F32, 98.1, 100, .peak = 130},
    {UNIT_F32, 110, 100, .peak = 130},
    {UNIT_F32, 97, 100, .peak = 130,
     .reason = "3.0% below baseline; clock 1980 of 1980 MHz, no throttling reported"},
    {UNIT_F32, 88, 100, .peak = 130, "software_thermal", 1410, .unclean = true,
     .reason = "12% below baseline; clock 1410 of 1980 MHz, thermal slowdown"},
    {UNIT_F32, 100, 100, .peak = 130, "power_brake", .unclean = true},
    {UNIT_F32, 80, 100, .peak = 130, "application_clocks", 1590,
     .reason = "20% below baseline; clock 1590 of 1980 MHz, clocks set by an administrator"},

    {UNIT_TENSOR_16, 90, 100, .peak = 130, "power_cap", 1700},
    {UNIT_TENSOR_16, 80, 100, .peak = 130, "power_cap", 1700,
     .reason = "20% below baseline; clock 1700 of 1980 MHz, at the power limit"},
    {UNIT_TENSOR_16, 93, 100, .peak = 130, "power_cap", 1500, .baseline_mhz = 1600},
    {UNIT_TENSOR_16, 97, 100, .peak = 130, "power_cap", 1500, .baseline_mhz = 1500,
     .reason = "3.0% below baseline; clock 1500 of 1980 MHz, at the power limit"},
    {UNIT_TENSOR_16, 50, 100, .peak = 130, "power_cap", -1,
     .reason = "50% below baseline; at the power limit"},
    {UNIT_TENSOR_16, 97.5, 100, .peak = 130, "power_cap", 1965,
     .reason = "2.5% below baseline; clock 1965 of 1980 MHz, at the power limit"},
    {UNIT_TENSOR_16, 100, 100, .peak = 130, "power_cap", .watts = 400},
    {UNIT_TENSOR_16, 90, 100, .peak = 130, "power_cap", 1700, .watts = 400,
     .reason = "10% below baseline; clock 1700 of 1980 MHz, power limit lowered to 400 of 700 W"},
    {UNIT_TENSOR_16, 20, 100, .peak = 130, "power_cap", 345, .unclean = true,
     .reason =
         "at 15% of its peak, below the floor of 25%; clock 345 of 1980 MHz, at the power limit"},

    {UNIT_F32, 26, NAN, .peak = 100},
    {UNIT_F32, 1, NAN, .peak = -1},
    {UNIT_MEMORY, 51, NAN, .peak = 100},
    {UNIT_MEMORY, 49.9, NAN, .peak = 100, .memory_mhz = 1593, .unclean = true,
     .reason = "at 49% of its peak, below the floor of 50%; memory clock 1593 of 2619 MHz, no "
               "throttling reported"},

    {UNIT_PCIE, 30, 55, .peak = 63},
    {UNIT_PCIE, 5, 55, .peak = 63, .unclean = true},
    {UNIT_PCIE, 27, 55, .peak = 63, .generation = 4,
     .reason = "51% below baseline; link PCIe 4 x16 of 5 x16"},
    {UNIT_PCIE, 27, NAN, .peak = 63, .width = 8},
    {UNIT_PCIE, 20, 27, .peak = 63, .width = 8},
    {UNIT_PCIE, 13, NAN, .peak = 63, .width = 4, .unclean = true,
     .reason = "at 20% of its peak, below the floor of 30%; link PCIe 5 x4 of 5 x16"},
    {UNIT_PCIE, 300, 400, .peak = -1, .width = 1},
};

static int or_else(int given, int preset) {
    return given ? given : preset;
}

static const cJSON *result_of(const struct row *row) {
    return cJSON_Parse(format(
        "{\"%s\": %g, \"peak_fraction\": %s, \"flags\": [\"%s\"], \"telemetry\": "
        "{\"throttle_reasons\": [\"%s\"], "
        "\"sm_clock_mhz\": %s, \"max_sm_clock_mhz\": 1980, \"memory_clock_mhz\": %d, "
        "\"power_limit_watts\": %d, \"pcie_generation\": %d, \"pcie_width\": %d}}",
        row->unit >= UNIT_MEMORY ? "gbps" : "gflops", row->rate,
        row->peak > 0 ? format("%g", row->rate / row->peak) : "null",
        row->throttle && row->mhz < 1960 ? "throttled" : "", row->throttle ? row->throttle : "",
        row->mhz < 0 ? "null" : format("%d", or_else(row->mhz, 1980)),
        or_else(row->memory_mhz, 2619), or_else(row->watts, 700), or_else(row->generation, 5),
        or_else(row->width, 16)));
}

static struct speed judge(const struct row *row, const double *run_seconds) {
    struct baseline baseline = {.seconds = run_seconds[BASELINE_RUNS / 2],
                                .gflops = row->baseline,
                                .gbps = row->baseline,
                                .sm_clock_mhz = or_else(row->baseline_mhz, 1980),
                                .fixed_at = !isnan(row->baseline)};
    memcpy(baseline.run_seconds, run_seconds, sizeof baseline.run_seconds);
    cJSON *result = (cJSON *)result_of(row);
    struct speed speed = speed_judge(result, row->unit, &baseline, &condition);
    cJSON_Delete(result);
    return speed;
}

START_TEST(a_loss_counts_only_if_it_is_the_cards_own) {
    struct speed speed = judge(&rows[_i], (double[]){1, 1, 1, 1, 1});
    ck_assert_str_eq(speed.reason, rows[_i].reason ? rows[_i].reason : "");
    ck_assert(speed.slow == (rows[_i].reason != NULL));
    ck_assert(speed.clean == !rows[_i].unclean);
}
END_TEST

START_TEST(a_check_that_varies_is_allowed_its_spread) {
    const double varying[] = {0.96, 0.98, 1, 1.02, 1.04};
    ck_assert(!judge(&(struct row){UNIT_F32, 94.5, 100, .peak = 130}, varying).slow);
    ck_assert(judge(&(struct row){UNIT_F32, 93.5, 100, .peak = 130}, varying).slow);
}
END_TEST

START_TEST(one_disturbed_run_does_not_blunt_a_check) {
    const struct row row = {UNIT_F32, 97, 100, .peak = 130};
    ck_assert(judge(&row, (double[]){0.999, 1, 1, 1.001, 1.5}).slow);
    ck_assert(judge(&row, (double[]){0.9, 1, 1, 1.001, 1.002}).slow);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("speed");
    TCase *tcase = suite_case(suite, "speed");
    tcase_add_loop_test(tcase, a_loss_counts_only_if_it_is_the_cards_own, 0, ARRAY_LENGTH(rows));
    tcase_add_test(tcase, a_check_that_varies_is_allowed_its_spread);
    tcase_add_test(tcase, one_disturbed_run_does_not_blunt_a_check);
    return suite;
}
