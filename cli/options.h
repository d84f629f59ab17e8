/* The command line. */
#pragma once

#include "cli/output.h"
#include "common/error.h"

#define FORMAT_ADVICE "choose a format with --json, --csv or --markdown"

enum option_id {
    OPTION_URL,
    OPTION_TOKEN_FILE,
    OPTION_CACERT,
    OPTION_TIMEOUT,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_MARKDOWN,
    OPTION_NO_WAIT,
    OPTION_WAIT,
    OPTION_RUN,
    OPTION_FAIL_ON_SLOWER,
    OPTION_NO_BROWSER,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

struct options {
    /* From the command line or the environment: NULL if not given, "" for a switch. */
    const char *values[OPTION_COUNT];
    enum format format;
    const char *command; /* NULL if there is none */
    char **words;        /* those after it */
    int word_count;
};

/* The command and its words are set even if this fails. */
bool options_read(int count, char **arguments, struct options *options, struct error *error);

/* Refuses an option that means nothing to the command. */
bool options_suit(const struct options *options, const char *command, struct error *error);

void options_print_help(void);
/* One to a line, those that suit the command, which may be NULL. */
void options_print_names(const char *command);
