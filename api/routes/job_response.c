#include "api/routes/job_response.h"

#include "api/routes/results.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "storage/job_texts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESULTS_PER_BATCH = 128
};

struct job_response {
    struct list results;    /* first, since list_write() takes the exchange's state for a list */
    struct job_parts parts; /* those yet to be written */
    struct job_text_cursor cursor;
    enum job_state state;
    bool has_summary;
};

static int64_t results_so_far(const struct stored_job *job) {
    return job->ok + job->skipped + job->wrong + job->error;
}

/* Only texts go through cJSON, which is slow with numbers. */
bool job_response_write_item(FILE *out, const struct stored_job *job) {
    cJSON *texts = cJSON_CreateObject();
    json_add_id(texts, "id", job->id);
    field_add_text(texts, "state", job_state_name(job->state));
    json_add_cause(texts, "error", job->error_code, job->error_detail);
    json_add_time(texts, "submitted_at", job->submitted_at);
    json_add_time(texts, "started_at", job->started_at);
    json_add_time(texts, "ended_at", job->ended_at);
    field_add_text(texts, "summary_text", job->summary_text);
    return json_write_open(out, texts) &&
           fprintf(out,
                   ",%.*s,\"progress\":{\"done\":%" PRId64 ",\"total\":%" PRId64
                   "},\"counts\":{\"ok\":%" PRId64 ",\"skipped\":%" PRId64 ",\"wrong\":%" PRId64
                   ",\"error\":%" PRId64 "}",
                   (int)strlen(job->outline) - 2, job->outline + 1, results_so_far(job), job->total,
                   job->ok, job->skipped, job->wrong, job->error) > 0;
}

static bool begin_results(struct exchange *exchange, struct error *error) {
    const struct job_response *response = exchange->state;
    exchange->write_more = NULL;
    if (!response->parts.results || response->results.expected_count == 0) {
        fputs(response->parts.results ? ",\"results\":[]}\n" : "}\n", exchange->out);
        return true;
    }
    fputs(",\"results\":[", exchange->out);
    return list_write(exchange, error);
}

/* Writes up to a chunk of the request and of the summary. After their ends it begins the results.
 */
static bool write_texts(struct exchange *exchange, struct error *error) {
    struct job_response *response = exchange->state;
    struct job_text_cursor *cursor = &response->cursor;
    exchange->write_more = write_texts;
    while (job_texts_read_chunk(exchange->service->storage, cursor, exchange->out, error)) {
        if (!cursor->ended)
            return true;
        if (cursor->text == JOB_TEXT_REQUEST)
            fputs(response->has_summary ? ",\"summary\":" : ",\"summary\":null", exchange->out);
        if (cursor->text == JOB_TEXT_SUMMARY || !response->has_summary)
            return begin_results(exchange, error);
        *cursor = (struct job_text_cursor){.job = cursor->job, .text = JOB_TEXT_SUMMARY};
    }
    return false;
}

static void write_item(void *context, const struct stored_job *job) {
    struct job_response *response = context;
    response->state = job->state;
    response->has_summary = job->has_summary;
    /* No more results than `progress` counts, though the job goes on. */
    response->results.wanted = response->results.expected_count = results_so_far(job);
    response->results.failed = !job_response_write_item(response->results.out, job);
    if (response->parts.summary && job->request && (job->summary || !job->has_summary)) {
        fprintf(response->results.out, ",\"request\":%s,\"summary\":%s", job->request,
                job->summary ? job->summary : "null");
        response->parts.summary = false;
    }
}

static bool write_beginning(struct exchange *exchange, struct error *error) {
    struct job_response *response = exchange->state;
    if (!jobs_get(exchange->service->storage, response->cursor.job, write_item, response, error))
        return false;
    if (response->results.failed)
        return error_out_of_memory(error);
    if (!response->parts.summary)
        return begin_results(exchange, error);
    fputs(",\"request\":", exchange->out);
    return write_texts(exchange, error);
}

bool job_response_write(struct exchange *exchange, int64_t id, struct job_parts parts,
                        enum job_state *state, struct error *error) {
    struct storage *storage = exchange->service->storage;
    struct job_response *response = exchange->state = malloc(sizeof *response);
    if (!response)
        return error_out_of_memory(error);
    *response = (struct job_response){.results = {.storage = storage,
                                                  .out = exchange->out,
                                                  .read = read_results,
                                                  .filter.job = id,
                                                  .nested = true,
                                                  .page.oldest_first = true,
                                                  .batch_rows = RESULTS_PER_BATCH},
                                      .parts = parts,
                                      .cursor = {.job = id, .text = JOB_TEXT_REQUEST}};
    bool written = storage_begin_read(storage, error) && write_beginning(exchange, error);
    storage_end_read(storage);
    *state = response->state;
    return written;
}
