/* Lists in a request's strings. The client and the dashboard send text as it was typed, so these
 * rules are the only ones that divide it. */
#pragma once

#include "common/error.h"

#include <cjson/cJSON.h>

/* In an object with canonical keys, replaces each string that holds a list, as in "n": "64, 128",
 * with a JSON array. A string that is alone in an array counts too. Fails with ERROR_INVALID. */
bool lists_expand(cJSON *object, struct error *error);
