/* What is here: the catalog, the status and the devices. */
#include "api/limits.h"
#include "api/routes/health.h"
#include "api/routes/routes.h"
#include "common/array.h"
#include "common/version.h"
#include "core/catalog.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "storage/devices.h"
#include "storage/queue.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

bool route_get_catalog(struct exchange *exchange, struct error *error) {
    struct survey survey;
    exchange->service->hooks.copy_survey(exchange->service->hooks.context, &survey);
    cJSON *catalog = catalog_to_json(&survey);
    cJSON *limits = cJSON_GetObjectItemCaseSensitive(catalog, "limits");
    field_add_number(limits, "body_bytes", LIMIT_BODY_BYTES);
    field_add_number(limits, "queued_jobs", LIMIT_QUEUED_JOBS);
    field_add_number(limits, "connections", exchange->service->connection_limit);
    field_add_number(limits, "waiters", exchange->service->waiters.limit);
    field_add_number(limits, "wait_seconds", LIMIT_WAIT_SECONDS);
    field_add_number(limits, "idle_seconds", LIMIT_IDLE_SECONDS);
    field_add_number(limits, "page_items", LIMIT_PAGE_ITEMS);
    field_add_number(limits, "history_points", LIMIT_HISTORY_POINTS);
    field_add_number(limits, "holds", LIMIT_HOLDS);
    field_add_number(limits, "hold_seconds", LIMIT_HOLD_SECONDS);
    return exchange_answer(exchange, catalog, error);
}

static void add_gpu(void *devices, const struct stored_device *stored) {
    cJSON *device = field_append(devices, cJSON_Parse(stored->document));
    cJSON_AddBoolToObject(device, "present", stored->present);
    json_add_time(device, "seen_at", stored->seen_at);
}

static void add_cpu(cJSON *devices, const struct host *host) {
    cJSON *device = field_append(devices, cJSON_CreateObject());
    field_add_text(device, "id", "cpu");
    field_add_text(device, "kind", "cpu");
    field_add_text(device, "name", host->cpu_name);
    field_add_number(device, "threads", host->threads);
    field_add_number(device, "memory_bytes", host->memory_bytes);
    field_add_number(device, "cache_bytes", host->cache_bytes > 0 ? host->cache_bytes : NAN);
    cJSON_AddObjectToObject(device, "peaks");
    cJSON_AddTrueToObject(device, "present");
    cJSON_AddNullToObject(device, "seen_at");
}

static void add_headline(void *device, const struct stored_headline *stored) {
    static const char *const copied[] = {"unit",    "peak_fraction", "at",   "workload",
                                         "variant", "params",        "flags"};
    cJSON *result = cJSON_Parse(stored->document);
    cJSON *json =
        field_append(cJSON_GetObjectItemCaseSensitive(device, "headlines"), cJSON_CreateObject());
    field_add_text(json, "label", stored->label);
    cJSON_AddBoolToObject(json, "sustained", stored->sustained);
    field_add_text(json, "rate_kind", catalog_rate_name(stored->rate_kind));
    field_add_copy(json, "rate",
                   field(result, stored->rate_kind == RATE_BYTES ? "gbps" : "gflops"));
    field_add_copy(json, "peak", field(field(device, "peaks"), stored->label));
    field_add_number(json, "result", (double)stored->result);
    field_add_number(json, "series", (double)stored->series);
    for (size_t i = 0; i < ARRAY_LENGTH(copied); i++)
        field_add_copy(json, copied[i], field(result, copied[i]));
    cJSON_Delete(result);
}

static bool add_devices(cJSON *status, struct storage *storage, const struct host *host,
                        struct error *error) {
    cJSON *devices = cJSON_AddArrayToObject(status, "devices"), *device;
    if (!devices_list(storage, add_gpu, devices, error))
        return false;
    add_cpu(devices, host);
    cJSON_ArrayForEach(device, devices) {
        cJSON_AddArrayToObject(device, "headlines");
        if (!devices_headlines(storage, field_text(device, "id"), add_headline, device, error))
            return false;
    }
    return true;
}

static bool add_storage(cJSON *status, struct storage *storage, struct error *error) {
    struct queue_status queue;
    struct error room = {0};
    if (!queue_status(storage, &queue, error))
        return false;
    storage_has_room(storage, &room);
    cJSON *json = cJSON_AddObjectToObject(status, "database");
    field_add_text(json, "id", storage_id(storage));
    field_add_number(json, "size_bytes", (double)storage_size_bytes(storage));
    cJSON_AddBoolToObject(json, "full", room.code == ERROR_DISK_FULL);
    json = cJSON_AddObjectToObject(status, "queue");
    field_add_number(json, "queued", (double)queue.queued);
    json_add_id(json, "running", queue.running_id ? queue.running_id : queue.paused_id);
    return true;
}

static bool add_health(cJSON *status, const struct service *service, struct error *error) {
    cJSON *health = read_health(service, error);
    if (!health || cJSON_AddItemToObject(status, "health", health))
        return health != NULL;
    cJSON_Delete(health);
    return error_out_of_memory(error);
}

bool route_get_status(struct exchange *exchange, struct error *error) {
    const struct service *service = exchange->service;
    struct survey survey;
    service->hooks.copy_survey(service->hooks.context, &survey);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    const struct error *trouble = &survey.gpus.trouble;
    cJSON *status = cJSON_CreateObject();
    field_add_text(status, "version", GPUBENCH_VERSION);
    field_add_text(status, "host", host);
    json_add_known(status, "driver_version", survey.gpus.driver_version);
    json_add_known(status, "cuda_version", survey.gpus.cuda_version);
    json_add_cause(status, "gpu_trouble",
                   trouble->code == ERROR_NONE ? NULL : error_code_name(trouble->code),
                   trouble->message);
    if (add_storage(status, service->storage, error) && add_health(status, service, error) &&
        add_devices(status, service->storage, &survey.host, error))
        return exchange_answer(exchange, status, error);
    cJSON_Delete(status);
    return false;
}

bool route_delete_device(struct exchange *exchange, struct error *error) {
    exchange->status = MHD_HTTP_NO_CONTENT;
    return devices_delete(exchange->service->storage, exchange->segment, error);
}
