#include "kernels/workloads/memtest/memtest.h"

#include "common/array.h"
#include "kernels/workloads/workloads.h"

#include <math.h>
#include <stdio.h>

static const struct param params[] = {
    {PARAM(bytes, PARAM_BYTES, ROLE_SIZE), .min = PATTERN_WORD_BYTES, .max = SIZE_LIMIT,
     .help = "GPU memory to test, such as 1GiB (default: nine tenths of what is free)"},
};

static bool resolve(struct problem *problem, struct error *error) {
    (void)error;
    problem->bytes +=
        (PATTERN_WORD_BYTES - problem->bytes % PATTERN_WORD_BYTES) % PATTERN_WORD_BYTES;
    return true;
}

/* A run writes and reads the pattern, and then its inverse. */
static struct layout layout(const struct problem *problem) {
    return (struct layout){
        .count = 1,
        .operands = {{sizeof(struct pattern_findings), .output = true, .stays_on_host = true}},
        .bytes = 4 * (double)problem->bytes,
        .scratch_bytes = (double)problem->bytes,
    };
}

static bool verify(const struct problem *problem, void *const *operands, struct check *check,
                   struct error *error) {
    const struct pattern_findings *findings = operands[0];
    bool finished = findings->passes > 0 && findings->passes % 2 == 0;
    *check = (struct check){.worst = finished ? 0 : INFINITY};
    snprintf(check->where, sizeof check->where, "the test's own record");
    if (!finished || findings->bad_bits == 0)
        return true;
    return error_set(error, ERROR_WRONG_RESULT,
                     "%llu bit%s read back wrong in %llu passes over %.0f bytes, the last near "
                     "byte %llu",
                     findings->bad_bits, findings->bad_bits == 1 ? "" : "s", findings->passes,
                     (double)problem->bytes, findings->last_bad_word * PATTERN_WORD_BYTES);
}

static const struct variant variants[] = {
    {&memtest_workload, "pattern", "Writes and checks a pattern, and then its inverse", SITE_GPU,
     .tuned = true, .memory = MEMORY_PINNED, .unit = unit_memory,
     .solver = CUDA_SOLVER(memtest_pattern)},
};

const struct workload memtest_workload = {
    .name = "memtest",
    .help = "Whether every bit of the GPU's memory holds both a 0 and a 1",
    .rate = RATE_BYTES,
    .params = params,
    .param_count = ARRAY_LENGTH(params),
    .variants = variants,
    .variant_count = ARRAY_LENGTH(variants),
    .resolve = resolve,
    .layout = layout,
    .verify = verify,
};
