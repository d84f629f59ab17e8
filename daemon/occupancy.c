/* The worker lists a GPU and then looks for a hold; the API stores a hold and then reads the list.
 * So whichever comes second sees the other. */
#include "daemon/occupancy.h"

#include "daemon/watchdog.h"
#include "storage/holds.h"

#include <stdio.h>
#include <string.h>

/* It only grows, and an entry is written before it is counted. */
static char uuids[GPUS_MAX][sizeof((struct gpu){0}).uuid];
static atomic_size_t count;

bool occupancy_includes(const char *uuid) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(uuids[i], uuid) == 0)
            return true;
    return false;
}

bool occupancy_check_free(struct storage *storage, const char *uuid, struct error *error) {
    char name[HOLD_NAME_BYTES_MAX + 1];
    return holds_find(storage, uuid, name, error) &&
           (!*name || error_set(error, ERROR_HELD, "the GPU is under the hold %s", name));
}

bool occupancy_take(struct storage *storage, const char *uuid, struct error *error) {
    if (!occupancy_check_free(storage, uuid, error))
        return false;
    if (occupancy_includes(uuid))
        return true;
    snprintf(uuids[count], sizeof uuids[count], "%s", uuid);
    count++;
    if (occupancy_check_free(storage, uuid, error))
        return true;
    watchdog_evict();
    return false;
}

void occupancy_respect_holds(struct storage *storage) {
    struct error held_or_unknown;
    for (size_t i = 0; i < count; i++)
        if (!occupancy_check_free(storage, uuids[i], &held_or_unknown))
            watchdog_evict();
}
