/* The one way a function reports failure: it returns false and fills a `struct error`. */
#pragma once

#include <stdbool.h>

/* Each code with the stable name that programs see in the API. */
#define ERROR_CODES(X)                                                                             \
    X(ERROR_NONE, "none")                                                                          \
    /* The request. */                                                                             \
    X(ERROR_MALFORMED, "malformed")                                                                \
    X(ERROR_INVALID, "invalid")                                                                    \
    X(ERROR_UNAUTHORIZED, "unauthorized")                                                          \
    X(ERROR_FORBIDDEN, "forbidden")                                                                \
    X(ERROR_NOT_FOUND, "not_found")                                                                \
    X(ERROR_METHOD, "method_not_allowed")                                                          \
    X(ERROR_CONFLICT, "conflict")                                                                  \
    X(ERROR_TOO_LARGE, "too_large")                                                                \
    X(ERROR_OVERLOADED, "overloaded")                                                              \
    /* Why a result is skipped. */                                                                 \
    X(ERROR_UNSUPPORTED, "unsupported")                                                            \
    X(ERROR_UNAVAILABLE, "unavailable")                                                            \
    X(ERROR_NO_GPU, "no_gpu")                                                                      \
    X(ERROR_NO_MEMORY, "no_memory")                                                                \
    X(ERROR_TOO_SLOW, "too_slow")                                                                  \
    X(ERROR_BUSY, "busy")                                                                          \
    X(ERROR_HELD, "held")                                                                          \
    X(ERROR_CANCELLED, "cancelled")                                                                \
    X(ERROR_NO_KERNEL, "no_kernel")                                                                \
    /* Why a result is wrong, or an error. */                                                      \
    X(ERROR_WRONG_RESULT, "wrong_result")                                                          \
    X(ERROR_NO_DRIVER, "no_driver")                                                                \
    X(ERROR_DRIVER_MISMATCH, "driver_mismatch")                                                    \
    X(ERROR_GPU_FAILED, "gpu_failed")                                                              \
    X(ERROR_CUDA, "cuda_error")                                                                    \
    X(ERROR_LIBRARY, "library_error")                                                              \
    X(ERROR_TIMEOUT, "timeout")                                                                    \
    X(ERROR_INTERRUPTED, "interrupted")                                                            \
    /* The daemon's own troubles. */                                                               \
    X(ERROR_DISK_FULL, "disk_full")                                                                \
    X(ERROR_DATABASE_MISSING, "database_missing")                                                  \
    X(ERROR_STORAGE, "storage_error")                                                              \
    X(ERROR_SYSTEM, "system_error")

#define ERROR_ENUMERATOR(code, name) code,
enum error_code {
    ERROR_CODES(ERROR_ENUMERATOR)
};
#undef ERROR_ENUMERATOR

/* The message says what failed, with which value, and what is allowed or would cure it. */
struct error {
    enum error_code code;
    char message[512];
};

/* Fills `error`, which the arguments may point into, and returns false. */
__attribute__((format(printf, 3, 4))) bool error_set(struct error *error, enum error_code code,
                                                     const char *format, ...);

static inline bool error_out_of_memory(struct error *error) {
    error_set(error, ERROR_SYSTEM, "out of memory");
    return false;
}

const char *error_code_name(enum error_code code);
