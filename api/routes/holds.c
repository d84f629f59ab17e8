#include "storage/holds.h"

#include "api/limits.h"
#include "api/routes/orders.h"
#include "api/routes/routes.h"
#include "common/clock.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "core/plan/values.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static bool is_granted(const struct api_hooks *hooks, const cJSON *known, const cJSON *devices) {
    const cJSON *gpu;
    cJSON_ArrayForEach(gpu, known) {
        if ((!devices || field_lists(devices, gpu->string)) &&
            hooks->uses_gpu(hooks->context, gpu->string))
            return false;
    }
    return true;
}

static cJSON *hold_json(const struct api_hooks *hooks, const cJSON *known,
                        const struct hold *hold) {
    cJSON *json = cJSON_CreateObject(), *devices = cJSON_Parse(hold->devices);
    field_add_text(json, "name", hold->name);
    json_add_raw(json, "devices", hold->devices);
    cJSON_AddBoolToObject(json, "granted", is_granted(hooks, known, devices));
    json_add_time(json, "created_at", hold->created_at);
    json_add_time(json, "expires_at", hold->expires_at);
    cJSON_Delete(devices);
    return json;
}

struct listing {
    const struct api_hooks *hooks;
    cJSON *known, *items;
};

static void add_hold(void *context, const struct hold *hold) {
    const struct listing *listing = context;
    field_append(listing->items, hold_json(listing->hooks, listing->known, hold));
}

bool route_list_holds(struct exchange *exchange, struct error *error) {
    const struct service *service = exchange->service;
    cJSON *page = cJSON_CreateObject();
    struct listing listing = {&service->hooks, order_known_gpus(service, error),
                              cJSON_AddArrayToObject(page, "items")};
    bool listed = listing.known && holds_list(service->storage, add_hold, &listing, error);
    cJSON_Delete(listing.known);
    if (listed)
        return exchange_answer(exchange, page, error);
    cJSON_Delete(page);
    return false;
}

static bool check_name(const char *name, struct error *error) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length > 0 && name[length] && strchr("._:@+-", name[length])))
        length++;
    return (!name[length] && length <= HOLD_NAME_BYTES_MAX) ||
           error_set(error, ERROR_INVALID,
                     "a hold's name must be up to %d letters, digits and ._:@+- that begin with a "
                     "letter or a digit, not %s",
                     HOLD_NAME_BYTES_MAX, value_quote_text(name).text);
}

static bool read_expiry(const cJSON *ttl, int64_t *expires_at, struct error *error) {
    static const struct param param = {
        .name = "ttl_seconds", .type = PARAM_SECONDS, .min = 1, .max = LIMIT_HOLD_SECONDS};
    union param_value value;
    if (!ttl)
        return true;
    if (!value_read(&param, ttl, &value, error))
        return false;
    *expires_at = clock_unix_milliseconds() + llround(value.seconds * 1e3);
    return true;
}

static bool put_hold(struct exchange *exchange, const struct order *order, struct error *error) {
    const struct service *service = exchange->service;
    struct hold hold = {.name = exchange->segment, .devices = order->devices};
    if (!read_expiry(order->other, &hold.expires_at, error) ||
        !holds_put(service->storage, &hold, LIMIT_HOLDS, error))
        return false;
    service->hooks.holds_changed(service->hooks.context);
    cJSON *json = hold_json(&service->hooks, order->known, &hold);
    exchange->status = cJSON_IsTrue(field(json, "granted")) ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    return exchange_answer(exchange, json, error);
}

bool route_put_hold(struct exchange *exchange, struct error *error) {
    if (!check_name(exchange->segment, error))
        return false;
    struct order order;
    bool put =
        order_read(exchange, "ttl_seconds", &order, error) && put_hold(exchange, &order, error);
    order_release(&order);
    return put;
}

bool route_delete_hold(struct exchange *exchange, struct error *error) {
    if (!check_name(exchange->segment, error) ||
        !holds_delete(exchange->service->storage, exchange->segment, error))
        return false;
    exchange->status = MHD_HTTP_NO_CONTENT;
    return true;
}
