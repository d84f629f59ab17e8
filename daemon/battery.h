#pragma once

#include <stdbool.h>

/* Whether the machine runs on its battery, which holds a laptop's GPU back. */
bool battery_in_use(void);
