/* Takes the place of three functions of the C library, to decide which libraries are installed and
 * what the kernel says of the machine. */
#include "tests/fakes/variants/steering.h"

#include <dlfcn.h>
#include <glob.h>
#include <string.h>

#define REAL(function)                                                                             \
    __typeof__(function) *real = NULL;                                                             \
    *(void **)&real = dlsym(RTLD_NEXT, #function)

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_installed(const char *file) {
    return !strstr(file, "libcublas") && !strstr(file, "libcufft") &&
           !(strstr(file, "libcuda.") && steering_on("no_driver")) &&
           !(strstr(file, "libnvidia-ml") && steering_on("no_nvml"));
}

void *dlopen(const char *file, int mode) {
    REAL(dlopen);
    return real(!file || is_installed(file) ? file : "not-in-the-stand-in", mode);
}

static const char *redirect(const char *path, char moved[PATH_MAX]) {
    if (!starts_with(path, "/sys/bus/pci/") && !starts_with(path, "/sys/fs/cgroup/") &&
        !starts_with(path, "/sys/class/power_supply/") && !starts_with(path, "/proc/self/cgroup") &&
        !starts_with(path, "/dev/nvidia"))
        return path;
    snprintf(moved, PATH_MAX, "%s%s", steering_directory(), path);
    return moved;
}

FILE *fopen(const char *restrict filename, const char *restrict modes) {
    REAL(fopen);
    return real(redirect(filename, (char[PATH_MAX]){0}), modes);
}

int glob(const char *restrict pattern, int flags, int (*errfunc)(const char *, int),
         glob_t *restrict pglob) {
    REAL(glob);
    return real(redirect(pattern, (char[PATH_MAX]){0}), flags, errfunc, pglob);
}
