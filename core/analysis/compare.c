/* Samples within one run agree far better than two runs do, so their interval alone never gives a
 * verdict. The margin is the widest of what the samples, the rounds and the history show. */
#include "core/analysis/analysis.h"

#include "core/analysis/describe.h"
#include "core/analysis/noise.h"
#include "core/json/fields.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A ratio known to lie within this of 1 is `same`, however sure the difference is. */
static const double same_within = 1.02;

enum {
    DIFFERENCES_MAX = 100
};

/* One series in each job; NULL where it is missing. */
struct pair {
    const struct series *sides[2];
};

struct comparison {
    const struct model *models[2];
    const struct history_source *history;
    cJSON *counts, *series, *unmatched, *environment;
    struct pair *pairs;
    double *scratch;
    bool noise_unknown, copies_left_out;
};

struct judgement {
    double ratio, margin;
    const char *noise, *verdict, *reason;
};

static void count(struct comparison *comparison, const char *key) {
    cJSON *counter = (cJSON *)field(comparison->counts, key);
    if (counter)
        cJSON_SetNumberValue(counter, counter->valuedouble + 1);
}

/* Seeds run back to back, so each round counts once, by its median. */
static struct rounds rounds_of(const struct series *series, double *scratch) {
    struct rounds rounds = {0};
    size_t count = 0;
    for (size_t i = 0; i < series->run_count; i++) {
        const struct run *run = &series->runs[i];
        if (run->status == RESULT_OK)
            scratch[count++] = run->figures.seconds;
        bool ends_round = i + 1 == series->run_count || model_order(run[1].round, run->round) != 0;
        if (ends_round && count > 0) {
            rounds_add(&rounds, log(statistics_of(scratch, count).median));
            count = 0;
        }
    }
    return rounds;
}

/* Too few samples for an interval give their whole range. */
static double sample_margin(const struct series *series) {
    const cJSON *seconds = field(series->typical->json, "seconds"), *ci95 = field(seconds, "ci95");
    double width = cJSON_GetNumberValue(cJSON_GetArrayItem(ci95, 1)) /
                   cJSON_GetNumberValue(cJSON_GetArrayItem(ci95, 0));
    if (isnan(width))
        width = field_number(seconds, "max") / field_number(seconds, "min");
    return log(width) / 2;
}

static void decide(struct judgement *judgement, bool contended) {
    double change = log(judgement->ratio);
    judgement->verdict = "inconclusive";
    if (contended)
        judgement->reason = "someone else was using the GPU";
    else if (!judgement->noise)
        judgement->reason = "the noise between runs is not known; run the jobs with rounds";
    else if (fabs(change) + judgement->margin <= log(same_within))
        judgement->verdict = "same";
    else if (fabs(change) > judgement->margin)
        judgement->verdict = change > 0 ? "faster" : "slower";
    else
        judgement->reason = "the difference is within the noise between runs";
}

static struct judgement judge(const struct comparison *comparison, const struct series *const *pair,
                              const struct rounds *rounds) {
    const struct history_source *source = comparison->history;
    double earlier[HISTORY_RUNS_MAX];
    size_t earlier_count =
        source ? source->read(source->context, (int64_t)pair[0]->id, earlier) : 0;
    double by_history = noise_from_history(earlier, earlier_count);
    double by_rounds = noise_from_rounds(&rounds[0], &rounds[1]);
    double between_runs = fmax(by_history, by_rounds);
    struct judgement judgement = {
        .ratio = exp(rounds[0].mean - rounds[1].mean),
        .margin = fmax(between_runs, hypot(sample_margin(pair[0]), sample_margin(pair[1])))};
    if (!isnan(between_runs))
        judgement.noise = between_runs == by_rounds ? "rounds" : "history";
    decide(&judgement,
           series_has_flag(pair[0], FLAG_CONTENDED) || series_has_flag(pair[1], FLAG_CONTENDED));
    return judgement;
}

static cJSON *add_row(cJSON *array, const struct model *model, const struct series *series) {
    cJSON *json = field_append(array, cJSON_CreateObject());
    field_add_number(json, "series", series->id);
    field_add_copy(json, "workload", field(series->runs->json, "workload"));
    field_add_text(json, "variant", series->name);
    field_add_text(json, "device", series->device);
    add_params(json, "params", series, series->table->problem | series->table->settings);
    struct prose label = {0};
    describe_variant(&label, model, series);
    prose_add(&label, " on ");
    describe_problem(&label, series, series->table->problem);
    field_add_text(json, "label", label.text);
    return json;
}

static void add_side(cJSON *row, const char *key, const struct series *series,
                     const struct rounds *rounds) {
    const struct figures *typical = &series->typical->figures;
    double seconds = exp(rounds->mean);
    cJSON *json = cJSON_AddObjectToObject(row, key);
    field_add_number(json, "result", series->typical->id);
    field_add_number(json, "seconds", seconds);
    field_add_number(json, "gflops", typical->gflops * typical->seconds / seconds);
    field_add_number(json, "gbps", typical->gbps * typical->seconds / seconds);
    field_add_number(json, "rounds", rounds->count);
    series_collect_flags(series, cJSON_AddArrayToObject(json, "flags"));
}

/* Gives "" for a value that is absent or null. */
static struct prose fact_text(const cJSON *value) {
    struct prose prose = {0};
    if (cJSON_IsString(value))
        prose_add(&prose, "%s", value->valuestring);
    else if (cJSON_IsNumber(value))
        prose_add(&prose, "%.15g", value->valuedouble);
    else if (cJSON_IsArray(value))
        prose_add_list(&prose, value, "and");
    return prose;
}

static bool shows(const cJSON *row, const char *key, const char *text) {
    return *text ? field_is(row, key, text) : !field_text(row, key);
}

static void note_difference(cJSON *differences, const char *name, const cJSON *const *environments,
                            const char *variant) {
    struct prose a = fact_text(field(environments[0], name));
    struct prose b = fact_text(field(environments[1], name));
    if (strcmp(a.text, b.text) == 0)
        return;
    cJSON *row;
    cJSON_ArrayForEach(row, differences) {
        if (field_is(row, "name", name) && shows(row, "a", a.text) && shows(row, "b", b.text))
            break;
    }
    if (!row && cJSON_GetArraySize(differences) < DIFFERENCES_MAX) {
        row = field_append(differences, cJSON_CreateObject());
        field_add_text(row, "name", name);
        field_add_text(row, "a", a.length ? a.text : NULL);
        field_add_text(row, "b", b.length ? b.text : NULL);
        cJSON_AddArrayToObject(row, "variants");
    }
    field_append_once((cJSON *)field(row, "variants"), variant);
}

static void note_differences(cJSON *differences, const struct series *const *pair) {
    const cJSON *environments[] = {field(pair[0]->typical->json, "environment"),
                                   field(pair[1]->typical->json, "environment")};
    for (size_t side = 0; side < 2; side++) {
        const cJSON *fact;
        cJSON_ArrayForEach(fact, environments[side]) {
            note_difference(differences, fact->string, environments, pair[0]->name);
        }
    }
}

static void add_matched(struct comparison *comparison, const struct series *const *pair) {
    struct rounds rounds[] = {rounds_of(pair[0], comparison->scratch),
                              rounds_of(pair[1], comparison->scratch)};
    struct judgement judgement = judge(comparison, pair, rounds);
    cJSON *row = add_row(comparison->series, comparison->models[1], pair[1]);
    add_side(row, "a", pair[0], &rounds[0]);
    add_side(row, "b", pair[1], &rounds[1]);
    field_add_number(row, "ratio", judgement.ratio);
    double ci95[] = {judgement.ratio / exp(judgement.margin),
                     judgement.ratio * exp(judgement.margin)};
    /* Two lone samples have no spread, which is not a spread of zero. */
    bool has_interval = isfinite(ci95[1]) && (judgement.margin > 0 || judgement.noise);
    cJSON *interval = has_interval ? cJSON_CreateDoubleArray(ci95, 2) : NULL;
    field_add_copy(row, "ci95", interval);
    cJSON_Delete(interval);
    field_add_text(row, "noise", judgement.noise);
    field_add_text(row, "verdict", judgement.verdict);
    field_add_text(row, "reason", judgement.reason);
    count(comparison, judgement.verdict);
    comparison->noise_unknown |= !judgement.noise;
    comparison->copies_left_out |= series_on_gpu(pair[1]) && pair[1]->table->workload->computes;
    note_differences(comparison->environment, pair);
}

static const char *status_of(const struct series *series) {
    return series ? result_status_name(series->status) : "missing";
}

/* "missing in the first job", or "" if it was measured. */
static struct prose lack_of(const struct series *series, const char *where) {
    struct prose prose = {0};
    const char *cause = series ? field_text(series->typical->json, "reason") : NULL;
    if (!series || series->status != RESULT_OK)
        prose_add(&prose, "%s in %s%s%s", status_of(series), where, cause ? ": " : "",
                  cause ? cause : "");
    return prose;
}

static void add_unmatched(struct comparison *comparison, const struct series *const *pair) {
    size_t known = pair[1] ? 1 : 0;
    assert(pair[known]);
    cJSON *row = add_row(comparison->unmatched, comparison->models[known], pair[known]);
    field_add_text(row, "a", status_of(pair[0]));
    field_add_text(row, "b", status_of(pair[1]));
    struct prose reason = lack_of(pair[0], "both jobs");
    if (strcmp(reason.text, lack_of(pair[1], "both jobs").text) != 0) {
        struct prose second = lack_of(pair[1], "the second job");
        reason = lack_of(pair[0], "the first job");
        prose_add(&reason, "%s%s", reason.length && second.length ? "; " : "", second.text);
    }
    field_add_text(row, "reason", reason.text);
    count(comparison, "unmatched");
}

static const struct series *either(const struct pair *pair) {
    return pair->sides[1] ? pair->sides[1] : pair->sides[0];
}

static int id_order(const void *left, const void *right) {
    return model_order(either(left)->id, either(right)->id);
}

/* As in the second job, and then what only the first has. */
static int job_order(const void *left, const void *right) {
    const struct pair *a = left, *b = right;
    int order = !a->sides[1] - !b->sides[1];
    return order ? order : model_order(either(a)->first_result, either(b)->first_result);
}

static void add_pairs(struct comparison *comparison) {
    const struct model *a = comparison->models[0], *b = comparison->models[1];
    struct pair *pairs = comparison->pairs;
    size_t count = 0;
    for (; count < a->series_count; count++)
        pairs[count].sides[0] = &a->series[count];
    qsort(pairs, count, sizeof *pairs, id_order);
    for (size_t i = 0; i < b->series_count; i++) {
        struct pair own = {{NULL, &b->series[i]}};
        struct pair *pair = bsearch(&own, pairs, a->series_count, sizeof *pairs, id_order);
        (pair ? pair : &pairs[count++])->sides[1] = &b->series[i];
    }
    qsort(pairs, count, sizeof *pairs, job_order);
    for (size_t i = 0; i < count; i++) {
        const struct series *const *sides = pairs[i].sides;
        if (sides[0] && sides[1] && sides[0]->status == RESULT_OK && sides[1]->status == RESULT_OK)
            add_matched(comparison, sides);
        else
            add_unmatched(comparison, sides);
    }
}

static void add_text(cJSON *json, const struct comparison *comparison) {
    const cJSON *counts = comparison->counts;
    struct prose prose = {0};
    if (cJSON_GetArraySize(comparison->series) == 0)
        prose_add(&prose, "The two jobs measured no series in common.");
    else
        prose_add(&prose,
                  "Of %d series in both jobs, the second is faster in %.0f, slower in %.0f and the "
                  "same in %.0f, with %.0f inconclusive.",
                  cJSON_GetArraySize(comparison->series), field_number(counts, "faster"),
                  field_number(counts, "slower"), field_number(counts, "same"),
                  field_number(counts, "inconclusive"));
    if (comparison->copies_left_out)
        prose_add(&prose, " GPU variants are compared for compute alone.");
    if (comparison->noise_unknown)
        prose_add(&prose, " A verdict needs the noise between runs: give the jobs \"rounds\": 3.");
    if (field_number(counts, "unmatched") > 0)
        prose_add(&prose, " Missing, skipped, wrong or failed in one job or both: %.0f series.",
                  field_number(counts, "unmatched"));
    cJSON *names = cJSON_CreateArray(), *row;
    cJSON_ArrayForEach(row, comparison->environment) {
        field_append_once(names, field_text(row, "name"));
    }
    if (cJSON_GetArraySize(names) > 0) {
        prose_add(&prose, " The environments differ in ");
        prose_add_list(&prose, names, "and");
        prose_add(&prose, ".");
    }
    cJSON_Delete(names);
    field_add_text(json, "text", prose.text);
}

static cJSON *to_json(struct comparison *comparison) {
    cJSON *json = cJSON_CreateObject();
    comparison->counts = cJSON_AddObjectToObject(json, "counts");
    static const char *const keys[] = {"faster",       "slower",    "same",
                                       "inconclusive", "unmatched", NULL};
    for (const char *const *key = keys; *key; key++)
        field_add_number(comparison->counts, *key, 0);
    comparison->series = cJSON_AddArrayToObject(json, "series");
    comparison->unmatched = cJSON_AddArrayToObject(json, "unmatched");
    comparison->environment = cJSON_AddArrayToObject(json, "environment");
    add_pairs(comparison);
    add_text(json, comparison);
    return json;
}

cJSON *analysis_compare(const cJSON *results_a, const cJSON *results_b,
                        const struct history_source *history) {
    struct model *model_a = model_create(results_a), *model_b = model_create(results_b);
    struct comparison comparison = {.models = {model_a, model_b}, .history = history};
    if (model_a && model_b) {
        size_t room = model_a->run_count + model_b->run_count + 1;
        comparison.pairs = calloc(room, sizeof *comparison.pairs);
        comparison.scratch = calloc(room, sizeof *comparison.scratch);
    }
    cJSON *json = comparison.pairs && comparison.scratch ? to_json(&comparison) : NULL;
    free(comparison.pairs);
    free(comparison.scratch);
    model_destroy(model_a);
    model_destroy(model_b);
    return json;
}
