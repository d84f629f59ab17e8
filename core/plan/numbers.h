/* Numbers in text: decimal digits, thousands separators and units. */
#pragma once

#include "kernels/catalog.h"

#define DECIMAL_DIGITS "0123456789"

/* Reads a decimal number and advances `text` past it and the space around it, or returns NaN. */
double number_take(const char **text);

/* All of `text` as one number, with a unit if `type` has units, or NaN. */
double number_parse(const char *text, enum param_type type);

/* Text that could be one number with thousands separators: one to three digits, then groups of
 * exactly three. */
struct digit_groups {
    const char *start;
    int length, first_group_length;
    uint64_t joined_value;
    bool has_leading_zero; /* in any group after the first */
};

/* Finds the first and longest groups in `text`, divided by `separator`, that satisfy `matches`. */
bool number_find_groups(const char *text, const char *separator,
                        bool (*matches)(const struct digit_groups *groups),
                        struct digit_groups *groups);

/* Whether joined_value is a power of two or a small multiple of one, as 8192 and 1536 are. */
bool number_is_binary_size(const struct digit_groups *groups);

/* Removes each comma, dot or space that separates thousands. */
void number_join_groups(char *text);
