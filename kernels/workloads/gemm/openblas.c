#include "kernels/workloads/gemm/blas.h"

static struct blas blas;
static struct {
    void (*openblas_set_num_threads)(int threads);
    int (*openblas_get_num_threads)(void);
    char *(*openblas_get_config)(void);
    char *(*openblas_get_corename)(void);
} control;

static struct library library = {
    .title = "OpenBLAS",
    .cure = "install it, with `apt-get install libopenblas0` for example",
    .files = {"libopenblas.so.0"},
    .symbols =
        (const struct symbol[]){
            BLAS_SYMBOLS(blas),
            {LIBRARY_SYMBOL(control, openblas_set_num_threads)},
            {LIBRARY_SYMBOL(control, openblas_get_num_threads)},
            {LIBRARY_SYMBOL(control, openblas_get_config)},
            {LIBRARY_SYMBOL(control, openblas_get_corename)},
            {0},
        },
};

static bool load(struct error *error) {
    return library_load(&library, error);
}

static bool set_threads(struct trial *trial, int threads, struct error *error) {
    (void)error;
    control.openblas_set_num_threads(threads);
    blas_record_threads(trial, threads, control.openblas_get_num_threads());
    return true;
}

static bool prepare(struct trial *trial, struct error *error) {
    blas_prepare(trial, &blas);
    facts_text(trial->environment, "library", "%s", control.openblas_get_config());
    blas_record_openblas_kernel(trial, control.openblas_get_corename());
    return set_threads(trial, trial->threads, error);
}

const struct solver gemm_openblas = {
    .pilot_bytes_or_flops = BLAS_PILOT_FLOPS,
    .load = load,
    .prepare = prepare,
    .set_threads = set_threads,
    .run = blas_run,
};
