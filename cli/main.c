#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/verdict.h"
#include "common/array.h"
#include "common/suggest.h"
#include "common/version.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

static const struct command {
    const char *name, *usage, *help;
    int words_min, words_max;
    bool (*run)(struct session *session, struct error *error);
} commands[] = {
    {"run", "WHAT [NAME=VALUE...]", "Run a workload, a suite, or a JSON file (- is standard input)",
     1, INT_MAX, command_run},
    {"jobs", "[NAME=VALUE...]", "List jobs, by state, limit, before or after", 0, INT_MAX,
     command_jobs},
    {"show", "ID", "Show a job and its results", 1, 1, command_show},
    {"cancel", "ID", "Cancel a job", 1, 1, command_cancel},
    {"results", "[ID | NAME=VALUE...]",
     "Show a result, or list them by job, workload, variant, device, since or any parameter", 0,
     INT_MAX, command_results},
    {"compare", "ID ID", "Compare the second job with the first", 2, 2, command_compare},
    {"catalog", "[NAME]", "List workloads and suites, or explain one", 0, 1, command_catalog},
    {"status", "", "Show the daemon, its devices and their best figures", 0, 0, command_status},
    {"dashboard", "", "Open the dashboard", 0, 0, command_dashboard},
    {"health", "", "Say whether each GPU is right and up to speed; exits as a Nagios plugin", 0, 0,
     command_health},
    {"fleet", "HOSTS_FILE [run ...]", "Ask many daemons at once for their health, or to run a job",
     1, INT_MAX, command_fleet},
    {"baselines", "[NAME=VALUE...]", "List what health compares with, by device, limit or before",
     0, INT_MAX, command_baselines},
    {"accept", "GPUS [note=TEXT]", "Retire the baselines of these GPUs, so that new ones form", 1,
     2, command_accept},
    {"hold", "NAME [GPUS]", "Keep the daemon off GPUs (default: all); ttl_seconds=N ends it", 1, 3,
     command_hold},
    {"release", "NAME", "End a hold", 1, 1, command_release},
    {"holds", "", "List the holds", 0, 0, command_holds},
};

static void print_help(void) {
    struct table table = {.headless = true};
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        table_add_row(&table);
        table_text(&table, "usage", STYLE_PLAIN,
                   text_join(commands[i].name, " ", commands[i].usage));
        table_text(&table, "help", STYLE_PLAIN, commands[i].help);
    }
    output_heading("Usage:", "gpubench COMMAND [OPTION...]");
    output_paragraph(STYLE_PLAIN, "Runs benchmarks on a gpubenchd daemon, and reads its history.");
    output_heading("Commands", "");
    table_print(&table);
    output_heading("Options", "");
    options_print_help();
    output_heading("To begin", "");
    output_item(STYLE_PLAIN, "gpubench run tour            A little of everything");
    output_item(STYLE_PLAIN, "gpubench catalog             What else there is");
    output_item(STYLE_PLAIN, "gpubench run NAME --help     Its parameters and variants");
}

static const struct command *find_command(const char *name, struct error *error) {
    struct suggestion nearest = {.typed = name};
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (suggest_same_name(name, commands[i].name))
            return &commands[i];
        suggest_consider(&nearest, commands[i].name);
    }
    error_set(error, ERROR_INVALID, "unknown command \"%s\"%s", name, suggest_text(&nearest).text);
    return NULL;
}

/* For completions/gpubench: `complete commands`, `complete options [COMMAND]`, and
 * `complete catalog [NAME [PARAMETER]]`. */
static bool complete(struct session *session, struct error *error) {
    struct options *options = &session->options;
    const char *topic = *options->words++;
    options->word_count--;
    if (text_equal(topic, "catalog"))
        return client_open(&session->client, options, error) && catalog_complete(session, error);
    if (text_equal(topic, "options"))
        options_print_names(options->words[0]);
    else
        for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
            puts(commands[i].name);
    return true;
}

static bool dispatch(struct session *session, struct error *error) {
    struct options *options = &session->options;
    const char *name = options->command ? options->command : "help";
    bool help = options->values[OPTION_HELP] || text_equal(name, "help");
    if (options->values[OPTION_VERSION])
        return puts("gpubench " GPUBENCH_VERSION) >= 0;
    if (text_equal(name, "complete") && options->word_count > 0)
        return complete(session, error);
    if (help && text_equal(name, "run") && options->word_count > 0)
        return client_open(&session->client, options, error) && command_catalog(session, error);
    if (help) {
        print_help();
        return true;
    }

    const struct command *command = find_command(name, error);
    if (!command || !options_suit(options, command->name, error))
        return false;
    if (options->word_count < command->words_min || options->word_count > command->words_max)
        return error_set(error, ERROR_INVALID, "usage: gpubench %s",
                         text_join(command->name, " ", command->usage));
    return client_open(&session->client, options, error) && command->run(session, error);
}

/* After an unknown option, its value may stand where the command should. */
static bool asks_for_verdict(const struct options *options) {
    const struct command *command = NULL;
    int next = 0;
    for (const char *word = options->command;
         word && !(command = find_command(word, &(struct error){0}));)
        word = options->words[next++];
    return command && (command->run == command_health ||
                       (command->run == command_fleet && !fleet_runs_job(options)));
}

/* A monitor reads standard output alone, and takes an exit status of 2 for a failed GPU. */
static int report(const struct options *options, const struct error *error) {
    const char *message = text_clean(error->message, "\n");
    bool monitored = asks_for_verdict(options);
    if (monitored && options->format == FORMAT_TEXT && !ferror(stdout))
        verdict_print_line("unknown", message);
    else
        fprintf(stderr, "gpubench: %s\n", message);
    if (monitored)
        return verdict_exit_status("unknown");
    return error->code == ERROR_UNAVAILABLE ? EXIT_UNREACHABLE : EXIT_REFUSED;
}

int main(int count, char **arguments) {
    struct session session = {0};
    struct error error = {0};
    text_start();
    bool ok = options_read(count, arguments, &session.options, &error);
    output_start(session.options.format);
    ok = ok && dispatch(&session, &error);
    if (ok && (fflush(stdout) != 0 || ferror(stdout)))
        ok = error_set(&error, ERROR_SYSTEM, "cannot write the output: %s", strerror(errno));
    client_close(&session.client);
    int status = ok ? session.exit_status : report(&session.options, &error);
    follow_raise_signal();
    return status;
}
