#include "kernels/platform/cuda/device_nodes.h"

#include "common/array.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

/* One accessible match is enough, since a scheduler denies access to the GPUs of other jobs. */
static bool check_pattern(const char *pattern, struct error *error) {
    glob_t nodes = {0};
    bool accessible = false;
    if (glob(pattern, 0, NULL, &nodes) != 0)
        error_set(error, error->code,
                  "%s. %s does not exist; check that the NVIDIA kernel modules load and that "
                  "nvidia-modprobe is installed, and restart the daemon",
                  error->message, pattern);
    for (size_t i = 0; i < nodes.gl_pathc && !accessible; i++)
        accessible = access(nodes.gl_pathv[i], R_OK | W_OK) == 0;
    if (nodes.gl_pathc > 0 && !accessible)
        error_set(error, error->code,
                  "%s. The daemon cannot read and write %s (%s); add its user to the group of that "
                  "file, or allow the device in its cgroup, and restart it",
                  error->message, nodes.gl_pathv[nodes.gl_pathc - 1], strerror(errno));
    globfree(&nodes);
    return accessible;
}

void device_nodes_append_diagnosis(struct error *error) {
    static const char *const patterns[] = {"/dev/nvidiactl", "/dev/nvidia[0-9]*",
                                           "/dev/nvidia-uvm"};
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++)
        if (!check_pattern(patterns[i], error))
            return;
}
