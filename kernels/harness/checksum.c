#include "kernels/harness/checksum.h"

#include "kernels/platform/parallel.h"

#include <string.h>

struct checksum_task {
    const char *data;
    _Atomic uint64_t sum;
};

static void sum_range(void *context, size_t begin, size_t end) {
    struct checksum_task *task = context;
    uint64_t sum = 0, word = 0;
    for (size_t index = begin; index < end; index++) {
        memcpy(&word, task->data + index * sizeof word, sizeof word);
        sum += checksum_compute_term(word, index);
    }
    task->sum += sum;
}

uint64_t checksum_compute(const void *data, size_t size_bytes) {
    struct checksum_task task = {.data = data};
    parallel_for(checksum_count_words(size_bytes), 1, sum_range, &task);
    return task.sum;
}
