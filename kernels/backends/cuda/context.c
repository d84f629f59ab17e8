#include "kernels/backends/cuda/context.h"

#include "common/clock.h"
#include "kernels/workloads/launch/cuda/empty.h"

#include <math.h>

/* A card meets its power cap within 0.25 s of heavy load. So load is repaid with as much rest, in
 * stretches well short of that. */
static const double BURST_SECONDS = 0.04, LONGEST_REST_SECONDS = 0.5;

static struct context contexts[GPUS_MAX];

struct context *context_of(const struct gpu *gpu) {
    contexts[gpu->index].gpu = gpu;
    return &contexts[gpu->index];
}

void context_end_job(void) {
    for (size_t i = 0; i < GPUS_MAX; i++)
        contexts[i].contention.is_checked_in_job = false;
}

bool context_enter(struct context *context, struct error *error) {
    if (!CUDA(cudaSetDevice, context->gpu->index))
        return false;
    if (context->gpu->exclusive)
        gpu_state_raise(GPU_EXCLUSIVE);
    if ((!context->started &&
         !CUDA(cudaEventCreateWithFlags, &context->started, cudaEventDefault)) ||
        (!context->ended && !CUDA(cudaEventCreateWithFlags, &context->ended, cudaEventDefault)) ||
        (!context->stream &&
         !CUDA(cudaStreamCreateWithFlags, &context->stream, cudaStreamNonBlocking)))
        return false;
    /* A card that this build has no code for says so here, more clearly than a library would. */
    cudaGetLastError();
    empty_launch(context->stream);
    return cuda_launched(error);
}

bool context_leave(struct context *context, struct error *error) {
    context_loaded(context, clock_seconds());
    if (cuda_ok(cudaDeviceSynchronize(), "the GPU", error))
        return true;
    gpu_state_raise(GPU_BROKEN);
    error->code = ERROR_CUDA;
    return false;
}

static double unrested_at(const struct context *context, double now) {
    return fmax(0, context->unrested_seconds - (now - context->load_ended_at));
}

void context_rest(struct context *context, double coming_seconds) {
    double unrested = unrested_at(context, clock_seconds());
    if (unrested + coming_seconds > BURST_SECONDS)
        clock_sleep(unrested);
}

void context_loaded(struct context *context, double started_at) {
    double now = clock_seconds();
    context->unrested_seconds =
        fmin(unrested_at(context, started_at) + now - started_at, LONGEST_REST_SECONDS);
    context->load_ended_at = now;
}
