#include "core/plan/values.h"

#include "common/array.h"
#include "common/suggest.h"
#include "core/plan/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const expected_forms[] = {
    [PARAM_COUNT] = "a whole number",
    [PARAM_BYTES] = "a whole number of bytes, as in 4096, \"512 MiB\" or \"1.5 GB\",",
    [PARAM_SECONDS] = "a number of seconds, as in 2, 0.5 or \"500 ms\",",
    [PARAM_SHAPE] = "one to three whole sides, as in \"512x512\" or [512, 512], each",
};

const cJSON *value_first(const cJSON *values) {
    return cJSON_IsArray(values) ? values->child : values;
}

const cJSON *value_next(const cJSON *values, const cJSON *value) {
    return value == values ? NULL : value->next;
}

const cJSON *value_single(const cJSON *value) {
    return cJSON_IsArray(value) && value->child && !value->child->next ? value->child : value;
}

struct value_text value_quote_text(const char *text) {
    size_t length = strnlen(text, 48);
    while (length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    struct value_text result;
    snprintf(result.text, sizeof result.text, "\"%.*s%s\"", (int)length, text,
             text[length] ? "..." : "");
    for (char *next = result.text; *next; next++)
        if ((unsigned char)*next < ' ')
            *next = ' ';
    return result;
}

struct value_text value_quote(const cJSON *json) {
    if (cJSON_IsString(json))
        return value_quote_text(json->valuestring);
    struct value_text result = {"null"};
    if (cJSON_IsNumber(json) && isfinite(json->valuedouble))
        snprintf(result.text, sizeof result.text, "%.16g", json->valuedouble);
    else if (cJSON_IsNumber(json))
        result = (struct value_text){"a number that overflows"};
    else if (cJSON_IsArray(json))
        snprintf(result.text, sizeof result.text, "a list of %d", cJSON_GetArraySize(json));
    else if (cJSON_IsObject(json))
        result = (struct value_text){"an object"};
    else if (cJSON_IsBool(json))
        snprintf(result.text, sizeof result.text, "%s", cJSON_IsTrue(json) ? "true" : "false");
    return result;
}

static double number_of(const cJSON *json, enum param_type type) {
    return cJSON_IsString(json) ? number_parse(json->valuestring, type)
                                : cJSON_GetNumberValue(json);
}

static bool is_allowed(const struct param *param, double number) {
    return number >= param->min && number <= param->max && number < 0x1p63 &&
           (param->type == PARAM_SECONDS || number == floor(number));
}

static bool add_side(const struct param *param, double side, struct shape *shape) {
    if (shape->rank == SHAPE_MAX_RANK || !is_allowed(param, side))
        return false;
    shape->sides[shape->rank++] = (int64_t)side;
    return true;
}

/* `text` follows the opening bracket of "(512, 512)", "(512,)" or "[512, 512]". */
static bool read_shape_tuple(const struct param *param, const char *text, const char *closing,
                             struct shape *shape) {
    while (add_side(param, number_take(&text), shape)) {
        bool has_comma = *text == ',';
        text = suggest_skip_space(text + has_comma);
        if (strncmp(text, closing, strlen(closing)) == 0)
            return !*suggest_skip_space(text + strlen(closing));
        if (!has_comma)
            break;
    }
    return false;
}

static bool read_shape_text(const struct param *param, const char *text, struct shape *shape) {
    static const char *const brackets[][2] = {{"(", ")"}, {"[", "]"}, {"torch.Size([", "])"}};
    text = suggest_skip_space(text);
    for (size_t i = 0; i < ARRAY_LENGTH(brackets); i++)
        if (strncmp(text, brackets[i][0], strlen(brackets[i][0])) == 0)
            return read_shape_tuple(param, text + strlen(brackets[i][0]), brackets[i][1], shape);
    while (add_side(param, number_take(&text), shape)) {
        if (!*text)
            return true;
        if (strncmp(text, "×", strlen("×")) == 0)
            text += strlen("×");
        else if (strchr("xX*", *text))
            text++;
        else
            break;
    }
    return false;
}

static bool read_shape(const struct param *param, const cJSON *json, struct shape *shape) {
    *shape = (struct shape){0};
    if (cJSON_IsString(json))
        return read_shape_text(param, json->valuestring, shape);
    for (const cJSON *side = value_first(json); side; side = value_next(json, side))
        if (!add_side(param, number_of(side, PARAM_COUNT), shape))
            return false;
    return shape->rank > 0;
}

static const char *comma_hint(const cJSON *json) {
    return cJSON_IsString(json) && strchr(json->valuestring, ',')
               ? "; give one value, without commas or spaces"
               : "";
}

bool value_read_name(const char *key, const cJSON *json,
                     const char *(*name_at)(const void *list, size_t index), const void *list,
                     size_t *index, struct error *error) {
    const char *typed = cJSON_GetStringValue(json);
    for (*index = 0; typed && name_at(list, *index); ++*index)
        if (suggest_same_name(typed, name_at(list, *index)))
            return true;
    struct suggestion nearest = {.typed = typed ? typed : ""};
    for (size_t i = 0; name_at(list, i); i++)
        suggest_consider(&nearest, name_at(list, i));
    return error_set(error, ERROR_INVALID,
                     typed ? "unknown %s %s%s%s" : "%s takes one name, not %s%s%s", key,
                     value_quote(json).text, comma_hint(json), suggest_text(&nearest).text);
}

static const char *choice_name(const void *choices, size_t index) {
    return ((const struct choice *)choices)[index].name;
}

/* Skips the module of "torch.float32" or "np.double". NumPy's float, cfloat and int are twice as
 * wide as PyTorch's, so they keep their module and match nothing. */
static const char *skip_module(const char *name) {
    const char *dot = strrchr(name, '.');
    bool is_torch = strncmp(suggest_skip_space(name), "torch.", strlen("torch.")) == 0;
    return dot && (is_torch || !suggest_is_among(dot + 1, "float cfloat int")) ? dot + 1 : name;
}

static bool read_choice(const struct param *param, const cJSON *json, int64_t *value,
                        struct error *error) {
    const struct choice *choices = param->choices;
    const char *typed = cJSON_IsString(json) ? json->valuestring : "";
    if (strcmp(param->name, "dtype") == 0 && !strchr(typed, ','))
        typed = skip_module(typed);
    size_t index = 0;
    while (choices[index].name && !suggest_is_among(typed, choices[index].aliases))
        index++;
    if (!choices[index].name &&
        !value_read_name(param->name, json, choice_name, choices, &index, error))
        return false;
    *value = choices[index].value;
    return true;
}

static bool read_number(const struct param *param, const cJSON *json, union param_value *value) {
    double number = number_of(json, param->type);
    if (!is_allowed(param, number))
        return false;
    if (param->type == PARAM_SECONDS)
        value->seconds = number + 0.0; /* -0 would name a series of its own */
    else
        value->whole = (int64_t)number;
    return true;
}

static bool read_numeric(const struct param *param, const cJSON *json, union param_value *value) {
    return param->type == PARAM_SHAPE ? read_shape(param, json, &value->shape)
                                      : read_number(param, json, value);
}

static bool may_be_thousands(const struct digit_groups *groups) {
    bool has_exponent = tolower((unsigned char)groups->start[groups->length]) == 'e';
    return !has_exponent && (groups->joined_value % 10 == 0 || number_is_binary_size(groups));
}

/* "100.000" and "1.024 MB" have one, but "1.125 GiB" does not. Nor does a time of at most an hour,
 * which is often given to the millisecond. */
static bool has_ambiguous_dot(const struct param *param, const char *text) {
    return (param->type != PARAM_SECONDS || param->max > 3600) &&
           number_find_groups(text, ".", may_be_thousands, &(struct digit_groups){0});
}

static bool is_valid_spelling(const struct param *param, const char *text) {
    const cJSON json = {.type = cJSON_String, .valuestring = (char *)text};
    return read_numeric(param, &json, &(union param_value){0}) && !has_ambiguous_dot(param, text);
}

static void replace_commas(char *text, char replacement) {
    while ((text = strchr(text, ',')))
        *text = replacement;
}

bool value_respell(const struct param *param, const char *text, struct value_text *spelling) {
    if (strlen(text) >= sizeof spelling->text)
        return false;
    struct value_text replaced;
    snprintf(replaced.text, sizeof replaced.text, "%s", text);
    *spelling = replaced;
    number_join_groups(spelling->text);
    replace_commas(replaced.text, param->type == PARAM_SHAPE ? 'x' : '.');
    bool lists_sides = param->type == PARAM_SHAPE && strchr(text, ',') && !strpbrk(text, "xX") &&
                       !strstr(text, ",0");
    if (lists_sides || !is_valid_spelling(param, spelling->text))
        *spelling = replaced;
    return is_valid_spelling(param, spelling->text);
}

static struct value_text format_value(const struct param *param, const union param_value *value) {
    struct value_text result = {""};
    if (param->type == PARAM_SECONDS)
        snprintf(result.text, sizeof result.text, "%.15g", value->seconds);
    else if (param->type != PARAM_SHAPE)
        snprintf(result.text, sizeof result.text, "%" PRId64, value->whole);
    for (int64_t i = 0; param->type == PARAM_SHAPE && i < value->shape.rank; i++) {
        size_t length = strlen(result.text);
        snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64, i ? "x" : "",
                 value->shape.sides[i]);
    }
    return result;
}

static bool refuse_value(const struct param *param, const cJSON *json, struct error *error) {
    error_set(error, ERROR_INVALID, "%s must be %s from %.16g to %.16g, not %s%s", param->name,
              expected_forms[param->type], param->min, param->max, value_quote(json).text,
              comma_hint(json));
    struct value_text spelling;
    if (cJSON_IsString(json) && value_respell(param, json->valuestring, &spelling))
        error_set(error, ERROR_INVALID, "%s%s %s", error->message,
                  *comma_hint(json) ? ":" : "; write", value_quote_text(spelling.text).text);
    return false;
}

bool value_read(const struct param *param, const cJSON *json, union param_value *value,
                struct error *error) {
    if (param->type == PARAM_CHOICE)
        return read_choice(param, json, &value->whole, error);
    if (!read_numeric(param, json, value))
        return refuse_value(param, json, error);
    const char *text = cJSON_GetStringValue(json);
    struct value_text joined;
    if (!text || !has_ambiguous_dot(param, text) || !value_respell(param, text, &joined))
        return true;
    return error_set(error, ERROR_INVALID,
                     "%s %s is ambiguous: write %s if the dot separates thousands, or \"%s\" if it "
                     "is a decimal point",
                     param->name, value_quote(json).text, value_quote_text(joined.text).text,
                     format_value(param, value).text);
}

void value_store(const struct param *param, const union param_value *value,
                 struct problem *problem) {
    memcpy((char *)problem + param->offset, value,
           param->type == PARAM_SHAPE ? sizeof value->shape : sizeof value->whole);
}

bool value_read_boolean(const char *key, const cJSON *json, bool *value, struct error *error) {
    const char *typed = cJSON_IsString(json) ? json->valuestring : "";
    double number = number_of(json, PARAM_COUNT);
    *value = cJSON_IsTrue(json) || number == 1 || suggest_is_among(typed, "true yes on");
    if (*value || cJSON_IsFalse(json) || number == 0 || suggest_is_among(typed, "false no off"))
        return true;
    return error_set(error, ERROR_INVALID, "%s must be true or false, not %s", key,
                     value_quote(json).text);
}
