#include "kernels/harness/site.h"

#include "common/clock.h"
#include "kernels/harness/pool.h"
#include "kernels/platform/host.h"
#include "kernels/settings.h"

#include <math.h>

static const double HUNG_AFTER_SECONDS = 30;

void bench_point(const struct packing *packing, void *block, size_t set, void **operands) {
    for (size_t i = 0; i < OPERANDS_MAX; i++)
        if (packing->holds[i])
            operands[i] =
                (char *)block + set * (size_t)packing->bytes + (size_t)packing->offsets[i];
}

size_t bench_set(const struct bench *bench, size_t run) {
    return run & ((size_t)bench->footprint.sets - 1);
}

bool bench_reserve(struct bench *bench, double ordinary_bytes, double gpu_free_bytes,
                   double pinned_held_bytes, struct error *error) {
    struct budgets room = kernels_settings()->budgets;
    /* A large block that this result would leave mostly unused, or exceed its budget with, is freed
     * first. */
    double limit_bytes = ordinary_bytes + fmax(0, room.host_bytes - bench->footprint.host_bytes);
    double keep_bytes = fmin(fmax(2 * ordinary_bytes, room.host_bytes / 16), limit_bytes);
    pool_trim(&ordinary_pool, (size_t)fmin(keep_bytes, 0x1p62));
    double reused = fmin((double)ordinary_pool.size_bytes, ordinary_bytes) +
                    fmin(pinned_held_bytes, bench->footprint.pinned_bytes);
    room.host_bytes = fmin(room.host_bytes, 0.9 * host_available_bytes() + reused);
    room.gpu_bytes = room.gpu_bytes > 0 ? fmin(room.gpu_bytes, gpu_free_bytes) : gpu_free_bytes;
    bench->trial.gpu_room_bytes = bench->trial.gpu && bench->trial.gpu->integrated
                                      ? fmin(room.gpu_bytes, room.host_bytes)
                                      : room.gpu_bytes;
    if (!footprint_fits(&bench->footprint, &bench->trial.problem, &room, "just now", error) ||
        !pool_reserve(&ordinary_pool, (size_t)ordinary_bytes, error))
        return false;
    bench_point(&bench->footprint.ordinary, ordinary_pool.block, 0, bench->host);
    return true;
}

double bench_pass_seconds(const struct bench *bench) {
    return bench->footprint.host_bytes / 20e6;
}

double bench_get_setup_seconds(const struct bench *bench) {
    const struct problem *problem = &bench->trial.problem;
    return problem->max_seconds + problem->plan_seconds + bench_pass_seconds(bench);
}

bool bench_expect(struct bench *bench, double seconds, struct error *error) {
    bench->watch->deadline = clock_seconds() + seconds + HUNG_AFTER_SECONDS;
    return !bench->watch->cancel || error_set(error, ERROR_CANCELLED, "the job was cancelled");
}

bool bench_expect_pass(struct bench *bench, struct error *error) {
    return bench_expect(bench, bench_pass_seconds(bench), error);
}

bool bench_run(struct bench *bench, struct batch *batch, struct error *error) {
    double count = (double)batch->count;
    double expected_seconds =
        batch->expected_seconds > 0 ? count * batch->expected_seconds : bench_pass_seconds(bench);
    if (!bench_expect(bench, expected_seconds, error) || !bench->site->run(bench, batch, error))
        return false;
    bench->runs += batch->count;
    bench->spent_seconds += count * batch->host_seconds;
    return true;
}
