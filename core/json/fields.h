/* Fields of JSON objects, where null is NULL for text and NaN for a number. Any object may be
 * NULL. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

const cJSON *field(const cJSON *object, const char *key);
const char *field_text(const cJSON *object, const char *key);
double field_number(const cJSON *object, const char *key);
bool field_is(const cJSON *object, const char *key, const char *text);

void field_add_text(cJSON *object, const char *key, const char *text);
void field_add_number(cJSON *object, const char *key, double number);
void field_add_copy(cJSON *object, const char *key, const cJSON *value);

/* Takes over `item` and returns it, or NULL. */
cJSON *field_append(cJSON *array, cJSON *item);

/* These take an array of strings. */
bool field_lists(const cJSON *array, const char *text);
void field_append_once(cJSON *array, const char *text);
