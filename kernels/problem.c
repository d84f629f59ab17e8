#include "kernels/workloads/workloads.h"

#include "kernels/solver.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double MIN_PLAN_SECONDS = 5;

struct problem problem_preset(const struct variant *variant) {
    struct problem problem = {.variant = variant};
    const struct param *param = NULL;
    for (size_t i = 0; (param = catalog_param(variant->workload, i)); i++) {
        void *field = (char *)&problem + param->offset;
        if (param->type == PARAM_SECONDS)
            *(double *)field = param->preset;
        else if (param->type != PARAM_SHAPE)
            *(int64_t *)field = (int64_t)param->preset;
    }
    return problem;
}

bool problem_resolve(struct problem *problem, int threads_available, struct error *error) {
    const struct variant *variant = problem->variant;
    if (problem->plan_seconds == 0)
        problem->plan_seconds = variant->plans ? fmax(problem->max_seconds, MIN_PLAN_SECONDS) : 0;
    problem->tunes_threads = variant->solver && variant->solver->set_threads &&
                             (problem->threads == 0 || variant->limits_threads);
    if (!variant->threaded)
        problem->threads = 1;
    else if (problem->threads == 0)
        problem->threads = threads_available;
    else if (problem->threads > threads_available)
        return error_set(error, ERROR_INVALID,
                         "threads is %" PRId64 ", but the daemon may use 1 to %d here",
                         problem->threads, threads_available);
    return !variant->workload->resolve || variant->workload->resolve(problem, error);
}

int variant_get_first_method(const struct variant *variant) {
    return 1 + 2 * variant->method_revision;
}

int problem_get_method(const struct problem *problem) {
    return variant_get_first_method(problem->variant) +
           (problem->tunes_threads && !problem->variant->limits_threads);
}

bool problem_supported(const struct problem *problem, struct error *error) {
    const struct variant *variant = problem->variant;
    if (variant->site == SITE_GPU && problem->memory == MEMORY_MANAGED &&
        problem->cache == CACHE_COLD)
        return error_set(error, ERROR_UNSUPPORTED,
                         "cache cold needs pinned or pageable memory, not managed");
    return !variant->supports || variant->supports(problem, error);
}

static void add_shape(struct facts *facts, const char *name, const struct shape *shape) {
    char text[SHAPE_MAX_RANK * 24] = "";
    for (int64_t axis = 0; axis < shape->rank; axis++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%" PRId64, axis ? "x" : "",
                 shape->sides[axis]);
    if (shape->rank > 0)
        facts_text(facts, name, "%s", text);
}

static void add_fact(struct facts *facts, const struct param *param, const void *field) {
    if (param->type == PARAM_SHAPE) {
        add_shape(facts, param->name, field);
    } else if (param->type == PARAM_SECONDS) {
        facts_number(facts, param->name, *(const double *)field);
    } else if (param->type == PARAM_CHOICE) {
        for (const struct choice *choice = param->choices; choice->name; choice++)
            if (choice->value == *(const int64_t *)field)
                facts_text(facts, param->name, "%s", choice->name);
    } else if ((double)*(const int64_t *)field >= param->min) {
        facts_number(facts, param->name, (double)*(const int64_t *)field);
    }
}

void problem_facts(const struct problem *problem, enum param_role last, struct facts *facts) {
    facts->count = 0;
    const struct param *param = NULL;
    for (size_t i = 0; (param = catalog_param(problem->variant->workload, i)); i++)
        if (param->role <= last && param_applies(param, problem->variant))
            add_fact(facts, param, (const char *)problem + param->offset);
}

struct problem_text problem_describe(const struct problem *problem) {
    const struct workload *workload = problem->variant->workload;
    struct facts facts = {0};
    for (size_t i = 0; i < workload->param_count; i++)
        add_fact(&facts, &workload->params[i], (const char *)problem + workload->params[i].offset);
    struct problem_text result;
    snprintf(result.text, sizeof result.text, "%s", workload->name);
    for (const struct fact *fact = facts.items; fact < facts.items + facts.count; fact++) {
        size_t used = strlen(result.text), room = sizeof result.text - used;
        if (fact->type == FACT_NUMBER)
            snprintf(result.text + used, room, " %s=%.15g", fact->name, fact->number);
        else
            snprintf(result.text + used, room, " %s=%.64s", fact->name, fact->text);
    }
    return result;
}

enum unit unit_memory(const struct problem *problem) {
    (void)problem;
    return UNIT_MEMORY;
}

int64_t size_share(int64_t size, double share) {
    double part = (double)size * share;
    return part < 1 ? 1 : share < 1 ? (int64_t)part : size;
}
