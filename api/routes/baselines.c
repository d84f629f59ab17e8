#include "api/routes/baselines.h"

#include "api/routes/filter.h"
#include "api/routes/list.h"
#include "api/routes/orders.h"
#include "api/routes/routes.h"
#include "core/json/fields.h"
#include "core/json/json.h"
#include "core/plan/plan.h"

cJSON *baseline_json(const struct stored_baseline *baseline) {
    cJSON *json = cJSON_CreateObject();
    json_add_id(json, "id", baseline->id);
    field_add_text(json, "device", baseline->device);
    field_add_text(json, "check", baseline->check);
    json_add_id(json, "series", baseline->series);
    field_add_number(json, "runs", baseline->figures.runs);
    field_add_number(json, "seconds", baseline->figures.seconds);
    field_add_number(json, "gflops", baseline->figures.gflops);
    field_add_number(json, "gbps", baseline->figures.gbps);
    json_add_time(json, "fixed_at", baseline->figures.fixed_at);
    json_add_time(json, "retired_at", baseline->retired_at);
    field_add_text(json, "note", baseline->note);
    return json;
}

static void write_row(void *context, const struct stored_baseline *baseline) {
    struct list *list = context;
    if (list_take(list, baseline->id))
        list->failed |= !json_write(list->out, baseline_json(baseline));
}

static bool read_baselines(struct list *list, struct error *error) {
    const struct baseline_filter filter = {.device = list->filter.of.device, .act = list->act};
    return baselines_list(list->storage, &filter, &list->page, write_row, list, error);
}

bool route_list_baselines(struct exchange *exchange, struct error *error) {
    struct list *list = list_create(exchange, read_baselines, error);
    return list && filter_read(exchange, &list->filter.of, error) &&
           list_open_page(exchange, "baselines", error) && list_write(exchange, error);
}

static bool retire(struct list *list, const struct order *order, struct error *error) {
    const char *note;
    if (!order->names_devices)
        return error_set(error, ERROR_INVALID,
                         "devices is required: a GPU's index or UUID, a list of them, or \"all\"");
    return plan_read_note(order->other, &note, error) &&
           baselines_retire(list->storage, order->devices, note, &list->act, error);
}

bool route_accept_baseline(struct exchange *exchange, struct error *error) {
    struct list *list = list_create(exchange, read_baselines, error);
    if (!list)
        return false;
    struct order order;
    bool retired = order_read(exchange, "note", &order, error) && retire(list, &order, error);
    order_release(&order);
    if (!retired || !list_open_page(exchange, "baselines", error))
        return false;
    list->wanted = 0;
    return list_write(exchange, error);
}
