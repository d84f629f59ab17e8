#pragma once

#include "api/api.h"
#include "common/paths.h"
#include "kernels/kernels.h"

struct options {
    const char *listen, *database;
    struct api_options api;
    struct kernels_options kernels;
    struct retention retention;
    double idle_release_seconds;
    bool help, version;
    char default_database[PATH_MAX], default_token_file[PATH_MAX];
};

/* The options point into `arguments`. */
bool options_read(int count, char **arguments, struct options *options, struct error *error);

/* Sets `database` to its default if it was not named, and creates no directory. */
bool options_resolve_database(struct options *options, struct error *error);

/* Puts the files that were not named in the state directory, creating it if need be. */
bool options_place_files(struct options *options, struct error *error);

void options_print_help(void);
