/* Child processes. None outlives its test. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* `arguments` starts with the program. `environment`, which may be NULL, has "NAME=value" to set
 * and "NAME" to unset. Output and errors are appended to the two files. */
pid_t process_start(const char *const *arguments, const char *const *environment,
                    const char *output_path, const char *errors_path);

/* Whether it has ended. The status is its exit code, or 128 plus the signal that ended it. */
bool process_ended(pid_t process, int *status);

struct outcome {
    int status;
    const char *output, *errors;
};

/* Runs a program to its end. A sanitizer's report fails the test. */
struct outcome process_run(const char *const *arguments, const char *const *environment);

void assert_no_sanitizer_report(const char *errors);
