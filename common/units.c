#include "common/units.h"

#include <stdio.h>

/* `prefixes` ends with NULL; `value` is in the first one's unit. */
static struct units_text scaled(double value, double step, const char *const *prefixes,
                                const char *unit) {
    while (value >= step - 0.5 && prefixes[1]) {
        value /= step;
        prefixes++;
    }
    struct units_text result;
    snprintf(result.text, sizeof result.text, value >= 99.95 ? "%.0f %s%s" : "%.3g %s%s", value,
             *prefixes, unit);
    return result;
}

struct units_text units_seconds(double seconds) {
    return scaled(seconds * 1e9, 1000, (const char *const[]){"n", "µ", "m", "", NULL}, "s");
}

struct units_text units_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *const[]){"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", NULL},
                  "B");
}

struct units_text units_rate(double giga, const char *unit) {
    return scaled(giga * 1e9, 1000, (const char *const[]){"", "k", "M", "G", "T", "P", NULL}, unit);
}
