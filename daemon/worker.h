/* The one thread that measures, and the main thread's watch over it. */
#pragma once

#include "daemon/options.h"

enum worker_ending {
    WORKER_STOPPED,       /* its thread has ended, so the process can exit in order */
    WORKER_LEFT_RUNNING,  /* a stop was asked, but the thread may still use anything */
    WORKER_WANTS_RESTART, /* its thread may still run, but writes no job */
};

/* Before the API answers: ends the job that an earlier process left running. */
void worker_prepare(struct storage *storage, const struct options *options);

/* Runs jobs until a stop is asked, or only a new process will do. */
bool worker_run(struct api *api, enum worker_ending *ending, struct error *error);
