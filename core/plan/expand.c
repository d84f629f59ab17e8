/* Items are ordered by the parameters that all of a spec's variants take, sizes first; then by
 * variant; then by the parameters that only some take; then by GPU. */
#include "core/plan/expand.h"

#include <stdio.h>
#include <stdlib.h>

/* Variants that do not support a problem are left out, so the number of results is known only
 * after looking at every candidate. This bounds that work. */
static const double candidates_max = 10.0 * PLAN_RESULTS_MAX;

/* Some of a spec's axes, and every combination of their values. */
struct grid {
    size_t axis_count;
    const struct axis *axes[FACTS_MAX];
    double size;
};

static bool is_shared(const struct spec *spec, const struct axis *axis) {
    for (size_t i = 0; i < spec->variant_count; i++)
        if (!param_applies(axis->param, spec->variants[i]))
            return false;
    return true;
}

/* The axes that only `variant` and some others take, or (NULL) those that all take. */
static struct grid grid_of(const struct spec *spec, const struct variant *variant) {
    struct grid grid = {.size = 1};
    for (size_t i = 0; i < spec->axis_count; i++) {
        const struct axis *axis = &spec->axes[i];
        bool shared = is_shared(spec, axis);
        if (variant ? !shared && param_applies(axis->param, variant) : shared) {
            grid.axes[grid.axis_count++] = axis;
            grid.size *= (double)axis->count;
        }
    }
    return grid;
}

static void grid_store(const struct grid *grid, size_t index, struct problem *problem) {
    for (size_t i = grid->axis_count; i-- > 0;) {
        const struct axis *axis = grid->axes[i];
        value_store(axis->param, &axis->values[index % axis->count], problem);
        index /= axis->count;
    }
}

static size_t device_count(const struct spec *spec, const struct variant *variant) {
    return variant->site == SITE_GPU ? spec->gpu_count : 1;
}

static bool refuse_too_many(const char *about, double count, struct error *error) {
    return error_set(error, ERROR_INVALID,
                     "the job would have %s%.15g results, and the limit is %d; shorten its lists, "
                     "lower rounds, or split it into several jobs",
                     about, count, PLAN_RESULTS_MAX);
}

static bool append(struct expansion *expansion, const struct plan_item *item, struct error *error) {
    struct plan *plan = expansion->plan;
    if (plan->count == PLAN_RESULTS_MAX)
        return refuse_too_many("up to ", expansion->candidates * plan->rounds, error);
    if (plan->count == expansion->capacity) {
        size_t capacity = 2 * expansion->capacity + 16;
        struct plan_item *items = reallocarray(plan->items, capacity, sizeof *items);
        if (!items)
            return error_set(error, ERROR_SYSTEM, "out of memory planning the job");
        plan->items = items;
        expansion->capacity = capacity;
    }
    plan->items[plan->count++] = *item;
    return true;
}

static bool append_for_devices(struct expansion *expansion, const struct spec *spec,
                               const struct problem *problem, struct error *error) {
    struct plan *plan = expansion->plan;
    struct plan_item item = {.problem = *problem,
                             .device = "cpu",
                             .round = 1,
                             .step = plan->steps,
                             .combination = expansion->combinations,
                             .named = spec->names_variants,
                             .baseline = spec->baseline ? spec->baseline->name : NULL};
    if (problem->variant->site != SITE_GPU)
        return append(expansion, &item, error);
    if (plan->missing_gpu.code == ERROR_NONE)
        plan->missing_gpu = spec->missing_gpu;
    for (size_t i = 0; i < spec->gpu_count; i++) {
        snprintf(item.device, sizeof item.device, "%s", spec->gpus[i] ? spec->gpus[i]->uuid : "");
        if (!append(expansion, &item, error))
            return false;
    }
    return true;
}

/* Leaves in `error` why a problem was last left out. */
static bool append_variant(struct expansion *expansion, const struct spec *spec,
                           const struct problem *shared, struct error *error) {
    struct grid own = grid_of(spec, shared->variant);
    for (size_t i = 0; i < (size_t)own.size; i++) {
        struct problem problem = *shared;
        grid_store(&own, i, &problem);
        if (!problem_resolve(&problem, expansion->survey->host.threads, error))
            return false;
        if ((spec->names_variants || problem_supported(&problem, error)) &&
            !append_for_devices(expansion, spec, &problem, error))
            return false;
    }
    return true;
}

bool expand_spec(struct expansion *expansion, const struct spec *spec, struct error *error) {
    struct grid shared = grid_of(spec, NULL);
    for (size_t i = 0; i < spec->variant_count; i++)
        expansion->candidates += shared.size * grid_of(spec, spec->variants[i]).size *
                                 (double)device_count(spec, spec->variants[i]);
    if (expansion->candidates > candidates_max)
        return refuse_too_many("up to ", expansion->candidates * expansion->plan->rounds, error);

    for (size_t index = 0; index < (size_t)shared.size; index++, expansion->combinations++) {
        size_t count_before = expansion->plan->count;
        for (size_t i = 0; i < spec->variant_count; i++) {
            struct problem problem = problem_preset(spec->variants[i]);
            grid_store(&shared, index, &problem);
            if (!append_variant(expansion, spec, &problem, error))
                return false;
        }
        if (expansion->plan->count == count_before)
            return error_set(error, ERROR_INVALID, "no variant of %s can run this: %s",
                             spec->workload->name, error->message);
    }
    return true;
}

bool expand_rounds(struct expansion *expansion, struct error *error) {
    struct plan *plan = expansion->plan;
    size_t per_round = plan->count, total = per_round * (size_t)plan->rounds;
    if (total > PLAN_RESULTS_MAX)
        return refuse_too_many("", (double)total, error);
    while (plan->count < total) {
        struct plan_item item = plan->items[plan->count - per_round];
        item.round++;
        item.combination += expansion->combinations;
        if (!append(expansion, &item, error))
            return false;
    }
    return true;
}
