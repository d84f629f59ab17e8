/* One sweep: a line for each variant, and where each GPU line crosses the CPU. */
#include "core/analysis/findings.h"

#include "core/analysis/crossover.h"
#include "core/analysis/describe.h"
#include "core/catalog.h"
#include "core/json/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct chart {
    const struct model *model;
    const struct sweep *sweep;
    const struct series **points; /* what the lines point into */
    struct line *lines;           /* in the job's order */
    struct crossover *crossovers; /* in the order to tell them */
    size_t line_count, crossover_count;
};

static int line_identity_order(const struct series *a, const struct series *b) {
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->device ? a->device : "", b->device ? b->device : "");
    return order ? order : series_order(a, b, a->table->settings);
}

static int point_order(const void *left, const void *right, void *sweep) {
    const struct series *const *a = left, *const *b = right;
    int order = line_identity_order(*a, *b);
    return order ? order : model_order(sweep_size(sweep, *a), sweep_size(sweep, *b));
}

static int job_order(const void *left, const void *right) {
    const struct line *a = left, *b = right;
    return model_order(a->points[0]->first_result, b->points[0]->first_result);
}

static void draw_lines(struct chart *chart) {
    size_t count = 0;
    for (size_t i = 0; i < chart->sweep->count; i++)
        for (size_t j = 0; j < chart->sweep->groups[i]->count; j++)
            chart->points[count++] = &chart->sweep->groups[i]->series[j];
    qsort_r(chart->points, count, sizeof *chart->points, point_order, (void *)chart->sweep);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || line_identity_order(chart->points[i - 1], chart->points[i]) != 0)
            chart->lines[chart->line_count++].points = &chart->points[i];
        chart->lines[chart->line_count - 1].count++;
    }
    qsort(chart->lines, chart->line_count, sizeof *chart->lines, job_order);
    for (size_t i = 0; i < chart->line_count; i++) {
        const struct series *point = chart->lines[i].points[0];
        if (series_on_gpu(point) && point->device && point->table->workload->computes)
            chart->crossovers[chart->crossover_count++] = crossover_of(&chart->lines[i]);
    }
    qsort(chart->crossovers, chart->crossover_count, sizeof *chart->crossovers, crossover_order);
}

/* Of the sizes compared: the CPU variants that were fastest, and each side's flags. */
static void collect_sides(const struct line *line, cJSON *against, cJSON *cpu_flags,
                          cJSON *gpu_flags) {
    for (size_t i = 0; i < line->count; i++) {
        struct contest contest = contest_of(line->points[i]);
        if (!contest.fair)
            continue;
        field_append_once(against, contest.cpu->name);
        series_collect_flags(contest.cpu, cpu_flags);
        series_collect_flags(contest.gpu, gpu_flags);
    }
}

static void tell_size(struct prose *prose, const struct chart *chart, const struct series *point) {
    const struct param *axis = point->table->params[chart->sweep->axis];
    if (axis->type != PARAM_BYTES)
        prose_add(prose, "%s=", axis->name);
    describe_value(prose, point, chart->sweep->axis);
}

static void tell_outcome(struct prose *prose, const struct chart *chart,
                         const struct outcome *outcome) {
    static const char *const words[] = {
        [OUTCOME_UNKNOWN] = "at sizes unknown",
        [OUTCOME_ALWAYS] = "at every size",
        [OUTCOME_FROM] = "from ",
        [OUTCOME_NEVER] = "at no size in this range",
        [OUTCOME_MIXED] = "at some sizes but not the largest",
    };
    prose_add(prose, "%s", words[outcome->kind]);
    if (outcome->kind == OUTCOME_FROM)
        tell_size(prose, chart, outcome->from);
}

static bool same_outcome(const struct outcome *left, const struct outcome *right) {
    return left->kind == right->kind && (!left->from || left->from->group == right->from->group);
}

static void tell_crossover(struct prose *prose, const struct chart *chart,
                           const struct crossover *crossover, const cJSON *against) {
    describe_variant(prose, chart->model, crossover->last.gpu);
    if (crossover->compared < chart->sweep->count) {
        prose_add(prose, ", compared at only %zu sizes from ", crossover->compared);
        describe_value(prose, crossover->first.gpu, chart->sweep->axis);
        prose_add(prose, " to ");
        describe_value(prose, crossover->last.gpu, chart->sweep->axis);
        prose_add(prose, ",");
    }
    prose_add(prose, " beats %s", cJSON_GetArraySize(against) > 1 ? "the fastest of " : "");
    prose_add_list(prose, against, "and");
    prose_add(prose, " ");
    tell_outcome(prose, chart, &crossover->compute);
    if (same_outcome(&crossover->compute, &crossover->end_to_end)) {
        prose_add(prose, ", with or without the copies. At ");
    } else {
        prose_add(prose, " for compute alone");
        if (crossover->compute.from)
            describe_graph_caveat(prose, crossover->compute.from);
        prose_add(prose, ", and ");
        tell_outcome(prose, chart, &crossover->end_to_end);
        prose_add(prose, " with the copies. At ");
    }
    tell_size(prose, chart, crossover->last.gpu);
    prose_add(prose, " it ");
    describe_contest(prose, chart->model, &crossover->last);
}

static bool differs_in_copies_only(const struct crossover *lead, const struct crossover *other) {
    return contest_differs_in_copies_only(&lead->last, &other->last) &&
           lead->compared == other->compared && same_outcome(&lead->compute, &other->compute);
}

static void tell_other_memory(struct prose *prose, const struct chart *chart,
                              const struct crossover *crossover) {
    prose_add(prose, "With copies from %s memory it wins ",
              series_value(crossover->last.gpu, "memory")->valuestring);
    tell_outcome(prose, chart, &crossover->end_to_end);
    prose_add(prose, ", and at ");
    tell_size(prose, chart, crossover->last.gpu);
    prose_add(prose, " is ");
    describe_copies(prose, &crossover->last);
}

/* The leading variant, with each of its kinds of memory. */
static void tell_crossovers(struct prose *prose, const struct chart *chart) {
    const struct crossover *lead = chart->crossovers;
    cJSON *cpu_flags = cJSON_CreateArray(), *gpu_flags = cJSON_CreateArray();
    bool is_undecided = false;
    for (size_t i = 0, told = 0; i < chart->crossover_count && told < CONTESTS_TOLD_MAX; i++) {
        const struct crossover *crossover = &chart->crossovers[i];
        if (crossover->reason || crossover->last.gpu->variant != lead->last.gpu->variant)
            continue;
        cJSON *against = cJSON_CreateArray();
        collect_sides(crossover->line, against, cpu_flags, gpu_flags);
        prose_add(prose, "%s", told++ ? " " : "");
        if (differs_in_copies_only(lead, crossover)) {
            tell_other_memory(prose, chart, crossover);
        } else {
            lead = crossover;
            tell_crossover(prose, chart, crossover, against);
        }
        cJSON_Delete(against);
        is_undecided |= crossover->has_undecided_size;
    }
    if (is_undecided)
        describe_undecided_lead(prose);
    describe_named_baseline(prose, chart->model, &chart->crossovers->last);
    describe_faster_variant(prose, chart->model, &chart->crossovers->last);
    describe_flags(prose, cpu_flags, gpu_flags);
    cJSON_Delete(cpu_flags);
    cJSON_Delete(gpu_flags);
}

static double rate_of(const struct series *point) {
    return point->table->workload->rate == RATE_FLOPS ? point->figures.gflops : point->figures.gbps;
}

/* A rate from cache is no bandwidth, so it ranks below every other. */
static int rate_order(const void *left, const void *right) {
    const struct series *const *a = left, *const *b = right;
    int order = 0;
    if ((*a)->table->workload->rate == RATE_BYTES)
        order = series_has_flag(*a, FLAG_CACHE_RESIDENT) - series_has_flag(*b, FLAG_CACHE_RESIDENT);
    return order ? order : model_order(-rate_of(*a), -rate_of(*b));
}

static const struct series *best_point(const struct line *line) {
    const struct series *best = NULL;
    for (size_t i = 0; i < line->count; i++)
        if (line->points[i]->status == RESULT_OK &&
            (!best || rate_order(&line->points[i], &best) < 0))
            best = line->points[i];
    return best;
}

/* False if nothing was measured. */
static bool tell_best_rates(struct prose *prose, const struct chart *chart) {
    const struct series *best[SERIES_TOLD_MAX + 1];
    size_t count = 0;
    for (size_t i = 0; i < chart->line_count; i++) {
        best[count] = best_point(&chart->lines[i]);
        if (!best[count])
            continue;
        qsort(best, count + 1, sizeof *best, rate_order);
        count += count < SERIES_TOLD_MAX;
    }
    for (size_t i = 0; i < count; i++) {
        prose_add(prose, "%s", i ? "; " : "");
        describe_kernel(prose, chart->model, best[i]);
        prose_add(prose, i ? " " : " reaches ");
        describe_speed(prose, best[i]);
        prose_add(prose, " at ");
        tell_size(prose, chart, best[i]);
    }
    prose_add(prose, ".");
    return count > 0;
}

static void tell_label(struct prose *prose, const struct sweep *sweep) {
    const struct series *first = sweep->groups[0]->series;
    describe_problem(prose, first, first->table->problem & ~sweep->tied);
    const char *separator = ", ";
    for (size_t i = 0; i < first->table->count; i++)
        if (param_set_has(sweep->tied, i)) {
            prose_add(prose, "%s%s", separator, first->table->params[i]->name);
            separator = "=";
        }
    prose_add(prose, " from ");
    describe_value(prose, first, sweep->axis);
    prose_add(prose, " to ");
    describe_value(prose, sweep->groups[sweep->count - 1]->series, sweep->axis);
}

static void add_words(cJSON *json, const struct chart *chart) {
    struct prose prose = {0};
    tell_label(&prose, chart->sweep);
    field_add_text(json, "label", prose.text);
    prose_add(&prose, ": ");
    const struct crossover *lead = chart->crossover_count > 0 ? chart->crossovers : NULL;
    bool measured = true;
    if (lead && !lead->reason)
        tell_crossovers(&prose, chart);
    else
        measured = tell_best_rates(&prose, chart);
    if (lead && lead->reason)
        prose_add(&prose, " No crossover is claimed for %s: %s.", lead->line->points[0]->name,
                  lead->reason);
    field_add_text(json, "text", measured ? prose.text : "");
}

static void add_line(cJSON *array, const struct chart *chart, const struct line *line) {
    if (!best_point(line))
        return;
    cJSON *json = field_append(array, cJSON_CreateObject());
    add_identity(json, chart->model, line->points[0]);
    cJSON *points = cJSON_AddArrayToObject(json, "points");
    for (size_t i = 0; i < line->count; i++) {
        if (line->points[i]->status != RESULT_OK)
            continue;
        cJSON *point = field_append(points, cJSON_CreateObject());
        field_add_number(point, "size", sweep_size(chart->sweep, line->points[i]));
        add_figures(point, line->points[i]);
    }
}

static void add_outcome(cJSON *json, const char *key, const struct sweep *sweep,
                        const struct outcome *outcome) {
    cJSON *object = cJSON_AddObjectToObject(json, key);
    field_add_text(object, "outcome", outcome_name(outcome->kind));
    field_add_number(object, "size", outcome->from ? sweep_size(sweep, outcome->from) : NAN);
}

static void add_crossover(cJSON *array, const struct chart *chart,
                          const struct crossover *crossover) {
    const struct line *line = crossover->line;
    cJSON *json = field_append(array, cJSON_CreateObject());
    add_identity(json, chart->model, line->points[0]);
    cJSON *against = cJSON_AddArrayToObject(json, "against");
    collect_sides(line, against, cJSON_AddArrayToObject(json, "baseline_flags"), NULL);
    cJSON *compared = cJSON_AddArrayToObject(json, "compared");
    for (size_t i = 0; i < line->count; i++)
        if (contest_of(line->points[i]).fair)
            field_append(compared, cJSON_CreateNumber(sweep_size(chart->sweep, line->points[i])));
    field_add_text(json, "reason", crossover->reason);
    add_outcome(json, "compute", chart->sweep, &crossover->compute);
    add_outcome(json, "end_to_end", chart->sweep, &crossover->end_to_end);
}

static void add_axis(cJSON *json, const struct sweep *sweep) {
    const struct series *any = sweep->groups[0]->series;
    const struct param_table *table = any->table;
    field_add_text(json, "workload", table->workload->name);
    field_add_text(json, "rate", catalog_rate_name(table->workload->rate));
    field_add_text(json, "axis", table->params[sweep->axis]->name);
    field_add_text(json, "axis_type", catalog_type_name(table->params[sweep->axis]->type));
    cJSON *tied = cJSON_AddArrayToObject(json, "tied");
    for (size_t i = 0; i < table->count; i++)
        if (param_set_has(sweep->tied, i))
            field_append_once(tied, table->params[i]->name);
    add_params(json, "fixed", any, table->problem & ~sweep->tied);
    cJSON *sizes = cJSON_AddArrayToObject(json, "sizes");
    for (size_t i = 0; i < sweep->count; i++)
        field_append(sizes, cJSON_CreateNumber(sweep_size(sweep, sweep->groups[i]->series)));
}

static cJSON *to_json(const struct chart *chart) {
    cJSON *json = cJSON_CreateObject();
    add_axis(json, chart->sweep);
    add_words(json, chart);
    cJSON *lines = cJSON_AddArrayToObject(json, "lines");
    for (size_t i = 0; i < chart->line_count; i++)
        add_line(lines, chart, &chart->lines[i]);
    cJSON *crossovers = cJSON_AddArrayToObject(json, "crossovers");
    for (size_t i = 0; i < chart->crossover_count; i++)
        add_crossover(crossovers, chart, &chart->crossovers[i]);
    return json;
}

cJSON *finding_for_sweep(const struct model *model, const struct sweep *sweep) {
    size_t room = 1;
    for (size_t i = 0; i < sweep->count; i++)
        room += sweep->groups[i]->count;
    struct chart chart = {.model = model,
                          .sweep = sweep,
                          .points = calloc(room, sizeof *chart.points),
                          .lines = calloc(room, sizeof *chart.lines),
                          .crossovers = calloc(room, sizeof *chart.crossovers)};
    cJSON *json = NULL;
    if (chart.points && chart.lines && chart.crossovers) {
        draw_lines(&chart);
        json = to_json(&chart);
    }
    free(chart.points);
    free(chart.lines);
    free(chart.crossovers);
    return json;
}
