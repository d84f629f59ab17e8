#include "daemon/options.h"

#include "common/array.h"
#include "common/suggest.h"
#include "core/plan/values.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum option_type {
    OPTION_SWITCH, /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_COUNT,  /* this and the rest: double */
    OPTION_BYTES,
    OPTION_SECONDS,
    OPTION_AGE,
};

struct option_row {
    const char *name, *value_name;
    enum option_type type;
    size_t offset;
    const char *preset, *help;
};

#define FIELD(member) offsetof(struct options, member)

static const struct option_row rows[] = {
    {"--listen", "HOST:PORT", OPTION_TEXT, FIELD(listen), DEFAULT_ADDRESS,
     "Where to serve; port 0 picks a free one"},
    {"--db", "FILE", OPTION_TEXT, FIELD(database), NULL,
     "The queue and the history (default: STATE/" DATABASE_FILE_NAME ")"},
    {"--token-file", "FILE", OPTION_TEXT, FIELD(api.token_file), NULL,
     "The token for submitting and cancelling (default: STATE/" TOKEN_FILE_NAME ")"},
    {"--read-token-file", "FILE", OPTION_TEXT, FIELD(api.read_token_file), NULL,
     "A token that can only read"},
    {"--admin-token-file", "FILE", OPTION_TEXT, FIELD(api.admin_token_file), NULL,
     "An administrator's token, which can do everything"},
    {"--require-token", "", OPTION_SWITCH, FIELD(api.require_token), NULL,
     "Ask for a token even to read from loopback"},
    {"--tls-cert", "FILE", OPTION_TEXT, FIELD(api.tls_cert_file), NULL,
     "Serve HTTPS with this PEM certificate chain"},
    {"--tls-key", "FILE", OPTION_TEXT, FIELD(api.tls_key_file), NULL, "Its PEM private key"},
    {"--allow-plain-http", "", OPTION_SWITCH, FIELD(api.allow_plain_http), NULL,
     "Serve an address other than loopback without TLS"},
    {"--python", "PATH", OPTION_TEXT, FIELD(kernels.python), NULL,
     "The interpreter to measure (default: python3 on the PATH)"},
    {"--mkl", "PATH", OPTION_TEXT, FIELD(kernels.mkl), NULL,
     "Intel's libmkl_rt, or its folder (default: the loader's search)"},
    {"--max-host-memory", "SIZE", OPTION_BYTES, FIELD(kernels.budgets.host_bytes), NULL,
     "Host memory for one result (default: 3/4 of the machine's or cgroup's)"},
    {"--max-pinned-memory", "SIZE", OPTION_BYTES, FIELD(kernels.budgets.pinned_bytes), NULL,
     "Pinned memory for one result (default: 1/4 of the machine's or cgroup's)"},
    {"--max-gpu-memory", "SIZE", OPTION_BYTES, FIELD(kernels.budgets.gpu_bytes), NULL,
     "GPU memory for one result (default: what is free on the card)"},
    {"--idle-release", "SECONDS", OPTION_SECONDS, FIELD(idle_release_seconds), "30",
     "Let go of the GPU once it has been unused this long"},
    {"--health-max-age", "SECONDS", OPTION_AGE, FIELD(api.health_max_age_seconds), "86400",
     "Serve an older health verdict as unknown"},
    {"--keep-days", "DAYS", OPTION_COUNT, FIELD(retention.keep_days), NULL,
     "Delete jobs older than this (default: keep them all)"},
    {"--max-db-size", "SIZE", OPTION_BYTES, FIELD(retention.max_bytes), NULL,
     "Delete the oldest jobs to stay within this size (default: no limit)"},
    {"--help", "", OPTION_SWITCH, FIELD(help), NULL, "Print this help"},
    {"--version", "", OPTION_SWITCH, FIELD(version), NULL, "Print the version"},
};

/* Numbers are read just as they are in a job. */
static bool read_number(const struct option_row *row, const char *text, double *number,
                        struct error *error) {
    static const struct param forms[] = {
        [OPTION_COUNT] = {.type = PARAM_COUNT, .min = 1, .max = 1e5},
        [OPTION_BYTES] = {.type = PARAM_BYTES, .min = 0x1p20, .max = 0x1p50},
        [OPTION_SECONDS] = {.type = PARAM_SECONDS, .min = 0, .max = 1e6},
        [OPTION_AGE] = {.type = PARAM_SECONDS, .min = 1, .max = 1e9},
    };
    struct param param = forms[row->type];
    param.name = row->name;
    cJSON json = {.type = cJSON_String, .valuestring = (char *)text};
    union param_value value;
    if (!value_read(&param, &json, &value, error))
        return false;
    *number = param.type == PARAM_SECONDS ? value.seconds : (double)value.whole;
    return true;
}

/* `text` is NULL where no value was given. */
static bool set_option(const struct option_row *row, const char *text, struct options *options,
                       struct error *error) {
    void *field = (char *)options + row->offset;
    if (row->type == OPTION_SWITCH) {
        *(bool *)field = true;
        return !text || error_set(error, ERROR_INVALID, "%s takes no value", row->name);
    }
    if (!text || !*text)
        return error_set(error, ERROR_INVALID, "%s needs a value: %s %s", row->name, row->name,
                         row->value_name);
    if (row->type != OPTION_TEXT)
        return read_number(row, text, field, error);
    *(const char **)field = text;
    return true;
}

static const struct option_row *find_row(const char *argument, struct error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    struct suggestion suggestion = {.typed = strcmp(name, "-h") == 0 ? "--help" : name};
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
        if (strcmp(suggestion.typed, rows[i].name) == 0)
            return &rows[i];
        suggest_consider(&suggestion, rows[i].name);
    }
    if (suggestion.nearest)
        error_set(error, ERROR_INVALID, "unknown option %s; did you mean %s?", name,
                  suggestion.nearest);
    else
        error_set(error, ERROR_INVALID, "unknown option %s; --help lists the options", name);
    return NULL;
}

bool options_read(int count, char **arguments, struct options *options, struct error *error) {
    *options = (struct options){0};
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
        if (rows[i].preset && !set_option(&rows[i], rows[i].preset, options, error))
            return false;
    for (int i = 1; i < count; i++) {
        const struct option_row *row = find_row(arguments[i], error);
        if (!row)
            return false;
        const char *text = strchr(arguments[i], '=');
        if (text)
            text++;
        else if (row->type != OPTION_SWITCH && i + 1 < count &&
                 strncmp(arguments[i + 1], "--", 2) != 0)
            text = arguments[++i];
        if (!set_option(row, text, options, error))
            return false;
    }
    return !options->api.tls_cert_file == !options->api.tls_key_file ||
           error_set(error, ERROR_INVALID,
                     "--tls-cert and --tls-key go together; if one file holds both, name it twice");
}

static bool make_parents(char *path, struct error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return error_set(error, ERROR_SYSTEM,
                             "cannot create %s: %s; name the files with --db and --token-file",
                             path, strerror(errno));
        *slash = '/';
    }
    return true;
}

static bool place_file(const char **option, const char *name, char path[PATH_MAX],
                       struct error *error) {
    if (*option)
        return true;
    *option = path;
    return paths_state_file(name, path, error) && make_parents(path, error);
}

bool options_resolve_database(struct options *options, struct error *error) {
    if (options->database)
        return true;
    options->database = options->default_database;
    return paths_state_file(DATABASE_FILE_NAME, options->default_database, error);
}

bool options_place_files(struct options *options, struct error *error) {
    return place_file(&options->database, DATABASE_FILE_NAME, options->default_database, error) &&
           place_file(&options->api.token_file, TOKEN_FILE_NAME, options->default_token_file,
                      error);
}

void options_print_help(void) {
    puts("Usage: gpubenchd [OPTION]...\n"
         "Runs CPU and GPU benchmarks sent over HTTP, and keeps their results.\n");
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
        const struct option_row *row = &rows[i];
        printf("  %s %-*s  %s", row->name, 23 - (int)strlen(row->name), row->value_name, row->help);
        if (row->preset)
            printf(" (default: %s)", row->preset);
        putchar('\n');
    }
    puts("\nA SIZE is bytes, or has a unit: 512MiB, 1.5GB. A missing token file is created.\n"
         "STATE is $STATE_DIRECTORY, else $XDG_STATE_HOME/gpubench, else ~/.local/state/gpubench.");
}
