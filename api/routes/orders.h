/* An administrator's order: a body that names GPUs in `devices`, and has one more key. */
#pragma once

#include "api/http/exchange.h"

struct order {
    cJSON *body;
    cJSON *known;       /* as from order_known_gpus() */
    const cJSON *other; /* the other key's value, or NULL */
    bool names_devices;
    char *devices; /* a JSON array of UUIDs; NULL: all */
};

/* An empty body is {}. Fails with ERROR_MALFORMED or ERROR_INVALID. Release it even then. */
bool order_read(const struct exchange *exchange, const char *other_key, struct order *order,
                struct error *error);
void order_release(struct order *order);

/* The GPUs that are here, then those that have been, as an object of UUIDs and their indices. The
 * caller deletes it. NULL on failure. */
cJSON *order_known_gpus(const struct service *service, struct error *error);
