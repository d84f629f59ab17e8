/* The test daemon's wall clock, which the steering value `clock_offset_days` shifts. The linker
 * redirects clock_unix_milliseconds() here. */
#include "tests/fakes/variants/steering.h"

#include <stdint.h>
#include <time.h>

int64_t get_shifted_time(void) __asm__("__wrap_clock_unix_milliseconds");

int64_t get_shifted_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 +
           (int64_t)(steering_number("clock_offset_days", 0) * 86400e3);
}
