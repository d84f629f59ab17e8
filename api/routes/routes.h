/* What each method and path does. */
#pragma once

#include "api/http/access.h"
#include "api/http/exchange.h"

typedef bool route_handler(struct exchange *exchange, struct error *error);

struct route {
    const char *method, *path; /* a `*` in the path stands for one segment */
    enum right right;
    route_handler *handle;
    /* The names that its query may have, ending in NULL; NULL: the query is ignored. */
    const char *const *arguments;
    bool takes_params; /* and any workload's parameters */
};

/* Fails with ERROR_NOT_FOUND or ERROR_METHOD. */
const struct route *route_find(struct exchange *exchange, const char *method, struct error *error);
bool route_run(const struct route *route, struct exchange *exchange, struct error *error);

route_handler route_submit_job, route_get_job, route_cancel_job, route_list_jobs;
route_handler route_get_result, route_list_results, route_compare;
route_handler route_list_series, route_get_history;
route_handler route_get_catalog, route_get_status, route_delete_device;
route_handler route_get_health, route_list_baselines, route_accept_baseline, route_get_metrics;
route_handler route_list_holds, route_put_hold, route_delete_hold;
