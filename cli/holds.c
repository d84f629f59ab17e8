/* The commands that keep the daemon off GPUs. A scheduler waits for them, so they hurry. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/text.h"
#include "cli/words.h"
#include "common/clock.h"

static const char *hold_path(const struct session *session) {
    return text_format("/v1/holds/%s", words_escaped(session->options.words[0]));
}

bool command_hold(struct session *session, struct error *error) {
    struct client *client = &session->client;
    const char *body =
        words_order(session->options.words + 1, session->options.word_count - 1, error);
    if (!body)
        return false;
    client_hurry(client);
    double deadline = clock_seconds() + client->timeout_seconds;
    const struct answer *hold = NULL;
    while ((hold = client_put(client, hold_path(session), body, error)) &&
           !field_true(hold->json, "granted") && clock_seconds() < deadline)
        clock_sleep(0.05);
    if (!hold)
        return false;
    if (!field_true(hold->json, "granted")) {
        session->exit_status = EXIT_NOT_DONE;
        fputs("gpubench: the hold is stored, but the daemon has not yet let go of the GPU\n",
              stderr);
    }
    if (output_format() == FORMAT_JSON)
        output_answer(hold->body);
    return true;
}

bool command_release(struct session *session, struct error *error) {
    client_hurry(&session->client);
    return client_delete(&session->client, hold_path(session), error);
}

/* For scripts: a line for each, with no heading, that begins with its name. */
static void print_holds(const cJSON *holds) {
    FIELD_EACH(hold, holds, "items") {
        const char *devices = field_text(hold, "devices");
        const char *line = text_format("%s  %s  since %s", field_text(hold, "name"),
                                       *devices ? devices : "all GPUs",
                                       text_local_time(field_text(hold, "created_at")));
        line = text_join(line, " until ", text_local_time(field_text(hold, "expires_at")));
        puts(text_join(line, "  ", field_true(hold, "granted") ? "" : "not yet granted"));
    }
}

bool command_holds(struct session *session, struct error *error) {
    client_hurry(&session->client);
    const struct answer *holds = client_get(&session->client, "/v1/holds", error);
    if (holds && output_format() == FORMAT_JSON)
        output_answer(holds->body);
    else if (holds)
        print_holds(holds->json);
    return holds != NULL;
}
