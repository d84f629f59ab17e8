/* A summary opens with what limits it (no GPU, wrong results, errors), tells each sweep and each
 * problem outside a sweep in the job's order, and ends with what was skipped. */
#include "core/analysis/analysis.h"

#include "core/analysis/describe.h"
#include "core/analysis/findings.h"
#include "core/json/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FINDINGS_TOLD_MAX = 12,
    SKIPS_TOLD_MAX = 8,
};

struct draft {
    const struct model *model;
    cJSON *sentences;
    size_t findings;
    size_t counts[RESULT_ERROR + 1];
};

static void say(struct draft *draft, const char *sentence) {
    field_append(draft->sentences, cJSON_CreateString(sentence));
}

static void tell_reason(struct prose *prose, const struct series *series) {
    const char *reason = field_text(series->typical->json, "reason");
    if (!reason || !*reason)
        reason = result_status_name(series->status);
    prose_add(prose, "%s%s", reason, reason[strlen(reason) - 1] == '.' ? "" : ".");
}

/* The earliest in the job with this status, or NULL. */
static const struct series *first_with(const struct model *model, enum result_status status,
                                       bool on_gpu_only) {
    const struct series *first = NULL;
    for (size_t i = 0; i < model->series_count; i++) {
        const struct series *series = &model->series[i];
        if (series->status == status && (series_on_gpu(series) || !on_gpu_only) &&
            (!first || series->first_result < first->first_result))
            first = series;
    }
    return first;
}

static void add_gpu(cJSON *summary, struct draft *draft) {
    static const enum result_status by_weight[] = {RESULT_OK, RESULT_WRONG, RESULT_ERROR,
                                                   RESULT_SKIPPED};
    const struct series *cause = NULL;
    for (size_t i = 0; !cause && i <= RESULT_ERROR; i++)
        cause = first_with(draft->model, by_weight[i], true);
    bool measured = cause && cause->status == RESULT_OK;
    const cJSON *result = cause && !measured ? cause->typical->json : NULL;
    const char *no_variant = "the job ran no GPU variant";
    cJSON *gpu = cJSON_AddObjectToObject(summary, "gpu");
    cJSON_AddBoolToObject(gpu, "measured", measured);
    field_add_text(gpu, "code", field_text(result, "code"));
    field_add_text(gpu, "reason", cause ? field_text(result, "reason") : no_variant);
    if (measured)
        return;
    struct prose prose = {0};
    prose_add(&prose, "No GPU was measured: ");
    if (!cause)
        prose_add(&prose, "%s.", no_variant);
    else if (cause->status == RESULT_WRONG)
        prose_add(&prose, "no GPU variant gave right results.");
    else
        tell_reason(&prose, cause);
    say(draft, prose.text);
}

static void tell_failures(struct draft *draft, enum result_status status, const char *verb) {
    const struct series *first = first_with(draft->model, status, false);
    if (!first)
        return;
    struct prose prose = {0};
    size_t count = draft->counts[status];
    prose_add(&prose, "%zu result%s %s%s ", count, count == 1 ? "" : "s", verb,
              count == 1 ? ", from" : ", the first from");
    describe_variant(&prose, draft->model, first);
    prose_add(&prose, " on ");
    describe_problem(&prose, first, first->table->problem);
    prose_add(&prose, ": ");
    tell_reason(&prose, first);
    say(draft, prose.text);
}

static void tell_skips(struct draft *draft, const cJSON *results) {
    size_t count = draft->counts[RESULT_SKIPPED];
    if (count == 0)
        return;
    cJSON *by_code = cJSON_CreateObject();
    const cJSON *result, *variants;
    cJSON_ArrayForEach(result, results) {
        const char *code = field_text(result, "code");
        if (!code || !field_is(result, "status", result_status_name(RESULT_SKIPPED)))
            continue;
        if (!field(by_code, code))
            cJSON_AddArrayToObject(by_code, code);
        field_append_once((cJSON *)field(by_code, code), field_text(result, "variant"));
    }
    struct prose prose = {0};
    prose_add(&prose, "%zu result%s skipped", count, count == 1 ? " was" : "s were");
    cJSON_ArrayForEach(variants, by_code) {
        prose_add(&prose, variants == by_code->child ? ": " : "; ");
        if (cJSON_GetArraySize(variants) > SKIPS_TOLD_MAX)
            prose_add(&prose, "%d variants", cJSON_GetArraySize(variants));
        else
            prose_add_list(&prose, variants, "and");
        prose_add(&prose, " (%s)", variants->string);
    }
    prose_add(&prose, ".");
    say(draft, prose.text);
    cJSON_Delete(by_code);
}

static void tell_finding(struct draft *draft, const cJSON *finding) {
    const char *text = field_text(finding, "text");
    if (text && *text && draft->findings++ < FINDINGS_TOLD_MAX)
        say(draft, text);
}

static bool add_findings(cJSON *summary, struct draft *draft, const struct sweeps *found) {
    const struct model *model = draft->model;
    cJSON *problems = cJSON_AddArrayToObject(summary, "problems");
    cJSON *sweeps = cJSON_AddArrayToObject(summary, "sweeps");
    bool *added = calloc(found->count + 1, sizeof *added), ok = added != NULL;
    for (size_t i = 0; ok && i < model->group_count; i++) {
        size_t sweep = found->of_group[i];
        cJSON *finding = field_append(problems, finding_for_problem(model, &model->groups[i]));
        if (finding && sweep && !added[sweep])
            finding = field_append(sweeps, finding_for_sweep(model, &found->items[sweep - 1]));
        if (!added[sweep])
            tell_finding(draft, finding);
        added[sweep] = sweep != 0;
        ok = finding != NULL;
    }
    free(added);
    if (draft->findings > FINDINGS_TOLD_MAX) {
        struct prose prose = {0};
        prose_add(&prose, "The summary's problems and sweeps hold %zu more like these.",
                  draft->findings - FINDINGS_TOLD_MAX);
        say(draft, prose.text);
    }
    return ok;
}

static void add_counts(cJSON *summary, struct draft *draft) {
    for (size_t i = 0; i < draft->model->run_count; i++)
        draft->counts[draft->model->runs[i].status]++;
    cJSON *counts = cJSON_AddObjectToObject(summary, "counts");
    for (enum result_status status = RESULT_OK; status <= RESULT_ERROR; status++)
        field_add_number(counts, result_status_name(status), (double)draft->counts[status]);
}

static bool set_text(cJSON *text, const cJSON *sentences) {
    char *joined = NULL;
    size_t size_bytes;
    FILE *stream = open_memstream(&joined, &size_bytes);
    if (!stream)
        return false;
    const cJSON *sentence;
    cJSON_ArrayForEach(sentence, sentences) {
        fprintf(stream, "%s%s", sentence->valuestring, sentence->next ? " " : "");
    }
    bool set = fclose(stream) == 0 && text && cJSON_SetValuestring(text, joined);
    free(joined);
    return set;
}

static bool fill_summary(cJSON *summary, const struct model *model, const cJSON *results) {
    cJSON *text = cJSON_AddStringToObject(summary, "text", "");
    struct draft draft = {.model = model,
                          .sentences = cJSON_AddArrayToObject(summary, "sentences")};
    add_counts(summary, &draft);
    add_gpu(summary, &draft);
    tell_failures(&draft, RESULT_WRONG, "failed verification");
    tell_failures(&draft, RESULT_ERROR, "ended in an error");
    struct sweeps sweeps;
    bool ok = sweeps_find(&sweeps, model) && add_findings(summary, &draft, &sweeps);
    sweeps_release(&sweeps);
    tell_skips(&draft, results);
    return ok && set_text(text, draft.sentences);
}

cJSON *analysis_summarize(const cJSON *results) {
    struct model *model = model_create(results);
    cJSON *summary = cJSON_CreateObject();
    if (!model || !fill_summary(summary, model, results)) {
        cJSON_Delete(summary);
        summary = NULL;
    }
    model_destroy(model);
    return summary;
}

bool analysis_open_with(cJSON *summary, const char *sentence) {
    cJSON *sentences = (cJSON *)field(summary, "sentences"), *first = cJSON_CreateString(sentence);
    if (!first || !cJSON_InsertItemInArray(sentences, 0, first)) {
        cJSON_Delete(first);
        return false;
    }
    return set_text((cJSON *)field(summary, "text"), sentences);
}
