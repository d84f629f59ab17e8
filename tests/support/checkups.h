/* The steps that tests of health and holds share. */
#pragma once

#include "tests/support/inspect.h"

#define HEALTH_JOB JSON({"suite": "health"})
#define BASELINE_JOB JSON({"suite": "health", "rounds": 5})

/* What /v1/health says now, whatever its status. */
const cJSON *health_get(const struct daemon *daemon);

/* Of GPU 0: its status, and its reason after a colon if it has one. */
const char *health_line(const struct daemon *daemon);

/* GPU 0's check of that name. */
const cJSON *health_check_named(const struct daemon *daemon, const char *name);

/* Repeats the request until the hold is granted, and gives the seconds that took. */
double hold_take(const struct daemon *daemon, const char *name, const char *body);
void hold_release(const struct daemon *daemon, const char *name);
