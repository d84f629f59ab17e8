/* Databases of made-up measurements, recorded as the worker records them, on a machine with the two
 * GPUs of made_up_survey(). A daemon started on the directory then serves them. */
#pragma once

#include "core/results/record.h"
#include "tests/support/support.h"

/* Fails the test with the message of the `struct error error` in scope. */
#define assert_succeeds(call) ck_assert_msg(call, "%s: %s", #call, error.message)

/* Changes a measurement that is `ok` and took a second. Its rates then follow from its median. */
typedef void plant_decider(const struct plan_item *item, struct measurement *measurement);

struct storage *plant_open(const char *directory);

/* Closes the storage, and starts a daemon on it. */
struct daemon *plant_serve(struct storage *storage, const char *directory);

/* Queues and claims a job, and records its first `count` results. `decide` may be NULL. */
int64_t plant_begin(struct storage *storage, const char *request, size_t count,
                    plant_decider *decide);

/* The whole job, ended. */
int64_t plant_job(struct storage *storage, const char *request, plant_decider *decide);

void plant_failure(struct measurement *measurement, enum error_code code);
