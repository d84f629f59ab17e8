#include "tests/support/made_up.h"

#include "core/json/fields.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct survey *made_up_survey(size_t gpu_count) {
    struct survey *survey = scratch_keep(calloc(1, sizeof *survey));
    survey->host = (struct host){.threads = 16, .cache_bytes = 0x1p25, .memory_bytes = 0x1p37};
    survey->budgets = (struct budgets){.host_bytes = 0x1p36, .pinned_bytes = 0x1p35};
    survey->gpus.count = gpu_count;
    for (size_t i = 0; i < gpu_count; i++) {
        struct gpu *gpu = &survey->gpus.items[i];
        *gpu = (struct gpu){.index = (int)i,
                            .capability = 90,
                            .memory_bytes = 80 * 0x1p30,
                            .cache_bytes = 50 * 0x1p20,
                            .concurrent_managed = true};
        snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%x", 0x1111 * (10 + (unsigned)i));
    }
    if (gpu_count == 0)
        error_set(&survey->gpus.trouble, ERROR_NO_GPU, "this machine has no NVIDIA GPU");
    return survey;
}

const struct variant *variant_named(const char *workload, const char *name) {
    const struct variant *variant;
    for (size_t w = 0; catalog_workload(w); w++)
        for (size_t v = 0; (variant = catalog_variant(catalog_workload(w), v)); v++)
            if (strcmp(variant->workload->name, workload) == 0 && strcmp(variant->name, name) == 0)
                return variant;
    ck_abort_msg("%s has no variant %s", workload, name);
    abort();
}

const struct plan *plan_try(const char *request, const struct survey *survey, struct error *error) {
    cJSON *json = plan_read_request(request, strlen(request), error);
    struct plan *plan = json ? plan_create(scratch_keep(json), survey, error) : NULL;
    return plan && plan_admit(scratch_keep(plan), survey, error) ? plan : NULL;
}

const struct plan *plan_of(const char *request, const struct survey *survey) {
    struct error error = {0};
    const struct plan *plan = plan_try(request, survey, &error);
    ck_assert_msg(plan, "%.300s was refused: %s", request, error.message);
    return plan;
}

struct error refusal_of(const char *request, const struct survey *survey) {
    struct error error = {0};
    ck_assert_msg(!plan_try(request, survey, &error), "%.300s was admitted", request);
    return error;
}

bool item_is(const struct plan_item *item, const char *variant) {
    return strcmp(item->problem.variant->name, variant) == 0;
}

static cJSON *params_of(const struct problem *problem, enum param_role last) {
    struct facts facts;
    problem_facts(problem, last, &facts);
    cJSON *params = cJSON_CreateObject();
    for (const struct fact *fact = facts.items; fact < facts.items + facts.count; fact++)
        if (fact->type == FACT_NUMBER)
            field_add_number(params, fact->name, fact->number);
        else
            field_add_text(params, fact->name, fact->text);
    return params;
}

static double series_of(const struct plan_item *item) {
    cJSON *key = params_of(&item->problem, ROLE_SETTING);
    field_add_number(key, item->device, (double)catalog_variant_id(item->problem.variant));
    char *text = cJSON_PrintUnformatted(key);
    uint64_t hash = 0;
    for (const char *next = text; *next; next++)
        hash = (hash ^ (unsigned char)*next) * 0x100000001b3;
    free(text);
    cJSON_Delete(key);
    return (double)(hash % 0xffffffffffc5);
}

static void add_times(cJSON *result, const struct problem *problem, const struct fate *fate) {
    field_add_text(result, "timing", problem->variant->site == SITE_GPU ? "graph" : "host");
    cJSON *seconds = cJSON_AddObjectToObject(result, "seconds");
    field_add_number(seconds, "median", fate->seconds);
    double ci95[] = {fate->seconds / (1 + fate->spread), fate->seconds * (1 + fate->spread)};
    cJSON_AddItemToObject(seconds, "ci95", cJSON_CreateDoubleArray(ci95, 2));
    const struct workload *workload = problem->variant->workload;
    if (workload->computes) {
        cJSON *phases = cJSON_AddObjectToObject(result, "phases");
        field_add_number(phases, "end_to_end",
                         fate->copies + (double)problem->repeat * fate->seconds);
    }
    struct layout layout = workload->layout(problem);
    field_add_number(result, "gflops", layout.flops > 0 ? layout.flops / fate->seconds / 1e9 : NAN);
    field_add_number(result, "gbps", layout.bytes > 0 ? layout.bytes / fate->seconds / 1e9 : NAN);
}

static void fill_result(cJSON *result, const struct plan_item *item, const struct fate *fate) {
    field_add_number(result, "series", series_of(item));
    field_add_number(result, "round", item->round);
    field_add_text(result, "baseline", item->baseline);
    field_add_text(result, "workload", item->problem.variant->workload->name);
    field_add_text(result, "variant", item->problem.variant->name);
    field_add_text(result, "device", item->device);
    cJSON_AddItemToObject(result, "params", params_of(&item->problem, ROLE_CONTROL));
    field_add_text(result, "status", fate->status ? fate->status : "ok");
    field_add_text(result, "code", fate->code);
    field_add_text(result, "reason", fate->code ? format("because of %s", fate->code) : NULL);
    cJSON *flags = cJSON_AddArrayToObject(result, "flags");
    if (fate->flag)
        field_append_once(flags, fate->flag);
    cJSON *environment = cJSON_AddObjectToObject(result, "environment");
    field_add_text(environment, "driver", fate->driver ? fate->driver : "580");
    field_add_number(environment, "cpu_threads", 16);
    if (!fate->status)
        add_times(result, &item->problem, fate);
}

cJSON *made_up_results(const char *request, struct fate (*decide)(const struct plan_item *item)) {
    const struct plan *plan = plan_of(request, made_up_survey(2));
    cJSON *results = scratch_keep(cJSON_CreateArray());
    for (size_t i = 0; i < plan->count; i++) {
        struct fate fate = decide(&plan->items[i]);
        cJSON *result = field_append(results, cJSON_CreateObject());
        field_add_number(result, "id", (double)i + 1);
        fill_result(result, &plan->items[i], &fate);
    }
    return results;
}
