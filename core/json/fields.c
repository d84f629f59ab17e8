#include "core/json/fields.h"

#include <math.h>
#include <string.h>

const cJSON *field(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *field_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(field(object, key));
}

double field_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(field(object, key));
}

bool field_is(const cJSON *object, const char *key, const char *text) {
    const char *value = field_text(object, key);
    return value && strcmp(value, text) == 0;
}

static void add(cJSON *object, const char *key, cJSON *value) {
    if (!value)
        value = cJSON_CreateNull();
    if (!cJSON_AddItemToObject(object, key, value))
        cJSON_Delete(value);
}

void field_add_text(cJSON *object, const char *key, const char *text) {
    add(object, key, text ? cJSON_CreateString(text) : NULL);
}

void field_add_number(cJSON *object, const char *key, double number) {
    add(object, key, isfinite(number) ? cJSON_CreateNumber(number) : NULL);
}

void field_add_copy(cJSON *object, const char *key, const cJSON *value) {
    add(object, key, cJSON_Duplicate(value, true));
}

cJSON *field_append(cJSON *array, cJSON *item) {
    if (cJSON_AddItemToArray(array, item))
        return item;
    cJSON_Delete(item);
    return NULL;
}

bool field_lists(const cJSON *array, const char *text) {
    const cJSON *item;
    cJSON_ArrayForEach(item, array) {
        if (strcmp(item->valuestring, text) == 0)
            return true;
    }
    return false;
}

void field_append_once(cJSON *array, const char *text) {
    if (!field_lists(array, text))
        field_append(array, cJSON_CreateString(text));
}
