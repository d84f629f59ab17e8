/* Turns the words of a command line into what the API takes. NULL is failure. */
#pragma once

#include "cli/options.h"

#include <cjson/cJSON.h>

/* "12" or "#12". */
const char *words_id(const char *word, struct error *error);

/* NAME=VALUE words as a query: "?a=1&b=2". `limit` stands if no word sets it, unless NULL. */
const char *words_query(const struct options *options, const char *limit, struct error *error);

/* As one segment of a path, or one value of a query. */
const char *words_escaped(const char *text);

/* The contents of a file that a word names; - is standard input. */
char *words_file(const char *path, size_t *size_bytes, struct error *error);

/* The body of an order that concerns GPUs: perhaps a list of them, then NAME=VALUE words. */
const char *words_order(char *const *words, int count, struct error *error);

/* The body of a job: a workload, a suite or a file, then NAME=VALUE words. */
const char *words_job(const struct options *options, const cJSON *catalog, size_t *size_bytes,
                      struct error *error);
