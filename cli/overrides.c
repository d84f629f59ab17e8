#include "cli/overrides.h"

#include "cli/text.h"
#include "common/suggest.h"

#include <string.h>

cJSON *overrides_find(const cJSON *overrides, const char *key) {
    cJSON *member = overrides->child;
    while (member && !suggest_same_name(member->string, key))
        member = member->next;
    return member;
}

/* A member of the file's object. */
struct member_text {
    cJSON *override; /* NULL if its key has none */
    const char *value_start, *value_end;
};

/* `text` is at the brace or the comma before the member. False if no valid member follows. */
static bool read_member(const char *text, const char *end, const cJSON *overrides,
                        struct member_text *member) {
    cJSON *key = cJSON_ParseWithLengthOpts(text + 1, (size_t)(end - text), &text, false);
    bool has_key = cJSON_IsString(key);
    member->override = has_key ? overrides_find(overrides, key->valuestring) : NULL;
    cJSON_Delete(key);
    text = suggest_skip_space(text);
    if (!has_key || *text != ':')
        return false;
    member->value_start = text + 1;
    cJSON *value =
        cJSON_ParseWithLengthOpts(text + 1, (size_t)(end - text), &member->value_end, false);
    bool has_value = value != NULL;
    cJSON_Delete(value);
    return has_value;
}

static const char *format_override(const struct member_text *member) {
    size_t line_count = 0;
    for (const char *next = member->value_start; next < member->value_end; next++)
        line_count += *next == '\n';
    char *newlines = memset(text_format("%*s", (int)line_count, ""), '\n', line_count);
    return text_format("%s%s", (char *)text_keep(cJSON_PrintUnformatted(member->override)),
                       newlines);
}

/* Returns the text from after `brace`, and deletes from `overrides` each member that it used. */
static const char *replace_values(const char *brace, cJSON *overrides) {
    const char *result = "", *copied_end = brace + 1, *end = brace + strlen(brace);
    struct member_text member;
    for (const char *next = brace;
         (next == brace || *next == ',') && read_member(next, end, overrides, &member);
         next = suggest_skip_space(member.value_end)) {
        if (!member.override)
            continue;
        result = text_format("%s%.*s%s", result, (int)(member.value_start - copied_end), copied_end,
                             format_override(&member));
        copied_end = member.value_end;
        cJSON_Delete(cJSON_DetachItemViaPointer(overrides, member.override));
    }
    return text_format("%s%s", result, copied_end);
}

const char *overrides_apply(const char *text, cJSON *overrides) {
    const char *brace = strchr(text, '{');
    if (!brace)
        return text;
    const char *members = replace_values(brace, overrides);
    const char *additions = text_keep(cJSON_PrintUnformatted(overrides));
    bool needs_comma = overrides->child && *suggest_skip_space(members) != '}';
    return text_format("%.*s%.*s%s%s", (int)(brace - text), text, (int)strlen(additions) - 1,
                       additions, needs_comma ? "," : "", members);
}
