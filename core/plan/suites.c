#include "core/plan/suites.h"

#include "common/array.h"
#include "common/embed.h"
#include "core/plan/values.h"
#include "suites/list.h"

#define EMBED_SUITE(identifier, name) EMBED_FILE(suite_file_##identifier, "suites/" name ".json");
SUITES(EMBED_SUITE)

#define SUITE_ROW(identifier, name) {name, suite_file_##identifier},
static const struct { const char *name, *text; } suites[] = {SUITES(SUITE_ROW)};

const char *suite_name(size_t index) {
    return index < ARRAY_LENGTH(suites) ? suites[index].name : NULL;
}

static const char *name_at(const void *unused, size_t index) {
    (void)unused;
    return suite_name(index);
}

bool suite_find(const cJSON *name, size_t *index, struct error *error) {
    return value_read_name("suite", name, name_at, NULL, index, error);
}

cJSON *suite_load(size_t index) {
    return cJSON_Parse(suites[index].text);
}
