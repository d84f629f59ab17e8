#include "core/health/speed.h"

#include "common/array.h"
#include "core/json/fields.h"
#include "kernels/platform/peak.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double LEAST_TOLERANCE = 0.02;

/* Shares of the peak. That of arithmetic is at the highest clock, which a card with little power
 * never holds. That of the link passes half its lanes, as two cards on a desktop have, but not a
 * quarter. */
static double floor_share(enum unit unit) {
    return unit < UNIT_MEMORY ? 0.25 : unit == UNIT_MEMORY ? 0.5 : 0.3;
}

/* The range of the runs, less the one that lies farthest out: a single disturbed run would
 * otherwise blunt the check for good. */
static double spread_of(const struct baseline *baseline) {
    const double *runs = baseline->run_seconds;
    return fmin(runs[BASELINE_RUNS - 2] - runs[0], runs[BASELINE_RUNS - 1] - runs[1]) /
           baseline->seconds;
}

double speed_tolerance(const struct baseline *baseline) {
    return baseline->fixed_at ? fmax(LEAST_TOLERANCE, spread_of(baseline)) : NAN;
}

enum rate_kind speed_rate_kind(enum unit unit) {
    return unit >= UNIT_MEMORY ? RATE_BYTES : RATE_FLOPS;
}

double speed_baseline_rate(enum unit unit, const struct baseline *baseline) {
    return speed_rate_kind(unit) == RATE_BYTES ? baseline->gbps : baseline->gflops;
}

/* `ailing`: a sound card in a sound machine does not show it. */
static const struct {
    const char *name, *words;
    bool ailing;
} throttles[] = {
    {"hardware_thermal", "thermal slowdown", true},
    {"software_thermal", "thermal slowdown", true},
    {"power_brake", "power brake", true},
    {"hardware_slowdown", "hardware slowdown", true},
    {"application_clocks", "clocks set by an administrator", false},
    {"sync_boost", "clocks tied to another GPU", false},
    {"display_clocks", "clocks set for the display", false},
    {"power_cap", "at the power limit", false},
};

static bool shows(const cJSON *telemetry, const char *throttle) {
    return field_lists(field(telemetry, "throttle_reasons"), throttle);
}

/* The row of the most telling one that it shows, or -1. */
static int find_throttle(const cJSON *telemetry) {
    for (size_t i = 0; i < ARRAY_LENGTH(throttles); i++)
        if (shows(telemetry, throttles[i].name))
            return (int)i;
    return -1;
}

static bool limit_is_lowered(const cJSON *telemetry, const struct gpu_condition *condition) {
    return field_number(telemetry, "power_limit_watts") < condition->default_power_limit_watts;
}

/* How fast a card runs at the limit that it was made with depends on the room and on its past. So
 * what that limit has taken from the clock, beyond what it took from the baseline's, is not held
 * against it. */
static double excused_loss(const cJSON *result, const struct baseline *baseline,
                           const struct gpu_condition *condition) {
    const cJSON *telemetry = field(result, "telemetry");
    int row = find_throttle(telemetry);
    if (row < 0 || strcmp(throttles[row].name, "power_cap") != 0 ||
        !field_lists(field(result, "flags"), result_flag_name(FLAG_THROTTLED)) ||
        limit_is_lowered(telemetry, condition))
        return 0;
    double usual_mhz = fmin(baseline->sm_clock_mhz, field_number(telemetry, "max_sm_clock_mhz"));
    return fmax(0, 1 - field_number(telemetry, "sm_clock_mhz") / usual_mhz);
}

/* Whether the link, as it was under that load, could not have carried this rate. */
static bool link_confirms(const cJSON *result, double rate) {
    const cJSON *telemetry = field(result, "telemetry");
    return field_number(result, "peak_fraction") > 0 &&
           peak_pcie_rate(field_number(telemetry, "pcie_generation"),
                          field_number(telemetry, "pcie_width")) < rate;
}

__attribute__((format(printf, 2, 3))) static void say(struct speed *speed, const char *format,
                                                      ...) {
    size_t used = strlen(speed->reason);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(speed->reason + used, sizeof speed->reason - used, format, arguments);
    va_end(arguments);
}

static void blame_link(struct speed *speed, const cJSON *telemetry,
                       const struct gpu_condition *condition) {
    say(speed, "; link PCIe %.0f x%.0f of %.0f x%.0f", field_number(telemetry, "pcie_generation"),
        field_number(telemetry, "pcie_width"), condition->pcie_generation_max,
        condition->pcie_width_max);
}

static void blame_clocks(struct speed *speed, const cJSON *telemetry, enum unit unit,
                         const struct gpu_condition *condition) {
    double memory_mhz = field_number(telemetry, "memory_clock_mhz");
    double mhz = field_number(telemetry, "sm_clock_mhz");
    double max_mhz = field_number(telemetry, "max_sm_clock_mhz");
    if (unit == UNIT_MEMORY && memory_mhz < condition->memory_mhz_max)
        say(speed, "; memory clock %.0f of %.0f MHz, ", memory_mhz, condition->memory_mhz_max);
    else if (mhz <= max_mhz)
        say(speed, "; clock %.0f of %.0f MHz, ", mhz, max_mhz);
    else
        say(speed, "; ");
    int row = find_throttle(telemetry);
    if (limit_is_lowered(telemetry, condition) && (row < 0 || !throttles[row].ailing))
        say(speed, "power limit lowered to %.0f of %.0f W",
            field_number(telemetry, "power_limit_watts"), condition->default_power_limit_watts);
    else
        say(speed, "%s", row >= 0 ? throttles[row].words : "no throttling reported");
}

struct speed speed_judge(const cJSON *result, enum unit unit, const struct baseline *baseline,
                         const struct gpu_condition *condition) {
    const cJSON *telemetry = field(result, "telemetry");
    bool over_link = unit >= UNIT_PCIE;
    struct speed speed = {
        .rate = field_number(result, speed_rate_kind(unit) == RATE_BYTES ? "gbps" : "gflops"),
        .baseline = speed_baseline_rate(unit, baseline),
        .tolerance = speed_tolerance(baseline),
    };
    double peak_fraction = field_number(result, "peak_fraction");
    double loss = 1 - speed.rate / speed.baseline;
    speed.floor = floor_share(unit) * speed.rate / peak_fraction;
    int row = find_throttle(telemetry);
    speed.ailing = row >= 0 && throttles[row].ailing;
    speed.clean = !(speed.rate < speed.floor) && !speed.ailing;

    if (loss > speed.tolerance &&
        (over_link ? link_confirms(result, speed.baseline)
                   : loss - excused_loss(result, baseline, condition) > speed.tolerance))
        say(&speed, "%.*f%% below baseline", loss < 0.0995 ? 1 : 0, 100 * loss);
    else if (speed.rate < speed.floor && (!over_link || link_confirms(result, speed.floor)))
        say(&speed, "at %.0f%% of its peak, below the floor of %.0f%%", floor(100 * peak_fraction),
            100 * floor_share(unit));
    speed.slow = *speed.reason != '\0';
    /* In a burst, the clock that was read may be left over from earlier load. And a card can
     * be 1.5% quicker for a moment, which would hide half of a loss of 3%. */
    bool sustained = field_number(field(result, "params"), "sustain") > 0;
    speed.doubtful = speed.slow || (!over_link && !sustained && loss > speed.tolerance / 2);
    if (speed.slow && over_link)
        blame_link(&speed, telemetry, condition);
    else if (speed.slow)
        blame_clocks(&speed, telemetry, unit, condition);
    return speed;
}
