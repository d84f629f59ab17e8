/* The one loop that measures every variant: prepare, fill, estimate, run once and verify, sample,
 * verify what the samples wrote, and time the whole trip. A figure leaves here only if every step
 * succeeded. */
#include "common/clock.h"
#include "kernels/harness/sampling.h"
#include "kernels/harness/thread_tuning.h"
#include "kernels/harness/verification.h"
#include "kernels/platform/host.h"

#include <math.h>

static const struct site *site_of(const struct variant *variant) {
#ifdef HAVE_CUDA
    if (variant->site == SITE_GPU)
        return &gpu_site;
#endif
    return variant->site == SITE_PYTHON ? &python_site : &host_site;
}

static bool send_inputs(struct bench *bench, struct error *error) {
    const struct problem *problem = &bench->trial.problem;
    if (!bench_expect_pass(bench, error))
        return false;
    if (problem->variant->workload->fill)
        problem->variant->workload->fill(problem, bench->host);
    return !bench->site->send || bench->site->send(bench, error);
}

/* It counts as set-up. */
static bool tune_threads(struct bench *bench, double estimate_seconds, struct error *error) {
    const struct problem *problem = &bench->trial.problem;
    if (!problem->tunes_threads)
        return true;
    double start = clock_seconds();
    bool ok = thread_tuning_select_count(bench, estimate_seconds, error);
    bench->measurement->phases.setup += clock_seconds() - start;
    return ok && (!problem->variant->plans || send_inputs(bench, error));
}

static bool time_end_to_end(struct bench *bench, struct error *error) {
    return sampling_end_to_end(bench, error) &&
           (bench->trial.problem.repeat == 1 ||
            verification_verify_outputs(bench, "the end-to-end runs", error));
}

static bool run_and_verify(struct bench *bench, struct error *error) {
    double estimate_seconds = 0;
    if (!send_inputs(bench, error) || !verification_poison_outputs(bench, error) ||
        !sampling_estimate(bench, &estimate_seconds, error) ||
        !tune_threads(bench, estimate_seconds, error) ||
        (bench->runs > 0 && !verification_poison_outputs(bench, error)))
        return false;
    struct batch first = sampling_single_run(bench, estimate_seconds);
    if (!bench_run(bench, &first, error) ||
        !verification_verify_outputs(bench, "the first run", error))
        return false;
    bench->measurement->phases.first_run = first.host_seconds;
    sampling_adopt(bench, &first, estimate_seconds);
    if (sampling_wants_more(bench, first.seconds) &&
        !(verification_poison_outputs(bench, error) && sampling_take(bench, &first, error) &&
          verification_verify_outputs(bench, "the timed runs", error)))
        return false;
    return !bench->trial.problem.variant->workload->computes || time_end_to_end(bench, error);
}

static bool run_prepared(struct bench *bench, struct error *error) {
    const struct solver *solver = bench->solver;
    if (!bench_expect(bench, bench_get_setup_seconds(bench), error))
        return false;
    double start = clock_seconds();
    bool ok = !solver->prepare || solver->prepare(&bench->trial, error);
    bench->measurement->phases.setup = clock_seconds() - start;
    bench->footprint = footprint_of(&bench->trial.problem, host_get(), bench->trial.gpu);
    ok = ok && run_and_verify(bench, error);
    if (solver->release)
        solver->release(&bench->trial);
    return ok;
}

static bool run_at_site(struct bench *bench, struct error *error) {
    if (!bench_expect_pass(bench, error) || !problem_supported(&bench->trial.problem, error) ||
        (bench->solver->load && !bench->solver->load(error)))
        return false;
    bool ok = bench->site->open(bench, error) && run_prepared(bench, error);
    return bench->site->close ? bench->site->close(bench, ok, error) : ok;
}

static double count_or_unknown(double count) {
    return count > 0 ? count : NAN;
}

static void derive_rates(struct bench *bench) {
    struct measurement *measurement = bench->measurement;
    const struct problem *problem = &bench->trial.problem;
    const struct footprint *footprint = &bench->footprint;
    measurement->flops = count_or_unknown(footprint->layout.flops);
    measurement->bytes = count_or_unknown(footprint->layout.bytes);
    measurement->gflops = measurement->flops / measurement->seconds.median / 1e9;
    measurement->gbps = measurement->bytes / measurement->seconds.median / 1e9;
    if (!bench->trial.gpu || !problem->variant->unit)
        return;
    enum unit unit = measurement->unit = problem->variant->unit(problem);
    if (unit != UNIT_MEMORY || !(measurement->flags & FLAG_CACHE_RESIDENT))
        measurement->peak_fraction =
            (unit >= UNIT_MEMORY ? measurement->gbps : measurement->gflops) /
            bench->trial.gpu->peak[unit];
}

static void succeed(struct bench *bench) {
    struct measurement *measurement = bench->measurement;
    measurement->status = RESULT_OK;
    measurement->host_seconds =
        statistics_of(bench->host_samples, measurement->seconds.count).median;
    measurement->flags = bench->trial.flags;
    if (!sampling_settled(&measurement->seconds))
        measurement->flags |= FLAG_NOISY;
    if (bench->footprint.cache_resident)
        measurement->flags |= FLAG_CACHE_RESIDENT;
    derive_rates(bench);
}

/* Keeps what explains the failure, and no figure of speed. */
static void fail(struct measurement *measurement, const struct error *error) {
    struct check check = measurement->check;
    struct facts environment = measurement->environment;
    measurement_failed(measurement, error);
    measurement->environment = environment;
    if (measurement->status == RESULT_WRONG) {
        measurement->check.error = isfinite(check.error) ? check.error : NAN;
        measurement->check.worst = isfinite(check.worst) ? check.worst : NAN;
    }
}

void measure(const struct measure_request *request, struct watch *watch,
             struct measurement *measurement) {
    const struct variant *variant = request->problem.variant;
    struct error error = {0};
    measurement_failed(measurement, &error);
    struct bench bench = {
        .trial = {request->problem, .gpu = request->gpu, .threads = (int)request->problem.threads,
                  .environment = &measurement->environment},
        .solver = variant->solver,
        .site = site_of(variant),
        .footprint = footprint_of(&request->problem, host_get(), request->gpu),
        .watch = watch,
        .measurement = measurement,
        .allow_busy = request->allow_busy,
        .patience_seconds = request->patience_seconds,
    };
    facts_text(&measurement->environment, "cpu", "%s", host_get()->cpu_name);
    facts_number(&measurement->environment, "cpu_threads", host_get()->threads);
    facts_number(&measurement->environment, "threads", (double)request->problem.threads);
    if (run_at_site(&bench, &error))
        succeed(&bench);
    else
        fail(measurement, &error);
    host_restore_affinity();
    watch->deadline = 0;
}
