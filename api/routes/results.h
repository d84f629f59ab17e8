#pragma once

#include "api/routes/list.h"

/* A list's `read`, for the results that match its filter. */
bool read_results(struct list *list, struct error *error);
