/* The processors and memory that this process may use, as Linux reports them. */
#pragma once

#include "kernels/survey.h"

/* Read once, on the first call. */
const struct host *host_get(void);

/* What could be allocated just now without swapping or meeting the cgroup's limit. */
double host_available_bytes(void);

/* The tightest limits on the way from this process's cgroup up to the root, under version 1 or 2;
 * infinite where there is none. `root` prefixes /proc and /sys, and is "" outside tests. */
struct cgroup_limits {
    double processors, memory_bytes, available_bytes;
};
struct cgroup_limits host_cgroup_limits(const char *root);

/* Of `processor_count` logical processors, given by their numbers. `root` is as above. */
struct core_counts host_count_cores(const char *root, const size_t *processors,
                                    size_t processor_count);

/* Gives the calling thread the main thread's affinity mask. An OpenMP runtime may have bound it, or
 * the thread that created it, to one core. */
void host_restore_affinity(void);

/* The number that follows `key` at the start of a line of a file, or NaN. */
__attribute__((format(printf, 2, 3))) double host_read_number(const char *key,
                                                              const char *path_format, ...);
