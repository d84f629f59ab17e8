#include "tests/fakes/cuda/standin.h"

#include "common/clock.h"
#include "tests/fakes/variants/steering.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* As in the real runtime, the first call settles these for the life of the process. */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Atomic cudaError_t lasting_status;
static int visible_slots[SLOTS_MAX], visible_count;

static struct {
    int file; /* 0 without a context */
    double allocated_bytes, library_bytes, managed_block_bytes;
} contexts[SLOTS_MAX];

static _Thread_local int current_index;

/* Not closed on exec, so that the daemon has to see to that. */
static int open_device(const char *name) {
    return steering_open(name, O_WRONLY | O_CREAT | O_TRUNC);
}

void standin_hang_while(const char *steering_name) {
    for (; steering_on(steering_name); clock_sleep(0.05))
        steering_mark("hung");
}

int cards_count(void) {
    return (int)steering_number("cards", 1);
}

static void start(void) {
    standin_hang_while("hang_at_start");
    open_device("nvidiactl");
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (const char *next = list ? list : "0,1,2,3"; *next && visible_count < SLOTS_MAX; next++)
        if (*next >= '0' && *next < '0' + cards_count())
            visible_slots[visible_count++] = *next - '0';
    lasting_status = (cudaError_t)steering_number("cuda_start_error",
                                                  visible_count ? cudaSuccess : cudaErrorNoDevice);
}

cudaError_t cards_start(void) {
    pthread_once(&once, start);
    return lasting_status;
}

void cards_ruin(cudaError_t status) {
    lasting_status = status;
}

cudaError_t cards_count_visible(int *count) {
    cudaError_t status = cards_start();
    if (status == cudaSuccess)
        *count = visible_count;
    return status;
}

cudaError_t cards_find_slot(int index, int *slot) {
    cudaError_t status = cards_start();
    if (status != cudaSuccess)
        return status;
    if (index < 0 || index >= visible_count)
        return cudaErrorInvalidDevice;
    *slot = visible_slots[index];
    return cudaSuccess;
}

/* The cards are aaaaaaaa-..., bbbbbbbb-...; their slices are 11111111-..., 22222222-... */
void cards_uuid(int slot, bool of_slice, unsigned char uuid[UUID_BYTES]) {
    int card = slot < 2 && steering_on("swapped") ? 1 - slot : slot;
    memset(uuid, 0x11 * (card + (of_slice ? 0x1 : 0xa)), UUID_BYTES);
}

double cards_memory_bytes(void) {
    return steering_number("memory_bytes", 1 << 30);
}

bool cards_has_context(int slot) {
    return contexts[slot].file > 0;
}

double cards_get_own_bytes(int slot) {
    return cards_has_context(slot)
               ? CONTEXT_BYTES + contexts[slot].allocated_bytes + contexts[slot].library_bytes
               : 0;
}

double cards_used_bytes(int slot) {
    return cards_get_own_bytes(slot) + contexts[slot].managed_block_bytes +
           (slot == 0 ? steering_number("neighbour_bytes", 0) : 0);
}

static cudaError_t make_context(int slot) {
    if (slot == 0 && steering_on("exclusive") && steering_on("neighbours"))
        return cudaErrorDevicesUnavailable;
    if (cards_used_bytes(slot) + CONTEXT_BYTES > cards_memory_bytes())
        return cudaErrorMemoryAllocation;
    char name[32];
    snprintf(name, sizeof name, "nvidia%d", slot);
    contexts[slot].file = open_device(name);
    return cudaSuccess;
}

cudaError_t cards_enter(int *slot) {
    cudaError_t status = cards_find_slot(current_index, slot);
    return status == cudaSuccess && !cards_has_context(*slot) ? make_context(*slot) : status;
}

double cards_steering(const char *name) {
    return visible_slots[current_index] == 0 ? steering_number(name, 0) : 0;
}

cudaError_t cards_select(int index) {
    int slot = 0;
    cudaError_t status = cards_find_slot(index, &slot);
    if (status == cudaSuccess && !cards_has_context(slot))
        status = make_context(slot);
    if (status == cudaSuccess)
        current_index = index;
    return status;
}

void cards_allocate(int slot, double bytes) {
    contexts[slot].allocated_bytes += bytes;
    contexts[slot].library_bytes = steering_number("library_bytes", 0);
    if (ftruncate(contexts[slot].file, (off_t)contexts[slot].allocated_bytes) != 0)
        abort();
}

void cards_reserve_managed_block(void) {
    contexts[visible_slots[current_index]].managed_block_bytes =
        steering_number("managed_block_bytes", 0);
}
