/* Measuring, as the daemon sees it. One thread, the worker, makes all these calls, except where
 * a comment says otherwise. */
#pragma once

#include "common/statistics.h"
#include "kernels/survey.h"

#include <stdatomic.h>

struct kernels_options {
    const char *python;     /* a path or a name on the PATH; NULL: python3 */
    const char *mkl;        /* the library or its folder; NULL: the loader's search */
    struct budgets budgets; /* 0: the default */
};

/* From main, before any thread starts: it sets environment variables that libraries read as they
 * load. It loads nothing. The strings must outlive kernels_stop(). */
void kernels_start(const struct kernels_options *options);
void kernels_stop(void);

/* Lists the GPUs afresh, without making a context. Call it before each job that uses one. */
void kernels_discover(struct gpu_list *gpus);

/* What a card says of its own health, and what it is rated for. NaN where not known. */
struct gpu_condition {
    double ecc_uncorrected; /* since the driver was loaded, or the card reset */
    double remapped_rows, remap_pending, remap_failed;
    double pcie_generation_max, pcie_width_max, memory_mhz_max, default_power_limit_watts;
};

/* Of a GPU from kernels_discover(). It makes no context. */
struct gpu_condition kernels_read_condition(const struct gpu *gpu);

/* Any thread may ask for this. */
struct gpu_condition kernels_unknown_condition(void);

/* Ends the Python child and gives back large buffers. */
void kernels_end_job(void);

/* What only a new process can give back or cure. Any thread may ask. */
enum gpu_state {
    GPU_UNTOUCHED,
    GPU_HELD,      /* NVIDIA files are open, and perhaps a context */
    GPU_EXCLUSIVE, /* as above, and the context shuts other users out */
    GPU_BROKEN,    /* a sticky error, or a driver that failed to start */
};
enum gpu_state kernels_gpu_state(void);

/* Shared between the worker and whoever watches it. */
struct watch {
    /* Set from outside. The measuring stops between runs, with ERROR_CANCELLED. */
    atomic_bool cancel;
    /* Set by the worker, on clock_seconds(): past this, the call in progress has hung. It is 30 s
     * beyond the call's estimate, and 0 outside measure(). */
    _Atomic double deadline;
};

enum result_status {
    RESULT_OK,
    RESULT_SKIPPED,
    RESULT_WRONG,
    RESULT_ERROR,
};

enum result_flag {
    FLAG_NOISY = 1 << 0,
    FLAG_THROTTLED = 1 << 1,
    FLAG_CONTENDED = 1 << 2,
    FLAG_CACHE_RESIDENT = 1 << 3,
    FLAG_DISPLAY = 1 << 4,
    FLAG_PLAN_LIMITED = 1 << 5,
    FLAG_EMULATED = 1 << 6,
    FLAG_UNTUNED = 1 << 7,
    FLAG_NUMA_MISMATCH = 1 << 8,
    FLAG_END = 1 << 9,
};

enum timing {
    TIMING_HOST,
    TIMING_EVENTS,
    TIMING_GRAPH,
};

enum {
    SAMPLES_MAX = 1000
};

/* Every figure that is not known is NaN. Unless the status is RESULT_OK, that is all of the times
 * and rates, and there are no samples. */
struct measurement {
    enum result_status status;
    struct error error; /* the code and reason, unless RESULT_OK */
    unsigned flags;
    enum timing timing;
    struct statistics seconds;
    double samples[SAMPLES_MAX]; /* seconds per run, in the order taken; seconds.count of them */
    double runs_per_sample;
    double host_seconds;
    struct {
        double setup, first_run, upload, download, end_to_end;
    } phases;
    double flops, bytes, gflops, gbps;
    enum unit unit;
    double peak_fraction;
    struct check check;
    struct facts telemetry, environment;
};

struct measure_request {
    struct problem problem; /* resolved */
    const struct gpu *gpu;  /* from kernels_discover(); NULL for a CPU variant */
    bool allow_busy;
    double patience_seconds; /* a run this long is not too slow, whatever max_seconds is */
};

/* Measures one problem. Whatever goes wrong is in the measurement. */
void measure(const struct measure_request *request, struct watch *watch,
             struct measurement *measurement);

/* The measurement of a problem that did not run. The error's code decides the status. Any thread
 * may call this and the three below. */
void measurement_failed(struct measurement *measurement, const struct error *error);

const char *result_status_name(enum result_status status);
const char *result_flag_name(enum result_flag flag);
const char *timing_name(enum timing timing);
