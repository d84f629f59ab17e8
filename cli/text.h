/* Text for people. The client is short-lived, so whatever these return lasts until it exits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Call first: all text is taken as UTF-8, whatever the user's locale. */
void text_start(void);

/* Takes over memory from malloc(). Aborts on NULL. */
void *text_keep(void *memory);

__attribute__((format(printf, 1, 2))) char *text_format(const char *pattern, ...);

/* `list`, which may be empty, with `item` added. An empty item adds nothing. */
const char *text_join(const char *list, const char *separator, const char *item);

bool text_equal(const char *left, const char *right);

/* Spells out as \uXXXX whatever could steer a terminal, except the characters in `allowed`. That
 * spelling leaves JSON meaning what it did. */
const char *text_clean(const char *text, const char *allowed);

/* Cleaned. */
const char *text_first_line(const char *text);

/* The bytes of the byte order mark with which some editors begin a file, or 0. */
size_t text_mark_length(const char *text);

/* Backslashes whatever Markdown would take as markup. */
const char *text_markdown(const char *text);

/* The columns that clean text takes on a terminal. */
size_t text_width(const char *text);

/* How many bytes make a line of at most `width` columns, broken at a space if there is one. */
size_t text_line_length(const char *text, size_t width);

/* An RFC 3339 time in UTC, as seconds since 1970 (NaN if it is none) and in the local zone. */
double text_time_seconds(const char *time);
const char *text_local_time(const char *time);
