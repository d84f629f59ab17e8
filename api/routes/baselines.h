#pragma once

#include "storage/baselines.h"

#include <cjson/cJSON.h>

cJSON *baseline_json(const struct stored_baseline *baseline);
