/* The pieces of JSON that several answers share. */
#pragma once

#include "kernels/facts.h"

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Compact, and valid UTF-8 whatever its strings hold. These delete `json`, which may be NULL. The
 * caller frees the text; NULL or false means a lack of memory. */
char *json_finish(cJSON *json);
bool json_write(FILE *out, cJSON *json);

/* As json_finish(), but it keeps `json`. */
char *json_text_of(const cJSON *json);

/* As json_write(), without an object's closing brace. */
bool json_write_open(FILE *out, cJSON *json);

/* Writes `lead`, and then the number to its last bit, or null if it is not finite. */
void json_write_number(FILE *out, const char *lead, double number);

/* Milliseconds since 1970, as RFC 3339. */
struct json_time {
    char text[40];
};
struct json_time json_time(int64_t milliseconds);

/* 0 is null. */
void json_add_id(cJSON *object, const char *key, int64_t id);
void json_add_time(cJSON *object, const char *key, int64_t milliseconds);

/* What json_add_time() was given. */
int64_t json_read_time(const cJSON *object, const char *key);

/* JSON text, unparsed; NULL is null. */
void json_add_raw(cJSON *object, const char *key, const char *json);

/* Text, where empty is null. */
void json_add_known(cJSON *object, const char *key, const char *text);

/* {"code", "detail"}, or null if `code` is NULL. */
void json_add_cause(cJSON *object, const char *key, const char *code, const char *detail);

cJSON *json_of_flags(unsigned flags);

cJSON *json_of_facts(const struct facts *facts);
