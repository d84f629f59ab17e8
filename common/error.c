#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *error, enum error_code code, const char *format, ...) {
    struct error next = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
    return false;
}

const char *error_code_name(enum error_code code) {
#define ERROR_NAME(code, name) name,
    static const char *const names[] = {ERROR_CODES(ERROR_NAME)};
#undef ERROR_NAME
    return names[code];
}
