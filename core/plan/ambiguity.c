#include "core/plan/ambiguity.h"

#include "core/plan/items.h"
#include "core/plan/numbers.h"
#include "core/plan/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct value_text copy_span(const char *start, const char *end) {
    struct value_text copy;
    size_t length = strnlen(start, sizeof copy.text - 1);
    snprintf(copy.text, sizeof copy.text, "%.*s",
             (int)(start + length < end ? length : (size_t)(end - start)), start);
    return copy;
}

/* The remaining items with `separator` between them, or a pattern if they are too long to show. */
static struct value_text join_items(struct item_iterator iterator, const char *separator) {
    struct value_text joined = {""};
    size_t length = 0;
    for (struct text_span item; length < sizeof joined.text && items_next(&iterator, &item);)
        length +=
            (size_t)snprintf(joined.text + length, sizeof joined.text - length, "%s%.*s",
                             length ? separator : "", (int)(item.end - item.start), item.start);
    if (length >= sizeof joined.text)
        snprintf(joined.text, sizeof joined.text, "A%sB%s...", separator, separator);
    return joined;
}

static bool has_leading_zero(const struct digit_groups *groups) {
    return groups->has_leading_zero;
}

/* Includes a space before the unit. */
static int get_unit_length(const char *text) {
    int length = text[0] == ' ' && isalpha((unsigned char)text[1]);
    while (isalpha((unsigned char)text[length]))
        length++;
    return length;
}

/* No list has an item such as 024. In a time, that is a fraction, which check_pair() refuses. */
static bool check_leading_zero(const struct param *param, const char *text, struct error *error) {
    struct digit_groups groups;
    if (!number_find_groups(text, " ", has_leading_zero, &groups) &&
        !number_find_groups(text, ", ", has_leading_zero, &groups) &&
        (param->type == PARAM_SECONDS || !number_find_groups(text, ",", has_leading_zero, &groups)))
        return true;
    const char *unit = groups.start + groups.length;
    int unit_length = param->type == PARAM_BYTES ? get_unit_length(unit) : 0;
    return error_set(error, ERROR_INVALID,
                     "%s has \"%.*s\", but a space or a comma separates values; write the number "
                     "without commas or spaces: \"%" PRIu64 "%.*s\"",
                     param->name, groups.length + unit_length, groups.start, groups.joined_value,
                     unit_length, unit);
}

/* "1 500", but neither "64 128" nor "100 200". */
static bool is_unlikely_list(const struct digit_groups *groups) {
    long second_group = strtol(groups->start + groups->first_group_length + 1, NULL, 10);
    return number_is_binary_size(groups) ||
           (groups->first_group_length < 3 && second_group % 32 != 0);
}

/* A bare comma is the usual list separator, so it needs stronger evidence than a space does, unless
 * other commas have a space, as in "1,500, 2,500". Within brackets it always separates items. */
static bool check_thousands(const struct param *param, const char *text, struct error *error) {
    struct digit_groups groups;
    bool checks_commas = param->role == ROLE_SIZE && !strpbrk(text, "[(;");
    if (!number_find_groups(text, " ", is_unlikely_list, &groups) &&
        !(checks_commas &&
          number_find_groups(
              text, ",", strstr(text, ", ") ? is_unlikely_list : number_is_binary_size, &groups)))
        return true;
    struct value_text fragment = copy_span(groups.start, groups.start + groups.length);
    return error_set(error, ERROR_INVALID,
                     "%s has \"%s\", which is ambiguous: write \"%" PRIu64
                     "\" for one value, or \"%s\" for a list",
                     param->name, fragment.text, groups.joined_value,
                     join_items(items_begin(fragment.text, PARAM_COUNT), ", ").text);
}

static bool check_sides(const char *text, struct error *error) {
    const struct item_iterator sides = items_begin(text, PARAM_SHAPE);
    struct item_iterator iterator = sides;
    size_t count = 0;
    for (struct text_span item; items_next(&iterator, &item); count++)
        if (isnan(number_parse(copy_span(item.start, item.end).text, PARAM_COUNT)))
            return true;
    if (count > SHAPE_MAX_RANK)
        return error_set(error, ERROR_INVALID,
                         "shape %s has %zu numbers, and a shape has at most %d sides; write "
                         "n=\"%s\" for several lengths",
                         value_quote_text(text).text, count, SHAPE_MAX_RANK,
                         join_items(sides, ", ").text);
    return count < 2 ||
           error_set(error, ERROR_INVALID,
                     "shape %s is ambiguous: write shape=%s for one shape, or n=\"%s\" for "
                     "several lengths",
                     value_quote_text(text).text, join_items(sides, "x").text,
                     join_items(sides, ", ").text);
}

static bool check_not_tuple(const struct param *param, const char *text, struct error *error) {
    size_t length = strlen(text);
    if (text[0] != '(' || strchr(text, ')') != text + length - 1 || !strchr(text, ','))
        return true;
    struct item_iterator elements = {{text + 1, text + length - 1}, param->type, ','};
    return error_set(error, ERROR_INVALID,
                     "%s %s is a tuple, which only shape takes; write \"%s\" to run each value",
                     param->name, value_quote_text(text).text, join_items(elements, ", ").text);
}

/* Adjacent items: a whole number with no unit, then a number with or without one. */
struct item_pair {
    struct value_text left, right, whole;
    double left_number, right_number;
    size_t unit_offset; /* in `right` */
    bool has_bare_comma;
};

static bool read_pair(const struct param *param, struct text_span left, struct text_span right,
                      struct item_pair *pair) {
    *pair = (struct item_pair){.left = copy_span(left.start, left.end),
                               .right = copy_span(right.start, right.end),
                               .whole = copy_span(left.start, right.end),
                               .has_bare_comma = *left.end == ',' && left.end + 1 == right.start};
    const char *unit = pair->right.text;
    pair->left_number = number_parse(pair->left.text, PARAM_COUNT);
    pair->right_number = number_take(&unit);
    pair->unit_offset = (size_t)(unit - pair->right.text);
    return !pair->left.text[strspn(pair->left.text, DECIMAL_DIGITS)] &&
           !isnan(number_parse(pair->right.text, param->type));
}

/* "1,5MB", "1,5min" and "0,05" do, but the times "0,5" and "0,30s" are lists if 0 is allowed. */
static bool may_have_decimal_comma(const struct param *param, const struct item_pair *pair) {
    bool has_unit = pair->right.text[pair->unit_offset];
    if (!pair->has_bare_comma || pair->left_number >= 100)
        return false;
    if (param->type == PARAM_BYTES)
        return has_unit;
    return (has_unit && fmod(pair->right_number, 10) != 0) || pair->left_number < param->min ||
           (pair->right.text[0] == '0' && strspn(pair->right.text, DECIMAL_DIGITS) > 1);
}

/* "2, 4 MiB" may mean 2 MiB. "512, 1 KiB" does not, since a sweep ascends. */
static bool may_share_unit(const struct param *param, const struct item_pair *pair) {
    return pair->left_number > 0 && pair->left_number < pair->right_number &&
           number_parse(pair->right.text, param->type) != pair->right_number;
}

static bool check_pair(const struct param *param, const struct item_pair *pair,
                       struct error *error) {
    const char *left = pair->left.text, *right = pair->right.text;
    const char *base_unit = param->type == PARAM_BYTES ? "B" : "s";
    struct value_text single;
    if (may_have_decimal_comma(param, pair) && value_respell(param, pair->whole.text, &single))
        return pair->left_number < param->min
                   ? error_set(error, ERROR_INVALID,
                               "%s has \"%s\", but a comma separates values; write \"%s\"",
                               param->name, pair->whole.text, single.text)
                   : error_set(error, ERROR_INVALID,
                               "%s has \"%s\", which is ambiguous: write \"%s\" or \"%s%s, %s\"; "
                               "in a list, give each value its unit",
                               param->name, pair->whole.text, single.text, left, base_unit, right);
    if (!may_share_unit(param, pair))
        return true;
    return error_set(error, ERROR_INVALID,
                     "%s has \"%s\" with no unit before \"%s\", which is ambiguous: write "
                     "\"%s%s, %s\" or \"%s%s, %s\"",
                     param->name, left, right, left, right + pair->unit_offset, right, left,
                     base_unit, right);
}

static bool check_units(const struct param *param, const char *text, struct error *error) {
    struct item_iterator iterator = items_begin(text, param->type);
    struct text_span left, right;
    struct item_pair pair;
    for (items_next(&iterator, &left); items_next(&iterator, &right); left = right)
        if (read_pair(param, left, right, &pair) && !check_pair(param, &pair, error))
            return false;
    return true;
}

bool ambiguity_check(const struct param *param, const char *text, struct error *error) {
    bool has_units = param->type == PARAM_BYTES || param->type == PARAM_SECONDS;
    if (param->type == PARAM_CHOICE)
        return true;
    return check_leading_zero(param, text, error) &&
           (param->type == PARAM_SHAPE ? check_sides(text, error)
                                       : check_not_tuple(param, text, error)) &&
           (!has_units || check_units(param, text, error)) && check_thousands(param, text, error);
}
