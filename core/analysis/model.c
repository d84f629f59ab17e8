#include "core/analysis/model.h"

#include "core/json/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Stands for what another version measured and this one lacks. It is never a baseline. */
static const struct workload foreign_workload = {.name = "", .rate = RATE_TIME};
static const struct variant foreign_variant = {
    .workload = &foreign_workload, .name = "", .site = SITE_GPU};

int model_order(double left, double right) {
    if (isnan(left) || isnan(right))
        return (isnan(left) != 0) - (isnan(right) != 0);
    return (left > right) - (left < right);
}

static int value_order(const cJSON *left, const cJSON *right) {
    if (cJSON_IsString(left) && cJSON_IsString(right))
        return strcmp(left->valuestring, right->valuestring);
    int by_type = cJSON_IsString(left) - cJSON_IsString(right);
    return by_type ? by_type : model_order(cJSON_GetNumberValue(left), cJSON_GetNumberValue(right));
}

int series_order(const struct series *left, const struct series *right, param_set set) {
    int order = (left->table > right->table) - (left->table < right->table);
    for (size_t i = 0; order == 0 && i < left->table->count; i++)
        if (param_set_has(set, i))
            order = value_order(left->values[i], right->values[i]);
    return order;
}

static void fill_table(struct param_table *table, const struct workload *workload) {
    table->workload = workload;
    const struct param *param;
    while (table->count < FACTS_MAX && (param = catalog_param(workload, table->count))) {
        param_set bit = 1U << table->count;
        table->params[table->count++] = param;
        table->sizes |= param->role == ROLE_SIZE ? bit : 0;
        table->problem |= param->role <= ROLE_PROBLEM ? bit : 0;
        table->settings |= param->role == ROLE_SETTING ? bit : 0;
        table->conditions |= param->role == ROLE_SETTING && !param->applies ? bit : 0;
    }
}

static const struct workload *find_workload(const cJSON *result) {
    for (size_t i = 0; catalog_workload(i); i++)
        if (field_is(result, "workload", catalog_workload(i)->name))
            return catalog_workload(i);
    return &foreign_workload;
}

static const struct variant *find_variant(const struct workload *workload, const cJSON *result) {
    for (size_t i = 0; catalog_variant(workload, i); i++)
        if (field_is(result, "variant", catalog_variant(workload, i)->name))
            return catalog_variant(workload, i);
    return &foreign_variant;
}

static struct param_table *find_table(struct model *model, const struct workload *workload) {
    struct param_table *table = model->tables;
    while (table->workload && table->workload != workload)
        table++;
    if (!table->workload)
        fill_table(table, workload);
    return table;
}

static struct run read_run(const cJSON *json) {
    const cJSON *phases = field(json, "phases");
    struct run run = {
        .json = json,
        .id = field_number(json, "id"),
        .series = field_number(json, "series"),
        .round = field_number(json, "round"),
        .seed = field_number(field(json, "params"), "seed"),
        .status = RESULT_OK,
        .figures = {.seconds = field_number(field(json, "seconds"), "median"),
                    .end_to_end = field_number(phases, "end_to_end"),
                    .upload = field_number(phases, "upload"),
                    .download = field_number(phases, "download"),
                    .gflops = field_number(json, "gflops"),
                    .gbps = field_number(json, "gbps"),
                    .peak_fraction = field_number(json, "peak_fraction")},
    };
    while (run.status < RESULT_ERROR && !field_is(json, "status", result_status_name(run.status)))
        run.status++;
    if (run.status == RESULT_OK && !(run.figures.seconds > 0))
        run.status = RESULT_ERROR;
    return run;
}

/* Within a round and seed, `ok` comes first. */
static int place_order(const void *left, const void *right) {
    const struct run *a = left, *b = right;
    int order = model_order(a->round, b->round);
    order = order ? order : model_order(a->seed, b->seed);
    return order ? order : (a->status != RESULT_OK) - (b->status != RESULT_OK);
}

static int run_order(const void *left, const void *right) {
    const struct run *a = left, *b = right;
    int order = model_order(a->series, b->series);
    order = order ? order : place_order(a, b);
    return order ? order : model_order(a->id, b->id);
}

const struct run *series_find_run(const struct series *series, const struct run *like) {
    struct run wanted = {.round = like->round, .seed = like->seed, .status = RESULT_OK};
    return bsearch(&wanted, series->runs, series->run_count, sizeof wanted, place_order);
}

static double median_at(const struct series *series, size_t offset, double *scratch) {
    size_t count = 0;
    for (size_t i = 0; i < series->run_count; i++) {
        memcpy(&scratch[count], (const char *)&series->runs[i].figures + offset, sizeof *scratch);
        count += series->runs[i].status == RESULT_OK && !isnan(scratch[count]);
    }
    return statistics_of(scratch, count).median;
}

static unsigned read_flags(const struct run *run) {
    const cJSON *names = run->status == RESULT_OK ? field(run->json, "flags") : NULL;
    unsigned flags = 0;
    for (unsigned flag = 1; names && flag < FLAG_END; flag <<= 1)
        flags |= field_lists(names, result_flag_name(flag)) ? flag : 0;
    return flags;
}

static void summarize_runs(struct series *series, double *scratch) {
    static const int severity[] = {
        [RESULT_SKIPPED] = 0, [RESULT_OK] = 1, [RESULT_ERROR] = 2, [RESULT_WRONG] = 3};
    struct figures *figures = &series->figures;
    figures->seconds = median_at(series, offsetof(struct figures, seconds), scratch);
    figures->end_to_end = median_at(series, offsetof(struct figures, end_to_end), scratch);
    figures->upload = median_at(series, offsetof(struct figures, upload), scratch);
    figures->download = median_at(series, offsetof(struct figures, download), scratch);
    const struct run *typical = series->runs;
    double median = figures->seconds;
    for (const struct run *run = series->runs; run < series->runs + series->run_count; run++) {
        series->first_result = fmin(series->first_result, run->id);
        series->flags |= read_flags(run);
        bool nearer = run->status == RESULT_OK && typical->status == RESULT_OK &&
                      fabs(run->figures.seconds - median) < fabs(typical->figures.seconds - median);
        if (nearer || severity[run->status] > severity[typical->status])
            typical = run;
    }
    series->typical = typical;
    series->status = typical->status;
    double scale = typical->figures.seconds / median;
    figures->gflops = typical->figures.gflops * scale;
    figures->gbps = typical->figures.gbps * scale;
    figures->peak_fraction = typical->figures.peak_fraction * scale;
}

static void add_series(struct model *model, struct run *runs, size_t count, double *scratch) {
    const cJSON *json = runs->json;
    struct series *series = &model->series[model->series_count++];
    series->table = find_table(model, find_workload(json));
    series->variant = find_variant(series->table->workload, json);
    series->name = field_text(json, "variant");
    series->device = field_text(json, "device");
    for (size_t i = 0; i < series->table->count; i++)
        series->values[i] = field(field(json, "params"), series->table->params[i]->name);
    series->id = runs->series;
    series->first_result = runs->id;
    series->runs = runs;
    series->run_count = count;
    summarize_runs(series, scratch);
}

static void note_what_varies(struct model *model) {
    const cJSON *seen[TABLES_MAX][FACTS_MAX] = {{0}};
    const struct series *on_gpu = NULL;
    for (size_t s = 0; s < model->series_count; s++) {
        const struct series *series = &model->series[s];
        ptrdiff_t table = series->table - model->tables;
        for (size_t i = 0; i < series->table->count; i++) {
            const cJSON *value = series->values[i];
            if (value && seen[table][i] && value_order(value, seen[table][i]) != 0)
                model->tables[table].varying |= 1U << i;
            seen[table][i] = value ? value : seen[table][i];
        }
        if (series_on_gpu(series) && series->device) {
            model->several_gpus |= on_gpu && !series_same_device(on_gpu, series);
            on_gpu = series;
        }
    }
}

static int grouping_order(const void *left, const void *right) {
    const struct series *a = left, *b = right;
    int order = series_order(a, b, a->table->problem);
    order = order ? order : series_order(a, b, a->table->conditions);
    return order ? order : model_order(a->first_result, b->first_result);
}

static int job_order(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    return model_order(a->first_result, b->first_result);
}

/* How many of these series, from the first, agree on `set`. */
static size_t stretch(const struct series *series, size_t count, param_set set) {
    size_t length = 1;
    while (length < count && series_order(series, series + length, set) == 0)
        length++;
    return length;
}

static void challenge_champion(struct group *group, struct series *series) {
    struct series **place = &group->champions;
    while (*place && (*place)->variant != series->variant)
        place = &(*place)->next_champion;
    if (*place && (*place)->figures.seconds <= series->figures.seconds)
        return;
    series->next_champion = *place ? (*place)->next_champion : NULL;
    *place = series;
}

static void link_group(struct group *group) {
    struct series *end = group->series + group->count, *alike = group->series;
    size_t alike_count = 0;
    for (struct series *series = group->series; series < end; series++) {
        if (series == alike + alike_count) {
            alike = series;
            alike_count = stretch(series, (size_t)(end - series), series->table->conditions);
        }
        series->group = group;
        series->alike = alike;
        series->alike_count = alike_count;
        if (series->status == RESULT_OK)
            challenge_champion(group, series);
    }
}

static void make_groups(struct model *model) {
    qsort(model->series, model->series_count, sizeof *model->series, grouping_order);
    for (size_t start = 0; start < model->series_count;) {
        struct group *group = &model->groups[model->group_count++];
        group->series = &model->series[start];
        group->count =
            stretch(group->series, model->series_count - start, group->series->table->problem);
        group->first_result = INFINITY;
        for (size_t i = 0; i < group->count; i++)
            group->first_result = fmin(group->first_result, group->series[i].first_result);
        start += group->count;
    }
    qsort(model->groups, model->group_count, sizeof *model->groups, job_order);
    for (size_t i = 0; i < model->group_count; i++)
        link_group(&model->groups[i]);
}

static void fill_model(struct model *model, const cJSON *results, double *scratch) {
    const cJSON *result;
    cJSON_ArrayForEach(result, results) {
        model->runs[model->run_count++] = read_run(result);
    }
    struct run *runs = model->runs;
    qsort(runs, model->run_count, sizeof *runs, run_order);
    for (size_t start = 0, end = 0; start < model->run_count; start = end) {
        while (end < model->run_count && model_order(runs[end].series, runs[start].series) == 0)
            end++;
        add_series(model, runs + start, end - start, scratch);
    }
    note_what_varies(model);
    make_groups(model);
}

struct model *model_create(const cJSON *results) {
    size_t room = (size_t)cJSON_GetArraySize(results) + 1;
    struct model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->runs = calloc(room, sizeof *model->runs);
    model->series = calloc(room, sizeof *model->series);
    model->groups = calloc(room, sizeof *model->groups);
    double *scratch = calloc(room, sizeof *scratch);
    if (model->runs && model->series && model->groups && scratch) {
        fill_model(model, results, scratch);
    } else {
        model_destroy(model);
        model = NULL;
    }
    free(scratch);
    return model;
}

void model_destroy(struct model *model) {
    if (!model)
        return;
    free(model->runs);
    free(model->series);
    free(model->groups);
    free(model);
}

bool series_same_device(const struct series *left, const struct series *right) {
    return left->device && right->device ? strcmp(left->device, right->device) == 0
                                         : left->device == right->device;
}

bool series_on_gpu(const struct series *series) {
    return series->variant->site == SITE_GPU;
}

void series_collect_flags(const struct series *series, cJSON *flags) {
    for (size_t i = 0; i < series->run_count; i++) {
        const struct run *run = &series->runs[i];
        const cJSON *own = run->status == RESULT_OK ? field(run->json, "flags") : NULL, *flag;
        cJSON_ArrayForEach(flag, own) {
            field_append_once(flags, flag->valuestring);
        }
    }
}

bool series_has_flag(const struct series *series, enum result_flag flag) {
    return (series->flags & flag) != 0;
}

bool series_is_tuned(const struct series *series) {
    return series->variant->tuned && !series_has_flag(series, FLAG_UNTUNED);
}

const cJSON *series_value(const struct series *series, const char *name) {
    return field(field(series->runs->json, "params"), name);
}
