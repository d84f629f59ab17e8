#include "tests/fakes/cuda/standin.h"
#include "tests/fakes/variants/steering.h"

#include <nvml.h>
#include <string.h>

static struct nvmlDevice_st { int slot; } devices[SLOTS_MAX] = {{0}, {1}, {2}, {3}};

nvmlReturn_t nvmlInit_v2(void) {
    return (nvmlReturn_t)steering_number("nvml_start_error", NVML_SUCCESS);
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length) {
    snprintf(version, length, "999.%.0f", steering_number("driver_minor", 1));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    for (int slot = 0; slot < cards_count(); slot++) {
        unsigned char bytes[UUID_BYTES];
        cards_uuid(slot, strncmp(uuid, "MIG-", 4) == 0, bytes);
        if ((strtoul(uuid + 4, NULL, 16) & 0xff) == bytes[0]) {
            *device = &devices[slot];
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

static nvmlReturn_t status_of(nvmlDevice_t device) {
    standin_hang_while("hang_in_nvml");
    if (device->slot == 0 && steering_on("lost"))
        return NVML_ERROR_GPU_IS_LOST;
    return (nvmlReturn_t)steering_number("telemetry_error", NVML_SUCCESS);
}

/* A reading that fails leaves its output alone. */
#define ANSWER(output, value)                                                                      \
    nvmlReturn_t status = status_of(device);                                                       \
    if (status == NVML_SUCCESS)                                                                    \
        (output) = (value);                                                                        \
    return status

#define CONSTANT(function, reading, value)                                                         \
    nvmlReturn_t function(nvmlDevice_t device, unsigned *(reading)) {                              \
        ANSWER(*(reading), value);                                                                 \
    }

CONSTANT(nvmlDeviceGetPowerUsage, power, 250000)
CONSTANT(nvmlDeviceGetEnforcedPowerLimit, limit,
         1000 * (unsigned)steering_number("power_limit_watts", 300))
CONSTANT(nvmlDeviceGetPowerManagementDefaultLimit, defaultLimit, 300000)
CONSTANT(nvmlDeviceGetCurrPcieLinkGeneration, currLinkGen, steering_on("paced") ? 5 : 4)
CONSTANT(nvmlDeviceGetCurrPcieLinkWidth, currLinkWidth,
         (unsigned)steering_number("pcie_width", steering_on("paced") ? 16 : 8))
CONSTANT(nvmlDeviceGetMaxPcieLinkGeneration, maxLinkGen, 5)
CONSTANT(nvmlDeviceGetMaxPcieLinkWidth, maxLinkWidth, 16)

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock) {
    ANSWER(*clock, type == NVML_CLOCK_SM ? (unsigned)steering_number("sm_clock_mhz", 1500) : 1900);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock) {
    ANSWER(*clock, type == NVML_CLOCK_SM ? 2000 : 1900);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType,
                                      unsigned *temp) {
    (void)sensorType;
    ANSWER(*temp, 50 + (unsigned)device->slot);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons) {
    ANSWER(*clocksThrottleReasons, (unsigned long long)steering_number("throttle_reasons", 0));
}

nvmlReturn_t nvmlDeviceGetDisplayActive(nvmlDevice_t device, nvmlEnableState_t *isActive) {
    ANSWER(*isActive, steering_on("display") ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    ANSWER(memory->used, (unsigned long long)cards_used_bytes(device->slot));
}

static unsigned in_first_slot(nvmlDevice_t device, const char *steering_name) {
    return device->slot == 0 ? (unsigned)steering_number(steering_name, 0) : 0;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization) {
    ANSWER(utilization->gpu, in_first_slot(device, "utilization"));
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t counterType,
                                         unsigned long long *eccCounts) {
    bool serious =
        errorType == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && counterType == NVML_VOLATILE_ECC;
    ANSWER(*eccCounts, serious ? in_first_slot(device, "ecc_errors") : 7);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned *corrRows, unsigned *uncRows,
                                       unsigned *isPending, unsigned *failureOccurred) {
    *corrRows = 0;
    *isPending = in_first_slot(device, "remap_pending");
    *failureOccurred = in_first_slot(device, "remap_failed");
    ANSWER(*uncRows, in_first_slot(device, "remapped_rows"));
}

/* It describes only the first process. */
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *infoCount,
                                                     nvmlProcessInfo_t *infos) {
    nvmlReturn_t status = status_of(device);
    if (status != NVML_SUCCESS)
        return status;
    unsigned capacity = *infoCount;
    *infoCount = steering_on("hidden_processes")
                     ? 0
                     : cards_has_context(device->slot) + in_first_slot(device, "neighbours");
    if (*infoCount > capacity)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    if (*infoCount > 0)
        infos->usedGpuMemory =
            (unsigned long long)(steering_on("mps") ? cards_used_bytes(device->slot)
                                                    : cards_get_own_bytes(device->slot));
    return NVML_SUCCESS;
}
