#include "api/routes/arguments.h"

#include "api/routes/filter.h"
#include "common/suggest.h"
#include "core/plan/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void each_argument(const struct exchange *exchange, MHD_KeyValueIterator visit,
                          void *context) {
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, visit, context);
}

struct search {
    const char *name, *value;
    int count;
};

static enum MHD_Result match(void *context, enum MHD_ValueKind kind, const char *name,
                             const char *value) {
    (void)kind;
    struct search *search = context;
    if (suggest_same_name(name, search->name)) {
        search->value = value;
        search->count++;
    }
    return MHD_YES;
}

static struct search find(const struct exchange *exchange, const char *name) {
    struct search search = {.name = name};
    each_argument(exchange, match, &search);
    return search;
}

const char *argument_text(const struct exchange *exchange, const char *name) {
    return find(exchange, name).value;
}

struct check_of_names {
    const struct exchange *exchange;
    const char *const *names;
    bool takes_params, passed;
    struct error *error;
};

static bool check_name(const struct check_of_names *check, const char *typed) {
    struct suggestion nearest = {.typed = typed};
    const char *name;
    for (size_t i = 0; check->names[i]; i++)
        if (suggest_same_name(typed, check->names[i]))
            return true;
    for (size_t i = 0; check->takes_params && (name = filter_param_name(i)); i++)
        if (suggest_same_name(typed, name))
            return true;
    for (size_t i = 0; check->names[i]; i++)
        suggest_consider(&nearest, check->names[i]);
    for (size_t i = 0; check->takes_params && (name = filter_param_name(i)); i++)
        suggest_consider(&nearest, name);
    return error_set(check->error, ERROR_INVALID, "unknown query parameter %s%s",
                     value_quote_text(typed).text,
                     check->names[0] ? suggest_text(&nearest).text : "; this path takes none");
}

static enum MHD_Result check_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    (void)kind;
    struct check_of_names *check = context;
    if (!*name && !value)
        return MHD_YES; /* a stray & */
    check->passed = check_name(check, name);
    if (check->passed && (!value || !*value || find(check->exchange, name).count > 1))
        check->passed = error_set(check->error, ERROR_INVALID,
                                  "the query parameter %s must be given once, with a value",
                                  value_quote_text(name).text);
    return check->passed ? MHD_YES : MHD_NO;
}

bool arguments_check(const struct exchange *exchange, const char *const *names, bool takes_params,
                     struct error *error) {
    struct check_of_names check = {exchange, names, takes_params, true, error};
    each_argument(exchange, check_argument, &check);
    return check.passed;
}

bool argument_integer(const struct exchange *exchange, const char *name, int64_t min, int64_t max,
                      int64_t *value, struct error *error) {
    const struct param param = {.name = name, .min = (double)min, .max = (double)max};
    const char *text = argument_text(exchange, name);
    union param_value read = {.whole = *value};
    bool valid = !text || value_read(&param, JSON_STRING(text), &read, error);
    *value = read.whole;
    return valid;
}

bool argument_seconds(const struct exchange *exchange, const char *name, double max, double *value,
                      struct error *error) {
    const struct param param = {.name = name, .type = PARAM_SECONDS, .max = max};
    const char *text = argument_text(exchange, name);
    union param_value read = {.seconds = *value};
    bool valid = !text || value_read(&param, JSON_STRING(text), &read, error);
    *value = read.seconds;
    return valid;
}

bool argument_boolean(const struct exchange *exchange, const char *name, bool *value,
                      struct error *error) {
    const char *text = argument_text(exchange, name);
    return !text || value_read_boolean(name, JSON_STRING(text), value, error);
}

static const char *choice_at(const void *choices, size_t index) {
    return ((const char *const *)choices)[index];
}

bool argument_choice(const struct exchange *exchange, const char *name, const char *const *choices,
                     size_t *value, struct error *error) {
    const char *text = argument_text(exchange, name);
    return !text || value_read_name(name, JSON_STRING(text), choice_at, choices, value, error);
}

/* These give what follows, or NULL. */
static const char *read_time_of_day(const char *text, struct tm *parts, double *fraction) {
    text = strptime(text, "%H:%M", parts);
    if (text && *text == ':')
        text = strptime(text, ":%S", parts);
    if (!text || *text != '.')
        return text;
    *fraction = strtod(text, NULL);
    return *fraction < 1 ? text + 1 + strspn(text + 1, "0123456789") : NULL;
}

static const char *read_offset(const char *text, struct tm *parts) {
    char offset[8];
    if (!*text || strcasecmp(text, "Z") == 0)
        return "";
    /* An unescaped + in a query arrives as a space. */
    if (snprintf(offset, sizeof offset, "%c%s", *text == ' ' ? '+' : *text, text + 1) > 6)
        return NULL;
    const char *rest = strptime(offset, "%z", parts);
    return rest && !*rest ? "" : NULL;
}

static bool read_time(const char *text, int64_t *milliseconds) {
    struct tm parts = {0};
    double fraction = 0;
    text = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    if (text && *text)
        text = strchr("Tt ", *text) ? read_time_of_day(text + 1, &parts, &fraction) : NULL;
    if (!text || !read_offset(text, &parts))
        return false;
    long offset_seconds = parts.tm_gmtoff;
    int day = parts.tm_mday;
    *milliseconds = ((int64_t)timegm(&parts) - offset_seconds) * 1000 + llround(fraction * 1000);
    return parts.tm_mday == day; /* timegm() takes 30 February for a day in March */
}

bool argument_time(const struct exchange *exchange, const char *name, int64_t *value,
                   struct error *error) {
    const char *text = argument_text(exchange, name);
    return !text || read_time(text, value) ||
           error_set(error, ERROR_INVALID,
                     "%s must be a date or time such as 2027-01-04 or 2027-01-04T18:44:13Z, not %s",
                     name, value_quote_text(text).text);
}

bool argument_path_id(const struct exchange *exchange, int64_t *id, struct error *error) {
    const char *text = exchange->segment;
    *id = text[strspn(text, "0123456789")] ? 0 : strtoll(text, NULL, 10);
    return (*id >= 1 && *id <= ID_MAX) ||
           error_set(error, ERROR_NOT_FOUND, "%s is not an id; ids are whole numbers from 1",
                     value_quote_text(text).text);
}

static void write_escaped(FILE *out, const char *text) {
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        fprintf(out, isalnum(byte) || strchr("-._~/:", byte) ? "%c" : "%%%02X", byte);
    }
}

struct url {
    FILE *out;
    const char *const *omitted_names;
};

static enum MHD_Result write_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    (void)kind;
    const struct url *url = context;
    for (const char *const *omitted = url->omitted_names; *omitted; omitted++)
        if (suggest_same_name(name, *omitted))
            return MHD_YES;
    if (value) {
        write_escaped(url->out, name);
        fputc('=', url->out);
        write_escaped(url->out, value);
        fputc('&', url->out);
    }
    return MHD_YES;
}

void arguments_write_url(const struct exchange *exchange, const char *const *omitted_names) {
    write_escaped(exchange->out, exchange->path);
    fputc('?', exchange->out);
    each_argument(exchange, write_argument, &(struct url){exchange->out, omitted_names});
}
