/* A job's request and summary. They grow with the job, so they are read a chunk at a time, and
 * a large summary is also written in chunks. */
#pragma once

#include "storage/storage.h"

#include <stdio.h>

enum {
    JOB_TEXT_CHUNK_BYTES = 128 << 10
};

enum job_text {
    JOB_TEXT_REQUEST,
    JOB_TEXT_SUMMARY, /* only of a job with `has_summary` */
};

struct job_text_cursor {
    int64_t job;
    enum job_text text;
    int offset_bytes;
    bool ended;
};

/* Writes the next chunk to `out`, and advances the cursor. Fails if the job has been pruned. */
bool job_texts_read_chunk(struct storage *storage, struct job_text_cursor *cursor, FILE *out,
                          struct error *error);

/* Stores the chunks of a running job's summary, if it is large, each in a transaction of its own.
 * No reader sees them before queue_end() is given the same summary. One thread at a time. */
bool job_texts_stage_summary(struct storage *storage, int64_t job, const char *summary,
                             struct error *error);

/* For queue_end(). `summary` may be NULL. */
bool job_texts_set_summary(struct storage *storage, int64_t job, const char *summary,
                           struct error *error);
