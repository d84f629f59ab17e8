#include "kernels/workloads/transfer/transfer.h"

#include "common/array.h"
#include "kernels/harness/site.h"
#include "kernels/platform/parallel.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/tally.h"
#include "kernels/workloads/workloads.h"

#include <string.h>

static const struct choice directions[] = {
    {"h2d", DIRECTION_UP, "up upload htod host_to_device"},
    {"d2h", DIRECTION_DOWN, "down download dtoh device_to_host"},
    {"both", DIRECTION_BOTH, "bidirectional"},
    {"d2d", DIRECTION_DEVICE, "dtod device_to_device"},
    {0},
};

static const struct param params[] = {
    {PARAM(bytes, PARAM_BYTES, ROLE_SIZE), .min = 1, .max = SIZE_LIMIT,
     .help = "Size of each copy, such as 512MiB (required)"},
    {PARAM(direction, PARAM_CHOICE, ROLE_PROBLEM), .choices = directions, .preset = DIRECTION_UP,
     .help = "h2d is up to the GPU, d2h down, both at once, and d2d within the GPU"},
};

static bool resolve(struct problem *problem, struct error *error) {
    return problem->bytes > 0 ||
           error_set(error, ERROR_INVALID, "transfer needs bytes, such as \"64MiB\"");
}

static struct layout layout(const struct problem *problem) {
    double bytes = (double)problem->bytes;
    bool one_way = problem->direction == DIRECTION_UP || problem->direction == DIRECTION_DOWN;
    struct layout result = {
        .count = 2 * transfer_copies(problem),
        .bytes = one_way ? bytes : 2 * bytes,
    };
    for (size_t copy = 0; copy < transfer_copies(problem); copy++) {
        enum direction way = transfer_way(problem, copy);
        result.operands[2 * copy] = (struct operand){bytes, false, way == DIRECTION_UP};
        result.operands[2 * copy + 1] = (struct operand){bytes, true, way == DIRECTION_DOWN};
    }
    return result;
}

static void shrink(struct problem *problem, double share) {
    problem->bytes = size_share(problem->bytes, share);
}

struct source {
    uint64_t key;
    unsigned char *data;
};

static void fill_words(void *context, size_t begin, size_t end) {
    const struct source source = *(const struct source *)context;
    unsigned char *data = source.data;
    for (size_t word = begin; word < end; word++) {
        uint64_t bits = random_bits(source.key, word);
        /* Operands are padded to 256 bytes, so the last word has room. */
        memcpy(data + word * sizeof bits, &bits, sizeof bits);
    }
    for (size_t i = begin * sizeof(uint64_t); i < end * sizeof(uint64_t); i++)
        data[i] -= data[i] == POISON_BYTE;
}

static void fill(const struct problem *problem, void *const *operands) {
    size_t words = ((size_t)problem->bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    for (unsigned i = 0; i < 2 * transfer_copies(problem); i += 2)
        parallel_for(words, 1, fill_words,
                     &(struct source){.key = random_key(problem->seed, i), .data = operands[i]});
}

struct verifier {
    const unsigned char *source, *destination;
    size_t copy;
    struct tally tally;
};

static void judge_range(void *context, size_t begin, size_t end) {
    struct verifier *verifier = context;
    const unsigned char *source = verifier->source, *destination = verifier->destination;
    /* The mean square of a random byte stands in for the reference's. */
    struct tally tally = {.reference_squares = (double)(end - begin) * 255 * 255 / 3};
    if (memcmp(source + begin, destination + begin, end - begin) != 0)
        for (size_t i = begin; i < end; i++)
            tally_add(&tally, fabs((double)source[i] - destination[i]), 0.5, 0, verifier->copy, i);
    tally_merge(&verifier->tally, &tally);
}

static bool verify(const struct problem *problem, void *const *operands, struct check *check,
                   struct error *error) {
    (void)error;
    struct verifier verifier = {0};
    for (; verifier.copy < transfer_copies(problem); verifier.copy++) {
        verifier.source = operands[2 * verifier.copy];
        verifier.destination = operands[2 * verifier.copy + 1];
        parallel_for((size_t)problem->bytes, 1, judge_range, &verifier);
    }
    tally_finish(&verifier.tally, check, "byte %zu of the %s copy", verifier.tally.column,
                 directions[transfer_way(problem, verifier.tally.row)].name);
    return true;
}

static bool supports(const struct problem *problem, struct error *error) {
    bool on_device = problem->direction == DIRECTION_DEVICE;
    if (on_device && problem->variant->memory != MEMORY_PINNED)
        return error_set(error, ERROR_UNSUPPORTED,
                         "d2d touches no host memory, so it is measured once, as variant pinned");
    return on_device || problem->cache == CACHE_WARM ||
           error_set(error, ERROR_UNSUPPORTED, "cache cold applies only to direction d2d");
}

static enum unit unit(const struct problem *problem) {
    return problem->direction == DIRECTION_DEVICE ? UNIT_MEMORY
           : problem->direction == DIRECTION_BOTH ? UNIT_PCIE_DUPLEX
                                                  : UNIT_PCIE;
}

static const struct variant variants[] = {
    {&transfer_workload, "pageable", "cudaMemcpy with ordinary memory", SITE_GPU, .library = true,
     .memory = MEMORY_PAGEABLE, .supports = supports, .unit = unit,
     .solver = CUDA_SOLVER(transfer_pageable)},
    {&transfer_workload, "pinned", "cudaMemcpy with page-locked memory", SITE_GPU, .tuned = true,
     .library = true, .memory = MEMORY_PINNED, .supports = supports, .unit = unit,
     .solver = CUDA_SOLVER(transfer_pinned)},
    {&transfer_workload, "managed", "Managed memory, moved by page faults", SITE_GPU,
     .library = true, .memory = MEMORY_MANAGED, .supports = supports, .unit = unit,
     .solver = CUDA_SOLVER(transfer_managed)},
    {&transfer_workload, "managed_prefetch", "Managed memory, moved by cudaMemPrefetchAsync",
     SITE_GPU, .library = true, .memory = MEMORY_MANAGED, .supports = supports, .unit = unit,
     .solver = CUDA_SOLVER(transfer_managed_prefetch)},
    {&transfer_workload, "staged", "Ordinary memory, through pinned pieces on several threads",
     SITE_GPU, .tuned = true, .threaded = true, .memory = MEMORY_PAGEABLE, .supports = supports,
     .unit = unit, .solver = CUDA_SOLVER(transfer_staged)},
};

const struct workload transfer_workload = {
    .name = "transfer",
    .help = "Copies between the host and the GPU, and within the GPU",
    .rate = RATE_BYTES,
    .params = params,
    .param_count = ARRAY_LENGTH(params),
    .variants = variants,
    .variant_count = ARRAY_LENGTH(variants),
    .resolve = resolve,
    .layout = layout,
    .shrink = shrink,
    .fill = fill,
    .verify = verify,
};
