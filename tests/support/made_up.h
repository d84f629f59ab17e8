/* A machine and results that are made up, so that the right answers are known. */
#pragma once

#include "core/plan/plan.h"

/* A request for one gemm spec: GEMM("n": 8). */
#define GEMM(...) "{\"workload\": \"gemm\", " #__VA_ARGS__ "}"

/* 16 threads, 128 GiB, every library, and this many 80 GiB GPUs: GPU-aaaa, GPU-bbbb ... */
struct survey *made_up_survey(size_t gpu_count);

const struct variant *variant_named(const char *workload, const char *name);

/* NULL, with the error, if the request is not read, planned and admitted. */
const struct plan *plan_try(const char *request, const struct survey *survey, struct error *error);

/* These fail the test unless the request is admitted, or refused. */
const struct plan *plan_of(const char *request, const struct survey *survey);
struct error refusal_of(const char *request, const struct survey *survey);

/* How one result turns out. Its end-to-end time is `copies` plus `repeat` runs. */
struct fate {
    double seconds, copies;
    const char *status, *code, *flag, *driver; /* NULL: ok, none, none, 580 */
    double spread;                             /* of its samples' interval, as a share either way */
};

/* The results of a request on a machine with two GPUs, as the API shows them. A series has the same
 * id in every job. */
cJSON *made_up_results(const char *request, struct fate (*decide)(const struct plan_item *item));

bool item_is(const struct plan_item *item, const char *variant);
