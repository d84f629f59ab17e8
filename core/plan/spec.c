#include "core/plan/spec.h"

#include "common/suggest.h"
#include "core/plan/keys.h"
#include "core/plan/suites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool check_not_empty(const char *key, const cJSON *values, struct error *error) {
    return value_first(values) ||
           error_set(error, ERROR_INVALID, "%s is an empty list; give a value or leave it out",
                     key);
}

static const char *workload_name(const void *unused, size_t index) {
    (void)unused;
    return catalog_workload(index) ? catalog_workload(index)->name : NULL;
}

static bool refuse_no_workload(const cJSON *json, bool is_job, struct error *error) {
    struct suggestion workloads = {.typed = ""};
    for (size_t i = 0; catalog_workload(i); i++)
        suggest_consider(&workloads, catalog_workload(i)->name);
    for (const cJSON *member = json->child; member; member = member->next)
        if (!keys_canonical(member->string)) {
            struct suggestion nearest = {.typed = member->string};
            suggest_consider(&nearest, "workload");
            suggest_consider(&nearest, "suite");
            suggest_consider(&nearest, "steps");
            if (nearest.nearest)
                return error_set(error, ERROR_INVALID, "unknown key %s; did you mean %s?",
                                 value_quote_text(member->string).text, nearest.nearest);
        }
    return error_set(error, ERROR_INVALID, "workload is missing: name one of %s%s", workloads.names,
                     is_job ? ", or give suite or steps" : "");
}

static bool read_workload(struct spec *spec, const cJSON *json, bool is_job, struct error *error) {
    const cJSON *name = value_single(keys_get(json, "workload"));
    if (!name)
        return refuse_no_workload(json, is_job, error);
    size_t index;
    if (value_read_name("workload", name, workload_name, NULL, &index, error)) {
        spec->workload = catalog_workload(index);
        return true;
    }
    struct error ignored;
    if (suite_find(name, &index, &ignored))
        error_set(error, ERROR_INVALID, "%s is a suite, not a workload: send {\"suite\": \"%s\"}",
                  suite_name(index), suite_name(index));
    else if (cJSON_IsArray(name))
        error_set(error, ERROR_INVALID, "%s. Use steps to run several", error->message);
    return false;
}

static const char *variant_name(const void *workload, size_t index) {
    const struct variant *variant = catalog_variant(workload, index);
    return variant ? variant->name : NULL;
}

static const struct variant *read_variant(const struct spec *spec, const char *key,
                                          const cJSON *json, struct error *error) {
    size_t index;
    return value_read_name(key, json, variant_name, spec->workload, &index, error)
               ? catalog_variant(spec->workload, index)
               : NULL;
}

static void add_variant(struct spec *spec, const struct variant *variant) {
    for (size_t i = 0; i < spec->variant_count; i++)
        if (spec->variants[i] == variant)
            return;
    spec->variants[spec->variant_count++] = variant;
}

static bool read_variants(struct spec *spec, const cJSON *names, struct error *error) {
    const struct variant *variant;
    spec->names_variants = names != NULL;
    for (size_t i = 0; !names && (variant = catalog_variant(spec->workload, i)); i++)
        if (!variant->only_when_named)
            add_variant(spec, variant);
    for (const cJSON *name = value_first(names); name; name = value_next(names, name)) {
        variant = read_variant(spec, "variant", name, error);
        if (!variant)
            return false;
        add_variant(spec, variant);
    }
    return !names || check_not_empty("variant", names, error);
}

static bool read_baseline(struct spec *spec, const cJSON *name, struct error *error) {
    if (name)
        spec->baseline = read_variant(spec, "baseline", value_single(name), error);
    return !name || spec->baseline;
}

static void add_gpu(struct spec *spec, const struct gpu *gpu) {
    for (size_t i = 0; i < spec->gpu_count; i++)
        if (spec->gpus[i] == gpu)
            return;
    spec->gpus[spec->gpu_count++] = gpu;
}

static void add_missing_gpu(struct spec *spec, const cJSON *device, const struct gpu_list *gpus) {
    struct error *error = &spec->missing_gpu;
    add_gpu(spec, NULL);
    if (error->code != ERROR_NONE)
        return;
    error_set(error, ERROR_INVALID, "device %s is not here: %s", value_quote(device).text,
              gpus->count ? "the GPUs are" : gpus->trouble.message);
    for (size_t i = 0; i < gpus->count; i++)
        error_set(error, ERROR_INVALID, "%s%s %d (%s)", error->message, i ? "," : "",
                  gpus->items[i].index, gpus->items[i].uuid);
}

static bool is_uuid(const char *text) {
    text = suggest_skip_space(text);
    return strncasecmp(text, "GPU-", 4) == 0 || strncasecmp(text, "MIG-", 4) == 0;
}

static bool read_device(struct spec *spec, const cJSON *device, const struct gpu_list *gpus,
                        struct error *error) {
    static const struct param index_param = {.name = "device", .max = INT32_MAX};
    const char *typed = cJSON_IsString(device) ? device->valuestring : "";
    bool all = suggest_same_name(typed, "all"), by_uuid = is_uuid(typed), found = all;
    union param_value index = {.whole = -1};
    if (!all && !by_uuid && !value_read(&index_param, device, &index, error))
        return error_set(error, ERROR_INVALID,
                         "device must be a GPU's index or UUID, or \"all\", not %s (%s)",
                         value_quote(device).text,
                         strchr(typed, ',') ? "give one in each item of a list"
                                            : "variant chooses between CPU and GPU");
    for (size_t i = 0; i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->items[i];
        if (all || (by_uuid ? suggest_same_name(typed, gpu->uuid) : index.whole == gpu->index)) {
            add_gpu(spec, gpu);
            found = true;
        }
    }
    if (all && gpus->lost.code != ERROR_NONE)
        add_gpu(spec, NULL);
    if (!found)
        add_missing_gpu(spec, device, gpus);
    return true;
}

static bool read_devices(struct spec *spec, const cJSON *devices, const struct gpu_list *gpus,
                         struct error *error) {
    static const cJSON first_gpu = {.type = cJSON_Number, .valuedouble = 0};
    if (!devices && gpus->count > 0)
        devices = &first_gpu;
    for (const cJSON *device = value_first(devices); device; device = value_next(devices, device))
        if (!read_device(spec, device, gpus, error))
            return false;
    if (spec->gpu_count == 0)
        add_gpu(spec, NULL);
    return !devices || check_not_empty("device", devices, error);
}

/* As in NumPy, a list of numbers is one shape. */
static bool count_values(const struct param *param, const cJSON *values, size_t *count,
                         struct error *error) {
    size_t numbers = 0;
    for (const cJSON *value = value_first(values); value; value = value_next(values, value)) {
        ++*count;
        numbers += cJSON_IsNumber(value) ? 1 : 0;
    }
    if (param->type != PARAM_SHAPE || numbers == 0)
        return check_not_empty(param->name, values, error);
    if (numbers < *count)
        return error_set(error, ERROR_INVALID,
                         "%s mixes numbers with other values: [512, 512] is one shape, and "
                         "[\"512\", \"512x512\"] is a sweep",
                         param->name);
    *count = 1;
    return true;
}

static bool read_axis(struct axis *axis, const cJSON *values, struct error *error) {
    if (!count_values(axis->param, values, &axis->count, error))
        return false;
    axis->values = calloc(axis->count + 1, sizeof *axis->values);
    if (!axis->values)
        return error_set(error, ERROR_SYSTEM, "out of memory reading %s", axis->param->name);
    const cJSON *value = axis->count == 1 ? value_single(values) : value_first(values);
    for (size_t i = 0; i < axis->count; i++, value = value->next)
        if (!value_read(axis->param, value, &axis->values[i], error))
            return false;
    return true;
}

static bool read_axes(struct spec *spec, const cJSON *json, struct error *error) {
    for (enum param_role role = ROLE_SIZE; role <= ROLE_CONTROL; role++) {
        const struct param *param;
        for (size_t i = 0; (param = catalog_param(spec->workload, i)); i++) {
            const cJSON *values = keys_get(json, param->name);
            if (param->role != role || !values)
                continue;
            struct axis *axis = &spec->axes[spec->axis_count++];
            axis->param = param;
            if (!read_axis(axis, values, error))
                return false;
        }
    }
    return true;
}

bool spec_read(struct spec *spec, const cJSON *json, const cJSON *job, const struct survey *survey,
               struct error *error) {
    *spec = (struct spec){0};
    if (!cJSON_IsObject(json))
        return error_set(error, ERROR_INVALID, "a step must be an object with a workload, not %s",
                         value_quote(json).text);
    bool is_job = json == job;
    const cJSON *devices = keys_get(keys_get(json, "device") ? json : job, "device");
    return read_workload(spec, json, is_job, error) &&
           keys_check(json, is_job ? KEYS_SPEC | KEYS_JOB : KEYS_SPEC, spec->workload, error) &&
           read_variants(spec, keys_get(json, "variant"), error) &&
           read_baseline(spec, keys_get(json, "baseline"), error) &&
           read_devices(spec, devices, &survey->gpus, error) && read_axes(spec, json, error);
}

void spec_release(struct spec *spec) {
    for (size_t i = 0; i < spec->axis_count; i++)
        free(spec->axes[i].values);
    spec->axis_count = 0;
}
