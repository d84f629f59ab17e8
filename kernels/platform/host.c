#include "kernels/platform/host.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_MAX_BYTES = 1024,
    PROCESSORS_MAX = 8192,
};

/* Performance cores differ by a few percent in their highest clock, and efficiency cores by more.
 */
static const double FAST_CORE_FREQUENCY_RATIO = 0.9;

/* Copies what follows `key` on the first line that starts with it; "" if there is none. */
static void read_line(const char *path, const char *key, char rest[LINE_MAX_BYTES]) {
    rest[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[LINE_MAX_BYTES];
    while (!rest[0] && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        const char *value = line + strlen(key) + strspn(line + strlen(key), "\t :");
        snprintf(rest, LINE_MAX_BYTES, "%.*s", (int)strcspn(value, "\n"), value);
    }
    fclose(file);
}

double host_read_number(const char *key, const char *path_format, ...) {
    char path[PATH_MAX], text[LINE_MAX_BYTES], *end = NULL;
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    read_line(path, key, text);
    double number = strtod(text, &end);
    return end == text ? NAN : number;
}

static double processor_quota(const char *folder) {
    char path[PATH_MAX + 16], text[LINE_MAX_BYTES], *period = NULL;
    snprintf(path, sizeof path, "%s/cpu.max", folder);
    read_line(path, "", text);
    double quota = strtod(text, &period);
    if (quota > 0)
        return quota / strtod(period, NULL);
    quota = host_read_number("", "%s/cpu.cfs_quota_us", folder);
    return quota > 0 ? quota / host_read_number("", "%s/cpu.cfs_period_us", folder) : NAN;
}

/* A file that is absent, or says "max", reads as NaN, which fmin() passes over. */
static void tighten(struct cgroup_limits *limits, const char *folder) {
    double limit = fmin(fmin(host_read_number("", "%s/memory.max", folder),
                             host_read_number("", "%s/memory.high", folder)),
                        host_read_number("", "%s/memory.limit_in_bytes", folder));
    limits->processors = fmin(limits->processors, processor_quota(folder));
    limits->memory_bytes = fmin(limits->memory_bytes, limit);
    if (!(limit < 0x1p62))
        return;
    double used = fmin(host_read_number("", "%s/memory.current", folder),
                       host_read_number("", "%s/memory.usage_in_bytes", folder));
    double cached = fmax(host_read_number("inactive_file", "%s/memory.stat", folder) +
                             host_read_number("active_file", "%s/memory.stat", folder),
                         host_read_number("total_inactive_file", "%s/memory.stat", folder) +
                             host_read_number("total_active_file", "%s/memory.stat", folder));
    limits->available_bytes = fmin(limits->available_bytes, limit - used + fmax(cached, 0));
}

struct cgroup_limits host_cgroup_limits(const char *root) {
    struct cgroup_limits limits = {INFINITY, INFINITY, INFINITY};
    char folder[PATH_MAX], line[LINE_MAX_BYTES];
    snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    FILE *file = fopen(folder, "re");
    if (!file)
        return limits;
    while (fgets(line, sizeof line, file)) {
        /* "ID:CONTROLLERS:/PATH", where version 2 names no controller. */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *path = strsep(&rest, "\n");
        if (!path ||
            (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
            continue;
        for (char *cut = strchr(path, '\0'); cut; cut = strrchr(path, '/')) {
            *cut = '\0';
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
            tighten(&limits, folder);
        }
    }
    fclose(file);
    return limits;
}

double host_available_bytes(void) {
    return fmin(host_read_number("MemAvailable", "/proc/meminfo") * 1024,
                host_cgroup_limits("").available_bytes);
}

/* Adds the second- and third-level caches of a processor that no earlier one shares. */
static double new_cache_bytes(size_t processor, bool counted[][PROCESSORS_MAX]) {
#define CACHE "/sys/devices/system/cpu/cpu%zu/cache/index%d/"
    double bytes = 0;
    for (int index = 2; index <= 3; index++) {
        double owner = host_read_number("", CACHE "shared_cpu_list", processor, index);
        if (owner < PROCESSORS_MAX && !counted[index - 2][(size_t)owner]) {
            counted[index - 2][(size_t)owner] = true;
            bytes += fmax(host_read_number("", CACHE "size", processor, index) * 1024, 0);
        }
    }
    return bytes;
#undef CACHE
}

static double read_max_frequency(const char *root, size_t processor) {
    return host_read_number("", "%s/sys/devices/system/cpu/cpu%zu/cpufreq/cpuinfo_max_freq", root,
                            processor);
}

struct core_counts host_count_cores(const char *root, const size_t *processors,
                                    size_t processor_count) {
    double top_frequency = 0;
    for (size_t i = 0; i < processor_count; i++)
        top_frequency = fmax(top_frequency, read_max_frequency(root, processors[i]));
    struct core_counts counts = {0};
    bool is_counted[PROCESSORS_MAX] = {0};
    for (size_t i = 0; i < processor_count; i++) {
        double first_sibling =
            host_read_number("", "%s/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list",
                             root, processors[i]);
        size_t core = first_sibling < PROCESSORS_MAX ? (size_t)first_sibling : processors[i];
        bool is_fast =
            !(read_max_frequency(root, processors[i]) < FAST_CORE_FREQUENCY_RATIO * top_frequency);
        counts.physical += !is_counted[core];
        counts.fast_physical += is_fast && !is_counted[core];
        counts.fast_logical += is_fast;
        is_counted[core] = true;
    }
    return counts;
}

void host_restore_affinity(void) {
    cpu_set_t mask[PROCESSORS_MAX / CPU_SETSIZE];
    if (sched_getaffinity(getpid(), sizeof mask, mask) == 0)
        sched_setaffinity(0, sizeof mask, mask);
}

static struct host host;

static void read_host(void) {
    char name[LINE_MAX_BYTES];
    read_line("/proc/cpuinfo", "model name", name);
    snprintf(host.cpu_name, sizeof host.cpu_name, "%.95s", name[0] ? name : "CPU");

    cpu_set_t allowed[PROCESSORS_MAX / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    bool counted[2][PROCESSORS_MAX] = {0};
    size_t processors[PROCESSORS_MAX], processor_count = 0;
    for (size_t processor = 0; processor < PROCESSORS_MAX; processor++)
        if (CPU_ISSET_S(processor, sizeof allowed, allowed)) {
            processors[processor_count++] = processor;
            host.cache_bytes += new_cache_bytes(processor, counted);
        }
    host.cores = host_count_cores("", processors, processor_count);
    /* Some virtual machines describe no cache. A large guess keeps `cold` cold. */
    if (host.cache_bytes == 0)
        host.cache_bytes = 128 << 20;

    struct cgroup_limits limits = host_cgroup_limits("");
    host.threads = (int)fmax(1, fmin((double)processor_count, limits.processors));
    host.memory_bytes =
        fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), limits.memory_bytes);
}

const struct host *host_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_host);
    return &host;
}
