#include "kernels/backends/cuda/pinned_pool.h"

#include "kernels/backends/cuda/calls.h"
#include "kernels/harness/pool.h"
#include "kernels/platform/host.h"
#include "kernels/settings.h"

#include <glob.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Pinning takes 0.5 ms a MiB, so up to this much is kept between jobs, and grows in doublings. */
static const double KEPT_BYTES = 256 << 20;

enum {
    MAX_NODES = 1024,
    MASK_WORD_BITS = 8 * sizeof(unsigned long),
    SAMPLED_PAGES = 16,
};

/* NUMA nodes, or NaN where unknown. */
static double preferred_node = NAN, actual_node = NAN;

/* For a process that may not call get_mempolicy(), as in a container. NaN if there are several. */
static double find_only_node(void) {
    glob_t nodes;
    if (glob("/sys/devices/system/node/node[0-9]*", 0, NULL, &nodes) != 0)
        return 0;
    double node = nodes.gl_pathc == 1 ? 0 : NAN;
    globfree(&nodes);
    return node;
}

/* The kernel falls back to other nodes page by page. So this samples the block, and returns the
 * first node that is not the preferred one, if there is any. */
static double find_node(const char *block, size_t size_bytes) {
    int node = 0;
    for (size_t i = 0; i < SAMPLED_PAGES; i++) {
        const char *address = block + (size_bytes - 1) / (SAMPLED_PAGES - 1) * i;
        if (syscall(SYS_get_mempolicy, &node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR) != 0)
            return find_only_node();
        if (node != preferred_node)
            break;
    }
    return node;
}

static bool prefer_node(size_t node) {
    unsigned long mask[MAX_NODES / MASK_WORD_BITS] = {0};
    mask[node / MASK_WORD_BITS] = 1UL << node % MASK_WORD_BITS;
    return syscall(SYS_set_mempolicy, MPOL_PREFERRED, mask, MAX_NODES + 1) == 0;
}

static bool pin(void **block, size_t size_bytes, struct error *error) {
    bool has_policy = preferred_node < MAX_NODES && prefer_node((size_t)preferred_node);
    bool ok = CUDA(cudaHostAlloc, block, size_bytes, cudaHostAllocPortable);
    if (has_policy)
        syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0);
    if (!ok)
        return error_set(error, ERROR_NO_MEMORY, "the system refused to pin %zu bytes: %s",
                         size_bytes, error->message);
    actual_node = find_node(*block, size_bytes);
    return true;
}

static void unpin(void *block, size_t size_bytes) {
    (void)size_bytes;
    cudaFreeHost(block);
}

static struct pool pool = {.allocate = pin, .release = unpin};

/* Doubles the size where the budgets allow it, so that a sweep seldom has to pin again. */
static double round_up_size(const struct footprint *footprint) {
    const struct budgets *budgets = &kernels_settings()->budgets;
    double bytes = footprint->pinned_bytes, rounded_bytes = exp2(ceil(log2(bytes)));
    double limit_bytes =
        fmin(budgets->pinned_bytes, bytes + budgets->host_bytes - footprint->host_bytes);
    return rounded_bytes <= fmin(KEPT_BYTES, limit_bytes) ? rounded_bytes : bytes;
}

bool pinned_pool_reserve(struct bench *bench, void **block, struct error *error) {
    double gpu_node =
        host_read_number("", "/sys/bus/pci/devices/%s/numa_node", bench->trial.gpu->pci_address);
    gpu_node = gpu_node >= 0 ? gpu_node : NAN;
    if (!isnan(gpu_node) && gpu_node != preferred_node)
        pool_release(&pool);
    preferred_node = gpu_node;
    if (!pool_reserve(&pool, (size_t)round_up_size(&bench->footprint), error))
        return false;
    *block = pool.block;
    facts_number(bench->trial.environment, "gpu_numa_node", gpu_node);
    facts_number(bench->trial.environment, "pinned_numa_node", actual_node);
    if (!isnan(gpu_node) && actual_node != gpu_node)
        bench->trial.flags |= FLAG_NUMA_MISMATCH;
    return true;
}

double pinned_pool_get_bytes(void) {
    return (double)pool.size_bytes;
}

void pinned_pool_trim(double keep_bytes) {
    pool_trim(&pool, (size_t)keep_bytes);
}

void pinned_pool_end_job(void) {
    pinned_pool_trim(KEPT_BYTES);
}
