#include "core/catalog.h"

#include "core/json/fields.h"
#include "core/plan/plan.h"
#include "core/plan/suites.h"

#include <math.h>
#include <stdio.h>

static const char *const type_names[] = {
    [PARAM_COUNT] = "count",   [PARAM_BYTES] = "bytes", [PARAM_SECONDS] = "seconds",
    [PARAM_CHOICE] = "choice", [PARAM_SHAPE] = "shape",
};

static const char *const role_names[] = {
    [ROLE_SIZE] = "size",
    [ROLE_PROBLEM] = "problem",
    [ROLE_SETTING] = "setting",
    [ROLE_CONTROL] = "control",
};

static const char *const site_names[] = {
    [SITE_HOST] = "host", [SITE_PYTHON] = "python", [SITE_GPU] = "gpu"};

const char *catalog_rate_name(enum rate_kind rate) {
    static const char *const names[] = {
        [RATE_FLOPS] = "flops", [RATE_BYTES] = "bytes", [RATE_TIME] = "time"};
    return names[rate];
}

const char *catalog_type_name(enum param_type type) {
    return type_names[type];
}

static void add_choices(cJSON *json, const struct param *param) {
    cJSON *names = cJSON_AddArrayToObject(json, "choices");
    const char *preset = NULL;
    for (const struct choice *choice = param->choices; choice->name; choice++) {
        field_append(names, cJSON_CreateString(choice->name));
        if ((double)choice->value == param->preset)
            preset = choice->name;
    }
    field_add_text(json, "default", preset);
}

static void add_param(cJSON *params, const struct workload *workload, const struct param *param) {
    cJSON *json = field_append(params, cJSON_CreateObject());
    field_add_text(json, "name", param->name);
    field_add_text(json, "help", param->help);
    field_add_text(json, "type", type_names[param->type]);
    field_add_text(json, "role", role_names[param->role]);
    bool is_choice = param->type == PARAM_CHOICE;
    field_add_number(json, "min", is_choice ? NAN : param->min);
    field_add_number(json, "max", is_choice ? NAN : param->max);
    if (is_choice) {
        add_choices(json, param);
    } else {
        cJSON_AddNullToObject(json, "choices");
        field_add_number(json, "default", param->preset >= param->min ? param->preset : NAN);
    }
    cJSON *variants = cJSON_AddArrayToObject(json, "variants");
    const struct variant *variant;
    for (size_t i = 0; (variant = catalog_variant(workload, i)); i++)
        if (param_applies(param, variant))
            field_append(variants, cJSON_CreateString(variant->name));
}

static bool is_on_gpu(const struct variant *variant) {
    return variant->site == SITE_GPU;
}

/* To clients `device` is one more parameter, though it is no part of a problem. */
static void add_device_param(cJSON *params, const struct workload *workload,
                             const struct gpu_list *gpus) {
    char indices[GPUS_MAX][12];
    struct choice choices[GPUS_MAX + 2] = {{0}};
    for (size_t i = 0; i < gpus->count; i++) {
        snprintf(indices[i], sizeof indices[i], "%d", gpus->items[i].index);
        choices[i] = (struct choice){.name = indices[i], .value = (int64_t)i};
    }
    choices[gpus->count] = (struct choice){.name = "all", .value = -1};
    const struct param device = {.name = "device",
                                 .help = "A GPU's index or UUID, or all",
                                 .type = PARAM_CHOICE,
                                 .role = ROLE_SETTING,
                                 .choices = choices,
                                 .applies = is_on_gpu};
    add_param(params, workload, &device);
    cJSON *json = cJSON_GetArrayItem(params, cJSON_GetArraySize(params) - 1);
    cJSON_ReplaceItemInObjectCaseSensitive(json, "type", cJSON_CreateString("device"));
}

static void add_variant(cJSON *variants, const struct variant *variant,
                        const struct survey *survey) {
    cJSON *json = field_append(variants, cJSON_CreateObject());
    field_add_text(json, "name", variant->name);
    field_add_text(json, "help", variant->help);
    field_add_text(json, "site", site_names[variant->site]);
    cJSON_AddBoolToObject(json, "tuned", variant->tuned);
    cJSON_AddBoolToObject(json, "library", variant->library);
    cJSON_AddBoolToObject(json, "only_when_named", variant->only_when_named);
    struct error error;
    bool available = survey_offers(survey, variant, &error);
    cJSON_AddBoolToObject(json, "available", available);
    field_add_text(json, "code", available ? NULL : error_code_name(error.code));
    field_add_text(json, "reason", available ? NULL : error.message);
}

static void add_workload(cJSON *workloads, const struct workload *workload,
                         const struct survey *survey) {
    cJSON *json = field_append(workloads, cJSON_CreateObject());
    field_add_text(json, "name", workload->name);
    field_add_text(json, "help", workload->help);
    field_add_text(json, "rate", catalog_rate_name(workload->rate));
    cJSON_AddBoolToObject(json, "computes", workload->computes);
    cJSON *params = cJSON_AddArrayToObject(json, "params");
    for (size_t i = 0; catalog_param(workload, i); i++)
        add_param(params, workload, catalog_param(workload, i));
    add_device_param(params, workload, &survey->gpus);
    cJSON *variants = cJSON_AddArrayToObject(json, "variants");
    for (size_t i = 0; catalog_variant(workload, i); i++)
        add_variant(variants, catalog_variant(workload, i), survey);
}

static void add_suite(cJSON *suites, size_t index) {
    cJSON *json = field_append(suites, cJSON_CreateObject()), *job = suite_load(index);
    field_add_text(json, "name", suite_name(index));
    field_add_copy(json, "description", field(job, "note"));
    field_add_copy(json, "steps", field(job, "steps"));
    cJSON_Delete(job);
}

static void add_limits(cJSON *catalog) {
    cJSON *limits = cJSON_AddObjectToObject(catalog, "limits");
    field_add_number(limits, "results_per_job", PLAN_RESULTS_MAX);
    field_add_number(limits, "steps", PLAN_STEPS_MAX);
    field_add_number(limits, "rounds", PLAN_ROUNDS_MAX);
    field_add_number(limits, "note_bytes", PLAN_NOTE_BYTES_MAX);
    field_add_number(limits, "nesting", PLAN_NESTING_MAX);
}

cJSON *catalog_to_json(const struct survey *survey) {
    cJSON *catalog = cJSON_CreateObject();
    cJSON *workloads = cJSON_AddArrayToObject(catalog, "workloads");
    for (size_t i = 0; catalog_workload(i); i++)
        add_workload(workloads, catalog_workload(i), survey);
    cJSON *suites = cJSON_AddArrayToObject(catalog, "suites");
    for (size_t i = 0; suite_name(i); i++)
        add_suite(suites, i);
    add_limits(catalog);
    return catalog;
}
