/* What can be measured: workloads, their parameters and their variants, as constant tables.
 * Validation, the catalog endpoint, client help and the dashboard's form all derive from them.
 * Nothing here touches a GPU or loads a library, and any thread may call it. */
#pragma once

#include "common/error.h"
#include "kernels/facts.h"

#include <stdint.h>

enum {
    SHAPE_MAX_RANK = 3,
    OPERANDS_MAX = 4,
    VARIANTS_MAX = 96,
};

struct shape {
    int64_t rank; /* 0: not given */
    int64_t sides[SHAPE_MAX_RANK];
};

/* One thing to measure, apart from the device. Parameters write into it by offset. */
struct problem {
    const struct variant *variant;
    int64_t m, n, k, batch, bytes;
    struct shape shape;
    int64_t dtype, inputs, kind, direction;
    int64_t memory, repeat, cache, threads, seed, min_samples;
    double sustain, max_seconds, plan_seconds;
    bool tunes_threads; /* the fastest count up to `threads` is used */
};

enum param_type {
    PARAM_COUNT,   /* int64_t */
    PARAM_BYTES,   /* int64_t, which people may write with a unit */
    PARAM_SECONDS, /* double */
    PARAM_CHOICE,  /* int64_t: the `value` of one of `choices` */
    PARAM_SHAPE,   /* struct shape; `min` and `max` bound each side */
};

/* Each role includes those above it. */
enum param_role {
    ROLE_SIZE,    /* how large the problem is: what a sweep varies */
    ROLE_PROBLEM, /* variants that agree on these did the same work, and can be ranked */
    ROLE_SETTING, /* how a variant went about it; with those above, names a series */
    ROLE_CONTROL, /* steers the measuring only */
};

struct choice {
    const char *name;
    int64_t value;
    const char *aliases; /* other spellings, separated by spaces, or NULL */
};

struct param {
    const char *name, *help;
    enum param_type type;
    enum param_role role;
    size_t offset; /* of its field in struct problem */
    double min, max;
    /* The value when none is given. Below `min`, it means that problem_resolve() derives the
     * value or asks for it, as `help` says. */
    double preset;
    const struct choice *choices;                   /* ends with a NULL name */
    bool (*applies)(const struct variant *variant); /* NULL: to every variant */
};

enum host_memory {
    MEMORY_PINNED,
    MEMORY_PAGEABLE,
    MEMORY_MANAGED,
};

enum cache_state {
    CACHE_WARM,
    CACHE_COLD,
};

/* Where a variant's runs execute. */
enum site_kind {
    SITE_HOST,
    SITE_PYTHON,
    SITE_GPU,
};

/* The part of a GPU that bounds a variant's speed. */
enum unit {
    UNIT_NONE,
    UNIT_F32,
    UNIT_F64,
    UNIT_TENSOR_F64,
    UNIT_TENSOR_TF32,
    UNIT_TENSOR_16,
    UNIT_TENSOR_16_THIRD, /* three 16-bit products for each one counted */
    UNIT_MEMORY,
    UNIT_PCIE,
    UNIT_PCIE_DUPLEX,
    UNIT_COUNT,
};

struct variant {
    const struct workload *workload;
    const char *name, *help;
    enum site_kind site;
    bool tuned;              /* makes full use of its hardware, so it is a fair baseline */
    bool library;            /* a user's own program can call it */
    bool threaded;           /* takes `threads` */
    bool limits_threads;     /* a given `threads` is an upper limit, not the exact count */
    bool plans;              /* takes `plan_seconds` */
    int method_revision;     /* raised when its figures stop being comparable with earlier ones */
    bool only_when_named;    /* left out when a spec names no variant */
    enum host_memory memory; /* its host buffers, where the `memory` parameter does not apply */
    /* Whether it handles this problem on any machine (ERROR_UNSUPPORTED if not). NULL: always. */
    bool (*supports)(const struct problem *problem, struct error *error);
    /* On a GPU, what bounds it. NULL: nothing known. */
    enum unit (*unit)(const struct problem *problem);
    const struct solver *solver; /* NULL for a GPU variant in a build without CUDA */
};

struct operand {
    double bytes;
    bool output;
    bool stays_on_host; /* a GPU variant is handed its host buffer, not a device copy */
};

/* Sizes are doubles so that no request can overflow them. They are exact for all that fits. */
struct layout {
    size_t count;
    struct operand operands[OPERANDS_MAX];
    double flops, bytes;  /* counted per run; 0 where the workload has none */
    double verify_bytes;  /* host memory that verification takes */
    double scratch_bytes; /* the most that a variant takes beside its operands, where it runs */
};

struct check {
    double error; /* ||result - reference|| / ||reference||, measured or estimated */
    double worst; /* the largest residual as a share of its bound; right means worst <= 1 */
    char where[96];
};

/* What a workload's speed is best read as. */
enum rate_kind {
    RATE_FLOPS,
    RATE_BYTES,
    RATE_TIME,
};

struct workload {
    const char *name, *help;
    enum rate_kind rate;
    bool computes; /* has CPU and GPU variants, and so an end-to-end time */
    const struct param *params;
    size_t param_count;
    const struct variant *variants;
    size_t variant_count;

    /* Derives what was not given and checks what concerns several parameters. May be NULL. */
    bool (*resolve)(struct problem *problem, struct error *error);
    struct layout (*layout)(const struct problem *problem);
    /* Cuts the problem to about `share` of its work, within the same buffers. May be NULL. */
    void (*shrink)(struct problem *problem, double share);
    /* These take host buffers in the layout's order. NULL where there are no inputs, or no output.
     * `verify` fails only if it cannot check, or to word a wrong result itself. */
    void (*fill)(const struct problem *problem, void *const *operands);
    bool (*verify)(const struct problem *problem, void *const *operands, struct check *check,
                   struct error *error);
};

/* Each of these lists ends by returning NULL. */
const struct workload *catalog_workload(size_t index);
const struct variant *catalog_variant(const struct workload *workload, size_t index);
/* The workload's own parameters, then the common ones that apply to any of its variants.
 * `device` and `variant` choose where a problem runs, and are not among them. */
const struct param *catalog_param(const struct workload *workload, size_t index);

/* A variant's place among all variants, below VARIANTS_MAX. */
size_t catalog_variant_id(const struct variant *variant);

/* Variants linked in from outside `kernels/`. The default, a weak symbol, has none. */
const struct variant *catalog_extra_variant(size_t index);

bool param_applies(const struct param *param, const struct variant *variant);

/* "f32", "tensor_16", "memory", ...; NULL for UNIT_NONE. */
const char *unit_name(enum unit unit);

/* A problem with every parameter at its preset. */
struct problem problem_preset(const struct variant *variant);

/* Completes a problem whose given values are within their ranges. `threads_available` is the
 * default for `threads`, and its limit. Fails with ERROR_INVALID. */
bool problem_resolve(struct problem *problem, int threads_available, struct error *error);

/* The method version, which is part of a series' identity. Each revision of a variant has two: the
 * first, and one more where no `threads` was given and that changes how the count is chosen. */
int variant_get_first_method(const struct variant *variant);
int problem_get_method(const struct problem *problem);

/* Whether its variant handles a resolved problem at all. Fails with ERROR_UNSUPPORTED. */
bool problem_supported(const struct problem *problem, struct error *error);

/* The resolved parameters that apply to its variant, of roles up to `last`, in catalog order. */
void problem_facts(const struct problem *problem, enum param_role last, struct facts *facts);

/* "gemm m=256 n=256 k=256 dtype=f32 inputs=signed", for messages. */
struct problem_text {
    char text[160];
};
struct problem_text problem_describe(const struct problem *problem);
