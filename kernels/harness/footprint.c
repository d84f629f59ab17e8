#include "kernels/harness/footprint.h"

#include "common/units.h"

#include <math.h>

/* Managed pages move in blocks of up to this size, so two copies at once must not share one. */
static const double MANAGED_BLOCK_BYTES = 2 << 20;
static const double ALIGNMENT = 256;

static void pack(struct packing *packing, size_t index, double bytes, double alignment) {
    packing->holds[index] = true;
    packing->offsets[index] = ceil(packing->bytes / alignment) * alignment;
    packing->bytes = packing->offsets[index] + ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/* malloc() leaves a page between large arrays. Without it, arrays that are a large power of two
 * apart conflict in the first-level cache, which costs a tuned CPU variant about 15% on AMD Zen. */
static double compute_gap_bytes(const struct variant *variant, const struct operand *operand) {
    return variant->site == SITE_HOST && variant->tuned && operand->bytes >= 1 << 20 ? 4096 : 0;
}

static void pack_operands(struct footprint *footprint, const struct variant *variant) {
    const struct layout *layout = &footprint->layout;
    bool computes = variant->workload->computes;
    for (size_t i = 0; i < layout->count; i++) {
        const struct operand *operand = &layout->operands[i];
        bool chosen = footprint->memory != MEMORY_PAGEABLE && (computes || operand->stays_on_host);
        bool apart = chosen && !computes && footprint->memory == MEMORY_MANAGED;
        double bytes = operand->bytes + compute_gap_bytes(variant, operand);
        pack(chosen ? &footprint->chosen : &footprint->ordinary, i, bytes,
             apart ? MANAGED_BLOCK_BYTES : ALIGNMENT);
        if (!operand->stays_on_host)
            pack(&footprint->working, i, bytes, ALIGNMENT);
    }
}

/* An interpreter and a CPU library take this much whatever the problem's size. */
static double estimate_runtime_bytes(const struct variant *variant) {
    const double python_bytes = 20 << 20, numpy_bytes = 48 << 20, library_bytes = 8 << 20;
    if (variant->site == SITE_PYTHON)
        return variant->library ? numpy_bytes : python_bytes;
    return variant->site == SITE_HOST && variant->library ? library_bytes : 0;
}

static void add_up_needs(struct footprint *footprint, const struct variant *variant) {
    enum site_kind site = variant->site;
    const struct layout *layout = &footprint->layout;
    double working = footprint->working.bytes * footprint->sets + layout->scratch_bytes;
    footprint->pinned_bytes = footprint->memory == MEMORY_PINNED ? footprint->chosen.bytes : 0;
    footprint->managed_bytes = footprint->memory == MEMORY_MANAGED ? footprint->chosen.bytes : 0;
    footprint->host_bytes = layout->verify_bytes + estimate_runtime_bytes(variant);
    if (site != SITE_HOST)
        footprint->host_bytes += footprint->chosen.bytes + footprint->ordinary.bytes;
    if (site != SITE_GPU)
        footprint->host_bytes += working;
    else /* Managed memory may fill only half of the card, so it counts twice. */
        footprint->gpu_bytes =
            2 * footprint->managed_bytes + (footprint->in_place ? layout->scratch_bytes : working);
}

struct footprint footprint_of(const struct problem *problem, const struct host *host,
                              const struct gpu *gpu) {
    const struct variant *variant = problem->variant;
    bool computes = variant->workload->computes;
    struct footprint footprint = {.layout = variant->workload->layout(problem), .sets = 1};
    footprint.memory = variant->site != SITE_GPU ? MEMORY_PAGEABLE
                       : computes                ? (enum host_memory)problem->memory
                                                 : variant->memory;
    footprint.in_place = computes && footprint.memory == MEMORY_MANAGED;
    pack_operands(&footprint, variant);

    /* Up to twice its size, a cache still serves a good part of the data. */
    double past_cache = 2 * (gpu ? gpu->cache_bytes : host->cache_bytes);
    double set_bytes = footprint.working.bytes;
    bool all_at_site = set_bytes == footprint.chosen.bytes + footprint.ordinary.bytes;
    if (set_bytes > 0 && set_bytes < past_cache && all_at_site) {
        if (problem->cache == CACHE_COLD)
            footprint.sets = exp2(ceil(log2(past_cache / set_bytes)));
        else
            footprint.cache_resident = true;
    }

    add_up_needs(&footprint, variant);
    if (gpu && gpu->integrated)
        footprint.host_bytes += footprint.gpu_bytes - 2 * footprint.managed_bytes;
    return footprint;
}

static bool fits(const struct problem *problem, const char *kind, double needed, double room,
                 const char *when, struct error *error) {
    room = fmax(room, 0);
    return needed <= room ||
           error_set(error, ERROR_NO_MEMORY,
                     "%s with %s needs %.0f bytes (%s) of %s, and %.0f bytes (%s) are available %s",
                     problem_describe(problem).text, problem->variant->name, needed,
                     units_bytes(needed).text, kind, room, units_bytes(room).text, when);
}

bool footprint_fits(const struct footprint *footprint, const struct problem *problem,
                    const struct budgets *room, const char *when, struct error *error) {
    const char *gpu_kind =
        footprint->managed_bytes > 0 ? "GPU memory (managed memory counts twice)" : "GPU memory";
    return fits(problem, gpu_kind, footprint->gpu_bytes, room->gpu_bytes, when, error) &&
           fits(problem, "host memory", footprint->host_bytes, room->host_bytes, when, error) &&
           fits(problem, "pinned memory (pageable needs none)", footprint->pinned_bytes,
                room->pinned_bytes, when, error);
}
