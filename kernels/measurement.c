#include "kernels/kernels.h"

#include <math.h>

static enum result_status status_of(enum error_code code) {
    switch (code) {
    case ERROR_UNSUPPORTED:
    case ERROR_UNAVAILABLE:
    case ERROR_NO_GPU:
    case ERROR_NO_MEMORY:
    case ERROR_TOO_SLOW:
    case ERROR_BUSY:
    case ERROR_HELD:
    case ERROR_CANCELLED:
    case ERROR_NO_KERNEL:
        return RESULT_SKIPPED;
    case ERROR_WRONG_RESULT:
        return RESULT_WRONG;
    default:
        return RESULT_ERROR;
    }
}

void measurement_failed(struct measurement *measurement, const struct error *error) {
    *measurement = (struct measurement){
        .status = status_of(error->code),
        .error = *error,
        .seconds = statistics_of(NULL, 0),
        .runs_per_sample = NAN,
        .host_seconds = NAN,
        .phases = {NAN, NAN, NAN, NAN, NAN},
        .flops = NAN,
        .bytes = NAN,
        .gflops = NAN,
        .gbps = NAN,
        .peak_fraction = NAN,
        .check = {.error = NAN, .worst = NAN},
    };
}

const char *result_status_name(enum result_status status) {
    static const char *const names[] = {"ok", "skipped", "wrong", "error"};
    return names[status];
}

const char *result_flag_name(enum result_flag flag) {
    static const char *const names[] = {"noisy",          "throttled", "contended",
                                        "cache_resident", "display",   "plan_limited",
                                        "emulated",       "untuned",   "numa_mismatch"};
    return names[__builtin_ctz(flag)];
}

const char *timing_name(enum timing timing) {
    static const char *const names[] = {"host", "events", "graph"};
    return names[timing];
}
