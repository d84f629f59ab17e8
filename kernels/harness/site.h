/* A site is where runs execute: this process, a Python child or a GPU. The measuring loop drives
 * all three through these calls, and so treats them alike. */
#pragma once

#include "kernels/harness/footprint.h"
#include "kernels/solver.h"

/* One measurement in progress. */
struct bench {
    struct trial trial;
    const struct solver *solver;
    const struct site *site;
    struct footprint footprint;
    struct watch *watch;
    struct measurement *measurement;
    bool allow_busy;
    double patience_seconds;
    void *host[OPERANDS_MAX]; /* the operands as filling and verification see them */
    size_t runs;              /* since the last poisoning; the next one uses set `runs % sets` */
    double spent_seconds;     /* of max_seconds */
    double host_samples[SAMPLES_MAX];
    /* Under `sustain`: */
    double load_checked_at; /* on clock_seconds() */
    bool has_verified_checksum;
    uint64_t verified_checksum;
};

/* Runs back to back, timed as one. */
struct batch {
    size_t count;
    enum timing timing;           /* the best to use; the site lowers it to the one that it used */
    double expected_seconds;      /* per run, or 0 */
    bool observe;                 /* read telemetry while they run */
    double seconds, host_seconds; /* per run, set by the site */
};

enum pass {
    PASS_UPLOAD,
    PASS_DOWNLOAD,
    PASS_END_TO_END,
};

struct site {
    size_t batch_limit;
    /* Takes memory, and sets `host`. */
    bool (*open)(struct bench *bench, struct error *error);
    /* Puts the inputs where runs read them. NULL if they are there already. */
    bool (*send)(struct bench *bench, struct error *error);
    /* Overwrites the outputs, and copies the first set of operands over the others. */
    bool (*poison)(struct bench *bench, struct error *error);
    /* Starts at set `runs % sets`. The caller counts the runs. */
    bool (*run)(struct bench *bench, struct batch *batch, struct error *error);
    /* Brings the last run's outputs to `host`. */
    bool (*fetch)(struct bench *bench, struct error *error);
    /* Adds the checksum of the last run's outputs. NULL: it is computed after `fetch`. */
    bool (*compute_checksum)(struct bench *bench, uint64_t *checksum, struct error *error);
    /* Times one pass by the host's clock. NULL where nothing is copied. */
    bool (*time_pass)(struct bench *bench, enum pass pass, double *seconds, struct error *error);
    /* Follows every open. It returns `ok`, unless it finds a graver cause of failure. May be NULL.
     */
    bool (*close)(struct bench *bench, bool ok, struct error *error);
};

extern const struct site host_site, python_site, gpu_site;

/* All ones: a NaN in every floating type, and a value that no right integer or byte output has. */
enum {
    POISON_BYTE = 0xff
};

/* Points `operands` at those that `packing` holds, in its set number `set` within `block`. */
void bench_point(const struct packing *packing, void *block, size_t set, void **operands);

/* The set that run number `run` uses. */
size_t bench_set(const struct bench *bench, size_t run);

/* Checks the footprint against what is free just now, then reserves `ordinary_bytes` of pageable
 * memory and points `host` into it. `pinned_held_bytes` is what the pinned pool holds already. */
bool bench_reserve(struct bench *bench, double ordinary_bytes, double gpu_free_bytes,
                   double pinned_held_bytes, struct error *error);

/* A generous estimate for anything that passes over the operands a few times. */
double bench_pass_seconds(const struct bench *bench);

/* The same for a solver's `prepare` or `set_threads`. */
double bench_get_setup_seconds(const struct bench *bench);

/* Announces a call of about that length to the watchdog. Fails if the job was cancelled. */
bool bench_expect(struct bench *bench, double seconds, struct error *error);

/* The same, for a call of bench_pass_seconds(). */
bool bench_expect_pass(struct bench *bench, struct error *error);

/* Runs a batch at the bench's site, and counts its runs and time. */
bool bench_run(struct bench *bench, struct batch *batch, struct error *error);
