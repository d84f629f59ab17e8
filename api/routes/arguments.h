/* A request's query, read as leniently as a job is. Readers leave `value` as it is if the argument
 * is absent, and fail with ERROR_INVALID. */
#pragma once

#include "api/http/exchange.h"

/* Ids stay below this, so that every JSON reader holds them exactly. */
#define ID_MAX 999999999999999

/* Refuses an argument that is given twice, has no value, or is neither among `names` nor, if
 * `takes_params`, a parameter in the catalog. */
bool arguments_check(const struct exchange *exchange, const char *const *names, bool takes_params,
                     struct error *error);

/* NULL if it is absent. */
const char *argument_text(const struct exchange *exchange, const char *name);

bool argument_integer(const struct exchange *exchange, const char *name, int64_t min, int64_t max,
                      int64_t *value, struct error *error);
bool argument_seconds(const struct exchange *exchange, const char *name, double max, double *value,
                      struct error *error);
bool argument_boolean(const struct exchange *exchange, const char *name, bool *value,
                      struct error *error);

/* Its place among `choices`, which end in NULL. */
bool argument_choice(const struct exchange *exchange, const char *name, const char *const *choices,
                     size_t *value, struct error *error);

/* A date or an RFC 3339 time, as milliseconds since 1970. */
bool argument_time(const struct exchange *exchange, const char *name, int64_t *value,
                   struct error *error);

/* The id in the path. Fails with ERROR_NOT_FOUND. */
bool argument_path_id(const struct exchange *exchange, int64_t *id, struct error *error);

/* Writes the request's path and query, escaped, so that another argument can follow. The arguments
 * in `omitted_names`, which ends in NULL, are left out. */
void arguments_write_url(const struct exchange *exchange, const char *const *omitted_names);

/* A JSON string that borrows `text`, for the readers of core/plan/values.h. */
#define JSON_STRING(text) (&(const cJSON){.type = cJSON_String, .valuestring = (char *)(text)})
