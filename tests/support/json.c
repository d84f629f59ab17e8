#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

static const cJSON *follow(const cJSON *value, char *path) {
    for (const char *step; value && (step = strsep(&path, "."));)
        value = cJSON_IsArray(value) ? cJSON_GetArrayItem(value, (int)strtol(step, NULL, 10))
                                     : cJSON_GetObjectItemCaseSensitive(value, step);
    return value;
}

/* `types` is a mask of cJSON's; with none, the value may be missing. */
__attribute__((format(printf, 3, 0))) static const cJSON *
look_up(const cJSON *root, int types, const char *pattern, va_list arguments) {
    char path[256];
    vsnprintf(path, sizeof path, pattern, arguments);
    const cJSON *value = follow(root, strdupa(path));
    if (types && !(value && value->type & types))
        ck_abort_msg("%s is %.200s in %.1500s", path, json_print(value), json_print(root));
    return value;
}

#define LOOK_UP(types)                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, path);                                                                     \
    const cJSON *value = look_up(root, types, path, arguments);                                    \
    va_end(arguments)

const cJSON *json_find(const cJSON *root, const char *path, ...) {
    LOOK_UP(0);
    return value;
}

const cJSON *json_at(const cJSON *root, const char *path, ...) {
    LOOK_UP(~0);
    return value;
}

const char *json_text(const cJSON *root, const char *path, ...) {
    LOOK_UP(cJSON_String);
    return value->valuestring;
}

double json_number(const cJSON *root, const char *path, ...) {
    LOOK_UP(cJSON_Number);
    return value->valuedouble;
}

int64_t json_integer(const cJSON *root, const char *path, ...) {
    LOOK_UP(cJSON_Number);
    return (int64_t)value->valuedouble;
}

bool json_bool(const cJSON *root, const char *path, ...) {
    LOOK_UP(cJSON_True | cJSON_False);
    return cJSON_IsTrue(value);
}

bool json_is_null(const cJSON *root, const char *path, ...) {
    LOOK_UP(~0);
    return cJSON_IsNull(value);
}

int json_length(const cJSON *root, const char *path, ...) {
    LOOK_UP(cJSON_Array | cJSON_Object);
    return cJSON_GetArraySize(value);
}

static bool is_text(const cJSON *value, const char *text) {
    return cJSON_IsString(value) && strcmp(value->valuestring, text) == 0;
}

bool json_lists(const cJSON *array, const char *text) {
    ck_assert_msg(cJSON_IsArray(array), "not an array: %.1500s", json_print(array));
    for (const cJSON *item = array->child; item; item = item->next)
        if (is_text(item, text))
            return true;
    return false;
}

const cJSON *json_where(const cJSON *array, const char *key, const char *text) {
    const cJSON *item = array->child;
    while (item && !is_text(json_find(item, "%s", key), text))
        item = item->next;
    ck_assert_msg(item, "no %s is \"%s\" in %.1500s", key, text, json_print(array));
    return item;
}

const char *json_print(const cJSON *value) {
    return value ? scratch_keep(cJSON_PrintUnformatted(value)) : "missing";
}
