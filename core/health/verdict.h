/* The latest verdict on a GPU, as the daemon makes it. It outlives the job that it came from.
 *
 * What time can change is not stored but worked out as it is served (core/health/health.h): that
 * the GPU is missing, that it has no verdict, or that the verdict is too old or from another
 * driver. */
#pragma once

#include "kernels/catalog.h"
#include "storage/storage.h"

#include <cjson/cJSON.h>

#define SUITE_HEALTH "health"
#define SUITE_HEALTH_DEEP "health-deep"

/* From best to worst. */
enum health_status {
    HEALTH_OK,
    HEALTH_UNKNOWN,
    HEALTH_DEGRADED,
    HEALTH_FAILED,
    HEALTH_STATUS_COUNT,
};

const char *health_status_name(enum health_status status);

/* What an object's `status` names. */
enum health_status health_status_of(const cJSON *object);

/* Figures that are not known are NaN, and ids and times 0. */
struct health_check {
    char name[48]; /* the same on every GPU, and not repeated in a verdict: it labels metrics */
    enum health_status status;
    int64_t result, series, at;
    enum rate_kind rate_kind; /* RATE_FLOPS: the next three are GFLOP/s; RATE_BYTES: GB/s */
    double rate, baseline, floor;
    int baseline_runs;
    double tolerance; /* the share by which it may fall short of the baseline */
};

#define HEALTH_READINGS(X)                                                                         \
    X(ecc_uncorrected)                                                                             \
    X(remapped_rows)                                                                               \
    X(remap_pending)                                                                               \
    X(remap_failed)                                                                                \
    X(pcie_generation)                                                                             \
    X(pcie_generation_max)                                                                         \
    X(pcie_width)                                                                                  \
    X(pcie_width_max)

#define HEALTH_READING_MEMBER(name) double name;
struct health_readings {
    HEALTH_READINGS(HEALTH_READING_MEMBER)
};
#undef HEALTH_READING_MEMBER

enum {
    HEALTH_CHECKS_MAX = 24
};

struct verdict {
    enum health_status status;
    char reason[256]; /* one line, without the "GPU 1: " that it is served with; "" if ok */
    int64_t job, at;  /* milliseconds since 1970 */
    char driver_version[32];
    struct health_readings readings; /* NaN where not known */
    size_t check_count;
    struct health_check checks[HEALTH_CHECKS_MAX];
};

/* Replaces the GPU's verdict. Call it before record_end(), so that whoever waited for the job finds
 * the verdict. It may be part of a storage_write(), with baselines_add_run(). */
bool verdict_store(struct storage *storage, const char *uuid, const struct verdict *verdict,
                   struct error *error);

/* If there is none, its status is unknown, its `at` 0 and its readings NaN. */
bool verdict_load(struct storage *storage, const char *uuid, struct verdict *verdict,
                  struct error *error);
