/* The baseline is chosen as a series, by its median, so that it is the same variant in every round.
 * A result is then held against that series' run of the same round and seed, which saw the machine
 * in the same state and had the same inputs; failing that, against its median run. */
#include "core/analysis/analysis.h"

#include "core/analysis/rivals.h"
#include "core/json/fields.h"

#include <string.h>

static cJSON *speedup_of(const struct run *run, const struct series *own,
                         const struct series *baseline) {
    if (run->status != RESULT_OK || !baseline)
        return cJSON_CreateNull();
    const struct run *over = baseline == own ? run : series_find_run(baseline, run);
    if (!over)
        over = baseline->typical;
    cJSON *speedup = cJSON_CreateObject();
    field_add_text(speedup, "over", baseline->name);
    field_add_number(speedup, "result", over->id);
    field_add_number(speedup, "compute", over->figures.seconds / run->figures.seconds);
    field_add_number(speedup, "end_to_end", over->figures.end_to_end / run->figures.end_to_end);
    return speedup;
}

static bool set_speedup(cJSON *result, cJSON *speedup) {
    bool set = field(result, "speedup")
                   ? cJSON_ReplaceItemInObjectCaseSensitive(result, "speedup", speedup)
                   : cJSON_AddItemToObject(result, "speedup", speedup);
    if (!set)
        cJSON_Delete(speedup);
    return set;
}

static bool add_to_series(const struct series *series) {
    const struct series *fastest_cpu = rival_fastest_cpu(series), *named = NULL;
    const char *last_name = "";
    for (const struct run *run = series->runs; run < series->runs + series->run_count; run++) {
        const char *name = field_text(run->json, "baseline");
        if (name && run->status == RESULT_OK && strcmp(name, last_name) != 0) {
            named = rival_named(series, name);
            last_name = name;
        }
        if (!set_speedup((cJSON *)run->json, speedup_of(run, series, name ? named : fastest_cpu)))
            return false;
    }
    return true;
}

bool analysis_add_speedups(cJSON *results) {
    struct model *model = model_create(results);
    bool added = model != NULL;
    for (size_t i = 0; added && i < model->series_count; i++)
        added = add_to_series(&model->series[i]);
    model_destroy(model);
    return added;
}
