/* Checks the outputs of an open bench. */
#pragma once

#include "kernels/harness/site.h"

/* Overwrites the outputs, so that only a later run can make them verify. */
bool verification_poison_outputs(struct bench *bench, struct error *error);

/* Runs the workload's verifier on the last run's outputs. Fails with ERROR_WRONG_RESULT, and names
 * the runs by `description`. */
bool verification_verify_outputs(struct bench *bench, const char *description, struct error *error);

/* The check during sustained load. It runs the verifier only if the outputs' checksum differs from
 * that of the last verified outputs, which is no error in itself, since atomics reorder sums. It
 * then poisons the outputs, so a run must follow. */
bool verification_check_under_load(struct bench *bench, struct error *error);
