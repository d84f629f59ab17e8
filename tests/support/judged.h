/* Stand-in daemons whose one GPU has a made-up verdict, with two checks. */
#pragma once

#include "core/health/verdict.h"
#include "tests/support/support.h"

#define JUDGED_REASON "f32 GEMM 12% below baseline"

struct judgement {
    enum health_status status;
    double gflops; /* of the check "f32 GEMM", whose baseline is 50,000 */
    double age_seconds;
    double lag_seconds; /* by which that check is older still */
};

struct daemon *judged_start(struct judgement judgement);
