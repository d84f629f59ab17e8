/* What must hold of the job parser for any body at all. */
#pragma once

#include "core/plan/plan.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static inline const char *fault_in_refusal(const struct error *error) {
    if (error->code == ERROR_NONE || error->code == ERROR_SYSTEM || !error->message[0])
        return "a refusal has no cause";
    static bool has_locale;
    has_locale = has_locale || setlocale(LC_CTYPE, "C.UTF-8");
    return mbstowcs(NULL, error->message, 0) == (size_t)-1 ? "a refusal is not UTF-8" : NULL;
}

static inline const char *fault_in_problem(const struct problem *problem) {
    const struct param *param;
    for (size_t i = 0; (param = catalog_param(problem->variant->workload, i)); i++) {
        int64_t value;
        memcpy(&value, (const char *)problem + param->offset, sizeof value);
        bool is_whole = param->type == PARAM_COUNT || param->type == PARAM_BYTES;
        if (is_whole && (double)value != param->preset &&
            ((double)value < param->min || (double)value > param->max))
            return "a value is out of range";
    }
    return NULL;
}

static inline const char *fault_in_plan(const struct plan *plan, const struct survey *survey) {
    if (plan->count < 1 || plan->count > PLAN_RESULTS_MAX || plan->count % plan->rounds != 0)
        return "a plan has an impossible size";
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < plan->count / plan->rounds; i++) {
        const struct plan_item *item = &plan->items[i];
        if ((strcmp(item->device, "cpu") == 0) == (item->problem.variant->site == SITE_GPU))
            return "an item is on the wrong kind of device";
        fault = fault_in_problem(&item->problem);
    }
    struct error error = {0};
    return fault || plan_admit(plan, survey, &error) ? fault : fault_in_refusal(&error);
}

/* The worker plans the stored text again, perhaps after the GPUs have gone. */
static inline const char *fault_in_replanning(const cJSON *request, const struct survey *survey) {
    struct error error;
    char *stored = cJSON_PrintUnformatted(request);
    cJSON *again = plan_read_request(stored, strlen(stored), &error);
    struct plan *plan = again ? plan_create(again, survey, &error) : NULL;
    const char *fault = plan ? NULL : "a stored request does not plan again";
    plan_destroy(plan);
    cJSON_Delete(again);
    free(stored);
    return fault;
}

/* NULL if all is well. */
static inline const char *broken_plan_invariant(const char *body, size_t size_bytes) {
    static const struct survey bare = {.host.threads = 16};
    static const struct survey equipped = {
        .host.threads = 16,
        .budgets = {.host_bytes = 0x1p36, .pinned_bytes = 0x1p35},
        .gpus = {.count = 2,
                 .items = {{.uuid = "GPU-aaaa", .index = 0, .memory_bytes = 0x1p36},
                           {.uuid = "GPU-bbbb", .index = 1, .memory_bytes = 0x1p32}}}};
    struct error error = {0};
    cJSON *request = plan_read_request(body, size_bytes, &error);
    struct plan *plan = request ? plan_create(request, &equipped, &error) : NULL;
    const char *fault = plan ? fault_in_plan(plan, &equipped) : fault_in_refusal(&error);
    if (plan && !fault)
        fault = fault_in_replanning(request, &bare);
    plan_destroy(plan);
    cJSON_Delete(request);
    return fault;
}
