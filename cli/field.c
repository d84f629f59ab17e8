#include "cli/field.h"

#include "cli/text.h"
#include "common/suggest.h"

#include <stdlib.h>
#include <string.h>

const cJSON *field_at(const cJSON *root, const char *path) {
    while (root && *path) {
        size_t length = strcspn(path, ".");
        if (cJSON_IsArray(root)) {
            root = cJSON_GetArrayItem(root, (int)strtol(path, NULL, 10));
        } else {
            root = root->child;
            while (root && (strncmp(root->string, path, length) != 0 || root->string[length]))
                root = root->next;
        }
        path += length + (path[length] == '.');
    }
    return root;
}

const cJSON *field_first(const cJSON *root, const char *path) {
    const cJSON *list = field_at(root, path);
    return list ? list->child : NULL;
}

static const char *scalar_text(const cJSON *value) {
    if (cJSON_IsString(value))
        return text_clean(value->valuestring, "");
    return cJSON_IsNumber(value) ? text_format("%.15g", value->valuedouble) : "";
}

const char *field_text(const cJSON *root, const char *path) {
    const cJSON *value = field_at(root, path);
    if (!cJSON_IsArray(value))
        return scalar_text(value);
    const char *list = "";
    FIELD_EACH(item, value, "")
        list = text_join(list, ", ", scalar_text(item));
    return list;
}

const char *field_key(const cJSON *value) {
    return value->string ? text_clean(value->string, "") : "";
}

double field_number(const cJSON *root, const char *path) {
    return cJSON_GetNumberValue(field_at(root, path));
}

bool field_true(const cJSON *root, const char *path) {
    return cJSON_IsTrue(field_at(root, path));
}

bool field_is(const cJSON *root, const char *path, const char *text) {
    const char *value = cJSON_GetStringValue(field_at(root, path));
    return value && text_equal(value, text);
}

const cJSON *field_named(const cJSON *root, const char *path, const char *name) {
    FIELD_EACH(item, root, path)
        if (suggest_same_name(field_text(item, "name"), name))
            return item;
    return NULL;
}

bool field_has(const cJSON *root, const char *list_path, const char *text) {
    FIELD_EACH(item, root, list_path)
        if (field_is(item, "", text))
            return true;
    return false;
}
