/* A short-lived child that takes one part of the survey. The daemon itself thus loads no driver and
 * no library until a job needs it, and outlives one that hangs or crashes. */
#pragma once

#include "kernels/survey.h"

#include <sys/types.h>

enum {
    SURVEYOR_TIMEOUT_SECONDS = 30
};

/* In main, after kernels_start(): whether this process is such a child, and has now done its job.
 */
bool surveyor_serve(void);

struct surveyor {
    pid_t process; /* until it has been reaped */
    int answer;
    double give_up_at;
    struct error failure;
};

/* Each start is followed by a finish. A surveyor is zeroed at first, and can be used again. */
void surveyor_start(struct surveyor *surveyor, enum survey_part part);

/* The error's message completes the sentence "The survey ...". */
bool surveyor_finish(struct surveyor *surveyor, struct survey *survey, struct error *error);
