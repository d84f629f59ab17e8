/* Every set of a workload's sizes is tried as the tied ones. The set that gives the longest sweep
 * goes first, and a later sweep counts only if it brings two new problems. So a grid is cut along
 * its longest side, and squares make one sweep. */
#include "core/analysis/sweeps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TIES_MAX = 64
};

/* One choice of tied sizes, and the problems that it fits, sorted into rows. */
struct tie {
    struct sweep all;
    size_t longest, covered;
};

static double size_of(const cJSON *value) {
    if (!cJSON_IsString(value))
        return cJSON_GetNumberValue(value);
    double elements = 1;
    for (const char *side = value->valuestring; side; side = strchr(side, 'x'))
        elements *= (double)strtoll(*side == 'x' ? ++side : side, NULL, 10);
    return elements;
}

static int rank_of(const cJSON *value) {
    int rank = 1;
    for (const char *next = cJSON_GetStringValue(value); next && *next; next++)
        rank += *next == 'x';
    return rank;
}

double sweep_size(const struct sweep *sweep, const struct series *series) {
    return size_of(series->values[sweep->axis]);
}

static int row_order(const struct sweep *sweep, const struct group *left,
                     const struct group *right) {
    const struct series *a = left->series, *b = right->series;
    int order = series_order(a, b, a->table->problem & ~sweep->tied);
    return order ? order : rank_of(a->values[sweep->axis]) - rank_of(b->values[sweep->axis]);
}

static int place_order(const void *left, const void *right, void *sweep) {
    const struct group *a = *(const struct group *const *)left;
    const struct group *b = *(const struct group *const *)right;
    int order = row_order(sweep, a, b);
    order = order ? order : model_order(sweep_size(sweep, a->series), sweep_size(sweep, b->series));
    return order ? order : model_order(a->first_result, b->first_result);
}

static bool fits_tie(const struct sweep *sweep, const struct series *series) {
    for (size_t i = 0; i < series->table->count; i++)
        if (param_set_has(sweep->tied, i) &&
            size_of(series->values[i]) != sweep_size(sweep, series))
            return false;
    return true;
}

/* Two shapes may have one size, and a line has one point there. */
static void drop_equal_sizes(struct sweep *all) {
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        const struct group *group = all->groups[i], *last = kept ? all->groups[kept - 1] : NULL;
        if (!last || row_order(all, last, group) != 0 ||
            sweep_size(all, last->series) != sweep_size(all, group->series))
            all->groups[kept++] = group;
    }
    all->count = kept;
}

static struct sweep row_at(const struct sweep *all, size_t start) {
    struct sweep row = {all->tied, all->axis, 1, all->groups + start};
    while (start + row.count < all->count &&
           row_order(all, row.groups[0], row.groups[row.count]) == 0)
        row.count++;
    return row;
}

/* By custom `n` is the size that the others follow. */
static size_t axis_of(const struct param_table *table, param_set tied) {
    size_t axis = 0;
    while (!param_set_has(tied, axis))
        axis++;
    for (size_t i = axis; i < table->count; i++)
        if (param_set_has(tied, i) && strcmp(table->params[i]->name, "n") == 0)
            return i;
    return axis;
}

static bool try_tie(struct tie *tie, const struct model *model, const struct param_table *table,
                    param_set tied) {
    struct sweep *all = &tie->all;
    *tie = (struct tie){.all = {.tied = tied, .axis = axis_of(table, tied)}};
    all->groups = calloc(model->group_count, sizeof *all->groups);
    if (!all->groups)
        return false;
    for (size_t i = 0; i < model->group_count; i++)
        if (model->groups[i].series->table == table && fits_tie(all, model->groups[i].series))
            all->groups[all->count++] = &model->groups[i];
    qsort_r(all->groups, all->count, sizeof *all->groups, place_order, all);
    drop_equal_sizes(all);
    for (size_t start = 0, length; start < all->count; start += length) {
        length = row_at(all, start).count;
        tie->longest = length > tie->longest ? length : tie->longest;
        tie->covered += length > 1 ? length : 0;
    }
    return true;
}

static int preference_order(const void *left, const void *right) {
    const struct tie *a = left, *b = right;
    int order = model_order((double)b->longest, (double)a->longest);
    order = order ? order : model_order((double)b->covered, (double)a->covered);
    return order ? order : model_order(a->all.tied, b->all.tied);
}

/* Whether some variant, and one on a GPU if there is any, runs at two of the sizes. Otherwise they
 * are separate experiments. */
static bool has_line(const struct sweep *row) {
    const struct group *seen[VARIANTS_MAX] = {0};
    bool on_gpu = false, cpu_line = false;
    for (size_t i = 0; i < row->count; i++) {
        const struct group *group = row->groups[i];
        for (size_t j = 0; j < group->count; j++) {
            const struct series *series = &group->series[j];
            const struct group **last = &seen[catalog_variant_id(series->variant)];
            bool again = *last && *last != group;
            if (again && series_on_gpu(series))
                return true;
            cpu_line |= again;
            on_gpu |= series_on_gpu(series);
            *last = group;
        }
    }
    return cpu_line && !on_gpu;
}

static bool adopt(struct sweeps *sweeps, const struct model *model, const struct sweep *row) {
    size_t new_problems = 0;
    for (size_t i = 0; i < row->count; i++)
        new_problems += sweeps->of_group[row->groups[i] - model->groups] == 0;
    if (new_problems < 2 || !has_line(row))
        return true;
    struct sweep *sweep = &sweeps->items[sweeps->count++];
    *sweep = *row;
    sweep->groups = calloc(row->count, sizeof *sweep->groups);
    for (size_t i = 0; sweep->groups && i < row->count; i++) {
        size_t *number = &sweeps->of_group[row->groups[i] - model->groups];
        *number = *number ? *number : sweeps->count;
        sweep->groups[i] = row->groups[i];
    }
    return sweep->groups != NULL;
}

static bool find_in_workload(struct sweeps *sweeps, const struct model *model,
                             const struct param_table *table) {
    struct tie ties[TIES_MAX];
    size_t count = 0;
    bool ok = true;
    for (param_set tied = table->sizes; ok && tied && count < TIES_MAX;
         tied = (tied - 1) & table->sizes)
        ok = try_tie(&ties[count++], model, table, tied);
    qsort(ties, count, sizeof *ties, preference_order);
    for (size_t i = 0; i < count; i++) {
        for (size_t start = 0; ok && start < ties[i].all.count;) {
            struct sweep row = row_at(&ties[i].all, start);
            ok = adopt(sweeps, model, &row);
            start += row.count;
        }
        free(ties[i].all.groups);
    }
    return ok;
}

bool sweeps_find(struct sweeps *sweeps, const struct model *model) {
    *sweeps = (struct sweeps){.items = calloc(model->group_count + 1, sizeof *sweeps->items),
                              .of_group = calloc(model->group_count + 1, sizeof *sweeps->of_group)};
    bool ok = sweeps->items && sweeps->of_group;
    for (const struct param_table *table = model->tables; ok && table->workload; table++)
        ok = find_in_workload(sweeps, model, table);
    return ok;
}

void sweeps_release(struct sweeps *sweeps) {
    for (size_t i = 0; i < sweeps->count; i++)
        free(sweeps->items[i].groups);
    free(sweeps->items);
    free(sweeps->of_group);
}
