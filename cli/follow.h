/* Waiting for a job. */
#pragma once

#include "cli/client.h"

/* The query that keeps a job's response small, whatever the job's size. */
#define FOLLOW_STATE_ONLY "results=false&summary=false"

/* From now on, the first SIGINT or SIGTERM has follow_job() cancel its job, and a second ends the
 * program. */
void follow_cancel_on_signal(void);

/* Ends the program by the signal that came, if one did. A shell stops its loop only for that. */
void follow_raise_signal(void);

bool follow_has_ended(const cJSON *job);

/* Returns once the job has ended, drawing a bar meanwhile if a person is watching. */
bool follow_job(struct client *client, const char *id, struct error *error);

/* Submits a job, follows it, and gives it with its results. NULL on failure. */
const struct answer *follow_submission(struct client *client, const char *body, size_t size_bytes,
                                       struct error *error);
