#include "core/plan/keys.h"

#include "common/array.h"
#include "common/suggest.h"
#include "core/plan/values.h"

#include <string.h>

static const struct {
    const char *name;
    unsigned scopes;
} keys[] = {
    {"workload", KEYS_SPEC},
    {"variant", KEYS_SPEC},
    {"device", KEYS_SPEC | KEYS_JOB},
    {"baseline", KEYS_SPEC | KEYS_JOB},
    {"suite", KEYS_JOB},
    {"steps", KEYS_JOB},
    {"note", KEYS_JOB},
    {"rounds", KEYS_JOB},
    {"allow_busy", KEYS_JOB},
};

static const char *find_key(const char *typed, unsigned scopes, const struct workload *workload) {
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        if ((keys[i].scopes & scopes) && suggest_same_name(typed, keys[i].name))
            return keys[i].name;
    const struct param *param;
    for (size_t i = 0; workload && (param = catalog_param(workload, i)); i++)
        if (suggest_same_name(typed, param->name))
            return param->name;
    return NULL;
}

const char *keys_canonical(const char *typed) {
    const char *name = find_key(typed, KEYS_JOB | KEYS_SPEC, NULL);
    for (size_t i = 0; !name && catalog_workload(i); i++)
        name = find_key(typed, 0, catalog_workload(i));
    return name;
}

const struct param *keys_get_list_param(const char *key) {
    static const struct param spec_params[] = {
        {.name = "variant", .type = PARAM_CHOICE},
        {.name = "device", .type = PARAM_COUNT, .role = ROLE_SETTING},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spec_params); i++)
        if (strcmp(key, spec_params[i].name) == 0)
            return &spec_params[i];
    const struct param *param;
    for (size_t w = 0; catalog_workload(w); w++)
        for (size_t i = 0; (param = catalog_param(catalog_workload(w), i)); i++)
            if (strcmp(key, param->name) == 0)
                return param;
    return NULL;
}

static bool refuse_key(const char *typed, unsigned scopes, const struct workload *workload,
                       struct error *error) {
    if (find_key(typed, KEYS_JOB, NULL))
        return error_set(error, ERROR_INVALID,
                         "%s belongs to the whole job: put it beside steps, not in a step", typed);
    if (!workload && keys_canonical(typed))
        return error_set(error, ERROR_INVALID,
                         "%s belongs in a spec, beside a workload; it cannot be set for a suite or "
                         "for all steps",
                         typed);
    struct suggestion nearest = {.typed = typed};
    const struct param *param;
    for (size_t i = 0; workload && (param = catalog_param(workload, i)); i++)
        suggest_consider(&nearest, param->name);
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        if (keys[i].scopes & scopes)
            suggest_consider(&nearest, keys[i].name);
    return error_set(error, ERROR_INVALID, "unknown key %s%s%s%s", value_quote_text(typed).text,
                     workload ? " for " : "", workload ? workload->name : "",
                     suggest_text(&nearest).text);
}

bool keys_check(const cJSON *object, unsigned scopes, const struct workload *workload,
                struct error *error) {
    for (const cJSON *member = object->child; member; member = member->next)
        if (!find_key(member->string, scopes, workload))
            return refuse_key(member->string, scopes, workload, error);
    return true;
}

const cJSON *keys_get(const cJSON *object, const char *key) {
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(value) ? NULL : value;
}
