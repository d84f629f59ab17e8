/* The commands that concern one machine's verdicts. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/follow.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/verdict.h"
#include "cli/words.h"

#include <string.h>

enum {
    RUN_SECONDS_MAX = 120,
};

/* A machine that has lost its GPUs refuses the suite, which must not hide that it has failed. */
static const struct answer *failed_verdict(struct client *client) {
    const struct answer *health = client_health(client, &(struct error){0});
    return health && field_is(health->json, "status", "failed") ? health : NULL;
}

/* A signal cancels nothing, since others who asked at the same time have the same job. */
const struct answer *health_ask(struct client *client, bool measure, const cJSON **job,
                                struct error *error) {
    static const char request[] = "{\"suite\": \"health\"}";
    *job = NULL;
    if (measure) {
        const struct answer *ended = follow_submission(client, request, strlen(request), error);
        if (!ended)
            return error->code == ERROR_INVALID ? failed_verdict(client) : NULL;
        *job = ended->json;
    }
    return client_health(client, error);
}

static const char *good_news(const cJSON *health) {
    const cJSON *oldest = field_first(health, "gpus");
    FIELD_EACH(gpu, health, "gpus")
        if (field_number(gpu, "age_seconds") > field_number(oldest, "age_seconds"))
            oldest = gpu;
    int count = cJSON_GetArraySize(field_at(health, "gpus"));
    return text_format("%d GPU%s, measured %s", count, count == 1 ? "" : "s", verdict_age(oldest));
}

static double share_of_baseline(const cJSON *check) {
    return field_number(check, "rate") / field_number(check, "baseline");
}

static void print_checks(const cJSON *gpu) {
    struct table table = {0};
    FIELD_EACH(check, gpu, "checks") {
        const char *status = field_text(check, "status");
        bool forming =
            !*verdict_rate(check, "baseline") && field_number(check, "baseline_runs") > 0;
        table_add_row(&table);
        table_text(&table, "check", STYLE_PLAIN, field_text(check, "name"));
        table_text(&table, "status", output_style_of(status), status);
        table_figure(&table, "rate", STYLE_PLAIN, verdict_rate(check, "rate"));
        table_figure(&table, "baseline", forming ? STYLE_FAINT : STYLE_PLAIN,
                     forming ? "forming" : verdict_rate(check, "baseline"));
        table_figure(&table, "change", STYLE_PLAIN, output_change(share_of_baseline(check)));
        table_figure(&table, "floor", STYLE_FAINT, verdict_rate(check, "floor"));
        if (verdict_lag_seconds(gpu, check) > RUN_SECONDS_MAX)
            table_text(&table, "kept from", STYLE_FAINT, text_local_time(field_text(check, "at")));
    }
    table_spare(&table, "floor");
    table_print(&table);
    FIELD_EACH(check, gpu, "checks")
        if (field_is(check, "status", "ok") &&
            share_of_baseline(check) < 1 - field_number(check, "tolerance"))
            output_paragraph(STYLE_FAINT,
                             text_format("%s: its loss is put down to the host's load or the "
                                         "default power limit, not to the card.",
                                         field_text(check, "name")));
}

static void print_gpu(const cJSON *gpu, const cJSON *job) {
    const char *status = field_text(gpu, "status");
    output_heading(text_format("GPU %s", field_text(gpu, "index")),
                   text_format("%s, %s, %s", field_text(gpu, "name"),
                               field_text(gpu, "pci_address"), field_text(gpu, "device")));
    const char *then = field_text(gpu, "measured.status");
    const char *about = text_join(
        status,
        text_equal(then, status) ? ", measured " : text_format("; it was %s when measured ", then),
        verdict_age(gpu));
    output_item(output_style_of(status),
                text_join(about, ", ", field_true(gpu, "held") ? "held" : ""));
    output_item(STYLE_PLAIN, field_text(gpu, "reason"));
    output_item(STYLE_WARNING, verdict_why_older(gpu, job));
    print_checks(gpu);
}

bool command_health(struct session *session, struct error *error) {
    bool measure = session->options.values[OPTION_RUN] != NULL;
    if (!measure)
        client_hurry(&session->client);
    const cJSON *job = NULL;
    const struct answer *health = health_ask(&session->client, measure, &job, error);
    if (!health)
        return false;
    const char *status = field_text(health->json, "status");
    session->exit_status = verdict_exit_status(status);
    if (output_format() == FORMAT_JSON) {
        output_answer(health->body);
        return true;
    }
    verdict_print_line(status, text_equal(status, "ok") ? good_news(health->json)
                                                        : field_text(health->json, "reason"));
    FIELD_EACH(gpu, health->json, "gpus")
        print_gpu(gpu, job);
    return true;
}

bool command_accept(struct session *session, struct error *error) {
    const char *body = words_order(session->options.words, session->options.word_count, error);
    const struct answer *retired =
        body ? client_post(&session->client, "/v1/baselines", body, strlen(body), error) : NULL;
    if (retired && output_format() == FORMAT_JSON)
        output_answer(retired->body);
    else if (retired)
        output_paragraph(STYLE_PLAIN,
                         text_format("Baselines retired: %d. The next five clean runs of "
                                     "`gpubench health --run` make new ones.",
                                     cJSON_GetArraySize(field_at(retired->json, "items"))));
    return retired != NULL;
}
