/* What this machine offers: its processors, memory, GPUs and libraries. A survey is a plain
 * value with no pointers, so it can be copied, or sent down a pipe within one build. */
#pragma once

#include "kernels/catalog.h"

enum {
    GPUS_MAX = 32
};

/* Counts among the processors in the affinity mask. The fast ones exclude efficiency cores. */
struct core_counts {
    int physical, fast_physical, fast_logical;
};

struct host {
    char cpu_name[96];
    int threads; /* within the affinity mask and the cgroup's quota */
    struct core_counts cores;
    double cache_bytes;
    double memory_bytes; /* within the cgroup's limit */
};

enum {
    CAPABILITY_HOPPER = 90
};

struct gpu {
    char uuid[48]; /* "GPU-..." or "MIG-..." */
    char name[96];
    char pci_address[16];
    int index;      /* in PCI order, among those visible */
    int capability; /* 90 for 9.0 */
    int multiprocessors;
    double memory_bytes, cache_bytes;
    /* GFLOP/s or GB/s at the highest clock; NaN where not known. */
    double peak[UNIT_COUNT];
    bool display, integrated, mig, exclusive;
    bool concurrent_managed; /* pages of managed memory move on demand */
};

struct gpu_list {
    /* Why the list is empty. ERROR_NO_GPU and ERROR_UNAVAILABLE (a build without CUDA) skip GPU
     * variants; any other code means that a GPU is there but unusable, which is an error. */
    struct error trouble;
    /* ERROR_NONE, or why a GPU that the driver counts is not in the list, though others are. */
    struct error lost;
    char driver_version[32]; /* "" where not known */
    char cuda_version[16];   /* the newest that the driver runs */
    size_t count;
    struct gpu items[GPUS_MAX];
};

/* The most that one result may take, in bytes. */
struct budgets {
    double host_bytes, pinned_bytes;
    double gpu_bytes; /* 0: whatever is free on the card */
};

struct survey {
    struct host host;
    struct budgets budgets;
    struct gpu_list gpus;
    /* By catalog_variant_id(): ERROR_NONE, or why its library cannot be used, with the cure. */
    struct error variants[VARIANTS_MAX];
};

/* Taken apart, so that a hung driver and a crashing CPU library cannot spoil each other. */
enum survey_part {
    SURVEY_HOST,
    SURVEY_GPUS,
    SURVEY_PART_COUNT,
};

/* Gives the host and the budgets, and loads nothing. */
void survey_start(struct survey *survey);

/* Loads that part's driver or libraries, or starts Python, but makes no context. That takes up to
 * a second and cannot be undone, so a process that must stay light asks a child to do it. */
void survey_take_part(struct survey *survey, enum survey_part part);

static inline enum survey_part survey_part_of(const struct variant *variant) {
    return variant->site == SITE_GPU ? SURVEY_GPUS : SURVEY_HOST;
}

/* The rest only read the survey, and any thread may call them. */

/* Whether the variant can run here: it has its library and, if it needs one, a GPU. */
bool survey_offers(const struct survey *survey, const struct variant *variant, struct error *error);

/* Whether a resolved problem could ever fit, on `gpu` or (NULL) the host. Fails with
 * ERROR_NO_MEMORY, naming the shape and the bytes needed and available. */
bool survey_fits(const struct survey *survey, const struct problem *problem, const struct gpu *gpu,
                 struct error *error);
