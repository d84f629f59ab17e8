#include "tests/fakes/variants/cuda/assertion.h"

#undef NDEBUG
#include <assert.h>

static __global__ void insist(bool holds) {
    assert(holds);
}

void assertion_launch(void *stream) {
    insist<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(false);
}
