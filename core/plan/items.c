#include "core/plan/items.h"

#include <ctype.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"

static struct text_span trim_span(struct text_span span) {
    while (span.start < span.end && strchr(WHITE_SPACE "'\"", *span.start))
        span.start++;
    while (span.start < span.end && strchr(WHITE_SPACE "'\"", span.end[-1]))
        span.end--;
    return span;
}

static int get_depth_change(char character) {
    return (character == '[' || character == '(') - (character == ']' || character == ')');
}

/* As in JSON, brackets around numbers alone are one shape. */
static bool is_bracketed_list(struct text_span span, enum param_type type) {
    if (*span.start != '[' || span.end[-1] != ']')
        return false;
    int depth = 0;
    for (const char *next = span.start; next < span.end - 1; next++) {
        depth += get_depth_change(*next);
        if (depth == 0)
            return false;
    }
    return type != PARAM_SHAPE || strpbrk(span.start + 1, "([xX*") || strstr(span.start, "×");
}

struct item_iterator items_begin(const char *text, enum param_type type) {
    struct text_span span = trim_span((struct text_span){text, text + strlen(text)});
    if (is_bracketed_list(span, type))
        span = trim_span((struct text_span){span.start + 1, span.end - 1});
    return (struct item_iterator){span, type, strchr(text, ';') ? ';' : ','};
}

/* White space separates two numbers, but not the parts of "512 MiB", "64 x 64" or "1 min 30 s". */
static bool is_space_between_numbers(const char *text, enum param_type type) {
    bool ends_number = isdigit((unsigned char)text[-1]) || text[-1] == 'B' || text[-1] == 'b';
    size_t length = ends_number ? strspn(text, WHITE_SPACE) : 0;
    return type != PARAM_CHOICE && length > 0 && isdigit((unsigned char)text[length]);
}

static const char *find_item_end(const struct item_iterator *iterator) {
    const char *start = iterator->remaining.start, *next = start;
    for (int depth = 0; next < iterator->remaining.end; next++) {
        depth += get_depth_change(*next);
        if (depth == 0 && (*next == iterator->separator ||
                           (next > start && is_space_between_numbers(next, iterator->type))))
            break;
    }
    return next;
}

bool items_next(struct item_iterator *iterator, struct text_span *item) {
    while (iterator->remaining.start < iterator->remaining.end) {
        const char *end = find_item_end(iterator);
        *item = trim_span((struct text_span){iterator->remaining.start, end});
        iterator->remaining.start = end + (end < iterator->remaining.end);
        if (item->start < item->end)
            return true;
    }
    return false;
}
