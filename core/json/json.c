#include "core/json/json.h"

#include "core/json/fields.h"
#include "kernels/kernels.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A message may have been cut within a character, or may quote a library in another encoding. */
static void mend_encoding(char *text) {
    while (*text && !(*text & 0x80))
        text++;
    if (!*text)
        return;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return;
    for (size_t left = strlen(text); left > 0;) {
        char letters[1024], *out = letters, *start = text;
        size_t room = sizeof letters;
        iconv(decoder, &text, &left, &out, &room);
        if (text == start) {
            *text++ = '?';
            left--;
        }
    }
    iconv_close(decoder);
}

char *json_text_of(const cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    if (text)
        mend_encoding(text);
    return text;
}

char *json_finish(cJSON *json) {
    char *text = json_text_of(json);
    cJSON_Delete(json);
    return text;
}

static bool write_all_but(FILE *out, cJSON *json, size_t left_out) {
    char *text = json_finish(json);
    bool written = text && fwrite(text, strlen(text) - left_out, 1, out) == 1;
    free(text);
    return written;
}

bool json_write(FILE *out, cJSON *json) {
    return write_all_but(out, json, 0);
}

bool json_write_open(FILE *out, cJSON *json) {
    return write_all_but(out, json, 1);
}

void json_write_number(FILE *out, const char *lead, double number) {
    char text[32] = "null";
    if (isfinite(number))
        strfromd(text, sizeof text, "%.17g", number);
    fputs(lead, out);
    fputs(text, out);
}

struct json_time json_time(int64_t milliseconds) {
    struct json_time time;
    struct tm parts;
    gmtime_r(&(time_t){milliseconds / 1000}, &parts);
    size_t length = strftime(time.text, sizeof time.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(time.text + length, sizeof time.text - length, ".%03dZ", (int)(milliseconds % 1000));
    return time;
}

void json_add_id(cJSON *object, const char *key, int64_t id) {
    field_add_number(object, key, id ? (double)id : NAN);
}

void json_add_time(cJSON *object, const char *key, int64_t milliseconds) {
    struct json_time time = json_time(milliseconds);
    field_add_text(object, key, milliseconds ? time.text : NULL);
}

int64_t json_read_time(const cJSON *object, const char *key) {
    struct tm parts = {0};
    const char *text = field_text(object, key);
    const char *fraction = text ? strptime(text, "%Y-%m-%dT%H:%M:%S.", &parts) : NULL;
    return fraction ? (int64_t)timegm(&parts) * 1000 + strtol(fraction, NULL, 10) : 0;
}

void json_add_raw(cJSON *object, const char *key, const char *json) {
    cJSON_AddRawToObject(object, key, json ? json : "null");
}

void json_add_known(cJSON *object, const char *key, const char *text) {
    field_add_text(object, key, *text ? text : NULL);
}

void json_add_cause(cJSON *object, const char *key, const char *code, const char *detail) {
    if (!code) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    cJSON *cause = cJSON_AddObjectToObject(object, key);
    field_add_text(cause, "code", code);
    field_add_text(cause, "detail", detail);
}

cJSON *json_of_flags(unsigned flags) {
    cJSON *names = cJSON_CreateArray();
    for (unsigned flag = 1; flag < FLAG_END; flag <<= 1)
        if (flags & flag)
            field_append(names, cJSON_CreateString(result_flag_name(flag)));
    return names;
}

static void add_list(cJSON *object, struct fact fact) {
    cJSON *names = cJSON_AddArrayToObject(object, fact.name);
    char *rest;
    for (char *name = strtok_r(fact.text, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        field_append(names, cJSON_CreateString(name));
}

cJSON *json_of_facts(const struct facts *facts) {
    cJSON *object = cJSON_CreateObject();
    for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        if (fact->type == FACT_NUMBER)
            field_add_number(object, fact->name, fact->number);
        else if (fact->type == FACT_TEXT)
            field_add_text(object, fact->name, fact->text);
        else
            add_list(object, *fact);
    }
    return object;
}
