/* What a variant implements. The harness owns buffers, warm-up, clocks and verification. */
#pragma once

#include "kernels/kernels.h"

/* One problem in the hands of one variant. */
struct trial {
    struct problem problem;
    /* In the layout's order, where the variant runs. They may differ from one run to the next,
     * and are aligned to 256 bytes. */
    void *operands[OPERANDS_MAX];
    const struct gpu *gpu;     /* NULL on the host */
    void *stream;              /* a cudaStream_t; NULL on the host */
    double gpu_room_bytes;     /* the most GPU memory that this result may take */
    int threads;               /* in use: the problem's, until prepare or set_threads changes it */
    void *state;               /* the variant's own, from prepare to release */
    struct facts *environment; /* prepare adds the library, kernel and thread count */
    unsigned flags;            /* enum result_flag */
};

/* Only `run` is required. */
struct solver {
    enum timing timing; /* the best clock that its runs allow */
    /* Work that takes it under about 0.1 s on slow hardware. Anything larger is first estimated
     * from a part of it. 0: never estimated. */
    double pilot_bytes_or_flops;
    /* Loads its library. Fails with ERROR_UNAVAILABLE, naming the cure. Makes no context. */
    bool (*load)(struct error *error);
    /* Plans and handles. It may overwrite the operands, which are filled afterwards, and choose a
     * size that the request left open. */
    bool (*prepare)(struct trial *trial, struct error *error);
    /* After prepare: changes the trial's `threads`, and records the count in the environment. It
     * fails with ERROR_TOO_SLOW, and changes nothing, if plan_seconds allows no further plan. */
    bool (*set_threads)(struct trial *trial, int threads, struct error *error);
    /* Untimed, before every run, for a run that uses up its starting state. */
    bool (*rewind)(struct trial *trial, struct error *error);
    /* One iteration, on the trial's stream. It does not allocate, log or read a clock. */
    bool (*run)(struct trial *trial, struct error *error);
    /* Follows every prepare, failed or not. */
    void (*release)(struct trial *trial);
    /* In place of `run`, at SITE_PYTHON: a module with a function `VARIANT_variant`,
     * as kernels/backends/python/child.py describes. */
    const char *python_source;
    bool python_allocates; /* each run allocates its result */
};

#ifdef HAVE_CUDA
#define CUDA_SOLVER(solver) (&(solver))
#else
#define CUDA_SOLVER(solver) NULL
#endif
