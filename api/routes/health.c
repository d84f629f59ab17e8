#include "api/routes/health.h"

#include "api/routes/routes.h"

cJSON *read_health(const struct service *service, struct error *error) {
    struct survey survey;
    service->hooks.copy_survey(service->hooks.context, &survey);
    return health_read(service->storage, &survey.gpus, service->health_max_age_seconds, error);
}

bool route_get_health(struct exchange *exchange, struct error *error) {
    cJSON *health = read_health(exchange->service, error);
    if (!health)
        return false;
    if (health_status_of(health) != HEALTH_OK)
        exchange->status = MHD_HTTP_SERVICE_UNAVAILABLE;
    return exchange_answer(exchange, health, error);
}
