#include "kernels/platform/cuda/monitor.h"

#include <math.h>

#ifdef HAVE_NVML

#include "common/array.h"
#include "kernels/kernels.h"
#include "kernels/platform/library.h"

#include <nvml.h>
#include <stdio.h>
#include <string.h>

/* Two of these are deprecated, but every driver has them, and older ones lack their successors. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define NVML_FUNCTIONS(X)                                                                          \
    X(nvmlInit_v2)                                                                                 \
    X(nvmlSystemGetDriverVersion)                                                                  \
    X(nvmlDeviceGetHandleByUUID)                                                                   \
    X(nvmlDeviceGetClockInfo)                                                                      \
    X(nvmlDeviceGetMaxClockInfo)                                                                   \
    X(nvmlDeviceGetTemperature)                                                                    \
    X(nvmlDeviceGetPowerUsage)                                                                     \
    X(nvmlDeviceGetEnforcedPowerLimit)                                                             \
    X(nvmlDeviceGetPowerManagementDefaultLimit)                                                    \
    X(nvmlDeviceGetTotalEccErrors)                                                                 \
    X(nvmlDeviceGetRemappedRows)                                                                   \
    X(nvmlDeviceGetCurrentClocksThrottleReasons)                                                   \
    X(nvmlDeviceGetCurrPcieLinkGeneration)                                                         \
    X(nvmlDeviceGetCurrPcieLinkWidth)                                                              \
    X(nvmlDeviceGetMaxPcieLinkGeneration)                                                          \
    X(nvmlDeviceGetMaxPcieLinkWidth)                                                               \
    X(nvmlDeviceGetDisplayActive)                                                                  \
    X(nvmlDeviceGetMemoryInfo_v2)                                                                  \
    X(nvmlDeviceGetUtilizationRates)                                                               \
    X(nvmlDeviceGetComputeRunningProcesses_v3)

#define MEMBER(function) LIBRARY_FUNCTION(function);
#define ROW(function) {LIBRARY_SYMBOL(nvml, function)},

static struct { NVML_FUNCTIONS(MEMBER) } nvml;

static struct library library = {
    .title = "NVML",
    .cure = "it comes with the NVIDIA driver",
    .files = {"libnvidia-ml.so.1"},
    .symbols = (const struct symbol[]){NVML_FUNCTIONS(ROW){0}},
};

static bool started;
static nvmlDevice_t handles[GPUS_MAX];

enum {
    POWER_CAP = 0x4
};
static const double FULL_CLOCK_SHARE = 0.99;

/* NVML's bits, which the headers name differently from one version to the next. Being idle (0x1)
 * is no throttle, and clocks that someone chose are listed but are none either. */
static const struct {
    unsigned long long bit;
    const char *name;
    bool throttles;
} reason_names[] = {
    {0x2, "application_clocks", false}, {POWER_CAP, "power_cap", true},
    {0x8, "hardware_slowdown", true},   {0x10, "sync_boost", true},
    {0x20, "software_thermal", true},   {0x40, "hardware_thermal", true},
    {0x80, "power_brake", true},        {0x100, "display_clocks", false},
};

bool monitor_start(char *driver_version, size_t size, struct error *error) {
    struct error missing;
    if (!started && library_load(&library, &missing)) {
        nvmlReturn_t status = nvml.nvmlInit_v2();
        if (status == NVML_ERROR_LIB_RM_VERSION_MISMATCH)
            return error_set(error, ERROR_DRIVER_MISMATCH,
                             "the NVIDIA kernel module and libraries differ in version, which a "
                             "reboot usually cures");
        started = status == NVML_SUCCESS;
    }
    if (!started || nvml.nvmlSystemGetDriverVersion(driver_version, (unsigned)size) != NVML_SUCCESS)
        driver_version[0] = '\0';
    return true;
}

static nvmlDevice_t handle_of(const struct gpu *gpu) {
    nvmlDevice_t *handle = &handles[gpu->index];
    if (started && !*handle && nvml.nvmlDeviceGetHandleByUUID(gpu->uuid, handle) != NVML_SUCCESS)
        *handle = NULL;
    return *handle;
}

static double read_number(nvmlDevice_t device, nvmlReturn_t (*get)(nvmlDevice_t, unsigned *)) {
    unsigned value = 0;
    return device && get(device, &value) == NVML_SUCCESS ? (double)value : NAN;
}

static double read_clock(nvmlDevice_t device,
                         nvmlReturn_t (*get)(nvmlDevice_t, nvmlClockType_t, unsigned *),
                         nvmlClockType_t clock) {
    unsigned value = 0;
    return device && get(device, clock, &value) == NVML_SUCCESS ? (double)value : NAN;
}

struct gpu_limits monitor_limits(const struct gpu *gpu) {
    nvmlDevice_t device = handle_of(gpu);
    nvmlEnableState_t active = NVML_FEATURE_DISABLED;
    bool lost =
        device && nvml.nvmlDeviceGetDisplayActive(device, &active) == NVML_ERROR_GPU_IS_LOST;
    return (struct gpu_limits){
        .sm_mhz = read_clock(device, nvml.nvmlDeviceGetMaxClockInfo, NVML_CLOCK_SM),
        .pcie_generation = read_number(device, nvml.nvmlDeviceGetMaxPcieLinkGeneration),
        .pcie_width = read_number(device, nvml.nvmlDeviceGetMaxPcieLinkWidth),
        .display = active == NVML_FEATURE_ENABLED,
        .lost = lost,
    };
}

struct gpu_condition kernels_read_condition(const struct gpu *gpu) {
    struct gpu_condition condition = kernels_unknown_condition();
    nvmlDevice_t device = handle_of(gpu);
    if (!device)
        return condition;
    unsigned long long errors = 0;
    if (nvml.nvmlDeviceGetTotalEccErrors(device, NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
                                         NVML_VOLATILE_ECC, &errors) == NVML_SUCCESS)
        condition.ecc_uncorrected = (double)errors;
    unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
    if (nvml.nvmlDeviceGetRemappedRows(device, &corrected, &uncorrected, &pending, &failed) ==
        NVML_SUCCESS) {
        condition.remapped_rows = corrected + uncorrected;
        condition.remap_pending = pending;
        condition.remap_failed = failed;
    }
    condition.pcie_generation_max = read_number(device, nvml.nvmlDeviceGetMaxPcieLinkGeneration);
    condition.pcie_width_max = read_number(device, nvml.nvmlDeviceGetMaxPcieLinkWidth);
    condition.memory_mhz_max = read_clock(device, nvml.nvmlDeviceGetMaxClockInfo, NVML_CLOCK_MEM);
    condition.default_power_limit_watts =
        read_number(device, nvml.nvmlDeviceGetPowerManagementDefaultLimit) / 1000;
    return condition;
}

struct gpu_usage monitor_usage(const struct gpu *gpu) {
    struct gpu_usage usage = {NAN, NAN, NAN, NAN};
    nvmlDevice_t device = handle_of(gpu);
    if (!device)
        return usage;
    /* If the list exceeds `count`, NVML returns only its length. The second element is padding,
     * since some drivers write a larger struct than the header declares. */
    nvmlProcessInfo_t processes[2] = {0};
    unsigned count = 1;
    nvmlReturn_t status = nvml.nvmlDeviceGetComputeRunningProcesses_v3(device, &count, processes);
    if (status == NVML_SUCCESS || status == NVML_ERROR_INSUFFICIENT_SIZE)
        usage.processes = count;
    if (status == NVML_SUCCESS && count == 1 &&
        processes[0].usedGpuMemory != (unsigned long long)NVML_VALUE_NOT_AVAILABLE)
        usage.listed_bytes = (double)processes[0].usedGpuMemory;
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    if (nvml.nvmlDeviceGetMemoryInfo_v2(device, &memory) == NVML_SUCCESS)
        usage.used_bytes = (double)memory.used;
    nvmlUtilization_t utilization;
    if (nvml.nvmlDeviceGetUtilizationRates(device, &utilization) == NVML_SUCCESS)
        usage.utilization = utilization.gpu / 100.0;
    return usage;
}

/* The driver goes on naming the power cap for a while after the clock has come back. */
static bool read_reasons(nvmlDevice_t device, double clock_share, unsigned long long *reasons,
                         struct facts *telemetry) {
    unsigned long long now = 0;
    if (!device || nvml.nvmlDeviceGetCurrentClocksThrottleReasons(device, &now) != NVML_SUCCESS) {
        facts_number(telemetry, "throttle_reasons", NAN);
        return false;
    }
    *reasons |= now;
    char names[160] = "";
    bool throttled = false;
    for (size_t i = 0; i < ARRAY_LENGTH(reason_names); i++)
        if (*reasons & reason_names[i].bit) {
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     names[0] ? "," : "", reason_names[i].name);
            throttled |= reason_names[i].throttles &&
                         !(reason_names[i].bit == POWER_CAP && clock_share >= FULL_CLOCK_SHARE);
        }
    facts_list(telemetry, "throttle_reasons", names);
    return throttled;
}

bool monitor_read(const struct gpu *gpu, double load_seconds, unsigned long long *reasons,
                  struct facts *telemetry) {
    nvmlDevice_t device = handle_of(gpu);
    double mhz = read_clock(device, nvml.nvmlDeviceGetClockInfo, NVML_CLOCK_SM);
    double max_mhz = read_clock(device, nvml.nvmlDeviceGetMaxClockInfo, NVML_CLOCK_SM);
    facts_number(telemetry, "sm_clock_mhz", mhz);
    bool throttled = read_reasons(device, mhz / max_mhz, reasons, telemetry);
    facts_number(telemetry, "max_sm_clock_mhz", max_mhz);
    facts_number(telemetry, "memory_clock_mhz",
                 read_clock(device, nvml.nvmlDeviceGetClockInfo, NVML_CLOCK_MEM));
    facts_number(telemetry, "pcie_generation",
                 read_number(device, nvml.nvmlDeviceGetCurrPcieLinkGeneration));
    facts_number(telemetry, "pcie_width", read_number(device, nvml.nvmlDeviceGetCurrPcieLinkWidth));
    facts_number(telemetry, "power_watts",
                 load_seconds >= 1 ? read_number(device, nvml.nvmlDeviceGetPowerUsage) / 1000
                                   : NAN);
    facts_number(telemetry, "power_limit_watts",
                 read_number(device, nvml.nvmlDeviceGetEnforcedPowerLimit) / 1000);
    unsigned celsius = 0;
    bool known = device && nvml.nvmlDeviceGetTemperature(device, NVML_TEMPERATURE_GPU, &celsius) ==
                               NVML_SUCCESS;
    facts_number(telemetry, "temperature_celsius", known ? (double)celsius : NAN);
    return throttled;
}

#else

bool monitor_start(char *driver_version, size_t size, struct error *error) {
    (void)size, (void)error;
    driver_version[0] = '\0';
    return true;
}

struct gpu_limits monitor_limits(const struct gpu *gpu) {
    (void)gpu;
    return (struct gpu_limits){.sm_mhz = NAN, .pcie_generation = NAN, .pcie_width = NAN};
}

struct gpu_usage monitor_usage(const struct gpu *gpu) {
    (void)gpu;
    return (struct gpu_usage){NAN, NAN, NAN, NAN};
}

bool monitor_read(const struct gpu *gpu, double load_seconds, unsigned long long *reasons,
                  struct facts *telemetry) {
    (void)gpu, (void)load_seconds, (void)reasons, (void)telemetry;
    return false;
}

#endif
