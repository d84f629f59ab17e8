#include "cli/text.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

enum {
    REPLACEMENT_CHARACTER = 0xFFFD,
};

static struct kept {
    struct kept *next;
    void *memory;
} * _Atomic kept;

void text_start(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

void *text_keep(void *memory) {
    struct kept *entry = malloc(sizeof *entry);
    if (!memory || !entry) {
        perror("gpubench");
        abort();
    }
    entry->memory = memory;
    entry->next = atomic_exchange(&kept, entry);
    return memory;
}

char *text_format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = NULL;
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    return text_keep(length < 0 ? NULL : text);
}

const char *text_join(const char *list, const char *separator, const char *item) {
    return *item ? text_format("%s%s%s", list, *list ? separator : "", item) : list;
}

bool text_equal(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

/* Returns the length of the first character. */
static size_t decode(const char *text, wchar_t *character) {
    size_t length = mbrtowc(character, text, MB_CUR_MAX, &(mbstate_t){0});
    if (length > 0 && length <= MB_CUR_MAX)
        return length;
    *character = REPLACEMENT_CHARACTER;
    return 1;
}

static bool steers_terminal(wchar_t character) {
    bool control = character < 0x20 || (character >= 0x7F && character <= 0x9F);
    bool reorders = (character >= 0x2028 && character <= 0x202E) ||
                    (character >= 0x2066 && character <= 0x2069);
    return control || reorders || character == REPLACEMENT_CHARACTER;
}

const char *text_first_line(const char *text) {
    return text_clean(text_format("%.*s", (int)strcspn(text, "\n"), text), "");
}

size_t text_mark_length(const char *text) {
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

const char *text_clean(const char *text, const char *allowed) {
    char *clean = text_keep(calloc(strlen(text) + 1, strlen("\\uXXXX")));
    for (char *end = clean; *text;) {
        wchar_t character = 0;
        size_t length = decode(text, &character);
        if (steers_terminal(character) && !strchr(allowed, *text))
            end += sprintf(end, "\\u%04x", (unsigned)character);
        else
            end = mempcpy(end, text, length);
        text += length;
    }
    return clean;
}

const char *text_markdown(const char *text) {
    char *escaped = text_keep(calloc(strlen(text) + 1, 2));
    char *end = escaped;
    for (const char *at = text; *at; at++) {
        bool within_word =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("\\`*[]<>|&~#$@", *at) || (*at == '_' && !within_word))
            *end++ = '\\';
        *end++ = *at;
    }
    return escaped;
}

static size_t character_width(const char *text, size_t *length) {
    wchar_t character = 0;
    *length = decode(text, &character);
    int width = wcwidth(character);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text) {
    size_t width = 0;
    for (size_t length = 0; *text; text += length)
        width += character_width(text, &length);
    return width;
}

size_t text_line_length(const char *text, size_t width) {
    size_t at = 0, last_space = 0;
    for (size_t used = 0, length = 0; text[at]; at += length) {
        if (text[at] == ' ')
            last_space = at;
        used += character_width(text + at, &length);
        if (used > width && at > 0)
            return last_space ? last_space : at;
    }
    return at;
}

double text_time_seconds(const char *time) {
    struct tm parts = {0};
    const char *fraction = strptime(time, "%Y-%m-%dT%H:%M:%S", &parts);
    return fraction ? (double)timegm(&parts) + strtod(fraction, NULL) : NAN;
}

const char *text_local_time(const char *time) {
    double seconds = text_time_seconds(time);
    if (isnan(seconds))
        return "";
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%d %H:%M", localtime(&(time_t){(time_t)seconds}));
    return text_format("%s", text);
}
