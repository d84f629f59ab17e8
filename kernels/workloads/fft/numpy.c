#include "common/embed.h"
#include "kernels/backends/python/child.h"
#include "kernels/workloads/fft/fft.h"

#include <string.h>

EMBED_FILE(fft_source, "kernels/workloads/fft/fft_variants.py");

static bool prepare(struct trial *trial, struct error *error) {
    struct child_reply reply;
    if (trial->problem.dtype == DTYPE_F64)
        return true;
    if (!child_command(error, "call \"has_single_precision\"") || !child_reply(&reply, error))
        return false;
    if (strcmp(reply.text, "False") == 0)
        facts_text(trial->environment, "dtype", "f64");
    return true;
}

const struct solver fft_numpy = {
    .load = child_load_numpy,
    .prepare = prepare,
    .python_source = fft_source,
    .python_allocates = true,
};
