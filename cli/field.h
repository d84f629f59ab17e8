/* Reads the daemon's answers by a path such as "seconds.ci95.0"; "" is the value itself. Every
 * text comes out cleaned, so nothing that a daemon or its users wrote can steer the terminal. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

#define FIELD_EACH(item, root, path)                                                               \
    for (const cJSON *item = field_first(root, path); item; item = item->next)

/* NULL if it is absent. `root` may be NULL. */
const cJSON *field_at(const cJSON *root, const char *path);
const cJSON *field_first(const cJSON *root, const char *path);

/* A number is written out and a list is joined by commas; null or nothing is "". */
const char *field_text(const cJSON *root, const char *path);
/* The key under which a value stands in its object. */
const char *field_key(const cJSON *value);

/* NaN if it is not a number. */
double field_number(const cJSON *root, const char *path);
bool field_true(const cJSON *root, const char *path);
bool field_is(const cJSON *root, const char *path, const char *text);
bool field_has(const cJSON *root, const char *list_path, const char *text);

/* The item of a list with this `name`, spelt as people may type it, or NULL. */
const cJSON *field_named(const cJSON *root, const char *path, const char *name);
