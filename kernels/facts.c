#include "kernels/facts.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static struct fact *put(struct facts *facts, const char *name, enum fact_type type) {
    size_t index = 0;
    while (index < facts->count && strcmp(facts->items[index].name, name) != 0)
        index++;
    assert(index < FACTS_MAX);
    if (index == facts->count)
        facts->count++;
    facts->items[index] = (struct fact){.name = name, .type = type};
    return &facts->items[index];
}

void facts_number(struct facts *facts, const char *name, double number) {
    put(facts, name, FACT_NUMBER)->number = number;
}

void facts_list(struct facts *facts, const char *name, const char *names) {
    struct fact *fact = put(facts, name, FACT_LIST);
    snprintf(fact->text, sizeof fact->text, "%s", names);
}

void facts_text(struct facts *facts, const char *name, const char *format, ...) {
    struct fact *fact = put(facts, name, FACT_TEXT);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fact->text, sizeof fact->text, format, arguments);
    va_end(arguments);
}
