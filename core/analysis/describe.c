#include "core/analysis/describe.h"

#include "common/units.h"
#include "core/json/fields.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void prose_add(struct prose *prose, const char *format, ...) {
    size_t room = sizeof prose->text - prose->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(prose->text + prose->length, room, format, arguments);
    va_end(arguments);
    if (length > 0 && (size_t)length < room)
        prose->length += (size_t)length;
    prose->text[prose->length] = '\0';
}

void prose_add_list(struct prose *prose, const cJSON *words, const char *last_word) {
    const cJSON *word;
    cJSON_ArrayForEach(word, words) {
        if (word != words->child && word->next)
            prose_add(prose, ", ");
        else if (word != words->child)
            prose_add(prose, " %s ", last_word);
        prose_add(prose, "%s", word->valuestring);
    }
}

/* A size is rounded to a unit only where that is exact. */
static bool has_round_unit(double bytes) {
    while (bytes >= 1024 && fmod(bytes, 1024) == 0)
        bytes /= 1024;
    return bytes < 1024;
}

void describe_value(struct prose *prose, const struct series *series, size_t param) {
    const cJSON *value = series->values[param];
    if (cJSON_IsString(value))
        prose_add(prose, "%s", value->valuestring);
    else if (series->table->params[param]->type == PARAM_BYTES &&
             has_round_unit(value->valuedouble))
        prose_add(prose, "%s", units_bytes(value->valuedouble).text);
    else
        prose_add(prose, "%.15g%s", value->valuedouble,
                  series->table->params[param]->type == PARAM_BYTES ? " B" : "");
}

static bool is_assumed(const struct param *param, const cJSON *value) {
    if (param->type != PARAM_CHOICE)
        return param->preset < param->min || cJSON_GetNumberValue(value) == param->preset;
    const struct choice *choice = param->choices;
    while (choice->name && (double)choice->value != param->preset)
        choice++;
    return choice->name && cJSON_IsString(value) && strcmp(choice->name, value->valuestring) == 0;
}

/* Sizes are told, and so is the first parameter after them, which says most about the work. */
static bool is_worth_telling(const struct series *series, size_t index) {
    const struct param_table *table = series->table;
    const struct param *param = table->params[index];
    bool follows_sizes = index > 0 && param_set_has(table->sizes, index - 1);
    return series->values[index] &&
           (param->role == ROLE_SIZE || (follows_sizes && param->role == ROLE_PROBLEM) ||
            param_set_has(table->varying, index) || !is_assumed(param, series->values[index]));
}

static bool equals_next_size(const struct series *series, param_set set, size_t index) {
    param_set sizes = set & series->table->sizes;
    return param_set_has(sizes, index) && param_set_has(sizes, index + 1) &&
           cJSON_GetNumberValue(series->values[index]) ==
               cJSON_GetNumberValue(series->values[index + 1]);
}

void describe_problem(struct prose *prose, const struct series *series, param_set set) {
    prose_add(prose, "%s", field_text(series->runs->json, "workload"));
    bool joined = false;
    for (size_t i = 0; i < series->table->count; i++) {
        if (!param_set_has(set, i) || !is_worth_telling(series, i))
            continue;
        prose_add(prose, "%s%s=", joined ? "" : " ", series->table->params[i]->name);
        joined = equals_next_size(series, set, i);
        if (!joined)
            describe_value(prose, series, i);
    }
}

static const cJSON *get_environment(const struct series *series, const char *name) {
    return field(field(series->typical->json, "environment"), name);
}

/* Whether fewer threads than `threads` ran, or may have at another size. */
static bool is_thread_limit(const struct series *series) {
    double threads = cJSON_GetNumberValue(series_value(series, "threads"));
    return cJSON_GetNumberValue(get_environment(series, "threads")) < threads ||
           (series->variant->limits_threads && threads > 1);
}

static void describe_setting(struct prose *notes, const struct series *series, size_t index) {
    const char *name = series->table->params[index]->name;
    const cJSON *value = series->values[index];
    if (strcmp(name, "memory") == 0) {
        describe_value(notes, series, index);
        prose_add(notes, " memory");
    } else if (strcmp(name, "sustain") == 0) {
        prose_add(notes, value->valuedouble > 0 ? "sustained %g s" : "burst", value->valuedouble);
    } else if (strcmp(name, "threads") == 0 && is_thread_limit(series)) {
        prose_add(notes, "up to %g threads", value->valuedouble);
    } else {
        prose_add(notes, "%s=", name);
        describe_value(notes, series, index);
    }
}

static bool is_short_of_threads(const struct series *series, const cJSON *value) {
    return value == series_value(series, "threads") &&
           value->valuedouble < cJSON_GetNumberValue(get_environment(series, "cpu_threads"));
}

static void describe_with(struct prose *prose, const struct model *model,
                          const struct series *series, const cJSON *always_told) {
    struct prose notes = {0};
    for (size_t i = 0; i < series->table->count; i++)
        if (param_set_has(series->table->settings, i) && series->values[i] &&
            (series->values[i] == always_told || is_worth_telling(series, i) ||
             is_short_of_threads(series, series->values[i]))) {
            prose_add(&notes, ", ");
            describe_setting(&notes, series, i);
        }
    if (cJSON_IsString(get_environment(series, "dtype")))
        prose_add(&notes, ", computed in %s", get_environment(series, "dtype")->valuestring);
    if (model->several_gpus && series_on_gpu(series) && series->device)
        prose_add(&notes, ", %.12s", series->device);
    prose_add(prose, "%s", series->name);
    if (notes.length > 0)
        prose_add(prose, " (%s)", notes.text + strlen(", "));
}

void describe_variant(struct prose *prose, const struct model *model, const struct series *series) {
    describe_with(prose, model, series, series_value(series, "memory"));
}

void describe_kernel(struct prose *prose, const struct model *model, const struct series *series) {
    describe_with(prose, model, series, NULL);
}

void describe_speed(struct prose *prose, const struct series *series) {
    const struct figures *figures = &series->figures;
    enum rate_kind kind = series->table->workload->rate;
    double rate = kind == RATE_FLOPS ? figures->gflops : kind == RATE_BYTES ? figures->gbps : NAN;
    bool from_cache = kind == RATE_BYTES && series_has_flag(series, FLAG_CACHE_RESIDENT);
    bool memory_bound = field_is(series->typical->json, "unit", unit_name(UNIT_MEMORY));
    struct prose notes = {0};
    if (isnan(rate)) {
        prose_add(prose, "%s", units_seconds(figures->seconds).text);
    } else {
        prose_add(prose, "%s%s", units_rate(rate, kind == RATE_FLOPS ? "FLOP/s" : "B/s").text,
                  from_cache ? " from cache" : "");
        prose_add(&notes, ", %s", units_seconds(figures->seconds).text);
    }
    if (figures->peak_fraction >= 0.005 && !from_cache)
        prose_add(&notes, ", %.0f%% of peak%s", 100 * figures->peak_fraction,
                  kind == RATE_FLOPS && memory_bound ? " bandwidth" : "");
    cJSON *flags = cJSON_CreateArray(), *flag;
    series_collect_flags(series, flags);
    cJSON_ArrayForEach(flag, flags) {
        if (strcmp(flag->valuestring, result_flag_name(FLAG_CACHE_RESIDENT)) != 0)
            prose_add(&notes, ", %s", flag->valuestring);
    }
    cJSON_Delete(flags);
    if (notes.length > 0)
        prose_add(prose, " (%s)", notes.text + strlen(", "));
}

/* Two digits, or three from 100 and just past 1, where the third says who won. */
static void describe_times(struct prose *prose, double ratio) {
    int digits = (ratio >= 0.995 && ratio < 1.095) || ratio >= 99.5 ? 3 : 2;
    double place = floor(log10(ratio / 0.995)) + 1 - digits, step = pow(10, place);
    prose_add(prose, "%.*f times", (int)fmax(0, -place), round(ratio / step) * step);
}

static void describe_ratios(struct prose *prose, const struct model *model,
                            const struct series *series, const struct series *over) {
    describe_times(prose, over->figures.seconds / series->figures.seconds);
    prose_add(prose, " as fast as ");
    describe_variant(prose, model, over);
    double end_to_end = over->figures.end_to_end / series->figures.end_to_end;
    if (!series->table->workload->computes || !series_on_gpu(series))
        return;
    prose_add(prose, " for compute alone");
    if (isnan(end_to_end))
        return;
    prose_add(prose, " and ");
    describe_times(prose, end_to_end);
    prose_add(prose, " with the copies");
}

/* A graph hides what each launch costs the host, which a kernel this short does not cover. */
static bool depends_on_graph(const struct series *gpu) {
    return field_is(gpu->typical->json, "timing", "graph") && gpu->figures.seconds < 10e-6;
}

void describe_graph_caveat(struct prose *prose, const struct series *gpu) {
    if (depends_on_graph(gpu))
        prose_add(prose, " (if replayed as a CUDA graph)");
}

static void describe_break_even(struct prose *prose, const struct contest *contest) {
    if (isinf(contest->break_even_runs))
        prose_add(prose, "; no number of runs pays for them");
    else if (contest->break_even_runs == 1)
        prose_add(prose, "; one run pays for them");
    else if (contest->break_even_runs > 1)
        prose_add(prose, "; %.0f runs per upload pay for them%s", contest->break_even_runs,
                  depends_on_graph(contest->gpu) &&
                          cJSON_GetNumberValue(series_value(contest->gpu, "repeat")) == 1
                      ? ", if replayed as a CUDA graph"
                      : "");
    prose_add(prose, ".");
}

void describe_contest(struct prose *prose, const struct model *model,
                      const struct contest *contest) {
    prose_add(prose, "runs at ");
    describe_speed(prose, contest->gpu);
    prose_add(prose, ", ");
    describe_ratios(prose, model, contest->gpu, contest->cpu);
    describe_break_even(prose, contest);
}

void describe_copies(struct prose *prose, const struct contest *contest) {
    describe_times(prose, contest->end_to_end);
    prose_add(prose, " as fast");
    describe_break_even(prose, contest);
}

void describe_undecided_lead(struct prose *prose) {
    prose_add(prose, " A CPU plan was cut short and may be twice too slow, so a lead within that "
                     "factor is not counted as a win; raise plan_seconds to decide it.");
}

void describe_faster_variant(struct prose *prose, const struct model *model,
                             const struct contest *contest) {
    const struct series *fastest = contest->gpu;
    for (const struct series *other = fastest->group->champions; other;
         other = other->next_champion)
        fastest = other->figures.seconds < fastest->figures.seconds ? other : fastest;
    if (fastest->variant == contest->gpu->variant)
        return;
    prose_add(prose, " The fastest for compute alone is ");
    describe_kernel(prose, model, fastest);
    prose_add(prose, " at ");
    describe_speed(prose, fastest);
    prose_add(prose, ".");
}

void describe_flags(struct prose *prose, const cJSON *cpu_flags, const cJSON *gpu_flags) {
    const cJSON *sides[] = {cpu_flags, gpu_flags};
    bool any = false;
    for (size_t i = 0; i < 2; i++) {
        if (cJSON_GetArraySize(sides[i]) == 0)
            continue;
        prose_add(prose, any ? "; " : " Flags: ");
        prose_add_list(prose, sides[i], "and");
        prose_add(prose, i ? " on the GPU" : " on the CPU baseline");
        any = true;
    }
    if (any)
        prose_add(prose, ".");
}

void describe_named_baseline(struct prose *prose, const struct model *model,
                             const struct contest *contest) {
    const struct series *series = contest->gpu;
    const char *name = field_text(series->typical->json, "baseline");
    const struct series *baseline = name ? rival_named(series, name) : NULL;
    if (name && !baseline)
        prose_add(prose, " The baseline asked for, %s, was not measured here.", name);
    if (!baseline || baseline == contest->cpu || baseline == series)
        return;
    prose_add(prose, " Against the baseline asked for%s, %s is ",
              series_is_tuned(baseline) || !series->table->workload->computes
                  ? ""
                  : ", which is not tuned",
              series->name);
    describe_ratios(prose, model, series, baseline);
    prose_add(prose, ".");
    cJSON *flags = cJSON_CreateArray();
    series_collect_flags(baseline, flags);
    if (cJSON_GetArraySize(flags) > 0) {
        prose_add(prose, " That baseline is flagged ");
        prose_add_list(prose, flags, "and");
        prose_add(prose, ".");
    }
    cJSON_Delete(flags);
}

void add_params(cJSON *json, const char *key, const struct series *series, param_set set) {
    cJSON *params = cJSON_AddObjectToObject(json, key);
    for (size_t i = 0; i < series->table->count; i++)
        if (param_set_has(set, i) && series->values[i])
            field_add_copy(params, series->table->params[i]->name, series->values[i]);
}

void add_identity(cJSON *json, const struct model *model, const struct series *series) {
    struct prose label = {0};
    describe_variant(&label, model, series);
    field_add_text(json, "variant", series->name);
    field_add_text(json, "device", series->device);
    field_add_text(json, "label", label.text);
    field_add_copy(json, "memory", series_value(series, "memory"));
}

void add_figures(cJSON *json, const struct series *series) {
    field_add_number(json, "series", series->id);
    field_add_number(json, "result", series->typical->id);
    field_add_number(json, "seconds", series->figures.seconds);
    field_add_number(json, "end_to_end", series->figures.end_to_end);
    field_add_number(json, "upload", series->figures.upload);
    field_add_number(json, "download", series->figures.download);
    field_add_number(json, "gflops", series->figures.gflops);
    field_add_number(json, "gbps", series->figures.gbps);
    field_add_number(json, "peak_fraction", series->figures.peak_fraction);
    series_collect_flags(series, cJSON_AddArrayToObject(json, "flags"));
}
