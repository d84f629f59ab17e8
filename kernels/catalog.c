#include "kernels/catalog.h"

#include "common/array.h"
#include "kernels/kernels.h"
#include "kernels/workloads/workloads.h"

#include <assert.h>

static const struct workload *const workloads[] = {
    &gemm_workload,     &fft_workload,    &vector_add_workload,
    &transfer_workload, &launch_workload, &memtest_workload,
};

static bool computes(const struct variant *variant) {
    return variant->workload->computes;
}

static bool computes_on_gpu(const struct variant *variant) {
    return computes(variant) && variant->site == SITE_GPU;
}

static bool has_operands(const struct variant *variant) {
    return variant->workload->fill != NULL;
}

static bool is_threaded(const struct variant *variant) {
    return variant->threaded;
}

static bool has_planner(const struct variant *variant) {
    return variant->plans;
}

static const struct choice memory_choices[] = {
    {"pinned", MEMORY_PINNED, "page_locked"},
    {"pageable", MEMORY_PAGEABLE, NULL},
    {"managed", MEMORY_MANAGED, "unified"},
    {0},
};

static const struct choice cache_choices[] = {
    {"warm", CACHE_WARM, NULL},
    {"cold", CACHE_COLD, NULL},
    {0},
};

static const struct param common_params[] = {
    {PARAM(memory, PARAM_CHOICE, ROLE_SETTING), .choices = memory_choices, .preset = MEMORY_PINNED,
     .applies = computes_on_gpu, .help = "The host memory that a GPU run starts from and ends in"},
    {PARAM(repeat, PARAM_COUNT, ROLE_PROBLEM), .min = 1, .max = 1e7, .preset = 1,
     .applies = computes, .help = "Runs per upload in the end-to-end time"},
    {PARAM(cache, PARAM_CHOICE, ROLE_PROBLEM), .choices = cache_choices, .preset = CACHE_WARM,
     .applies = has_operands,
     .help = "warm reuses one set of buffers; cold rotates over twice the cache"},
    {PARAM(sustain, PARAM_SECONDS, ROLE_SETTING), .max = 600,
     .help = "Seconds of load before sampling; 0 measures a burst"},
    {PARAM(threads, PARAM_COUNT, ROLE_SETTING), .min = 1, .max = 4096, .applies = is_threaded,
     .help = "CPU threads (default: the fastest count among those that the daemon may use)"},
    {PARAM(seed, PARAM_COUNT, ROLE_CONTROL), .max = UINT32_MAX, .preset = 1,
     .applies = has_operands, .help = "Seed of the random inputs"},
    {PARAM(max_seconds, PARAM_SECONDS, ROLE_CONTROL), .min = 0.001, .max = 3600, .preset = 10,
     .help = "The most time that one result's runs may take"},
    {PARAM(min_samples, PARAM_COUNT, ROLE_CONTROL), .min = 1, .max = SAMPLES_MAX, .preset = 1,
     .help = "Take at least this many samples, within max_seconds"},
    {PARAM(plan_seconds, PARAM_SECONDS, ROLE_CONTROL), .min = 0.001, .max = 3600,
     .applies = has_planner,
     .help = "The most time for planning (default: max_seconds, but at least 5 s)"},
};

__attribute__((weak)) const struct variant *catalog_extra_variant(size_t index) {
    (void)index;
    return NULL;
}

const struct workload *catalog_workload(size_t index) {
    return index < ARRAY_LENGTH(workloads) ? workloads[index] : NULL;
}

const struct variant *catalog_variant(const struct workload *workload, size_t index) {
    if (index < workload->variant_count)
        return &workload->variants[index];
    index -= workload->variant_count;
    const struct variant *extra = NULL;
    for (size_t i = 0; (extra = catalog_extra_variant(i)); i++)
        if (extra->workload == workload && index-- == 0)
            break;
    return extra;
}

static bool workload_takes(const struct workload *workload, const struct param *param) {
    for (size_t i = 0; i < workload->variant_count; i++)
        if (param_applies(param, &workload->variants[i]))
            return true;
    return false;
}

const struct param *catalog_param(const struct workload *workload, size_t index) {
    if (index < workload->param_count)
        return &workload->params[index];
    index -= workload->param_count;
    for (size_t i = 0; i < ARRAY_LENGTH(common_params); i++)
        if (workload_takes(workload, &common_params[i]) && index-- == 0)
            return &common_params[i];
    return NULL;
}

size_t catalog_variant_id(const struct variant *variant) {
    size_t id = 0;
    for (size_t w = 0; w < ARRAY_LENGTH(workloads); w++)
        for (size_t v = 0; v < workloads[w]->variant_count; v++, id++)
            if (&workloads[w]->variants[v] == variant)
                return id;
    for (size_t i = 0; catalog_extra_variant(i) && catalog_extra_variant(i) != variant; i++)
        id++;
    assert(id < VARIANTS_MAX);
    return id;
}

bool param_applies(const struct param *param, const struct variant *variant) {
    return !param->applies || param->applies(variant);
}

const char *unit_name(enum unit unit) {
    static const char *const names[UNIT_COUNT] = {
        [UNIT_F32] = "f32",
        [UNIT_F64] = "f64",
        [UNIT_TENSOR_F64] = "tensor_f64",
        [UNIT_TENSOR_TF32] = "tensor_tf32",
        [UNIT_TENSOR_16] = "tensor_16",
        [UNIT_TENSOR_16_THIRD] = "tensor_16_third",
        [UNIT_MEMORY] = "memory",
        [UNIT_PCIE] = "pcie",
        [UNIT_PCIE_DUPLEX] = "pcie_duplex",
    };
    return names[unit];
}
