#pragma once

#include "api/http/exchange.h"
#include "core/health/health.h"

/* health_read(), for the GPUs of the daemon's latest survey. */
cJSON *read_health(const struct service *service, struct error *error);
