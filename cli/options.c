#include "cli/options.h"

#include "cli/table.h"
#include "cli/text.h"
#include "common/paths.h"
#include "common/suggest.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *value, *help;
    const char *variable;
    const char *commands; /* NULL: all */
    enum format format;
} known[OPTION_COUNT] = {
    [OPTION_URL] = {"--url", "URL", "The daemon (default: http://" DEFAULT_ADDRESS ")",
                    .variable = "GPUBENCH_URL"},
    [OPTION_TOKEN_FILE] = {"--token-file", "FILE", "Its token (default: the local daemon's)",
                           .variable = "GPUBENCH_TOKEN_FILE"},
    [OPTION_CACERT] = {"--cacert", "FILE", "The certificate to trust, for https",
                       .variable = "GPUBENCH_CACERT"},
    [OPTION_TIMEOUT] = {"--timeout", "SECONDS",
                        "health, fleet and holds: the longest wait for an answer (default: 5)",
                        .commands = "health, fleet, hold, release, holds"},
    [OPTION_JSON] = {"--json", NULL, "Print the API's answer", .format = FORMAT_JSON,
                     .commands = "run, jobs, show, cancel, results, compare, catalog, status, "
                                 "health, fleet, baselines, accept, hold, holds"},
    [OPTION_CSV] = {"--csv", NULL, "Print CSV", .format = FORMAT_CSV,
                    .commands = "run, jobs, show, results, compare"},
    [OPTION_MARKDOWN] = {"--markdown", NULL, "Print Markdown", .format = FORMAT_MARKDOWN,
                         .commands = "run, jobs, show, results, compare, catalog, status, "
                                     "health, fleet, baselines"},
    [OPTION_NO_WAIT] = {"--no-wait", NULL, "run: print the job's id, and leave it running",
                        .commands = "run"},
    [OPTION_WAIT] = {"--wait", NULL, "show: wait for the job to end", .commands = "show"},
    [OPTION_RUN] = {"--run", NULL, "health, fleet: measure first", .commands = "health, fleet"},
    [OPTION_FAIL_ON_SLOWER] = {"--fail-on-slower", "5%",
                               "compare: exit 1 if the second job is that much slower at "
                               "anything, or a counterpart is missing, skipped or wrong",
                               .commands = "compare"},
    [OPTION_NO_BROWSER] = {"--no-browser", NULL, "dashboard: only print the address",
                           .commands = "dashboard"},
    [OPTION_HELP] = {"--help", .help = "Print this"},
    [OPTION_VERSION] = {"--version", .help = "Print the version"},
};

static bool is_listed(const char *command, const char *commands) {
    return command && strstr(text_format(" %s,", commands), text_format(" %s,", command));
}

static bool suits(int id, const char *command) {
    return !known[id].commands || is_listed(command, known[id].commands);
}

/* After an unknown option, its value may stand where the command should. */
static bool is_command(const char *word) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (known[i].commands && suits(i, word))
            return true;
    return false;
}

/* Advises only what `command` accepts. */
static bool refuse(const char *argument, const char *command, struct error *error) {
    const char *typed = text_format("%.*s", (int)strcspn(argument, "="), argument);
    struct suggestion nearest = {.typed = typed};
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (text_equal(typed, known[i].name))
            return error_set(error, ERROR_INVALID, "%s %s", known[i].name,
                             known[i].value ? "needs a value" : "takes no value");
        if (suits(i, command) || !is_command(command))
            suggest_consider(&nearest, known[i].name);
    }
    if (nearest.nearest)
        return error_set(error, ERROR_INVALID, "unknown option %s; did you mean %s?", typed,
                         nearest.nearest);
    if (suggest_same_name(typed, "format"))
        return error_set(error, ERROR_INVALID, "unknown option %s; " FORMAT_ADVICE, typed);
    if (!is_listed(command, "run, jobs, results, fleet, baselines, accept, hold"))
        return error_set(error, ERROR_INVALID, "unknown option %s; --help lists them", typed);
    return error_set(error, ERROR_INVALID,
                     "unknown option %s; --help lists them, and a parameter is written %s=VALUE",
                     typed, typed + strspn(typed, "-"));
}

/* getopt accepts any prefix, and so would read the parameter --m as --markdown. */
static bool is_abbreviation(const char *argument, int id) {
    return !text_equal(argument, "-h") &&
           strcspn(argument + strspn(argument, "-"), "=") < strlen(known[id].name) - strlen("--");
}

static bool take(int id, const char *value, struct options *options, struct error *error) {
    options->values[id] = value ? value : "";
    if (known[id].format == FORMAT_TEXT)
        return true;
    if (options->format != FORMAT_TEXT && options->format != known[id].format)
        return error_set(error, ERROR_INVALID, "give only one of --json, --csv and --markdown");
    options->format = known[id].format;
    return true;
}

bool options_read(int count, char **arguments, struct options *options, struct error *error) {
    struct option table[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++) {
        table[i] = (struct option){known[i].name + strlen("--"),
                                   known[i].value ? required_argument : no_argument, NULL, i};
        const char *preset = known[i].variable ? getenv(known[i].variable) : NULL;
        options->values[i] = preset && *preset ? preset : NULL;
    }
    opterr = 0;
    bool valid = true;
    const char *refused = NULL;
    /* As long options only, an unknown word is refused whole, and -h is short for --help. */
    for (int id; (id = getopt_long_only(count, arguments, "", table, NULL)) != -1;) {
        const char *argument = arguments[optind - (optarg == arguments[optind - 1] ? 2 : 1)];
        if (!refused && (id == '?' || is_abbreviation(argument, id)))
            refused = argument;
        valid = valid && !refused && take(id, optarg, options, error);
    }
    options->command = optind < count ? arguments[optind++] : NULL;
    options->words = arguments + optind;
    options->word_count = count - optind;
    return refused ? refuse(refused, options->command, error) : valid;
}

bool options_suit(const struct options *options, const char *command, struct error *error) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (options->values[i] && !suits(i, command))
            return error_set(error, ERROR_INVALID, "%s is not for %s, but for %s", known[i].name,
                             command, known[i].commands);
    return true;
}

void options_print_help(void) {
    struct table table = {.headless = true};
    for (int i = 0; i < OPTION_COUNT; i++) {
        const char *variable = known[i].variable ? text_format("$%s", known[i].variable) : "";
        table_add_row(&table);
        table_text(&table, "option", STYLE_PLAIN,
                   text_join(known[i].name, " ", known[i].value ? known[i].value : ""));
        table_text(&table, "help", STYLE_PLAIN, text_join(known[i].help, "; also ", variable));
    }
    table_print(&table);
}

void options_print_names(const char *command) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (suits(i, command))
            puts(known[i].name);
}
