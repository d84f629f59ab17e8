#include "daemon/battery.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static bool reads(const char *supply, const char *attribute, const char *word) {
    char path[PATH_MAX], line[32];
    snprintf(path, sizeof path, "%s/%s", supply, attribute);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool same = fgets(line, sizeof line, file) && strncmp(line, word, strlen(word)) == 0;
    fclose(file);
    return same;
}

/* The battery of a mouse has the scope Device. */
bool battery_in_use(void) {
    glob_t supplies = {0};
    bool found = false;
    if (glob("/sys/class/power_supply/*", 0, NULL, &supplies) == 0)
        for (size_t i = 0; i < supplies.gl_pathc && !found; i++)
            found = reads(supplies.gl_pathv[i], "type", "Battery") &&
                    reads(supplies.gl_pathv[i], "status", "Discharging") &&
                    !reads(supplies.gl_pathv[i], "scope", "Device");
    globfree(&supplies);
    return found;
}
