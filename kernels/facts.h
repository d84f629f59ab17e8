/* An ordered list of named values: how parameters, telemetry and the environment leave
 * `kernels/`, so that no other layer needs to know their names. */
#pragma once

#include <stddef.h>

enum fact_type {
    FACT_NUMBER, /* NaN means unknown */
    FACT_TEXT,
    FACT_LIST, /* names separated by commas in `text`; may be empty */
};

struct fact {
    const char *name; /* static */
    enum fact_type type;
    double number;
    char text[160];
};

enum {
    FACTS_MAX = 20
};

struct facts {
    size_t count;
    struct fact items[FACTS_MAX];
};

/* Each replaces an earlier fact of the same name. */
void facts_number(struct facts *facts, const char *name, double number);
void facts_list(struct facts *facts, const char *name, const char *names);
__attribute__((format(printf, 3, 4))) void facts_text(struct facts *facts, const char *name,
                                                      const char *format, ...);
