/* Matching names as people type them, and finding the nearest one to a typo.
 *
 *     struct suggestion nearest = {.typed = word};
 *     for (each valid name)
 *         suggest_consider(&nearest, name);
 *     printf("unknown command%s", suggest_text(&nearest).text);
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Past white space, and the no-break and thin spaces of text copied from a page. */
const char *suggest_skip_space(const char *text);

/* Whether two names are alike apart from letter case, spaces, hyphens and underscores. */
bool suggest_same_name(const char *left, const char *right);

/* Whether `typed` is the same name as one of `names`, which are separated by spaces, or NULL. */
bool suggest_is_among(const char *typed, const char *names);

struct suggestion {
    const char *typed;
    const char *nearest; /* NULL while no name is near enough to be what was meant */
    size_t distance;
    char names[320]; /* all those considered, separated by ", " */
};

/* `name` must outlive the suggestion. */
void suggest_consider(struct suggestion *suggestion, const char *name);

/* "; did you mean cublas? Valid: openblas, cublas", or "; valid: openblas, cublas". */
struct suggestion_text {
    char text[400];
};
struct suggestion_text suggest_text(const struct suggestion *suggestion);
