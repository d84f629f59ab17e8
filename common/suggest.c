#include "common/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LETTERS_MAX = 40
};

static const char *skip(const char *text, const char *ignored) {
    for (;;) {
        text += strspn(text, ignored);
        if (strncmp(text, "\u00a0", 2) == 0)
            text += 2;
        else if (strncmp(text, "\u202f", 3) == 0 || strncmp(text, "\u2009", 3) == 0)
            text += 3;
        else
            return text;
    }
}

const char *suggest_skip_space(const char *text) {
    return skip(text, " \t\r\n");
}

static const char *next_letter(const char *text) {
    return skip(text, " \t\r\n-_");
}

bool suggest_same_name(const char *left, const char *right) {
    for (;; left++, right++) {
        left = next_letter(left);
        right = next_letter(right);
        if (tolower((unsigned char)*left) != tolower((unsigned char)*right))
            return false;
        if (!*left)
            return true;
    }
}

bool suggest_is_among(const char *typed, const char *names) {
    while (names && *names) {
        char name[32];
        size_t length = strcspn(names, " ");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        if (suggest_same_name(typed, name))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

struct letters {
    size_t count;
    int items[LETTERS_MAX];
};

static struct letters letters_of(const char *text) {
    struct letters letters = {0};
    for (; *(text = next_letter(text)) && letters.count < LETTERS_MAX; text++)
        letters.items[letters.count++] = tolower((unsigned char)*text);
    return letters;
}

static size_t least(size_t left, size_t right) {
    return left < right ? left : right;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const struct letters *from, const struct letters *to) {
    size_t cost[LETTERS_MAX + 1][LETTERS_MAX + 1] = {{0}};
    for (size_t i = 0; i <= LETTERS_MAX; i++)
        cost[i][0] = cost[0][i] = i;
    const int *a = from->items, *b = to->items;
    for (size_t i = 1; i <= from->count; i++) {
        for (size_t j = 1; j <= to->count; j++) {
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[from->count][to->count];
}

void suggest_consider(struct suggestion *suggestion, const char *name) {
    size_t used = strlen(suggestion->names);
    snprintf(suggestion->names + used, sizeof suggestion->names - used, "%s%s", used ? ", " : "",
             name);
    /* In a code such as c2c or f32, another character gives another meaning, not a typo. */
    if (strpbrk(name, "0123456789"))
        return;

    struct letters typed = letters_of(suggestion->typed), valid = letters_of(name);
    size_t distance = edit_distance(&typed, &valid), shorter = least(typed.count, valid.count);
    bool is_part = shorter >= 3 && distance == typed.count + valid.count - 2 * shorter;
    bool is_near = distance <= (shorter + 1) / 3 || is_part;
    if (is_near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}

struct suggestion_text suggest_text(const struct suggestion *suggestion) {
    struct suggestion_text result;
    if (suggestion->nearest)
        snprintf(result.text, sizeof result.text, "; did you mean %.40s? Valid: %s",
                 suggestion->nearest, suggestion->names);
    else
        snprintf(result.text, sizeof result.text, "; valid: %s", suggestion->names);
    return result;
}
