#include "kernels/harness/sampling.h"

#include "common/clock.h"
#include "common/units.h"
#include "kernels/harness/verification.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Reading a clock, or starting a graph, costs a few microseconds: under 0.5% of this. */
static const double SAMPLE_SECONDS = 1e-3;
static const double SAMPLING_SECONDS = 1, WARM_UP_SECONDS = 0.1, PASSES_SECONDS = 0.25;
static const double SETTLED_WITHIN = 0.005;
/* A run this long is its own warm-up; one ten times as long dwarfs a library's first call. */
static const double LONG_RUN_SECONDS = 0.05;
/* A part of a problem that takes this long predicts the whole. */
static const double PILOT_SECONDS = 0.02;
/* Runs this long have their telemetry read as they go. */
static const double OBSERVABLE_SECONDS = 0.02;
/* Under `sustain`, the interval between checks of the outputs and the telemetry. */
static const double LOAD_CHECK_SECONDS = 0.1;
/* A desktop freezes, and its watchdog may reset the card, under a longer launch. */
static const double DISPLAY_LAUNCH_SECONDS = 1;

enum {
    SETTLED_MIN_SAMPLES = 10,
    PASS_MIN_SAMPLES = 5,
    PASS_MAX_SAMPLES = 25,
};

static double work_of(const struct problem *problem) {
    struct layout layout = problem->variant->workload->layout(problem);
    return layout.flops > 0 ? layout.flops : layout.bytes;
}

struct batch sampling_single_run(const struct bench *bench, double expected_seconds) {
    enum timing best = bench->solver->timing;
    return (struct batch){.count = 1,
                          .timing = best == TIMING_GRAPH ? TIMING_EVENTS : best,
                          .expected_seconds = expected_seconds,
                          .observe = expected_seconds >= OBSERVABLE_SECONDS};
}

/* Times about `share` of the problem, twice, because a first call may load code. */
static bool pilot(struct bench *bench, double share, double *part_seconds, double *whole_seconds,
                  struct error *error) {
    struct problem whole = bench->trial.problem, *part = &bench->trial.problem;
    whole.variant->workload->shrink(part, share);
    struct batch first = sampling_single_run(bench, 0), second = first;
    bool ok = bench_run(bench, &first, error) && bench_run(bench, &second, error);
    *part_seconds = fmin(first.seconds, second.seconds);
    *whole_seconds = *part_seconds * work_of(&whole) / work_of(part);
    *part = whole;
    return ok;
}

bool sampling_estimate(struct bench *bench, double *seconds, struct error *error) {
    const struct problem *problem = &bench->trial.problem;
    double allowed = fmax(problem->max_seconds, bench->patience_seconds);
    bool display =
        bench->trial.gpu && bench->trial.gpu->display && allowed > DISPLAY_LAUNCH_SECONDS;
    double limit = display ? DISPLAY_LAUNCH_SECONDS : allowed;
    double share = bench->solver->pilot_bytes_or_flops / work_of(problem), part_seconds = 0;
    *seconds = 0;
    if (!(share > 0 && share < 1))
        return true;
    double previous = INFINITY;
    while (share < 1) {
        if (!pilot(bench, share, &part_seconds, seconds, error))
            return false;
        /* A fixed cost, such as packing an operand, inflates a small part's estimate. That shows as
         * an estimate that falls as the part grows. */
        bool may_yet_fit =
            *seconds > limit && *seconds < 0.8 * previous && part_seconds < limit / 4;
        if (*seconds <= limit / 4 || (part_seconds >= PILOT_SECONDS && !may_yet_fit))
            break;
        previous = *seconds;
        share *= 4;
    }
    bench->spent_seconds = 0;
    return *seconds <= limit ||
           error_set(error, ERROR_TOO_SLOW, "one run would take about %s, and %s %s",
                     units_seconds(*seconds).text,
                     display ? "a GPU that drives a display is held to" : "max_seconds allows",
                     units_seconds(limit).text);
}

static void record(struct bench *bench, const struct batch *batch) {
    struct measurement *measurement = bench->measurement;
    size_t count = measurement->seconds.count + 1;
    measurement->samples[count - 1] = batch->seconds;
    double sorted[SAMPLES_MAX];
    memcpy(sorted, measurement->samples, count * sizeof *sorted);
    measurement->seconds = statistics_of(sorted, count);
    bench->host_samples[count - 1] = batch->host_seconds;
    measurement->runs_per_sample = (double)batch->count;
    measurement->timing = batch->timing;
}

void sampling_adopt(struct bench *bench, const struct batch *first, double estimate_seconds) {
    if (bench->trial.problem.sustain == 0 && first->seconds >= 10 * LONG_RUN_SECONDS &&
        first->seconds * 0.7 <= estimate_seconds)
        record(bench, first);
}

bool sampling_settled(const struct statistics *seconds) {
    return seconds->count >= SETTLED_MIN_SAMPLES &&
           seconds->ci95_low >= seconds->median * (1 - SETTLED_WITHIN) &&
           seconds->ci95_high <= seconds->median * (1 + SETTLED_WITHIN);
}

bool sampling_wants_more(const struct bench *bench, double elapsed_seconds) {
    const struct problem *problem = &bench->trial.problem;
    const struct statistics *seconds = &bench->measurement->seconds;
    if (seconds->count == 0)
        return true;
    double next_seconds = seconds->median * bench->measurement->runs_per_sample;
    /* The end-to-end time needs its share too. */
    double kept_seconds = problem->repeat > 1 ? (double)problem->repeat * seconds->median : 0;
    if (seconds->count == SAMPLES_MAX ||
        bench->spent_seconds + next_seconds + kept_seconds > problem->max_seconds)
        return false;
    return seconds->count < (size_t)problem->min_samples ||
           (!sampling_settled(seconds) && elapsed_seconds < SAMPLING_SECONDS);
}

/* Runs the batch again, expecting what it took last time. */
static bool run_again(struct bench *bench, struct batch *batch, struct error *error) {
    batch->expected_seconds = batch->host_seconds;
    batch->observe = batch->seconds >= OBSERVABLE_SECONDS;
    return bench_run(bench, batch, error);
}

static size_t get_batch_limit(const struct bench *bench) {
    return bench->solver->rewind ? 1 : bench->site->batch_limit;
}

/* Grows the batch until it is long enough to time, and runs it until it stops getting faster. */
static bool warm_up(struct bench *bench, struct batch *batch, struct error *error) {
    double limit = (double)get_batch_limit(bench);
    double start = clock_seconds(), previous = INFINITY;
    bool began_long = batch->seconds >= LONG_RUN_SECONDS;
    batch->timing = bench->solver->timing;
    while (run_again(bench, batch, error)) {
        if (began_long && batch->seconds >= LONG_RUN_SECONDS) {
            if (bench->trial.problem.sustain == 0)
                record(bench, batch);
            return true;
        }
        began_long = false;
        size_t count =
            (size_t)fmax(1, fmin(exp2(ceil(log2(SAMPLE_SECONDS / batch->seconds))), limit));
        if (count > batch->count) {
            batch->count = count;
            previous = INFINITY;
        } else if (batch->seconds > 0.99 * previous ||
                   (isfinite(previous) && clock_seconds() - start > WARM_UP_SECONDS)) {
            return true;
        } else {
            previous = batch->seconds;
        }
    }
    return false;
}

/* An unrecorded batch keeps the GPU loaded for as long as reading the telemetry takes. */
static bool read_telemetry_under_load(struct bench *bench, const struct batch *previous,
                                      struct error *error) {
    if (!bench->trial.gpu || previous->observe)
        return true;
    struct batch batch = sampling_single_run(bench, previous->host_seconds);
    batch.count = (size_t)fmin(ceil(OBSERVABLE_SECONDS / previous->host_seconds),
                               (double)get_batch_limit(bench));
    batch.observe = true;
    return bench_run(bench, &batch, error);
}

/* Checks the load so far, if another batch would take it past LOAD_CHECK_SECONDS. A run must
 * follow. */
static bool check_load_if_due(struct bench *bench, const struct batch *batch, struct error *error) {
    double telemetry_seconds = bench->trial.gpu && !batch->observe ? OBSERVABLE_SECONDS : 0;
    double upcoming_seconds = batch->host_seconds * (double)batch->count + telemetry_seconds;
    if (bench->trial.problem.sustain == 0 || bench->runs == 0 ||
        clock_seconds() + upcoming_seconds < bench->load_checked_at + LOAD_CHECK_SECONDS)
        return true;
    bool ok = read_telemetry_under_load(bench, batch, error) &&
              verification_check_under_load(bench, error);
    bench->load_checked_at = clock_seconds();
    return ok;
}

static bool sustain(struct bench *bench, struct batch *batch, struct error *error) {
    double spent_seconds = bench->spent_seconds;
    /* The first check runs the full verifier, which pauses the load, so it precedes the timer. */
    if (!check_load_if_due(bench, batch, error))
        return false;
    double end = clock_seconds() + bench->trial.problem.sustain;
    while (clock_seconds() < end)
        if (!check_load_if_due(bench, batch, error) || !run_again(bench, batch, error))
            return false;
    bench->spent_seconds = spent_seconds;
    return true;
}

/* Reading telemetry would disturb a short sample, so one more batch, not kept, carries the load. */
static bool observe(struct bench *bench, struct batch *batch, struct error *error) {
    if (!bench->trial.gpu || batch->observe)
        return true;
    batch->observe = true;
    batch->expected_seconds = 0;
    return bench_run(bench, batch, error);
}

bool sampling_take(struct bench *bench, const struct batch *first, struct error *error) {
    struct batch batch = *first;
    bool adopted = bench->measurement->seconds.count > 0;
    if (!adopted && !(warm_up(bench, &batch, error) && sustain(bench, &batch, error)))
        return false;
    /* What the first run took beyond any other was a library loading, which is set-up. */
    bench->spent_seconds -= fmax(0, first->host_seconds - batch.host_seconds);
    double start = clock_seconds();
    if (bench->measurement->seconds.count > 0)
        start -= batch.seconds;
    /* The outputs have just been poisoned, so something must run. */
    while (bench->runs == 0 || sampling_wants_more(bench, clock_seconds() - start)) {
        if (!check_load_if_due(bench, &batch, error) || !run_again(bench, &batch, error))
            return false;
        record(bench, &batch);
    }
    return observe(bench, &batch, error);
}

static bool time_pass(struct bench *bench, enum pass pass, double *seconds, struct error *error) {
    double repeat = pass == PASS_END_TO_END ? (double)bench->trial.problem.repeat : 0;
    double run_seconds = bench->measurement->seconds.median;
    if (bench->site->time_pass)
        return bench_expect(bench, 2 * repeat * run_seconds + bench_pass_seconds(bench), error) &&
               bench->site->time_pass(bench, pass, seconds, error);
    /* In pieces, so that a cancel is seen. */
    struct batch batch = {.expected_seconds = run_seconds};
    double piece = fmin(ceil(0.1 / run_seconds), (double)bench->site->batch_limit);
    *seconds = 0;
    for (size_t left = (size_t)repeat; left > 0; left -= batch.count) {
        batch.count = (size_t)fmin((double)left, piece);
        if (!bench_run(bench, &batch, error))
            return false;
        *seconds += batch.seconds * (double)batch.count;
    }
    return true;
}

static bool median_pass(struct bench *bench, enum pass pass, double *median, struct error *error) {
    double samples[PASS_MAX_SAMPLES], total = 0;
    double limit = fmin(PASSES_SECONDS, bench->trial.problem.max_seconds / 4);
    size_t count = 0;
    do {
        if (!time_pass(bench, pass, &samples[count], error))
            return false;
        total += samples[count++];
    } while (count < PASS_MAX_SAMPLES && total < limit &&
             (count < PASS_MIN_SAMPLES || total < SAMPLE_SECONDS));
    *median = statistics_of(samples, count).median;
    return true;
}

bool sampling_end_to_end(struct bench *bench, struct error *error) {
    const struct problem *problem = &bench->trial.problem;
    struct measurement *measurement = bench->measurement;
    double all_runs = (double)problem->repeat * measurement->seconds.median;
    if (problem->repeat > 1 && all_runs > problem->max_seconds)
        return error_set(error, ERROR_TOO_SLOW,
                         "repeat %" PRId64 " would take about %s, and max_seconds allows %s",
                         problem->repeat, units_seconds(all_runs).text,
                         units_seconds(problem->max_seconds).text);
    if (!bench->site->time_pass && problem->repeat == 1) {
        measurement->phases.end_to_end = all_runs;
        return true;
    }
    if (!median_pass(bench, PASS_END_TO_END, &measurement->phases.end_to_end, error))
        return false;
    return !bench->site->time_pass ||
           (median_pass(bench, PASS_UPLOAD, &measurement->phases.upload, error) &&
            median_pass(bench, PASS_DOWNLOAD, &measurement->phases.download, error));
}
