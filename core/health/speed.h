/* One `ok` result of a health check, held against its baseline and its hardware's floor. */
#pragma once

#include "kernels/kernels.h"
#include "storage/baselines.h"

#include <cjson/cJSON.h>

struct speed {
    double rate, baseline, floor; /* GFLOP/s or GB/s; NaN where not known */
    double tolerance;             /* the share by which it may fall short of the baseline */
    bool slow;                    /* by a loss that is the card's own */
    bool doubtful;    /* worth repeating: slow, nearly so, or excused on weak evidence */
    bool clean;       /* fit to be part of a baseline */
    bool ailing;      /* held back by heat or by a fault in its power */
    char reason[200]; /* if slow: "12% below baseline; clock 1410 of 1980 MHz, thermal slowdown" */
};

enum rate_kind speed_rate_kind(enum unit unit);

/* Each is NaN until the baseline is fixed. */
double speed_baseline_rate(enum unit unit, const struct baseline *baseline);
double speed_tolerance(const struct baseline *baseline);

struct speed speed_judge(const cJSON *result, enum unit unit, const struct baseline *baseline,
                         const struct gpu_condition *condition);
