#include "core/plan/lists.h"

#include "core/plan/ambiguity.h"
#include "core/plan/items.h"
#include "core/plan/keys.h"
#include "core/plan/values.h"

#include <stdlib.h>
#include <string.h>

/* NULL if memory ran out. */
static cJSON *split_text(const char *text, enum param_type type) {
    cJSON *list = cJSON_CreateArray();
    struct item_iterator iterator = items_begin(text, type);
    for (struct text_span span; list && items_next(&iterator, &span);) {
        char *item = strndup(span.start, (size_t)(span.end - span.start));
        if (!item || !cJSON_AddItemToArray(list, cJSON_CreateString(item))) {
            cJSON_Delete(list);
            list = NULL;
        }
        free(item);
    }
    return list;
}

static bool expand_member(cJSON *object, const cJSON *member, struct error *error) {
    const struct param *param = keys_get_list_param(member->string);
    const char *text = cJSON_GetStringValue(value_single(member));
    if (!param || !text)
        return true;
    if (!ambiguity_check(param, text, error))
        return false;
    cJSON *list = split_text(text, param->type);
    if (!list)
        return error_out_of_memory(error);
    if (list->child && strcmp(list->child->valuestring, text) != 0)
        return cJSON_ReplaceItemInObjectCaseSensitive(object, param->name, list) ||
               error_out_of_memory(error);
    cJSON_Delete(list);
    return true;
}

bool lists_expand(cJSON *object, struct error *error) {
    for (const cJSON *member = object->child, *next; member; member = next) {
        next = member->next;
        if (!expand_member(object, member, error))
            return false;
    }
    return true;
}
