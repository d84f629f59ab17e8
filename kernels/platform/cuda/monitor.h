/* What NVML says of a GPU. Whatever is unsupported or forbidden, and everything where NVML is
 * missing, reads as NaN or false. */
#pragma once

#include "kernels/survey.h"

/* Fails only if NVML reports a driver that does not match its libraries. */
bool monitor_start(char *driver_version, size_t size, struct error *error);

struct gpu_limits {
    double sm_mhz, pcie_generation, pcie_width;
    bool display;
    bool lost; /* it has fallen off the bus */
};
struct gpu_limits monitor_limits(const struct gpu *gpu);

struct gpu_usage {
    double processes;    /* those that compute, this one included */
    double listed_bytes; /* the GPU memory of the listed process, if exactly one is listed */
    double used_bytes;
    double utilization; /* from 0 to 1, over the driver's last period of up to a second */
};
struct gpu_usage monitor_usage(const struct gpu *gpu);

/* Reads clocks, temperature, the link and throttle reasons, and returns whether it is throttled.
 * `reasons` gathers them across readings. The driver averages power over a second, so that is
 * read only once the load has lasted so long. */
bool monitor_read(const struct gpu *gpu, double load_seconds, unsigned long long *reasons,
                  struct facts *telemetry);
