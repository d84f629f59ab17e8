/* CSV (RFC 4180) whose text stays text in a spreadsheet and in a terminal. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdio.h>

/* A column, and where a row's JSON has its value. */
struct csv_column {
    const char *name;
    const char *key, *inner_key; /* NULL `key`: the name; NULL `inner_key`: the value itself */
    int item;                    /* from 1: that item of a list */
};

/* `columns` ends with a NULL name. */
void csv_write_header(FILE *out, const struct csv_column *columns);

/* Deletes `row`. A list becomes its items, with spaces between, and an object its JSON. False: out
 * of memory. */
bool csv_write_row(FILE *out, const struct csv_column *columns, cJSON *row);
