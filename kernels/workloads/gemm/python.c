#include "common/embed.h"
#include "kernels/backends/python/child.h"
#include "kernels/workloads/gemm/blas.h"

#include <math.h>
#include <stdlib.h>

EMBED_FILE(gemm_source, "kernels/workloads/gemm/gemm_variants.py");

static bool prepare_python(struct trial *trial, struct error *error) {
    (void)error;
    /* Python has only one floating-point type. */
    if (trial->problem.dtype != DTYPE_F64)
        facts_text(trial->environment, "dtype", "f64");
    return true;
}

const struct solver gemm_python = {
    .pilot_bytes_or_flops = 1e5,
    .load = child_load_python,
    .prepare = prepare_python,
    .python_source = gemm_source,
};

static bool set_numpy_threads(struct trial *trial, int threads, struct error *error) {
    struct child_reply reply;
    if (!child_command(error, "call \"set_blas_threads\" %d", threads) ||
        !child_reply(&reply, error))
        return false;
    int reported_threads = (int)strtol(reply.text, NULL, 10);
    blas_record_threads(trial, threads, reported_threads);
    if (reported_threads == 0) {
        facts_number(trial->environment, "threads", NAN);
        trial->flags |= FLAG_UNTUNED;
        trial->problem.tunes_threads = false;
    }
    return true;
}

static bool prepare_numpy(struct trial *trial, struct error *error) {
    struct child_reply reply;
    if (!child_command(error, "call \"get_openblas_kernel\"") || !child_reply(&reply, error))
        return false;
    if (reply.text[0])
        blas_record_openblas_kernel(trial, reply.text);
    return set_numpy_threads(trial, trial->threads, error);
}

const struct solver gemm_numpy = {
    .pilot_bytes_or_flops = BLAS_PILOT_FLOPS,
    .load = child_load_numpy,
    .prepare = prepare_numpy,
    .set_threads = set_numpy_threads,
    .python_source = gemm_source,
};
