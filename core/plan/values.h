/* Single values of a request, as people write them. Readers fail with ERROR_INVALID. */
#pragma once

#include "kernels/catalog.h"

#include <cjson/cJSON.h>

union param_value {
    int64_t whole; /* a count, bytes or a choice */
    double seconds;
    struct shape shape;
};

/* Walk a list, or a lone value as if it were a list of one. `values` may be NULL. */
const cJSON *value_first(const cJSON *values);
const cJSON *value_next(const cJSON *values, const cJSON *value);

/* What is in a list of one, or else the value itself. */
const cJSON *value_single(const cJSON *value);

bool value_read(const struct param *param, const cJSON *json, union param_value *value,
                struct error *error);
void value_store(const struct param *param, const union param_value *value,
                 struct problem *problem);

bool value_read_boolean(const char *key, const cJSON *json, bool *value, struct error *error);

/* Finds the name that `json` spells among name_at(list, 0), name_at(list, 1) ... up to a NULL. */
bool value_read_name(const char *key, const cJSON *json,
                     const char *(*name_at)(const void *list, size_t index), const void *list,
                     size_t *index, struct error *error);

/* A value for a message: short, valid UTF-8, and on one line. */
struct value_text {
    char text[64];
};
struct value_text value_quote(const cJSON *json);
struct value_text value_quote_text(const char *text);

/* Rewrites a number or a shape without its thousands separators, or with its commas as a decimal
 * point or as the x between sides. False unless value_read() accepts the result. */
bool value_respell(const struct param *param, const char *text, struct value_text *spelling);
