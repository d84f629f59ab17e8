/* Reads JSON by a path of keys and indices, such as "results.0.seconds.median", given as to
 * printf. A value that is missing or of another type fails the test. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* JSON as a string, without the backslashes: JSON({"workload": "gemm", "n": %d}). */
#define JSON(...) #__VA_ARGS__

#define JSON_PATH __attribute__((format(printf, 2, 3)))

/* NULL if it is missing. */
JSON_PATH const cJSON *json_find(const cJSON *root, const char *path, ...);

JSON_PATH const cJSON *json_at(const cJSON *root, const char *path, ...);
JSON_PATH const char *json_text(const cJSON *root, const char *path, ...);
JSON_PATH double json_number(const cJSON *root, const char *path, ...);
JSON_PATH int64_t json_integer(const cJSON *root, const char *path, ...);
JSON_PATH bool json_bool(const cJSON *root, const char *path, ...);
JSON_PATH bool json_is_null(const cJSON *root, const char *path, ...);
JSON_PATH int json_length(const cJSON *root, const char *path, ...);

/* Whether an array of strings has this one. */
bool json_lists(const cJSON *array, const char *text);

/* The first object of an array whose `key` is this text. */
const cJSON *json_where(const cJSON *array, const char *key, const char *text);

const char *json_print(const cJSON *value);
