/* What a job's results must have come to. */
#pragma once

#include <cjson/cJSON.h>

/* There are `count` results, all verified and timed, and none beats its hardware's peak. */
void assert_all_ok(const cJSON *job, int count);

/* The job failed, with `count` results that are all wrong and have no speed. */
void assert_all_wrong(const cJSON *job, int count);

/* The names of the variants in tests/fakes/variants/wrong.h that spoil an output, as a JSON list.
 */
const char *spoiling_variants(const char *prefix);

enum {
    SPOILING_VARIANT_COUNT = 6
};
