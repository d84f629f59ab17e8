/* The suite health on a real card, which nothing else may use meanwhile. CK_RUN_CASE picks one of
 * idle, quiet, loss, floor and bit. Faults are planted by tests/fakes/faults/cuda/. */
#include "common/array.h"
#include "common/statistics.h"
#include "core/json/json.h"
#include "tests/support/checkups.h"

#include <math.h>
#include <stdio.h>

#define ON_FIRST_GPU JSON({"suite": "health", "device": 0})

enum {
    IDLE_RUNS = 3,
    BASELINE_RUNS = 5,
    QUIET_RUNS = 100,
    TRIALS = 20,
    CALIBRATIONS_MAX = 6,
    CHECKS_MAX = 24,
};

static const double LOSS = 0.03, LOSS_WITHIN = 0.002, SHORTEST_DELAY_SECONDS = 5e-6;

struct run {
    const cJSON *job, *gpu;
    double seconds;
};

/* Says whether it gave a verdict. */
static bool try_health(const struct daemon *daemon, struct run *run) {
    double began = clock_seconds();
    run->job = job_run(daemon, ON_FIRST_GPU);
    run->seconds = clock_seconds() - began;
    run->gpu = json_at(health_get(daemon), "gpus.0");
    return !json_is_null(run->gpu, "measured") &&
           json_integer(run->gpu, "measured.job") == json_integer(run->job, "id");
}

/* A run that leaves the last verdict in place proves nothing, and so fails the test. */
static struct run run_health(const struct daemon *daemon) {
    struct run run;
    if (try_health(daemon, &run))
        return run;
    for (const cJSON *result = json_at(run.job, "results")->child; result; result = result->next)
        printf("%s: %s %s\n", json_text(result, "workload"), json_print(json_at(result, "reason")),
               json_print(json_at(result, "flags")));
    ck_abort_msg("the run gave no verdict");
    return run;
}

static bool has_status(const cJSON *judged, const char *status) {
    return strcmp(json_text(judged, "status"), status) == 0;
}

static const char *reason_of(const struct run *run) {
    return has_status(run->gpu, "ok") ? "ok" : json_text(run->gpu, "reason");
}

static const cJSON *check_of(const struct run *run, const char *name) {
    return json_where(json_at(run->gpu, "checks"), "name", name);
}

static const cJSON *result_of(const struct run *run, const cJSON *check) {
    const cJSON *result = json_at(run->job, "results")->child;
    while (result && json_integer(result, "id") != json_integer(check, "result"))
        result = result->next;
    ck_assert_msg(result, "%s was not settled by this run", json_text(check, "name"));
    return result;
}

static double number_or_nan(const cJSON *object, const char *path) {
    return cJSON_GetNumberValue(json_find(object, "%s", path));
}

static double loss_of(const cJSON *check) {
    return 1 - number_or_nan(check, "rate") / number_or_nan(check, "baseline");
}

static int count_repeats(const struct run *run) {
    return json_length(run->job, "results") - json_length(run->gpu, "checks");
}

static void print_checks(const struct run *run) {
    int64_t before = json_read_time(run->job, "started_at");
    for (const cJSON *check = json_at(run->gpu, "checks")->child; check; check = check->next) {
        const cJSON *result = result_of(run, check);
        int64_t at = json_read_time(result, "at");
        printf("  %-16s %-8s %4d ms, rate %.6g, baseline %.6g, tolerance %.2f%%, floor %.4g, %.0f "
               "MHz, throttles %s\n",
               json_text(check, "name"), json_text(check, "status"), (int)(at - before),
               number_or_nan(check, "rate"), number_or_nan(check, "baseline"),
               100 * number_or_nan(check, "tolerance"), number_or_nan(check, "floor"),
               number_or_nan(result, "telemetry.sm_clock_mhz"),
               json_find(result, "telemetry.throttle_reasons")
                   ? json_print(json_at(result, "telemetry.throttle_reasons"))
                   : "null");
        before = at;
    }
}

static struct run run_sound(const struct daemon *daemon) {
    struct run run = run_health(daemon);
    if (!has_status(run.gpu, "ok"))
        print_checks(&run);
    ck_assert_str_eq(reason_of(&run), "ok");
    return run;
}

static struct daemon *start(const char *const *arguments) {
    return daemon_start(
        &(struct daemon_options){.program = DAEMON_TEST, .real_gpu = true, .arguments = arguments});
}

static struct daemon *start_with_baselines(void) {
    struct daemon *daemon = start(NULL);
    for (int i = 1; i < BASELINE_RUNS; i++)
        run_sound(daemon);
    struct run run = run_sound(daemon);
    puts("the run that fixed the baselines:");
    print_checks(&run);
    return daemon;
}

START_TEST(health_takes_two_seconds_from_idle) {
    struct daemon *daemon = start(STRINGS("--idle-release", "0"));
    double longest = 0;
    for (size_t i = 1; i <= IDLE_RUNS; i++) {
        wait_until(daemon_starts(daemon) == i);
        clock_sleep(2); /* for the clocks to fall, and the driver to forget our load */
        struct run run = run_sound(daemon);
        printf("from idle: %.3f s, with %d repeats; readings %s\n", run.seconds,
               count_repeats(&run), json_print(json_at(run.gpu, "readings")));
        print_checks(&run);
        for (const cJSON *check = json_at(run.gpu, "checks")->child; check; check = check->next)
            ck_assert_msg(has_status(check, "ok"), "%s",
                          json_text(result_of(&run, check), "reason"));
        longest = fmax(longest, run.seconds);
    }
    ck_assert_double_le(longest, 2);
}
END_TEST

#define HEAVY_LOAD                                                                                 \
    JSON({"workload": "gemm", "n": 4096, "dtype": "bf16", "variant": "cublas", "sustain": 2, "max_seconds": 0.05, "allow_busy": true})

static struct run run_after_own_load(const struct daemon *daemon) {
    assert_job_done(job_run(daemon, HEAVY_LOAD));
    return run_health(daemon);
}

/* The daemon rests the card only after load that it knows of. This run is the first that does not
 * find the card busy. */
static struct run run_after_a_users_load(const struct daemon *daemon) {
    struct daemon *user = start(NULL);
    assert_job_done(job_run(user, HEAVY_LOAD));
    daemon_stop(user);
    struct run run;
    wait_until(try_health(daemon, &run));
    return run;
}

START_TEST(a_sound_card_raises_no_alarm) {
    struct daemon *daemon = start_with_baselines();
    static double losses[CHECKS_MAX][QUIET_RUNS], seconds[QUIET_RUNS];
    int alarms = 0, repeated = 0;
    struct run run;
    for (int i = 0; i < QUIET_RUNS; i++) {
        bool loaded = i % 10 == 5;
        run = !loaded       ? run_health(daemon)
              : i % 20 == 5 ? run_after_own_load(daemon)
                            : run_after_a_users_load(daemon);
        seconds[i] = run.seconds;
        alarms += !has_status(run.gpu, "ok");
        repeated += count_repeats(&run) > 0;
        if (!has_status(run.gpu, "ok") || count_repeats(&run) > 0) {
            printf("run %d%s, with %d repeats: %s\n", i, loaded ? ", after load" : "",
                   count_repeats(&run), reason_of(&run));
            print_checks(&run);
        }
        for (int c = 0; c < json_length(run.gpu, "checks"); c++)
            losses[c][i] = loss_of(json_at(run.gpu, "checks.%d", c));
    }
    struct statistics time = statistics_of(seconds, QUIET_RUNS);
    printf("%d alarms in %d runs, a tenth of them after load; %d needed a repeat; median %.2f s, "
           "longest %.2f s\n",
           alarms, QUIET_RUNS, repeated, time.median, time.max);
    for (int c = 0; c < json_length(run.gpu, "checks"); c++) {
        struct statistics loss = statistics_of(losses[c], QUIET_RUNS);
        printf("  %-16s loss from %.2f%% to %.2f%%, median %.2f%%\n",
               json_text(run.gpu, "checks.%d.name", c), 100 * loss.min, 100 * loss.max,
               100 * loss.median);
    }
    ck_assert_int_eq(alarms, 0);
    for (const cJSON *check = json_at(run.gpu, "checks")->child; check; check = check->next)
        ck_assert_msg(!json_is_null(check, "baseline"), "%s has no baseline",
                      json_text(check, "name"));
}
END_TEST

/* Checks are judged one by one, so all three are slowed in the same runs. */
static struct plant {
    const char *name, *check;
    double period, cycles, losses[TRIALS];
    int caught;
} plants[] = {{.name = "f32", .check = "f32 GEMM"},
              {.name = "f16", .check = "f16 GEMM"},
              {.name = "memory", .check = "memory bandwidth"}};

#define FOR_EACH_PLANT(plant)                                                                      \
    for (struct plant *plant = plants; plant < plants + ARRAY_LENGTH(plants); plant++)

/* Corrects the delay by what the run was short of the loss. The delay is a kernel, whose launch
 * costs time of its own, so short runs share one. */
static bool correct_delay(const struct daemon *daemon, struct plant *plant, const struct run *run,
                          double damping) {
    const cJSON *check = check_of(run, plant->check), *result = result_of(run, check);
    double loss = loss_of(check), seconds = json_number(result, "seconds.median");
    if (plant->period == 0)
        plant->period = exp2(fmax(0, ceil(log2(SHORTEST_DELAY_SECONDS / (LOSS * seconds)))));
    ck_assert_msg(!isnan(loss), "%s has no baseline", plant->check);
    printf("a delay of %.0f cycles costs %s %.2f%%\n", plant->cycles, plant->check, 100 * loss);
    double short_seconds = seconds * ((1 - loss) / (1 - LOSS) - 1);
    double step =
        plant->period * short_seconds * 1e6 * json_number(result, "telemetry.sm_clock_mhz");
    plant->cycles = fmax(1, round(plant->cycles + damping * step));
    daemon_steer(daemon, format("%s_period", plant->name), plant->period);
    daemon_steer(daemon, format("%s_delay", plant->name), plant->cycles);
    return fabs(loss - LOSS) <= LOSS_WITHIN / 2;
}

/* Later steps are damped, so as not to chase noise. */
static void calibrate(const struct daemon *daemon) {
    bool settled = false;
    for (int i = 0; i < CALIBRATIONS_MAX && !settled; i++) {
        struct run run = run_health(daemon);
        settled = true;
        FOR_EACH_PLANT(plant) {
            settled &= correct_delay(daemon, plant, &run, i < 2 ? 1 : 0.5);
        }
    }
}

START_TEST(a_loss_of_three_percent_is_always_caught) {
    struct daemon *daemon = start_with_baselines();
    calibrate(daemon);
    for (int i = 0; i < TRIALS; i++) {
        struct run run = run_health(daemon);
        bool missed = false;
        FOR_EACH_PLANT(plant) {
            const cJSON *check = check_of(&run, plant->check);
            bool seen = has_status(check, "degraded") && has_status(run.gpu, "degraded");
            plant->losses[i] = loss_of(check);
            plant->caught += seen;
            missed |= !seen;
        }
        if (missed || i == 0) {
            printf("trial %d, %s in %.2f s: %s\n", i, missed ? "MISSED" : "caught", run.seconds,
                   reason_of(&run));
            print_checks(&run);
        }
    }
    double largest = 0;
    FOR_EACH_PLANT(plant) {
        struct statistics loss = statistics_of(plant->losses, TRIALS);
        printf("%s: caught %d times of %d; the loss planted was %.2f%% (%.2f%% to %.2f%%)\n",
               plant->check, plant->caught, TRIALS, 100 * loss.median, 100 * loss.min,
               100 * loss.max);
        largest = fmax(largest, loss.median);
        daemon_steer(daemon, format("%s_delay", plant->name), 0);
    }
    FOR_EACH_PLANT(plant) {
        ck_assert_int_eq(plant->caught, TRIALS);
    }
    ck_assert_msg(largest <= LOSS + LOSS_WITHIN, "the loss planted was too large to prove it");
    run_sound(daemon);
}
END_TEST

START_TEST(a_card_too_slow_for_its_check_is_below_its_floor) {
    struct daemon *daemon = start(NULL);
    daemon_steer(daemon, "f32_delay", 3e8);
    struct run run = run_health(daemon);
    puts(reason_of(&run));
    ck_assert_str_eq(json_text(check_of(&run, "f32 GEMM"), "status"), "degraded");
    assert_contains(reason_of(&run), "below the floor");
}
END_TEST

START_TEST(a_flipped_bit_is_always_caught) {
    struct daemon *daemon = start(NULL);
    daemon_steer(daemon, "flipped_bit", 1);
    int caught = 0;
    for (int i = 0; i < TRIALS; i++) {
        struct run run = run_health(daemon);
        const cJSON *check = check_of(&run, "memtest");
        caught += has_status(run.gpu, "failed") && has_status(result_of(&run, check), "wrong");
        if (i == 0)
            puts(reason_of(&run));
    }
    printf("a flipped bit: caught %d times of %d\n", caught, TRIALS);
    ck_assert_int_eq(caught, TRIALS);
    daemon_steer(daemon, "flipped_bit", 0);
    run_sound(daemon);
}
END_TEST

static TCase *long_case(Suite *suite, const char *name) {
    TCase *tcase = suite_case(suite, name);
    tcase_set_timeout(tcase, 540);
    return tcase;
}

Suite *test_suite(void) {
    Suite *suite = suite_create("gpu_health");
    if (!suite_has_gpu(suite))
        return suite;
    tcase_add_test(long_case(suite, "idle"), health_takes_two_seconds_from_idle);
    tcase_add_test(long_case(suite, "quiet"), a_sound_card_raises_no_alarm);
    tcase_add_test(long_case(suite, "loss"), a_loss_of_three_percent_is_always_caught);
    tcase_add_test(long_case(suite, "floor"), a_card_too_slow_for_its_check_is_below_its_floor);
    tcase_add_test(long_case(suite, "bit"), a_flipped_bit_is_always_caught);
    return suite;
}
