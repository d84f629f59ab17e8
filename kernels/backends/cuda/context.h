/* What this process keeps on one GPU from its first result there until it restarts. */
#pragma once

#include "kernels/backends/cuda/calls.h"

/* What kernels/backends/cuda/contention.c keeps between checks. The sizes are of GPU memory in use.
 */
struct contention_state {
    double bytes_before_context;
    /* With no result open and no other program: in all, and as listed for this process (NaN if the
     * process list gave no size). */
    double baseline_bytes, baseline_listed_bytes;
    bool is_baseline_approximate; /* another program has kept part of it from being measured */
    bool is_steady; /* this process has allocated nothing since `steady_bytes` was read */
    double steady_bytes;
    double detected_bytes;      /* another program's, at the last check in a steady state */
    double others_utilization;  /* the last reading that excluded this process's own load */
    double utilization_read_at; /* that reading, on clock_seconds() */
    bool is_checked_in_job;
};

struct context {
    const struct gpu *gpu; /* for the current result */
    cudaStream_t stream;   /* NULL until the context is made */
    cudaEvent_t started, ended;
    double load_ended_at;    /* on clock_seconds() */
    double unrested_seconds; /* of load, as of then */
    struct contention_state contention;
};

struct context *context_of(const struct gpu *gpu);

/* Resets the per-job state of every context. */
void context_end_job(void);

/* Makes it current, creating it if need be. */
bool context_enter(struct context *context, struct error *error);

/* Waits for the GPU. Fails if a sticky error has ruined the context. */
bool context_leave(struct context *context, struct error *error);

/* Sleeps as long as it takes for `coming_seconds` of load to run at burst clocks. */
void context_rest(struct context *context, double coming_seconds);
void context_loaded(struct context *context, double started_at);
