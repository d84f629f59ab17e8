/* What the daemon can measure, as help and as the shell's completion. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/table.h"
#include "cli/text.h"
#include "common/array.h"
#include "common/suggest.h"

static const struct {
    const char *name, *help;
} job_keys[] = {
    {"note", "Text to keep with the job"},
    {"rounds", "Run it all this many times, which shows the noise between runs"},
    {"baseline", "The variant that speed-ups are over (default: the fastest on the CPU)"},
    {"allow_busy", "true runs even while others use the GPU"},
};

bool catalog_refuse_name(const cJSON *catalog, const char *name, struct error *error) {
    struct suggestion nearest = {.typed = name};
    FIELD_EACH(workload, catalog, "workloads")
        suggest_consider(&nearest, field_text(workload, "name"));
    FIELD_EACH(suite, catalog, "suites")
        if (!field_named(catalog, "workloads", field_text(suite, "name")))
            suggest_consider(&nearest, field_text(suite, "name"));
    return error_set(error, ERROR_INVALID, "no workload or suite is named \"%s\"%s", name,
                     suggest_text(&nearest).text);
}

static void add_entry(struct table *table, const char *name, enum style style, const char *about) {
    table_add_row(table);
    table_text(table, "name", STYLE_PLAIN, name);
    table_text(table, "about", style, about);
}

static const char *variant_names(const cJSON *workload, bool available) {
    const char *names = "";
    FIELD_EACH(variant, workload, "variants")
        if (field_true(variant, "available") == available)
            names = text_join(names, ", ", field_text(variant, "name"));
    return names;
}

static void print_overview(const cJSON *catalog) {
    struct table workloads = {.headless = true}, suites = {.headless = true};
    FIELD_EACH(workload, catalog, "workloads") {
        const char *ready = variant_names(workload, true),
                   *lacking = variant_names(workload, false);
        add_entry(&workloads, field_text(workload, "name"), STYLE_PLAIN,
                  field_text(workload, "help"));
        if (*ready)
            add_entry(&workloads, "", STYLE_GOOD, text_format("runs here: %s", ready));
        if (*lacking)
            add_entry(&workloads, "", STYLE_WARNING, text_format("cannot here: %s", lacking));
    }
    FIELD_EACH(suite, catalog, "suites")
        add_entry(&suites, field_text(suite, "name"), STYLE_PLAIN,
                  field_text(suite, "description"));
    output_heading("Workloads", "");
    table_print(&workloads);
    output_heading("Suites", "");
    table_print(&suites);
    output_paragraph(STYLE_FAINT,
                     "For parameters, and why a variant cannot run: gpubench catalog NAME");
}

static void print_workload(const cJSON *workload) {
    struct table params = {0}, variants = {.headless = true}, job = {.headless = true};
    for (size_t i = 0; i < ARRAY_LENGTH(job_keys); i++)
        add_entry(&job, job_keys[i].name, STYLE_PLAIN, job_keys[i].help);
    FIELD_EACH(param, workload, "params") {
        const char *choices = field_text(param, "choices");
        table_add_row(&params);
        table_text(&params, "name", STYLE_PLAIN, field_text(param, "name"));
        table_text(&params, "default", STYLE_PLAIN, field_text(param, "default"));
        table_text(&params, "meaning", STYLE_PLAIN,
                   text_join(field_text(param, "help"), " ",
                             *choices ? text_format("[%s]", choices) : ""));
    }
    FIELD_EACH(variant, workload, "variants") {
        add_entry(&variants, field_text(variant, "name"), STYLE_PLAIN, field_text(variant, "help"));
        if (!field_true(variant, "available"))
            add_entry(&variants, "", STYLE_WARNING,
                      text_format("cannot run: %s", field_text(variant, "reason")));
    }
    output_heading(text_format("Workload %s", field_text(workload, "name")),
                   field_text(workload, "help"));
    output_heading("Parameters", "NAME=VALUE, or NAME=A,B,C to run each");
    table_print(&params);
    output_heading("Variants", "variant=A,B; by default, all that apply");
    table_print(&variants);
    output_heading("Any job", "");
    table_print(&job);
}

/* Each step as the words that would run it. */
static void print_suite(const cJSON *suite) {
    struct table steps = {.headless = true};
    FIELD_EACH(step, suite, "steps") {
        const char *words = "";
        FIELD_EACH(value, step, "") {
            const char *values = cJSON_IsArray(value) ? "" : field_text(value, "");
            FIELD_EACH(item, value, "")
                values = text_join(values, ",", field_text(item, ""));
            if (!text_equal(field_key(value), "workload"))
                words = text_join(words, " ", text_format("%s=%s", field_key(value), values));
        }
        add_entry(&steps, field_text(step, "workload"), STYLE_PLAIN, words);
    }
    output_heading(text_format("Suite %s", field_text(suite, "name")),
                   field_text(suite, "description"));
    table_print(&steps);
}

bool command_catalog(struct session *session, struct error *error) {
    const struct answer *catalog = client_get(&session->client, "/v1/catalog", error);
    if (!catalog)
        return false;
    const char *name = session->options.word_count ? session->options.words[0] : NULL;
    const cJSON *workload = name ? field_named(catalog->json, "workloads", name) : NULL;
    const cJSON *suite = name ? field_named(catalog->json, "suites", name) : NULL;
    if (name && !workload && !suite)
        return catalog_refuse_name(catalog->json, name, error);
    if (output_format() == FORMAT_JSON) {
        output_answer(name ? text_keep(cJSON_PrintUnformatted(workload ? workload : suite))
                           : catalog->body);
        return true;
    }
    if (!name)
        print_overview(catalog->json);
    if (workload)
        print_workload(workload);
    if (suite)
        print_suite(suite);
    return true;
}

static void print_each(const cJSON *root, const char *list, const char *path, const char *pattern) {
    FIELD_EACH(item, root, list)
        printf(pattern, field_text(item, path));
}

/* The words are none, NAME, or NAME PARAMETER. */
bool catalog_complete(struct session *session, struct error *error) {
    session->client.timeout_seconds = 2;
    const struct answer *catalog = client_get(&session->client, "/v1/catalog", error);
    if (!catalog)
        return false;
    char **words = session->options.words;
    if (session->options.word_count == 0) {
        print_each(catalog->json, "workloads", "name", "%s\n");
        print_each(catalog->json, "suites", "name", "%s\n");
        return true;
    }
    const cJSON *workload = field_named(catalog->json, "workloads", words[0]);
    if (session->options.word_count == 1) {
        print_each(workload, "params", "name", "%s=\n");
        fputs(workload ? "variant=\n" : "", stdout);
        for (size_t i = 0; i < ARRAY_LENGTH(job_keys); i++)
            printf("%s=\n", job_keys[i].name);
    } else if (text_equal(words[1], "variant") || text_equal(words[1], "baseline")) {
        print_each(workload, "variants", "name", "%s\n");
    } else {
        print_each(field_named(workload, "params", words[1]), "choices", "", "%s\n");
    }
    return true;
}
