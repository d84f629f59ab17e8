#include "kernels/workloads/random.h"

#include "kernels/platform/parallel.h"

#include <math.h>

struct fill {
    uint64_t key;
    enum distribution distribution;
    enum dtype dtype;
    void *data;
};

static double shaped(const struct fill *fill, size_t index) {
    double value = random_signed(fill->key, index);
    switch (fill->distribution) {
    case RANDOM_POSITIVE:
        return fabs(value);
    case RANDOM_WIDE:
        return value * exp2(15 * random_signed(~fill->key, index));
    case RANDOM_WHOLE:
        return fabs(value) * (0x1p30 - 1);
    default:
        return value;
    }
}

static void fill_range(void *context, size_t begin, size_t end) {
    const struct fill fill = *(const struct fill *)context;
    double values[CHUNK_LENGTH];
    for (size_t first = begin; first < end; first += CHUNK_LENGTH) {
        size_t count = chunk_length(first, end);
        for (size_t i = 0; i < count; i++)
            values[i] = shaped(&fill, first + i);
        dtype_store(fill.dtype, fill.data, first, count, values);
    }
}

void random_fill(uint64_t key, enum distribution distribution, enum dtype dtype, void *data,
                 size_t count) {
    parallel_for(count, 1, fill_range, &(struct fill){key, distribution, dtype, data});
}
