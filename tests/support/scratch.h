/* Text and files that last until the test ends. */
#pragma once

#include "common/clock.h"

#include <stdarg.h>
#include <stddef.h>

/* A list of strings that ends in NULL. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Polls until the condition holds, and fails the test after a minute. */
#define wait_until(condition)                                                                      \
    for (double give_up_at = clock_seconds() + 60; !(condition); clock_sleep(0.005))               \
    ck_assert_msg(clock_seconds() < give_up_at, "waited in vain for %s", #condition)

/* Takes over memory from malloc(). */
void *scratch_keep(void *memory);

__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
__attribute__((format(printf, 1, 0))) char *format_list(const char *pattern, va_list arguments);

/* How often `part` occurs in `text`. */
size_t count_of(const char *text, const char *part);

/* A new, empty directory. */
const char *scratch_directory(void);

/* The contents, followed by a NUL. `size_bytes` may be NULL. */
char *file_read(const char *path, size_t *size_bytes);
/* Replaces the file in one step. */
void file_write(const char *path, const char *text);

/* A path from the folder of the test programs: "../gpubench", "gpubenchd-test". */
const char *built_path(const char *relative);
