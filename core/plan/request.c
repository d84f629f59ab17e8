/* cJSON lets much pass in silence: it cuts text at a NUL or a bad escape, copies invalid UTF-8 and
 * keeps duplicate keys. So a body is checked before it is parsed, and its keys afterwards. */
#include "core/plan/plan.h"

#include "common/suggest.h"
#include "core/plan/keys.h"
#include "core/plan/lists.h"
#include "core/plan/values.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";

static bool refuse_at(const char *text, const char *place, const char *cause, struct error *error) {
    size_t line = 1, column = 1;
    for (; text < place; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + ((*text & 0xC0) != 0x80);
    }
    return error_set(error, ERROR_MALFORMED, "the body has %s at line %zu, column %zu", cause, line,
                     column);
}

static bool check_encoding(char *text, size_t size_bytes, struct error *error) {
    if (strlen(text) < size_bytes)
        return refuse_at(text, text + strlen(text), "a NUL byte (it must be UTF-8, not UTF-16)",
                         error);
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return error_set(error, ERROR_SYSTEM, "cannot start a UTF-8 decoder");
    char *next = text, *start = text;
    bool valid = true;
    while (valid && *next) {
        start = next;
        wchar_t letter = 0;
        char *out = (char *)&letter;
        size_t room = sizeof letter, left = strnlen(next, 4);
        iconv(decoder, &next, &left, &out, &room);
        valid = room == 0 && letter <= 0x10FFFF;
    }
    iconv_close(decoder);
    return valid || refuse_at(text, start, "invalid UTF-8", error);
}

static const char *escape_fault(const char *escape) {
    if (escape[1] != 'u')
        return NULL;
    if (strncmp(escape + 2, "0000", 4) == 0)
        return "a NUL (\\u0000)";
    return strspn(escape + 2, "0123456789abcdefABCDEF") < 4 ? "a \\u without four hex digits"
                                                            : NULL;
}

/* What other languages allow, and cJSON would not name. */
static const char *habit_fault(const char *next) {
    if (*next == ',' && strspn(suggest_skip_space(next + 1), "]}") > 0)
        return "a comma before a closing bracket, which JSON does not allow,";
    if (*next == '{' && isalpha((unsigned char)*suggest_skip_space(next + 1)))
        return "a key without double quotes (did a shell remove them?)";
    const char *value = strchr("[,:", *next) ? suggest_skip_space(next + 1) : "";
    if (value[0] == '0' && isdigit((unsigned char)value[1]))
        return "a number with a leading zero (write 1024, not 1,024)";
    if (*next == '#' || strncmp(next, "//", 2) == 0 || strncmp(next, "/*", 2) == 0)
        return "a comment, which JSON does not allow (use \"note\"),";
    if (*next == '\'' || strncmp(next, "“", strlen("“")) == 0)
        return "a single or curly quote, where JSON needs \",";
    return NULL;
}

static bool check_syntax(const char *text, struct error *error) {
    bool in_string = false;
    long depth = 0;
    for (const char *next = text; *next; next++) {
        if (in_string && *next == '\\' && next[1]) {
            const char *fault = escape_fault(next);
            if (fault)
                return refuse_at(text, next, fault, error);
            next++;
        } else if (*next == '"') {
            in_string = !in_string;
        } else if (!in_string && habit_fault(next)) {
            return refuse_at(text, next, habit_fault(next), error);
        } else if (!in_string) {
            depth += (*next == '[' || *next == '{') - (*next == ']' || *next == '}');
        }
        if (depth > PLAN_NESTING_MAX)
            return error_set(error, ERROR_INVALID, "the body's nesting is past the limit of %d",
                             PLAN_NESTING_MAX);
    }
    return true;
}

static cJSON *parse(const char *text, struct error *error) {
    if (!*suggest_skip_space(text)) {
        error_set(error, ERROR_MALFORMED, "the body is empty; send a job as a JSON object");
        return NULL;
    }
    const char *end = text;
    cJSON *request = cJSON_ParseWithOpts(text, &end, false);
    while (end > text && (*end & 0xC0) == 0x80) /* cJSON may point inside a character */
        end--;
    end = suggest_skip_space(end);
    if (request && !*end)
        return request;
    const char *cause = *end ? "invalid JSON" : "invalid JSON, which ends too soon,";
    refuse_at(text, end, request ? "trailing bytes after the JSON" : cause, error);
    if (*end)
        error_set(error, error->code, "%s, near %s", error->message, value_quote_text(end).text);
    cJSON_Delete(request);
    return NULL;
}

/* Only known keys are looked up, and each at most twice, so this takes linear time. */
static bool respell_keys(cJSON *object, struct error *error) {
    for (cJSON *member = object->child; member; member = member->next) {
        const char *name = keys_canonical(member->string);
        if (!name)
            continue; /* plan_create() refuses it, knowing which keys would be valid there */
        cJSON_free(member->string);
        member->string = (char *)name;
        member->type |= cJSON_StringIsConst;
        if (cJSON_GetObjectItemCaseSensitive(object, name) != member)
            return error_set(error, ERROR_INVALID, "duplicate key \"%s\"; give it once%s", name,
                             keys_get_list_param(name) ? ", with a list for several values" : "");
    }
    return true;
}

static bool check_objects(cJSON *request, struct error *error) {
    if (!cJSON_IsObject(request))
        return error_set(error, ERROR_INVALID, "a job must be a JSON object, not %s%s",
                         value_quote(request).text,
                         cJSON_IsArray(request) ? "; several specs go in {\"steps\": [...]}" : "");
    if (!respell_keys(request, error) || !lists_expand(request, error))
        return false;
    const cJSON *steps = keys_get(request, "steps");
    int step_number = 1;
    for (const cJSON *step = value_first(steps); step;
         step = value_next(steps, step), step_number++)
        if (cJSON_IsObject(step) &&
            !(respell_keys((cJSON *)step, error) && lists_expand((cJSON *)step, error)))
            return error_set(error, error->code, "step %d: %s", step_number, error->message);
    return true;
}

cJSON *plan_read_json(const char *body, size_t size_bytes, struct error *error) {
    size_t mark_bytes = strlen(byte_order_mark);
    if (size_bytes >= mark_bytes && memcmp(body, byte_order_mark, mark_bytes) == 0) {
        body += mark_bytes;
        size_bytes -= mark_bytes;
    }
    char *text = calloc(size_bytes + 1, 1);
    if (!text) {
        error_set(error, ERROR_SYSTEM, "out of memory reading the body");
        return NULL;
    }
    if (size_bytes > 0)
        memcpy(text, body, size_bytes);
    cJSON *request = NULL;
    if (check_encoding(text, size_bytes, error) && check_syntax(text, error))
        request = parse(text, error);
    free(text);
    return request;
}

cJSON *plan_read_request(const char *body, size_t size_bytes, struct error *error) {
    cJSON *request = plan_read_json(body, size_bytes, error);
    if (request && !check_objects(request, error)) {
        cJSON_Delete(request);
        return NULL;
    }
    return request;
}
