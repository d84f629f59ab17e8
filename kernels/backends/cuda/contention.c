/* There are three sources of evidence, and any one of them is enough.
 *
 * The process list can prove that another program is present, but never that none is: it omits
 * processes outside this PID namespace, graphics processes and some MPS clients, and is empty on
 * WSL.
 *
 * Memory in use is compared with what this process accounts for. While a result allocates, that is
 * the size that the list gives for this process or, where it gives none, the footprint's estimate.
 * At all other times this process allocates nothing, so any growth is another program's. A desktop
 * and an integrated GPU's host allocate at any time, so memory is ignored on those.
 *
 * Utilization covers the driver's last sample period, and includes this process's own load. So it
 * is read only between results, and a high value counts only once it has outlasted that load. */
#include "kernels/backends/cuda/contention.h"

#include "common/clock.h"
#include "common/units.h"
#include "kernels/platform/cuda/monitor.h"

#include <math.h>

/* Less than any CUDA context takes, and more than graphs and an MPS server do. */
static const double MEMORY_TOLERANCE_BYTES = 64 << 20;
/* The code and work areas that libraries may load during one result. */
static const double LIBRARY_BYTES = 192 << 20;
/* The driver reserves GPU memory for managed pages in blocks, and frees it some time after them. */
static const double MANAGED_RESERVE_BYTES = 128 << 20;
/* The GPU's page tables take up to 8 bytes for each 4 KiB of pinned memory; this is twice that. */
static const double PAGE_TABLE_FRACTION = 1.0 / 256;

static const double BUSY_UTILIZATION = 0.1, DISPLAY_BUSY_UTILIZATION = 0.3;
/* Burst measurements stay below this, even back to back. */
static const double SATURATED_UTILIZATION = 0.95;
/* A reading covers one period, which ended up to one period ago. */
static const double MAX_SAMPLE_PERIOD_SECONDS = 1, OWN_LOAD_SECONDS = 2;
/* The least time between two waits for this process's own load to leave the reading. */
static const double RECHECK_SECONDS = 2;
static const double POLL_SECONDS = 0.02, MANAGED_FREE_SECONDS = 1;

static bool is_own_memory_listed(const struct gpu_usage *usage) {
    return usage->listed_bytes > MEMORY_TOLERANCE_BYTES;
}

/* The memory that other programs have taken while this process may have allocated too, or 0 if it
 * is within the tolerance. */
static double estimate_others_bytes(const struct contention_state *state,
                                    const struct gpu_usage *usage, double estimated_bytes,
                                    double tolerance_bytes) {
    bool is_listed = is_own_memory_listed(usage) && !isnan(state->baseline_listed_bytes);
    double own_bytes =
        is_listed ? usage->listed_bytes - state->baseline_listed_bytes : estimated_bytes;
    double bytes = usage->used_bytes - state->baseline_bytes - own_bytes;
    if (!is_listed || state->is_baseline_approximate)
        tolerance_bytes += LIBRARY_BYTES;
    return bytes > tolerance_bytes ? bytes : 0;
}

/* `detected_bytes` is carried over, since it may be too small for the estimate to find again. */
static void enter_steady_state(struct contention_state *state, const struct gpu_usage *usage) {
    if (usage->used_bytes - state->baseline_bytes + MEMORY_TOLERANCE_BYTES < state->detected_bytes)
        state->detected_bytes = 0;
    state->steady_bytes = usage->used_bytes - state->detected_bytes;
    state->is_steady = true;
}

/* The list does not count managed pages, which also migrate during the runs. */
static double compute_tolerance_bytes(enum contention_phase phase,
                                      const struct footprint *footprint) {
    if (phase == CONTENTION_OPENING)
        return MEMORY_TOLERANCE_BYTES;
    double bytes = MEMORY_TOLERANCE_BYTES + PAGE_TABLE_FRACTION * footprint->pinned_bytes;
    if (footprint->managed_bytes > 0)
        bytes +=
            MANAGED_RESERVE_BYTES + (phase == CONTENTION_CLOSED ? 0 : footprint->managed_bytes);
    return bytes;
}

/* The driver may free managed pages after cudaFree() has returned. */
static void wait_for_managed_free(const struct context *context, const struct footprint *footprint,
                                  struct gpu_usage *usage) {
    double deadline = clock_seconds() + MANAGED_FREE_SECONDS;
    double tolerance_bytes = compute_tolerance_bytes(CONTENTION_CLOSED, footprint);
    while (estimate_others_bytes(&context->contention, usage, 0, tolerance_bytes) > 0 &&
           clock_seconds() < deadline) {
        clock_sleep(POLL_SECONDS);
        *usage = monitor_usage(context->gpu);
    }
}

static double measure_others_bytes(struct contention_state *state, enum contention_phase phase,
                                   const struct footprint *footprint,
                                   const struct gpu_usage *usage) {
    double tolerance_bytes = compute_tolerance_bytes(phase, footprint);
    if (!state->is_steady) {
        bool has_operands = phase == CONTENTION_SETUP || phase == CONTENTION_SAMPLING;
        double bytes = estimate_others_bytes(state, usage, has_operands ? footprint->gpu_bytes : 0,
                                             tolerance_bytes);
        if (bytes > 0) {
            state->detected_bytes = 0;
            return bytes;
        }
        if (phase < CONTENTION_SAMPLING)
            return 0;
        enter_steady_state(state, usage);
    }
    double bytes = usage->used_bytes - state->steady_bytes;
    state->detected_bytes = bytes > tolerance_bytes ? bytes : 0;
    return state->detected_bytes;
}

static bool check_memory(struct context *context, enum contention_phase phase,
                         const struct footprint *footprint, const struct gpu_usage *usage,
                         struct error *evidence) {
    struct contention_state *state = &context->contention;
    double others_bytes = measure_others_bytes(state, phase, footprint, usage);
    if (others_bytes > 0)
        return error_set(evidence, ERROR_BUSY, "GPU %d has %s of memory in use by another program",
                         context->gpu->index, units_bytes(others_bytes).text);
    bool has_shrunk = state->is_steady && usage->used_bytes < state->steady_bytes;
    if (phase == CONTENTION_CLOSED || (phase == CONTENTION_OPENING && has_shrunk)) {
        state->baseline_bytes = usage->used_bytes;
        state->baseline_listed_bytes = usage->listed_bytes;
        state->is_baseline_approximate = false;
    }
    return true;
}

static double wait_for_utilization(const struct gpu *gpu, double utilization, double limit,
                                   double deadline) {
    while (utilization > limit && clock_seconds() < deadline) {
        clock_sleep(POLL_SECONDS);
        utilization = monitor_usage(gpu).utilization;
    }
    return utilization;
}

/* While this process's load is recent, a reading up to `own_limit` is attributed to it, and changes
 * nothing. A rise gets time to fall in any case, since it may be from a process that has exited. */
static void update_utilization(struct context *context, double utilization, double threshold,
                               double own_limit) {
    struct contention_state *state = &context->contention;
    double now = clock_seconds(), own_load_expiry = context->load_ended_at + OWN_LOAD_SECONDS;
    bool is_own_load_recent = context->stream && now < own_load_expiry;
    double deadline = is_own_load_recent                      ? own_load_expiry
                      : state->others_utilization > threshold ? now
                                                              : now + MAX_SAMPLE_PERIOD_SECONDS;
    double limit = is_own_load_recent ? own_limit : threshold;
    utilization = wait_for_utilization(context->gpu, utilization, limit, deadline);
    if (utilization > threshold && utilization <= limit)
        return;
    state->others_utilization = utilization;
    state->utilization_read_at = clock_seconds();
}

/* Each wait takes up to two sample periods, so a reading is attributed to this process where other
 * evidence, or a recent reading, makes that safe. */
static double select_own_limit(const struct contention_state *state, double threshold,
                               bool is_memory_conclusive) {
    bool is_due =
        !state->is_checked_in_job || clock_seconds() - state->utilization_read_at > RECHECK_SECONDS;
    if (state->others_utilization > threshold)
        return is_due ? threshold : INFINITY;
    if (!is_memory_conclusive)
        return is_due ? threshold : SATURATED_UTILIZATION;
    return state->is_checked_in_job ? INFINITY : SATURATED_UTILIZATION;
}

static bool check_utilization(struct context *context, enum contention_phase phase,
                              double utilization, bool is_memory_conclusive,
                              struct error *evidence) {
    struct contention_state *state = &context->contention;
    double threshold = context->gpu->display ? DISPLAY_BUSY_UTILIZATION : BUSY_UTILIZATION;
    if (phase == CONTENTION_OPENING || (phase == CONTENTION_CLOSED && !is_memory_conclusive)) {
        update_utilization(context, utilization, threshold,
                           select_own_limit(state, threshold, is_memory_conclusive));
        state->is_checked_in_job = true;
    }
    return !(state->others_utilization > threshold) ||
           error_set(evidence, ERROR_BUSY, "GPU %d is %.0f%% busy with another program's work",
                     context->gpu->index, 100 * state->others_utilization);
}

static bool check_process_list(const struct context *context, const struct gpu_usage *usage,
                               struct error *evidence) {
    double other_count = usage->processes - (context->stream ? 1 : 0);
    return !(other_count > 0) ||
           error_set(evidence, ERROR_BUSY, "GPU %d is in use by %.0f other process%s",
                     context->gpu->index, other_count, other_count > 1 ? "es" : "");
}

enum contention contention_check(struct context *context, enum contention_phase phase,
                                 const struct footprint *footprint, struct error *evidence) {
    const struct gpu *gpu = context->gpu;
    struct contention_state *state = &context->contention;
    struct gpu_usage usage = monitor_usage(gpu);
    bool has_memory_evidence = !gpu->display && !gpu->integrated && !isnan(usage.used_bytes);
    if (!context->stream)
        state->bytes_before_context = usage.used_bytes;
    if (phase == CONTENTION_CLOSED)
        state->is_steady = false;
    bool has_freed_managed = phase == CONTENTION_CLOSED && footprint->managed_bytes > 0;
    if (has_freed_managed && has_memory_evidence)
        wait_for_managed_free(context, footprint, &usage);
    /* Growth past what libraries take can still be listed as ours, as an MPS server's clients are.
     */
    bool has_grown =
        usage.used_bytes - state->baseline_bytes > LIBRARY_BYTES + MEMORY_TOLERANCE_BYTES;
    if (!check_process_list(context, &usage, evidence) ||
        (has_memory_evidence && !check_memory(context, phase, footprint, &usage, evidence))) {
        state->is_baseline_approximate |= has_freed_managed;
        return CONTENTION_BUSY;
    }
    if (check_utilization(context, phase, usage.utilization, has_memory_evidence && !has_grown,
                          evidence))
        return CONTENTION_NONE;
    return gpu->display ? CONTENTION_GRAPHICS : CONTENTION_BUSY;
}

void contention_begin_setup(struct context *context, bool is_new_context, bool was_busy) {
    struct contention_state *state = &context->contention;
    state->is_steady = false;
    if (!is_new_context)
        return;
    struct gpu_usage usage = monitor_usage(context->gpu);
    double others_bytes = was_busy ? state->bytes_before_context : 0;
    bool is_listed = is_own_memory_listed(&usage);
    /* With the list, a program that arrived while the context was being created is not counted as
     * part of it. */
    double total_bytes =
        is_listed ? state->bytes_before_context + usage.listed_bytes : usage.used_bytes;
    state->baseline_bytes = total_bytes - others_bytes;
    state->baseline_listed_bytes = is_listed ? usage.listed_bytes : NAN;
    state->is_baseline_approximate = was_busy;
}
