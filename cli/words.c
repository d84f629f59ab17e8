#include "cli/words.h"

#include "cli/commands.h"
#include "cli/field.h"
#include "cli/overrides.h"
#include "cli/text.h"
#include "common/suggest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

enum {
    FILE_BYTES_MAX = 16 << 20,
};

struct pair {
    const char *name, *value;
};

static bool is_number(const char *text) {
    return *text && !text[strspn(text, DIGITS)];
}

const char *words_id(const char *word, struct error *error) {
    const char *digits = word + (*word == '#');
    if (is_number(digits))
        return digits;
    error_set(error, ERROR_INVALID, "\"%s\" is not an id, which is a number such as 12", word);
    return NULL;
}

static bool split(const char *word, struct pair *pair, struct error *error) {
    size_t length = strcspn(word, "=");
    *pair = (struct pair){text_format("%.*s", (int)length, word), word + length + !!word[length]};
    return (length > 0 && word[length]) ||
           error_set(error, ERROR_INVALID,
                     "\"%s\" is not NAME=VALUE; add --help to see the names. Put no space after = "
                     "or a comma, and quote a value that has one",
                     word);
}

const char *words_escaped(const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = text_format("%s", escaped);
    curl_free(escaped);
    return copy;
}

const char *words_query(const struct options *options, const char *limit, struct error *error) {
    const char *query = "";
    for (int i = 0; i < options->word_count; i++) {
        struct pair pair;
        if (!split(options->words[i], &pair, error))
            return NULL;
        if (suggest_same_name(pair.name, "format")) {
            error_set(error, ERROR_INVALID, FORMAT_ADVICE);
            return NULL;
        }
        limit = suggest_same_name(pair.name, "limit") ? NULL : limit;
        query = text_join(
            query, "&", text_format("%s=%s", words_escaped(pair.name), words_escaped(pair.value)));
    }
    return text_format("?%s", text_join(query, "&", limit ? text_format("limit=%s", limit) : ""));
}

/* Values go as they were typed: the daemon divides lists, and reads each item as its parameter's
 * type. A name given again, as by the shell's n={1,2}, lengthens its list. */
static void add_values(cJSON *job, struct pair pair) {
    if (suggest_same_name(pair.name, "note")) {
        cJSON_AddStringToObject(job, pair.name, pair.value);
        return;
    }
    cJSON *list = overrides_find(job, pair.name);
    if (list)
        cJSON_SetValuestring(list->child,
                             text_format("%s, %s", list->child->valuestring, pair.value));
    else
        cJSON_AddItemToObject(job, pair.name, cJSON_CreateStringArray(&pair.value, 1));
}

static bool add_words(cJSON *job, char *const *words, int count, struct error *error) {
    for (int i = 0; i < count; i++) {
        struct pair pair;
        if (!split(words[i], &pair, error))
            return false;
        add_values(job, pair);
    }
    return true;
}

const char *words_order(char *const *words, int count, struct error *error) {
    cJSON *order = cJSON_CreateObject();
    bool valid = true;
    for (int i = 0; valid && i < count; i++) {
        struct pair pair = {"devices", words[i]};
        if (i > 0 || strchr(words[i], '='))
            valid = split(words[i], &pair, error);
        cJSON_AddStringToObject(order, pair.name, pair.value);
    }
    const char *body = valid ? text_keep(cJSON_PrintUnformatted(order)) : NULL;
    cJSON_Delete(order);
    return body;
}

/* A name that is both means the suite, unless something is said that only the workload takes. */
static const char *kind_of(const char *name, const cJSON *job, const cJSON *catalog) {
    const cJSON *workload = field_named(catalog, "workloads", name);
    if (!field_named(catalog, "suites", name))
        return workload ? "workload" : NULL;
    FIELD_EACH(given, workload ? job : NULL, "") {
        const cJSON *param = field_named(workload, "params", given->string);
        if (field_is(param, "role", "size") || field_is(param, "role", "problem") ||
            suggest_same_name(given->string, "variant"))
            return "workload";
    }
    return "suite";
}

static bool names_file(const char *name) {
    const char *extension = strrchr(name, '.');
    return text_equal(name, "-") || strchr(name, '/') ||
           (extension && strcasecmp(extension, ".json") == 0) || access(name, F_OK) == 0;
}

char *words_file(const char *path, size_t *size_bytes, struct error *error) {
    FILE *file = text_equal(path, "-") ? stdin : fopen(path, "re");
    char *contents = text_keep(calloc(FILE_BYTES_MAX + 1, 1));
    *size_bytes = file ? fread(contents, 1, FILE_BYTES_MAX, file) : 0;
    bool read = (file && !ferror(file)) ||
                error_set(error, ERROR_INVALID, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    if (*size_bytes == FILE_BYTES_MAX)
        read = error_set(error, ERROR_INVALID, "%s is far too large", path);
    return read ? contents : NULL;
}

static const char *from_file(const char *path, cJSON *words, size_t *size_bytes,
                             struct error *error) {
    const char *contents = words_file(path, size_bytes, error);
    if (!contents || strlen(contents) != *size_bytes)
        return contents;
    const char *body = overrides_apply(contents, words);
    *size_bytes = strlen(body);
    return body;
}

static const char *body_of(const char *name, cJSON *job, const cJSON *catalog, size_t *size_bytes,
                           struct error *error) {
    const char *kind = name ? kind_of(name, job, catalog) : NULL;
    if (name && !kind && names_file(name))
        return from_file(name, job, size_bytes, error);
    if (name && !kind) {
        catalog_refuse_name(catalog, name, error);
        return NULL;
    }
    if (name)
        cJSON_AddStringToObject(job, kind, name);
    const char *body = text_keep(cJSON_PrintUnformatted(job));
    *size_bytes = strlen(body);
    return body;
}

const char *words_job(const struct options *options, const cJSON *catalog, size_t *size_bytes,
                      struct error *error) {
    const char *first = options->words[0];
    bool named = !strchr(first, '=') || names_file(first);
    cJSON *job = cJSON_CreateObject();
    const char *body = NULL;
    if (add_words(job, options->words + named, options->word_count - named, error))
        body = body_of(named ? first : NULL, job, catalog, size_bytes, error);
    cJSON_Delete(job);
    return body;
}
