/* One spec of a request, read and checked: a workload, and the lists whose every combination runs.
 */
#pragma once

#include "core/plan/values.h"
#include "kernels/survey.h"

struct axis {
    const struct param *param;
    size_t count;
    union param_value *values;
};

struct spec {
    const struct workload *workload;
    const struct variant *baseline; /* the spec's own, or NULL */

    bool names_variants;
    size_t variant_count;
    const struct variant *variants[VARIANTS_MAX];

    size_t gpu_count;
    const struct gpu *gpus[GPUS_MAX + 1]; /* NULL stands for a GPU that is not here */
    struct error missing_gpu;             /* ERROR_NONE, or which one was named in vain */

    size_t axis_count;
    struct axis axes[FACTS_MAX]; /* the parameters given, by role */
};

/* `job` is the whole request, which may be `json` itself; its `device` is the default. The spec
 * points into `survey`, and needs spec_release() even after a failure. */
bool spec_read(struct spec *spec, const cJSON *json, const cJSON *job, const struct survey *survey,
               struct error *error);
void spec_release(struct spec *spec);
