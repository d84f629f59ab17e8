#include "api/routes/orders.h"

#include "api/routes/arguments.h"
#include "common/suggest.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "core/plan/plan.h"
#include "core/plan/values.h"
#include "storage/devices.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void add_known(void *known, const struct stored_device *stored) {
    cJSON *device = cJSON_Parse(stored->document);
    if (device && !field(known, field_text(device, "id")))
        field_add_copy(known, field_text(device, "id"), field(device, "index"));
    cJSON_Delete(device);
}

cJSON *order_known_gpus(const struct service *service, struct error *error) {
    struct survey survey;
    service->hooks.copy_survey(service->hooks.context, &survey);
    cJSON *known = cJSON_CreateObject();
    for (size_t i = 0; i < survey.gpus.count; i++)
        field_add_number(known, survey.gpus.items[i].uuid, survey.gpus.items[i].index);
    if (known ? devices_list(service->storage, add_known, known, error)
              : error_out_of_memory(error))
        return known;
    cJSON_Delete(known);
    return NULL;
}

struct selection {
    const cJSON *known;
    cJSON *uuids;
    bool all;
};

static bool choose_one(struct selection *selection, const cJSON *device, struct error *error) {
    static const struct param index_param = {.name = "devices", .max = INT32_MAX};
    const char *typed = cJSON_IsString(device) ? device->valuestring : "";
    if (suggest_same_name(typed, "all")) {
        selection->all = true;
        return true;
    }
    union param_value index;
    bool by_index = value_read(&index_param, device, &index, &(struct error){0});
    const cJSON *gpu;
    cJSON_ArrayForEach(gpu, selection->known) {
        if (by_index ? index.whole == gpu->valueint : suggest_same_name(typed, gpu->string)) {
            field_append_once(selection->uuids, gpu->string);
            return true;
        }
    }
    error_set(error, ERROR_INVALID,
              "devices must be \"all\", or known GPUs by index or UUID, not %s; %s",
              value_quote(device).text, selection->known->child ? "they are" : "none is known");
    cJSON_ArrayForEach(gpu, selection->known) {
        error_set(error, ERROR_INVALID, "%s%s %d (%s)", error->message,
                  gpu == selection->known->child ? "" : ",", gpu->valueint, gpu->string);
    }
    return false;
}

/* Slurm and CUDA list GPUs with commas. This cuts the body's text up. */
static bool choose(struct selection *selection, const cJSON *device, struct error *error) {
    if (!cJSON_IsString(device))
        return choose_one(selection, device, error);
    for (char *rest = device->valuestring, *next; (next = strsep(&rest, ","));)
        if (!choose_one(selection, JSON_STRING(next), error))
            return false;
    return true;
}

static bool read_devices(const cJSON *devices, struct order *order, struct error *error) {
    if (!value_first(devices))
        return error_set(error, ERROR_INVALID, "devices is an empty list; name a GPU, or \"all\"");
    struct selection selection = {.known = order->known, .uuids = cJSON_CreateArray()};
    bool valid = true;
    for (const cJSON *next = value_first(devices); valid && next; next = value_next(devices, next))
        valid = choose(&selection, next, error);
    if (!valid || selection.all) {
        cJSON_Delete(selection.uuids);
        return valid;
    }
    order->devices = json_finish(selection.uuids);
    return order->devices || error_out_of_memory(error);
}

static bool read_members(struct order *order, const char *other_key, struct error *error) {
    if (!cJSON_IsObject(order->body))
        return error_set(error, ERROR_INVALID, "the body must be a JSON object, not %s",
                         value_quote(order->body).text);
    const cJSON *member, *devices = NULL, *other = NULL;
    cJSON_ArrayForEach(member, order->body) {
        const char *key = member->string;
        bool is_devices = suggest_same_name(key, "devices") || suggest_same_name(key, "device");
        if (!is_devices && !suggest_same_name(key, other_key))
            return error_set(error, ERROR_INVALID, "unknown key %s; valid: devices, %s",
                             value_quote_text(key).text, other_key);
        const cJSON **place = is_devices ? &devices : &other;
        if (*place)
            return error_set(error, ERROR_INVALID, "duplicate key %s", value_quote_text(key).text);
        *place = member;
    }
    order->other = cJSON_IsNull(other) ? NULL : value_single(other);
    order->names_devices = devices && !cJSON_IsNull(devices);
    return !order->names_devices || read_devices(devices, order, error);
}

bool order_read(const struct exchange *exchange, const char *other_key, struct order *order,
                struct error *error) {
    size_t size_bytes = exchange->body_bytes;
    while (size_bytes > 0 && isspace((unsigned char)exchange->body[size_bytes - 1]))
        size_bytes--;
    *order = (struct order){.body = size_bytes ? plan_read_json(exchange->body, size_bytes, error)
                                               : plan_read_json("{}", 2, error)};
    order->known = order->body ? order_known_gpus(exchange->service, error) : NULL;
    return order->known && read_members(order, other_key, error);
}

void order_release(struct order *order) {
    cJSON_Delete(order->body);
    cJSON_Delete(order->known);
    free(order->devices);
}
