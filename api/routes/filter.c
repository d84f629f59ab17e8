#include "api/routes/filter.h"

#include "api/routes/arguments.h"
#include "common/suggest.h"
#include "core/plan/values.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Each list ends in NULL. */
static struct {
    const char *workloads[FILTER_NAMES_MAX + 1], *variants[FILTER_NAMES_MAX + 1],
        *params[FILTER_NAMES_MAX + 1];
} names;
static pthread_once_t names_once = PTHREAD_ONCE_INIT;

static void add_name(const char **list, const char *name) {
    size_t index = 0;
    while (list[index] && strcmp(list[index], name) != 0)
        index++;
    assert(index < FILTER_NAMES_MAX);
    list[index] = name;
}

static void collect_names(void) {
    const struct workload *workload;
    for (size_t w = 0; (workload = catalog_workload(w)); w++) {
        add_name(names.workloads, workload->name);
        for (size_t i = 0; catalog_variant(workload, i); i++)
            add_name(names.variants, catalog_variant(workload, i)->name);
    }
    for (enum param_role role = ROLE_SIZE; role <= ROLE_CONTROL; role++)
        for (size_t w = 0; (workload = catalog_workload(w)); w++)
            for (size_t i = 0; catalog_param(workload, i); i++)
                if (catalog_param(workload, i)->role == role)
                    add_name(names.params, catalog_param(workload, i)->name);
}

const char *filter_param_name(size_t index) {
    pthread_once(&names_once, collect_names);
    return names.params[index];
}

static bool read_name(const struct exchange *exchange, const char *key, const char *const *list,
                      const char **name, struct error *error) {
    size_t index = FILTER_NAMES_MAX;
    bool valid = argument_choice(exchange, key, list, &index, error);
    *name = valid ? list[index] : NULL;
    return valid;
}

static bool find_gpu(const struct gpu_list *gpus, long index, struct series_filter *filter) {
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->items[i].index == index)
            snprintf(filter->device, sizeof filter->device, "%s", gpus->items[i].uuid);
    return *filter->device;
}

/* A summary shows only the start of a UUID, which would match nothing. */
static bool check_whole(const struct gpu_list *gpus, const char *name, struct error *error) {
    size_t length = strlen(name);
    for (size_t i = 0; i < gpus->count; i++) {
        const char *uuid = gpus->items[i].uuid;
        if (strncasecmp(uuid, name, length) == 0 && uuid[length])
            return error_set(error, ERROR_INVALID, "device must be a whole UUID, as in %s, not %s",
                             uuid, value_quote_text(name).text);
    }
    return true;
}

/* A UUID need not be here now, since a GPU's history outlives it. */
static bool read_device(const struct exchange *exchange, struct series_filter *filter,
                        struct error *error) {
    const char *text = argument_text(exchange, "device");
    if (!text)
        return true;
    if (strchr(text, ','))
        return error_set(error, ERROR_INVALID, "device %s is a list; give one value",
                         value_quote_text(text).text);
    struct survey survey;
    exchange->service->hooks.copy_survey(exchange->service->hooks.context, &survey);
    const char *start = suggest_skip_space(text);
    size_t length = strcspn(start, " \t\r\n");
    char name[sizeof filter->device] = "", *end;
    if (!*suggest_skip_space(start + length))
        snprintf(name, sizeof name, "%.*s", (int)length, start);
    if (strcasecmp(name, "cpu") == 0 || strncasecmp(name, "GPU-", 4) == 0 ||
        strncasecmp(name, "MIG-", 4) == 0) {
        memcpy(filter->device, name, sizeof name);
        return check_whole(&survey.gpus, name, error);
    }
    long index = strtol(name, &end, 10);
    return (*name && !*end && find_gpu(&survey.gpus, index, filter)) ||
           error_set(error, ERROR_INVALID,
                     "device must be cpu, a GPU's UUID or the index of a GPU that is here, not %s",
                     value_quote_text(text).text);
}

/* Goes by way of a problem, so that "512 MiB" or "FP32" is spelt by the code that spells results.
 */
static bool add_param(const struct workload *workload, const struct param *param, const char *text,
                      struct series_filter *filter, struct error *error) {
    union param_value value;
    if (!value_read(param, JSON_STRING(text), &value, error))
        return false;
    /* A job stores a shape of one side as its n. */
    if (param->type == PARAM_SHAPE && value.shape.rank == 1) {
        facts_number(&filter->params, "n", (double)value.shape.sides[0]);
        filter->workload = workload->name;
        return true;
    }
    size_t variant = 0;
    while (!param_applies(param, catalog_variant(workload, variant)))
        variant++;
    struct problem problem = problem_preset(catalog_variant(workload, variant));
    value_store(param, &value, &problem);
    struct facts all;
    problem_facts(&problem, ROLE_CONTROL, &all);
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i].name, param->name) == 0)
            filter->params.items[filter->params.count++] = all.items[i];
    return true;
}

/* Workloads may share a name and differ in what they allow. One that allows the value will do. */
static bool read_param(const char *name, const char *text, struct series_filter *filter,
                       struct error *error) {
    const struct workload *workload;
    const struct param *param;
    struct error cause = {0};
    if (filter->params.count == FACTS_MAX)
        return error_set(error, ERROR_INVALID, "filter by at most %d parameters", FACTS_MAX);
    for (size_t w = 0; (workload = catalog_workload(w)); w++) {
        if (filter->workload && filter->workload != workload->name)
            continue;
        for (size_t i = 0; (param = catalog_param(workload, i)); i++)
            if (strcmp(param->name, name) == 0 && add_param(workload, param, text, filter, &cause))
                return true;
    }
    if (cause.code == ERROR_NONE)
        error_set(&cause, ERROR_INVALID, "%s has no parameter %s", filter->workload, name);
    *error = cause;
    return false;
}

bool filter_read(const struct exchange *exchange, struct series_filter *filter,
                 struct error *error) {
    pthread_once(&names_once, collect_names);
    if (!read_name(exchange, "workload", names.workloads, &filter->workload, error) ||
        !read_name(exchange, "variant", names.variants, &filter->variant, error) ||
        !read_device(exchange, filter, error))
        return false;
    for (const char *const *name = names.params; *name; name++) {
        const char *text = argument_text(exchange, *name);
        if (text && !read_param(*name, text, filter, error))
            return false;
    }
    return true;
}
