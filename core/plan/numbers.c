#include "core/plan/numbers.h"

#include "common/suggest.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUPS_MAX = 6, /* 18 digits fit in joined_value */
    /* Covers 1536, 12288 and 13824. Lists such as 16,128 (63 times 256) have larger factors. */
    BINARY_SIZE_FACTOR_MAX = 31,
};

struct unit_spelling {
    const char *names; /* separated by spaces */
    double factor;
};

static const struct unit_spelling byte_units[] = {
    {"B byte bytes", 1}, {"kB", 1e3},        {"MB", 1e6},        {"GB", 1e9},        {"TB", 1e12},
    {"KiB Ki", 0x1p10},  {"MiB Mi", 0x1p20}, {"GiB Gi", 0x1p30}, {"TiB Ti", 0x1p40}, {NULL, 0},
};

static const struct unit_spelling time_units[] = {
    {"s sec second seconds", 1}, {"ms", 1e-3},          {"min minute minutes", 60},
    {"h hour hours", 3600},      {"d day days", 86400}, {NULL, 0},
};

/* Thousands separators with no other meaning, and those that also divide lists or fractions. */
static const char *const plain_separators[] = {"_", "'", "’", "\u202f", "\u2009", NULL};
static const char *const ambiguous_separators[] = {",", ".", " ", "\u00a0", NULL};

static bool is_before_group(const char *text, const char *separator) {
    size_t length = strlen(separator);
    return strncmp(text, separator, length) == 0 && strspn(text + length, DECIMAL_DIGITS) == 3;
}

static const char *skip_separator(const char *text, const char *const *separators) {
    for (; *separators; separators++)
        if (is_before_group(text, *separators))
            return text + strlen(*separators);
    return text;
}

/* strtod() alone would read the "0x5" of a shape as hexadecimal. */
double number_take(const char **text) {
    char digits[64] = "", *end;
    size_t length = 0;
    const char *next = suggest_skip_space(*text);
    while (*next && strchr(DECIMAL_DIGITS ".eE+-", *next)) {
        if (length == sizeof digits - 1)
            return NAN;
        digits[length++] = *next;
        next =
            isdigit((unsigned char)*next) ? skip_separator(next + 1, plain_separators) : next + 1;
    }
    double number = strtod(digits, &end);
    *text = suggest_skip_space(next);
    return end == digits || *end ? NAN : number;
}

/* In binary, "1.1 MB" misses its whole number by a rounding error. */
static double scale(double number, double factor) {
    double product = number * factor, whole = round(product);
    return fabs(product - whole) <= 2 * DBL_EPSILON * whole ? whole : product;
}

double number_parse(const char *text, enum param_type type) {
    double number = number_take(&text);
    if (!*text)
        return number;
    if (type != PARAM_BYTES && type != PARAM_SECONDS)
        return NAN;
    for (const struct unit_spelling *unit = type == PARAM_BYTES ? byte_units : time_units;
         unit->names; unit++)
        if (suggest_is_among(text, unit->names))
            return scale(number, unit->factor);
    return NAN;
}

static bool match_groups(const char *start, const char *separator,
                         bool (*matches)(const struct digit_groups *groups),
                         struct digit_groups *groups) {
    char *end;
    struct digit_groups candidate = {.start = start, .joined_value = strtoull(start, &end, 10)};
    candidate.first_group_length = (int)(end - start);
    if (candidate.first_group_length > 3)
        return false;
    bool found = false;
    for (int count = 1; count < GROUPS_MAX && is_before_group(end, separator); count++) {
        uint64_t group = strtoull(end + strlen(separator), &end, 10);
        candidate.joined_value = 1000 * candidate.joined_value + group;
        candidate.has_leading_zero = candidate.has_leading_zero || group < 100;
        candidate.length = (int)(end - start);
        if (matches(&candidate)) {
            *groups = candidate;
            found = true;
        }
    }
    return found;
}

bool number_find_groups(const char *text, const char *separator,
                        bool (*matches)(const struct digit_groups *groups),
                        struct digit_groups *groups) {
    for (const char *next = text; (next = strpbrk(next, DECIMAL_DIGITS "."));
         next += strspn(next, DECIMAL_DIGITS "."))
        if (*next != '0' && *next != '.' && match_groups(next, separator, matches, groups))
            return true;
    return false;
}

bool number_is_binary_size(const struct digit_groups *groups) {
    return groups->joined_value >> __builtin_ctzll(groups->joined_value) <= BINARY_SIZE_FACTOR_MAX;
}

void number_join_groups(char *text) {
    for (const char *next = text; (*text = *next); text++)
        next = isdigit((unsigned char)*next) ? skip_separator(next + 1, ambiguous_separators)
                                             : next + 1;
}
