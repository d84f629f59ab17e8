/* The four states of health, by their names in the API. Any other name counts as "unknown". */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

/* Whether this is an answer of /v1/health. */
bool verdict_is_in(const cJSON *answer);

/* As a Nagios plugin's. */
int verdict_exit_status(const char *status);

/* From 0 for "ok", through "unknown" and "degraded", to "failed". */
int verdict_gravity(const char *status);

/* "DEGRADED: reason", never wrapped. */
void verdict_print_line(const char *status, const char *reason);

/* How long ago a GPU was measured; "" if never. */
const char *verdict_age(const cJSON *gpu);

/* How much older a check is than its verdict, which keeps those that its run did not repeat. */
double verdict_lag_seconds(const cJSON *gpu, const cJSON *check);

/* A check's "rate", "baseline" or "floor". */
const char *verdict_rate(const cJSON *check, const char *which);

/* Why a GPU's verdict is not from this job of the suite; "" if it is, or if `job` is NULL. */
const char *verdict_why_older(const cJSON *gpu, const cJSON *job);
