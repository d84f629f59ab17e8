/* The command line's keys in place of a job file's. */
#pragma once

#include <cjson/cJSON.h>

/* The member of `overrides` with this key, in any spelling, or NULL. */
cJSON *overrides_find(const cJSON *overrides, const char *key);

/* The text of a job with each member of `overrides` set at its top level. Consumes members of
 * `overrides`. The rest of the text stays as it is, on the same lines, for the daemon to check:
 * parsing and printing it would hide errors that cJSON accepts. */
const char *overrides_apply(const char *text, cJSON *overrides);
