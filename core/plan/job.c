/* The job as a whole: its options, and its one spec, its steps or its suite. */
#include "core/plan/plan.h"

#include "core/plan/expand.h"
#include "core/plan/keys.h"
#include "core/plan/suites.h"

#include <stdlib.h>
#include <string.h>

bool plan_read_note(const cJSON *json, const char **note, struct error *error) {
    *note = cJSON_GetStringValue(json);
    if (json && !*note)
        return error_set(error, ERROR_INVALID, "note must be text, not %s", value_quote(json).text);
    if (*note && strlen(*note) > PLAN_NOTE_BYTES_MAX)
        return error_set(error, ERROR_INVALID, "note has %zu bytes, and the limit is %d",
                         strlen(*note), PLAN_NOTE_BYTES_MAX);
    return true;
}

static bool read_options(struct plan *plan, const cJSON *request, struct error *error) {
    static const struct param rounds_param = {.name = "rounds", .min = 1, .max = PLAN_ROUNDS_MAX};
    const cJSON *rounds = value_single(keys_get(request, "rounds"));
    const cJSON *allow_busy = value_single(keys_get(request, "allow_busy"));
    union param_value count = {.whole = 1};
    if (rounds && !value_read(&rounds_param, rounds, &count, error))
        return false;
    plan->rounds = (int)count.whole;
    if (allow_busy && !value_read_boolean("allow_busy", allow_busy, &plan->allow_busy, error))
        return false;
    return plan_read_note(value_single(keys_get(request, "note")), &plan->note, error);
}

static bool add_spec(struct expansion *expansion, const cJSON *json, const cJSON *request,
                     struct error *error) {
    struct spec spec;
    expansion->plan->steps++;
    bool added = spec_read(&spec, json, request, expansion->survey, error) &&
                 expand_spec(expansion, &spec, error);
    spec_release(&spec);
    return added;
}

static bool add_steps(struct expansion *expansion, const cJSON *steps, const cJSON *request,
                      struct error *error) {
    int count = cJSON_IsArray(steps) ? cJSON_GetArraySize(steps) : 1;
    if (count < 1 || count > PLAN_STEPS_MAX)
        return error_set(error, ERROR_INVALID, "steps must list 1 to %d specs, not %d",
                         PLAN_STEPS_MAX, count);
    for (const cJSON *step = value_first(steps); step; step = value_next(steps, step))
        if (!add_spec(expansion, step, request, error))
            return error_set(error, error->code, "step %d: %s", expansion->plan->steps,
                             error->message);
    return true;
}

static bool add_suite(struct expansion *expansion, const cJSON *name, const cJSON *request,
                      struct error *error) {
    size_t index;
    if (!suite_find(value_single(name), &index, error))
        return false;
    expansion->plan->suite = suite_name(index);
    cJSON *suite = suite_load(index);
    const cJSON *defaults = keys_get(request, "device") ? request : suite;
    bool added = suite ? add_steps(expansion, keys_get(suite, "steps"), defaults, error)
                       : error_set(error, ERROR_SYSTEM, "out of memory reading the suite");
    cJSON_Delete(suite);
    return added;
}

static bool add_work(struct expansion *expansion, const cJSON *request, struct error *error) {
    const cJSON *suite = keys_get(request, "suite"), *steps = keys_get(request, "steps");
    if (!suite && !steps)
        return add_spec(expansion, request, request, error);
    if ((suite && steps) || keys_get(request, "workload"))
        return error_set(error, ERROR_INVALID, "give only one of workload, suite and steps");
    if (!keys_check(request, KEYS_JOB, NULL, error))
        return false;
    return suite ? add_suite(expansion, suite, request, error)
                 : add_steps(expansion, steps, request, error);
}

/* The variants that a plan runs. The names have no repeats, and end with NULL. */
struct roster {
    const struct variant *by_id[VARIANTS_MAX];
    const char *names[VARIANTS_MAX + 1];
};

static void roster_add(struct roster *roster, const struct variant *variant) {
    roster->by_id[catalog_variant_id(variant)] = variant;
    const char **name = roster->names;
    while (*name && strcmp(*name, variant->name) != 0)
        name++;
    *name = variant->name;
}

static const char *roster_name(const void *roster, size_t index) {
    return ((const struct roster *)roster)->names[index];
}

static bool roster_has(const struct roster *roster, const struct workload *workload,
                       const char *name) {
    for (size_t id = 0; id < VARIANTS_MAX; id++) {
        const struct variant *variant = roster->by_id[id];
        if (variant && variant->workload == workload && strcmp(variant->name, name) == 0)
            return true;
    }
    return false;
}

/* A job's baseline serves each workload that runs a variant of that name, where a step has none. */
static bool set_baselines(struct plan *plan, const cJSON *json, struct error *error) {
    struct roster roster = {0};
    for (size_t i = 0; i < plan->count; i++)
        roster_add(&roster, plan->items[i].problem.variant);
    size_t index = 0;
    bool known = json && value_read_name("baseline", json, roster_name, &roster, &index, error);
    for (size_t i = 0; i < plan->count; i++) {
        struct plan_item *item = &plan->items[i];
        const struct workload *workload = item->problem.variant->workload;
        if (item->baseline && !roster_has(&roster, workload, item->baseline))
            return error_set(error, ERROR_INVALID,
                             "baseline %s is not among the variants of %s that the job runs; add "
                             "it to variant",
                             item->baseline, workload->name);
        if (!item->baseline && known && roster_has(&roster, workload, roster.names[index]))
            item->baseline = roster.names[index];
    }
    return known || !json;
}

struct plan *plan_create(const cJSON *request, const struct survey *survey, struct error *error) {
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan) {
        error_set(error, ERROR_SYSTEM, "out of memory planning the job");
        return NULL;
    }
    struct expansion expansion = {.plan = plan, .survey = survey};
    struct error cause = {0};
    if (read_options(plan, request, &cause) && add_work(&expansion, request, &cause) &&
        set_baselines(plan, value_single(keys_get(request, "baseline")), &cause) &&
        expand_rounds(&expansion, &cause))
        return plan;
    *error = cause;
    plan_destroy(plan);
    return NULL;
}

void plan_destroy(struct plan *plan) {
    if (plan)
        free(plan->items);
    free(plan);
}
