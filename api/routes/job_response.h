/* A job as JSON. Its request, summary and results are streamed, in constant memory. */
#pragma once

#include "api/http/exchange.h"
#include "storage/jobs.h"

/* Writes what a list shows of the job, without the closing brace. False: out of memory. */
bool job_response_write_item(FILE *out, const struct stored_job *job);

struct job_parts {
    bool summary; /* with the request */
    bool results;
};

/* Makes the job the exchange's response. `state` is the state that the response shows. */
bool job_response_write(struct exchange *exchange, int64_t id, struct job_parts parts,
                        enum job_state *state, struct error *error);
