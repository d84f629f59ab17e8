/* The command that compares two jobs, and the gate that it makes for CI. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/words.h"
#include "common/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_limit(const char *text, double *limit, struct error *error) {
    char *end = NULL;
    *limit = strtod(text, &end) / 100;
    const char *unit = end + strspn(end, " ");
    /* A bare 0.05 could be meant as 5%. */
    bool is_percent = text_equal(unit, "%") || (!*unit && (*limit == 0 || *limit >= 0.01));
    return (end > text && isfinite(*limit) && *limit >= 0 && is_percent) ||
           error_set(error, ERROR_INVALID,
                     "--fail-on-slower takes a percentage such as 5%%, not \"%s\"", text);
}

static bool is_of_samples_alone(const cJSON *series) {
    return field_first(series, "ci95") && !*field_text(series, "noise");
}

static void add_verdict(struct table *table, const cJSON *series) {
    const char *verdict = field_text(series, "verdict");
    table_text(table, "verdict", output_style_of(verdict), verdict);
    table_figure(table, "speed", output_style_of(verdict),
                 text_format("%.3f×", field_number(series, "ratio")));
    double low = field_number(series, "ci95.0"), high = field_number(series, "ci95.1");
    const char *interval =
        isnan(high) ? "" : text_format(high < 10 ? "%.3f–%.3f" : "%.3g–%.3g", low, high);
    table_figure(table, "95% interval", STYLE_FAINT,
                 text_join(is_of_samples_alone(series) ? "*" : "", "", interval));
}

/* With each job's flags. Fitting in cache is the problem's doing, and so the same in both. */
static const char *flagged_label(const cJSON *series) {
    const char *label = field_text(series, "label");
    for (const char *side = "ab"; *side; side++) {
        const char *flags = "";
        FIELD_EACH(flag, series, text_format("%c.flags", *side))
            if (!field_is(flag, "", "cache_resident"))
                flags = text_join(flags, ", ", field_text(flag, ""));
        if (*flags)
            label = text_format("%s; %s: %s", label, *side == 'a' ? "first" : "second", flags);
    }
    return label;
}

static void add_series(struct table *table, const cJSON *series) {
    table_add_row(table);
    if (field_at(series, "verdict"))
        add_verdict(table, series);
    for (const char *side = "ab"; *side; side++) {
        const char *key = text_format("%c", *side);
        const char *time = output_seconds(field_number(field_at(series, key), "seconds"));
        const char *status = field_text(series, key);
        table_figure(table, *side == 'a' ? "first" : "second", output_style_of(status),
                     *time ? time : status);
    }
    table_text(table, "series", STYLE_PLAIN, flagged_label(series));
}

/* Says each reason once. */
static void print_reasons(const cJSON *list) {
    const char *said = "";
    FIELD_EACH(series, list, "") {
        const char *reason = field_text(series, "reason");
        if (!*reason || strstr(said, text_format("\n%s\n", reason)))
            continue;
        said = text_format("%s\n%s\n", said, reason);
        output_item(STYLE_FAINT, text_join(field_text(series, "verdict"), ": ", reason));
    }
}

static void print_part(const cJSON *comparison, const char *key, const char *title) {
    struct table table = {0};
    bool starred = false;
    FIELD_EACH(series, comparison, key) {
        add_series(&table, series);
        starred = starred || is_of_samples_alone(series);
    }
    if (!table.first)
        return;
    output_heading(title, "");
    table_spare(&table, "95% interval");
    table_print(&table);
    if (output_format() == FORMAT_MARKDOWN)
        output_break();
    if (starred && !table.spared)
        output_item(STYLE_FAINT,
                    "* of the samples alone; the noise between runs is usually larger");
    print_reasons(field_at(comparison, key));
}

static void print_comparison(const cJSON *comparison) {
    print_part(comparison, "series",
               text_format("Job %s (first) and job %s (second)", field_text(comparison, "a"),
                           field_text(comparison, "b")));
    print_part(comparison, "unmatched", "Not measured in both");
    if (field_first(comparison, "environment"))
        output_heading("What differs", "");
    FIELD_EACH(change, comparison, "environment")
        output_item(STYLE_PLAIN, text_format("%s: %s → %s (%s)", field_text(change, "name"),
                                             field_text(change, "a"), field_text(change, "b"),
                                             field_text(change, "variants")));
    output_paragraph(STYLE_STRONG, field_text(comparison, "text"));
}

static void print_csv_cell(const cJSON *series, const char *path) {
    const char *text = field_text(series, path);
    if (!cJSON_IsString(field_at(series, path))) {
        fputs(text, stdout);
        return;
    }
    /* A spreadsheet would run what starts with these. */
    fputs(strspn(text, "=+-@") ? "\"'" : "\"", stdout);
    for (; *text; text++)
        printf(*text == '"' ? "\"%c" : "%c", *text);
    putchar('"');
}

static void print_csv(const cJSON *comparison) {
    static const struct {
        const char *name, *path;
    } columns[] = {
        {"series", "series"},       {"workload", "workload"}, {"variant", "variant"},
        {"device", "device"},       {"label", "label"},       {"a_seconds", "a.seconds"},
        {"b_seconds", "b.seconds"}, {"ratio", "ratio"},       {"ci95_low", "ci95.0"},
        {"ci95_high", "ci95.1"},    {"verdict", "verdict"},   {"reason", "reason"},
    };
    static const char *const parts[] = {"series", "unmatched"};
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
        printf("%s%s", columns[i].name, i + 1 < ARRAY_LENGTH(columns) ? "," : "\r\n");
    for (size_t part = 0; part < ARRAY_LENGTH(parts); part++)
        FIELD_EACH(series, comparison, parts[part])
            for (size_t i = 0; i < ARRAY_LENGTH(columns); i++) {
                print_csv_cell(series, columns[i].path);
                fputs(i + 1 < ARRAY_LENGTH(columns) ? "," : "\r\n", stdout);
            }
}

/* A loss past the limit fails even where the noise is unknown: a gate must not pass for lack of
 * evidence. What neither job could run, such as a library that is not installed, is no loss. */
static bool passes_gate(const cJSON *comparison, double limit) {
    int failures = 0, unmeasured = 0;
    fflush(stdout);
    FIELD_EACH(series, comparison, "series") {
        double loss = 1 / field_number(series, "ratio") - 1;
        if (field_has(series, "a.flags", "contended")) {
            fprintf(stderr, "FAIL %s: contended in the first job, which could hide a loss\n",
                    field_text(series, "label"));
            failures++;
        }
        if (loss <= limit)
            continue;
        fprintf(stderr, "FAIL %s: takes %s longer%s\n", field_text(series, "label"),
                output_percent(loss),
                field_is(series, "verdict", "slower") ? "" : ", which may be noise");
        failures++;
    }
    FIELD_EACH(series, comparison, "unmatched") {
        if (field_is(series, "a", "skipped") && field_is(series, "b", "skipped")) {
            unmeasured++;
            continue;
        }
        fprintf(stderr, "FAIL %s: %s\n", field_text(series, "label"), field_text(series, "reason"));
        failures++;
    }
    if (!field_first(comparison, "series")) {
        fputs("FAIL: nothing was measured in both jobs\n", stderr);
        failures++;
    }
    if (failures == 0)
        fprintf(stderr, "PASS: nothing takes over %g%% longer%s\n", 100 * limit,
                unmeasured ? text_format("; %d series ran in neither job", unmeasured) : "");
    return failures == 0;
}

bool command_compare(struct session *session, struct error *error) {
    const char *gate = session->options.values[OPTION_FAIL_ON_SLOWER];
    const char *a = words_id(session->options.words[0], error);
    const char *b = a ? words_id(session->options.words[1], error) : NULL;
    double limit = 0;
    if (!b || (gate && !read_limit(gate, &limit, error)))
        return false;
    const struct answer *comparison =
        client_get(&session->client, text_format("/v1/compare?a=%s&b=%s", a, b), error);
    if (!comparison)
        return false;
    if (output_format() == FORMAT_JSON)
        output_answer(comparison->body);
    else if (output_format() == FORMAT_CSV)
        print_csv(comparison->json);
    else
        print_comparison(comparison->json);
    if (gate && !passes_gate(comparison->json, limit))
        session->exit_status = EXIT_NOT_DONE;
    return true;
}
