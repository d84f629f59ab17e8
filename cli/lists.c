/* The commands that list the history. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/results.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/words.h"

#include <string.h>

#define ROWS_BY_DEFAULT "20"

typedef bool print_items(struct client *client, const cJSON *items, struct error *error);

/* The filter that leads on from a page. */
static const char *next_filter(const cJSON *page) {
    const cJSON *items = field_at(page, "items");
    const char *last = field_text(cJSON_GetArrayItem(items, cJSON_GetArraySize(items) - 1), "id");
    bool ascending = strstr(field_text(page, "next"), "after=") != NULL;
    return text_format("%s=%s", ascending ? "after" : "before", last);
}

static bool list(struct session *session, const char *noun, const char *first_step,
                 print_items *print, struct error *error) {
    enum format format = output_format();
    bool for_people = format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
    const char *query = words_query(&session->options, for_people ? ROWS_BY_DEFAULT : NULL, error);
    if (!query)
        return false;
    const char *path = text_format("/v1/%s%s", noun, query);
    if (format == FORMAT_CSV)
        return client_print_csv(&session->client, path, error);
    const struct answer *page = client_get(&session->client, path, error);
    if (!page)
        return false;
    if (format == FORMAT_JSON)
        output_answer(page->body);
    else if (!field_first(page->json, "items"))
        fprintf(stderr,
                session->options.word_count ? "No %s match.\n" : "No %s yet. Try: gpubench %s\n",
                noun, first_step);
    else if (!print(&session->client, field_at(page->json, "items"), error))
        return false;
    fflush(stdout);
    if (for_people && *field_text(page->json, "next"))
        fprintf(stderr, "\nThere are more: give %s, or a higher limit=.\n",
                next_filter(page->json));
    return true;
}

static bool print_jobs(struct client *client, const cJSON *jobs, struct error *error) {
    (void)client, (void)error;
    struct table table = {0};
    FIELD_EACH(job, jobs, "") {
        const char *state = field_text(job, "state"), *suite = field_text(job, "suite");
        table_add_row(&table);
        table_figure(&table, "id", STYLE_PLAIN, field_text(job, "id"));
        table_text(&table, "submitted", STYLE_PLAIN,
                   text_local_time(field_text(job, "submitted_at")));
        table_text(&table, "state", output_style_of(state), state);
        table_figure(&table, "results", STYLE_PLAIN,
                     text_format("%s/%s", field_text(job, "progress.done"),
                                 field_text(job, "progress.total")));
        table_text(&table, "what", STYLE_PLAIN,
                   *suite ? text_format("suite %s", suite) : field_text(job, "workloads"));
        table_text(&table, "note", STYLE_PLAIN, field_text(job, "note"));
    }
    table_print(&table);
    return true;
}

bool command_jobs(struct session *session, struct error *error) {
    return list(session, "jobs", "run tour", print_jobs, error);
}

static bool print_baselines(struct client *client, const cJSON *baselines, struct error *error) {
    (void)client, (void)error;
    struct table table = {0};
    FIELD_EACH(baseline, baselines, "") {
        const char *retired = text_local_time(field_text(baseline, "retired_at"));
        const char *fixed = text_local_time(field_text(baseline, "fixed_at"));
        double gflops = field_number(baseline, "gflops"), gbps = field_number(baseline, "gbps");
        table_add_row(&table);
        table_figure(&table, "id", STYLE_PLAIN, field_text(baseline, "id"));
        table_text(&table, "device", STYLE_PLAIN, field_text(baseline, "device"));
        table_text(&table, "check", STYLE_PLAIN, field_text(baseline, "check"));
        table_figure(&table, "time", STYLE_PLAIN,
                     output_seconds(field_number(baseline, "seconds")));
        table_figure(&table, "FLOP/s", STYLE_PLAIN, output_rate("flops", gflops, gbps));
        table_figure(&table, "B/s", STYLE_PLAIN, output_rate("bytes", gflops, gbps));
        table_figure(&table, "runs", STYLE_PLAIN, field_text(baseline, "runs"));
        table_text(&table, "fixed", STYLE_PLAIN, *fixed ? fixed : *retired ? "never" : "not yet");
        table_text(&table, "retired", STYLE_FAINT, retired);
        table_text(&table, "note", STYLE_PLAIN, field_text(baseline, "note"));
    }
    table_spare(&table, "time");
    table_spare(&table, "runs");
    table_print(&table);
    return true;
}

bool command_baselines(struct session *session, struct error *error) {
    return list(session, "baselines", "health --run", print_baselines, error);
}

static bool print_results(struct client *client, const cJSON *results, struct error *error) {
    const struct answer *catalog = client_get(client, "/v1/catalog", error);
    if (catalog)
        results_print(results, catalog->json, NULL, true);
    return catalog != NULL;
}

typedef const char *value_text(const cJSON *value);

static const char *as_it_is(const cJSON *value) {
    return field_text(value, "");
}

static const char *as_rounded(const cJSON *value) {
    return cJSON_IsNumber(value) ? text_format("%.3g", value->valuedouble) : "";
}

static const char *as_time(const cJSON *value) {
    return text_equal(field_key(value), "count")
               ? as_it_is(value)
               : text_join(output_seconds(field_number(value, value->child ? "0" : "")), " to ",
                           output_seconds(field_number(value, "1")));
}

static void print_section(const cJSON *result, const char *name, value_text *text_of) {
    struct table table = {.headless = true};
    FIELD_EACH(value, result, name) {
        if (!*text_of(value))
            continue;
        table_add_row(&table);
        table_text(&table, "name", STYLE_FAINT, field_key(value));
        table_text(&table, "value", STYLE_PLAIN, text_of(value));
    }
    if (table.first)
        output_heading(name, "");
    table_print(&table);
}

static bool show_result(struct session *session, const char *id, struct error *error) {
    if (output_format() == FORMAT_CSV)
        return error_set(error, ERROR_INVALID, "--csv is for lists; one result comes with --json");
    const struct answer *result =
        client_get(&session->client, text_format("/v1/results/%s", id), error);
    if (!result)
        return false;
    if (output_format() == FORMAT_JSON) {
        output_answer(result->body);
        return true;
    }
    if (!print_results(&session->client, &(cJSON){.type = cJSON_Array, .child = result->json},
                       error))
        return false;
    print_section(result->json, "params", as_it_is);
    print_section(result->json, "seconds", as_time);
    print_section(result->json, "phases", as_time);
    print_section(result->json, "check", as_rounded);
    print_section(result->json, "telemetry", as_it_is);
    print_section(result->json, "environment", as_it_is);
    return true;
}

bool command_results(struct session *session, struct error *error) {
    const struct options *options = &session->options;
    const char *id = options->word_count == 1 ? words_id(options->words[0], error) : NULL;
    return id ? show_result(session, id, error)
              : list(session, "results", "run tour", print_results, error);
}
