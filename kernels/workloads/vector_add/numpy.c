#include "common/embed.h"
#include "kernels/backends/python/child.h"
#include "kernels/workloads/vector_add/vector_add.h"

EMBED_FILE(vector_add_source, "kernels/workloads/vector_add/vector_add_variants.py");

const struct solver vector_add_numpy = {
    .pilot_bytes_or_flops = VECTOR_PILOT_FLOPS,
    .load = child_load_numpy,
    .python_source = vector_add_source,
};
