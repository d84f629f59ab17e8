/* Planted jobs with thousands of results. */
#pragma once

#include "tests/support/planted.h"

/* A gemm request with one result for each of the values 1 to `count` of `key`, "m" or "seed". */
const char *large_job_request(const char *key, int count);

/* A new directory with a copy of the closed database in `directory`. */
const char *large_job_copy_database(const char *directory);

/* Makes a result 3 kB long, so that a few thousand exceed a connection's socket buffers. */
plant_decider large_job_pad_result;
