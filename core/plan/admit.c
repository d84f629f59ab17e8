#include "core/plan/plan.h"

#include <string.h>

static const struct gpu *gpu_of(const struct plan_item *item, const struct survey *survey) {
    for (size_t i = 0; i < survey->gpus.count; i++)
        if (strcmp(survey->gpus.items[i].uuid, item->device) == 0)
            return &survey->gpus.items[i];
    return NULL;
}

static bool can_run(const struct plan_item *item, const struct survey *survey,
                    struct error *error) {
    const struct variant *variant = item->problem.variant;
    if (problem_supported(&item->problem, error) && survey_offers(survey, variant, error))
        return true;
    return error_set(error, error->code, "%s cannot run: %s", variant->name, error->message);
}

static bool fits(const struct plan_item *item, const struct survey *survey, struct error *error) {
    return survey_fits(survey, &item->problem, gpu_of(item, survey), error);
}

/* A variant that nobody asked for by name may be too large, as long as another one fits. */
static bool admit_sizes(const struct plan_item *items, size_t count, const struct survey *survey,
                        struct error *error) {
    bool some_fit = false, all_fit = true;
    for (size_t i = 0; i < count; i++) {
        struct error cause;
        if (!can_run(&items[i], survey, &cause))
            continue;
        if (fits(&items[i], survey, &cause)) {
            some_fit = true;
        } else {
            /* The last is the most telling, since GPU variants follow the others. */
            *error = cause;
            all_fit = false;
        }
    }
    return all_fit || (some_fit && !items->named);
}

/* Fails with the first item's cause. */
static bool some_can_run(const struct plan_item *items, size_t count, const struct survey *survey,
                         struct error *error) {
    for (size_t i = count; i-- > 0;)
        if (can_run(&items[i], survey, error) && fits(&items[i], survey, error))
            return true;
    return false;
}

static bool admit_step(const struct plan_item *items, size_t count, const struct survey *survey,
                       struct error *error) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].combination == items[start].combination)
            end++;
        if (!admit_sizes(items + start, end - start, survey, error))
            return false;
    }
    return some_can_run(items, count, survey, error);
}

static bool admit_steps(const struct plan *plan, size_t count, const struct survey *survey,
                        struct error *error) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        int step = plan->items[start].step;
        while (end < count && plan->items[end].step == step)
            end++;
        if (admit_step(plan->items + start, end - start, survey, error))
            continue;
        if (plan->steps > 1)
            error_set(error, error->code, "step %d: %s", step, error->message);
        return false;
    }
    return true;
}

static bool admit_suite(const struct plan *plan, size_t count, const struct survey *survey,
                        struct error *error) {
    return some_can_run(plan->items, count, survey, error) ||
           error_set(error, error->code, "nothing in suite %s can run here; %s", plan->suite,
                     error->message);
}

bool plan_admit(const struct plan *plan, const struct survey *survey, struct error *error) {
    size_t per_round = plan->count / (size_t)plan->rounds;
    struct error cause = plan->missing_gpu;
    if (cause.code == ERROR_NONE &&
        (plan->suite ? admit_suite : admit_steps)(plan, per_round, survey, &cause))
        return true;
    *error = cause;
    return false;
}
