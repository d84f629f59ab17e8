/* A make-believe NVIDIA machine for gpubenchd-fake, so that kernels/backends/cuda/ runs with no
 * GPU. It stands in for the CUDA runtime, the kernels, libcuda and NVML. Work is done at once, on
 * the host.
 *
 * A test steers it with these numbers (see tests/fakes/variants/steering.h), each 0 unless said:
 *
 *   cards              how many are in the machine (1); CUDA_VISIBLE_DEVICES picks by number
 *   swapped            the first two have changed slots
 *   memory_bytes       of each (1 GiB)
 *   display, mig, exclusive, integrated
 *   lost               the card in slot 0 has fallen off the bus
 *   neighbours         other processes that NVML lists on the card in slot 0
 *   neighbour_bytes    the memory that other processes use there, whether listed or not
 *   library_bytes      the memory that the daemon's context gains at its next allocation
 *   managed_block_bytes   the unlisted memory that it keeps from its next managed allocation on
 *   utilization        of that card, in percent
 *   hidden_processes   NVML lists no process, as in some containers
 *   mps                NVML attributes all memory to the first listed process, as to an MPS server
 *   no_driver, no_nvml the library is not installed
 *   cuda_start_error   the cudaError_t that the runtime starts with
 *   nvml_start_error   the nvmlReturn_t that NVML starts with
 *   telemetry_error    the nvmlReturn_t of every reading
 *   sm_clock_mhz       under load (1500, of 2000)
 *   throttle_reasons   NVML's bits
 *   driver_minor       of the driver's version (1)
 *   driver_cuda_version   what cudaDriverGetVersion() gives (CUDART_VERSION)
 *   power_limit_watts  (300, which is also the card's default)
 *   pcie_width         of the link under load (8, or 16 if paced)
 *   ecc_errors, remapped_rows, remap_pending, remap_failed   of the card in slot 0
 *   wrong_result       the card in slot 0 spoils a sum
 *   skipped_kernel     it does not write a sum
 *   rounding_noise     the last bit of a product's first element varies from run to run
 *   kernel_fault       it gets a sticky error in a sum
 *   kernel_hang        it hangs in a sum, until this is 0 again
 *   flipped_bit        it flips a bit under memtest
 *   paced              events show the exact time of a model, whose ratings the card then has
 *   slowdown           if paced, the share of time that the card in slot 0 adds to a kernel
 *   copy_slowdown      the same as slowdown, for a copy
 *   no_kernel          the build has no code for the card
 *   no_pinning         cudaHostAlloc() is refused
 *   hang_at_start, hang_in_cuda, hang_in_nvml   the call lasts until this is 0 again
 *
 * It leaves these files in the daemon's directory:
 *
 *   nvidiactl          open once the driver has started
 *   nvidiaN            open while there is a context in slot N, and as large as what is allocated
 *   entered            a kernel has done arithmetic
 *   hung               a call is hanging
 *
 * The daemon reads sys/bus/pci, sys/class/power_supply, sys/fs/cgroup and proc/self/cgroup from
 * there too, and lists dev/nvidia* there. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>

enum {
    SLOTS_MAX = 4,
    CONTEXT_BYTES = 300 << 20,
    UUID_BYTES = 16,
    PACED_BUS_BITS = 16, /* 8 GB/s, which is near what the host really does */
};

/* The cards. Those that return a status start the driver first, and give its sticky error. */
cudaError_t cards_start(void);
cudaError_t cards_count_visible(int *count);
cudaError_t cards_find_slot(int index, int *slot);
int cards_count(void);
void cards_uuid(int slot, bool of_slice, unsigned char uuid[UUID_BYTES]);
double cards_memory_bytes(void);
double cards_get_own_bytes(int slot);
double cards_used_bytes(int slot);
bool cards_has_context(int slot);

/* Gives the slot of this thread's current device, and makes a context there if there is none. */
cudaError_t cards_enter(int *slot);
cudaError_t cards_select(int index);
void cards_allocate(int slot, double bytes);
void cards_reserve_managed_block(void);
void cards_ruin(cudaError_t status);

/* The number, if this thread's current device is in slot 0. */
double cards_steering(const char *name);

void standin_hang_while(const char *steering_name);

/* Keeps a failure for cudaGetLastError(), and returns the status. */
cudaError_t runtime_note(cudaError_t status);

/* One step of a stream. */
struct work {
    void (*run)(const struct work *work);
    void *output;
    const void *inputs[2];
    size_t sizes[3];
    int kind;
    double paced_seconds;
};

/* Does it, or adds it to the graph that the stream is capturing. */
cudaError_t stream_add(cudaStream_t stream, struct work work);

/* What cuLaunchKernel() does for the kernel of that name. */
cudaError_t launch_by_name(const char *name, cudaStream_t stream, void **arguments);

struct work work_copy(void *to, const void *from, size_t size_bytes);
