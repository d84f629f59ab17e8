/* The commands that concern one job. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/follow.h"
#include "cli/results.h"
#include "cli/text.h"
#include "cli/words.h"

static const char *duration(const cJSON *job) {
    return output_seconds(text_time_seconds(field_text(job, "ended_at")) -
                          text_time_seconds(field_text(job, "started_at")));
}

static const char *outcome(const cJSON *job) {
    const char *text = text_format("Job %s %s", field_text(job, "id"), field_text(job, "state"));
    text = text_join(text, field_is(job, "state", "done") ? " in " : " after ", duration(job));
    const char *counts = "";
    FIELD_EACH(count, job, "counts")
        if (field_number(count, "") > 0)
            counts = text_join(counts, ", ",
                               text_format("%s %s", field_text(count, ""), field_key(count)));
    double left = field_number(job, "progress.total") - field_number(job, "progress.done");
    if (left > 0)
        counts = text_join(counts, ", ", text_format("%.0f not run", left));
    return text_join(text, ": ", counts);
}

static void print_job(const cJSON *job, const cJSON *catalog) {
    if (*field_text(job, "note"))
        output_heading("Note", field_text(job, "note"));
    results_print(field_at(job, "results"), catalog, field_at(job, "summary"), false);
    if (field_first(job, "summary.sentences")) {
        output_heading("Summary", "");
        FIELD_EACH(sentence, job, "summary.sentences")
            output_item(STYLE_PLAIN, field_text(sentence, ""));
    }
    output_paragraph(output_style_of(field_text(job, "state")), outcome(job));
    output_item(STYLE_PLAIN, field_text(job, "error.detail"));
}

static const struct answer *get_job(struct client *client, const char *id, bool include_details,
                                    struct error *error) {
    return client_get(
        client, text_format("/v1/jobs/%s%s", id, include_details ? "" : "?" FOLLOW_STATE_ONLY),
        error);
}

static bool show(struct session *session, const char *id, struct error *error) {
    struct client *client = &session->client;
    const struct answer *job = get_job(client, id, output_format() != FORMAT_CSV, error);
    if (!job)
        return false;
    bool done = field_is(job->json, "state", "done");
    session->exit_status = done ? EXIT_DONE : EXIT_NOT_DONE;
    if (output_format() == FORMAT_JSON) {
        output_answer(job->body);
        return true;
    }
    if (output_format() == FORMAT_CSV) {
        if (!done)
            fprintf(stderr, "%s\n",
                    text_join(outcome(job->json), ": ", field_text(job->json, "error.detail")));
        return client_print_csv(client, text_format("/v1/results?job=%s&after=0", id), error);
    }
    const struct answer *catalog = client_get(client, "/v1/catalog", error);
    if (catalog)
        print_job(job->json, catalog->json);
    return catalog != NULL;
}

static const struct answer *submit(struct session *session, struct error *error) {
    const struct answer *catalog = client_get(&session->client, "/v1/catalog", error);
    size_t size_bytes = 0;
    const char *body =
        catalog ? words_job(&session->options, catalog->json, &size_bytes, error) : NULL;
    if (!body)
        return NULL;
    if (!session->options.values[OPTION_NO_WAIT])
        follow_cancel_on_signal();
    return client_post(&session->client, "/v1/jobs", body, size_bytes, error);
}

bool command_run(struct session *session, struct error *error) {
    const struct answer *job = submit(session, error);
    const char *id = job ? words_id(field_text(job->json, "id"), error) : NULL;
    if (!id)
        return false;
    if (session->options.values[OPTION_NO_WAIT]) {
        output_answer(output_format() == FORMAT_JSON ? job->body : id);
        return true;
    }
    if (!follow_job(&session->client, id, error) || !show(session, id, error))
        return error_set(error, error->code, "%s\nThe job was accepted; see: gpubench show %s",
                         error->message, id);
    return true;
}

bool command_show(struct session *session, struct error *error) {
    const char *id = words_id(session->options.words[0], error);
    return id &&
           (!session->options.values[OPTION_WAIT] || follow_job(&session->client, id, error)) &&
           show(session, id, error);
}

bool command_cancel(struct session *session, struct error *error) {
    struct client *client = &session->client;
    const char *id = words_id(session->options.words[0], error);
    if (!id ||
        !client_post(client, text_format("/v1/jobs/%s/cancel?" FOLLOW_STATE_ONLY, id), "", 0,
                     error) ||
        !follow_job(client, id, error))
        return false;
    const struct answer *job = get_job(client, id, output_format() == FORMAT_JSON, error);
    if (!job)
        return false;
    bool cancelled = field_is(job->json, "state", "cancelled");
    session->exit_status = cancelled ? EXIT_DONE : EXIT_NOT_DONE;
    if (output_format() == FORMAT_JSON)
        output_answer(job->body);
    else
        output_paragraph(STYLE_PLAIN, text_join(cancelled ? "" : "Too late to cancel.", " ",
                                                outcome(job->json)));
    return true;
}
