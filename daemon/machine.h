/* The daemon's latest survey of this machine. Any thread may call these, once it has started. */
#pragma once

#include "kernels/survey.h"
#include "storage/storage.h"

/* Takes over the survey in `saved`, from machine_save(), if this same build wrote it. Otherwise,
 * as for -1, it takes one. */
void machine_start(struct storage *storage, int saved);

/* Gives a descriptor that holds the survey, or -1. */
int machine_save(void);

void machine_copy(struct survey *survey);

/* Surveys again, unless the machine is busy or that was done a moment ago. */
void machine_survey_again(void);

/* A survey would disturb a measurement. Becoming busy waits for the one in progress. */
void machine_set_busy(bool busy);

/* For the worker, before a job that wants a GPU: brings the list of GPUs up to date. It may take as
 * long as a surveyor does, or hang in the driver. */
void machine_discover(void);

/* While the machine is busy: has a surveyor look for GPUs at once. */
void machine_look_for_gpus(void);

/* Reports no usable GPU, for this cause, until one is found again. */
void machine_fail_gpus(const char *cause);
