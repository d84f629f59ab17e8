/* One problem: its fastest variant, and each GPU series beside the CPU. */
#include "core/analysis/findings.h"

#include "core/analysis/describe.h"
#include "core/json/fields.h"

#include <math.h>
#include <stdlib.h>

struct standings {
    const struct series **by_speed; /* those measured */
    size_t count;
    struct contest *contests; /* in the order to tell them */
    size_t contest_count;
};

static int speed_order(const void *left, const void *right) {
    const struct series *const *a = left, *const *b = right;
    int order = model_order((*a)->figures.seconds, (*b)->figures.seconds);
    return order ? order : model_order((*a)->first_result, (*b)->first_result);
}

static int telling_order(const void *left, const void *right) {
    const struct contest *a = left, *b = right;
    return contest_order(a->gpu, b->gpu);
}

static void rank(struct standings *standings, const struct group *group) {
    for (const struct series *series = group->series; series < group->series + group->count;
         series++) {
        if (series->status != RESULT_OK)
            continue;
        standings->by_speed[standings->count++] = series;
        if (series_on_gpu(series) && rival_fastest_cpu(series))
            standings->contests[standings->contest_count++] = contest_of(series);
    }
    qsort(standings->by_speed, standings->count, sizeof *standings->by_speed, speed_order);
    qsort(standings->contests, standings->contest_count, sizeof *standings->contests,
          telling_order);
}

static const struct series *fastest_end_to_end(const struct standings *standings) {
    const struct series *best = NULL;
    for (size_t i = 0; i < standings->count; i++)
        if (standings->by_speed[i]->figures.end_to_end <
            (best ? best->figures.end_to_end : INFINITY))
            best = standings->by_speed[i];
    return best;
}

static void tell_ranking(struct prose *prose, const struct model *model,
                         const struct standings *standings) {
    const struct series *champions = standings->by_speed[0]->group->champions;
    bool has_rivals = champions->next_champion != NULL;
    for (size_t i = 0; i < standings->count && i < SERIES_TOLD_MAX; i++) {
        prose_add(prose, "%s", i == 0 ? "" : i == 1 && has_rivals ? ", then " : ", ");
        describe_kernel(prose, model, standings->by_speed[i]);
        prose_add(prose, i > 0 ? " at " : has_rivals ? " is fastest at " : " runs at ");
        describe_speed(prose, standings->by_speed[i]);
    }
    prose_add(prose, ".");
    describe_named_baseline(prose, model, &(struct contest){.gpu = standings->by_speed[0]});
}

/* The leading variant, with each of its kinds of memory. */
static void tell_contests(struct prose *prose, const struct model *model,
                          const struct standings *standings) {
    const struct contest *lead = standings->contests;
    cJSON *cpu_flags = cJSON_CreateArray(), *gpu_flags = cJSON_CreateArray();
    bool fair = true, is_undecided = false;
    for (size_t i = 0, told = 0; i < standings->contest_count && told < CONTESTS_TOLD_MAX; i++) {
        const struct contest *contest = &standings->contests[i];
        if (contest->gpu->variant != lead->gpu->variant)
            continue;
        prose_add(prose, "%s", told++ ? " " : "");
        if (contest_differs_in_copies_only(lead, contest)) {
            prose_add(prose, "With copies from %s memory it is ",
                      series_value(contest->gpu, "memory")->valuestring);
            describe_copies(prose, contest);
        } else {
            lead = contest;
            describe_variant(prose, model, contest->gpu);
            prose_add(prose, " ");
            describe_contest(prose, model, contest);
        }
        series_collect_flags(contest->cpu, cpu_flags);
        series_collect_flags(contest->gpu, gpu_flags);
        fair &= contest->fair;
        is_undecided |= contest_is_undecided(contest);
    }
    if (is_undecided)
        describe_undecided_lead(prose);
    if (!fair)
        prose_add(prose, " No tuned CPU variant was measured, so this may flatter the GPU.");
    describe_named_baseline(prose, model, standings->contests);
    describe_faster_variant(prose, model, standings->contests);
    describe_flags(prose, cpu_flags, gpu_flags);
    cJSON_Delete(cpu_flags);
    cJSON_Delete(gpu_flags);
}

static void add_entry(cJSON *json, const char *key, const struct model *model,
                      const struct series *series) {
    if (!series) {
        cJSON_AddNullToObject(json, key);
        return;
    }
    cJSON *entry = cJSON_AddObjectToObject(json, key);
    add_identity(entry, model, series);
    add_figures(entry, series);
}

static void add_contest(cJSON *array, const struct model *model, const struct contest *contest) {
    cJSON *json = field_append(array, cJSON_CreateObject());
    add_entry(json, "gpu", model, contest->gpu);
    add_entry(json, "cpu", model, contest->cpu);
    cJSON_AddBoolToObject(json, "fair", contest->fair);
    field_add_number(json, "compute", contest->compute);
    field_add_number(json, "end_to_end", contest->end_to_end);
    field_add_number(json, "win_threshold", contest->win_threshold);
    field_add_number(json, "break_even_runs", contest->break_even_runs);
}

static cJSON *to_json(const struct model *model, const struct series *any,
                      const struct standings *standings) {
    cJSON *json = cJSON_CreateObject();
    struct prose prose = {0};
    describe_problem(&prose, any, any->table->problem);
    field_add_copy(json, "workload", field(any->runs->json, "workload"));
    add_params(json, "params", any, any->table->problem);
    field_add_text(json, "label", prose.text);
    prose_add(&prose, ": ");
    if (standings->contest_count > 0)
        tell_contests(&prose, model, standings);
    else if (standings->count > 0)
        tell_ranking(&prose, model, standings);
    field_add_text(json, "text", standings->count > 0 ? prose.text : "");
    add_entry(json, "fastest", model, standings->count > 0 ? standings->by_speed[0] : NULL);
    add_entry(json, "fastest_end_to_end", model, fastest_end_to_end(standings));
    cJSON *comparisons = cJSON_AddArrayToObject(json, "comparisons");
    for (size_t i = 0; i < standings->contest_count; i++)
        add_contest(comparisons, model, &standings->contests[i]);
    return json;
}

cJSON *finding_for_problem(const struct model *model, const struct group *group) {
    struct standings standings = {.by_speed = calloc(group->count, sizeof *standings.by_speed),
                                  .contests = calloc(group->count, sizeof *standings.contests)};
    cJSON *json = NULL;
    if (standings.by_speed && standings.contests) {
        rank(&standings, group);
        json = to_json(model, group->series, &standings);
    }
    free(standings.by_speed);
    free(standings.contests);
    return json;
}
