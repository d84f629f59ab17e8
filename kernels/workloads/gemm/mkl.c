#include "kernels/settings.h"
#include "kernels/workloads/gemm/blas.h"

#include <sys/stat.h>

/* MKLVersion, with room for the fields that come after those read here. */
struct mkl_version {
    int major, minor, update, patch;
    char *status, *build, *processor, *platform;
};

static struct blas blas;
static struct {
    void (*MKL_Set_Num_Threads)(int threads);
    int (*MKL_Get_Max_Threads)(void);
    void (*MKL_Get_Version)(struct mkl_version *version);
} control;

static struct library library = {
    .title = "MKL",
    .cure = "install Intel's oneMKL (the `mkl` package of conda-forge or PyPI) and start gpubenchd "
            "with --mkl and the path of libmkl_rt.so",
    .files = {"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so"},
    .symbols =
        (const struct symbol[]){
            BLAS_SYMBOLS(blas),
            {LIBRARY_SYMBOL(control, MKL_Set_Num_Threads)},
            {LIBRARY_SYMBOL(control, MKL_Get_Max_Threads)},
            {LIBRARY_SYMBOL(control, MKL_Get_Version)},
            {0},
        },
};

static bool load(struct error *error) {
    const char *path = kernels_settings()->mkl;
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        library.folders[0] = path;
        library.only_in_folders = true;
    } else if (path) {
        library.files[0] = path;
        library.files[1] = NULL;
    }
    return library_load(&library, error);
}

static bool set_threads(struct trial *trial, int threads, struct error *error) {
    (void)error;
    control.MKL_Set_Num_Threads(threads);
    blas_record_threads(trial, threads, control.MKL_Get_Max_Threads());
    return true;
}

static bool prepare(struct trial *trial, struct error *error) {
    blas_prepare(trial, &blas);
    struct mkl_version version = {0};
    control.MKL_Get_Version(&version);
    facts_text(trial->environment, "library", "MKL %d.%d.%d build %s", version.major, version.minor,
               version.update, version.build);
    facts_text(trial->environment, "kernel", "%s", version.processor);
    return set_threads(trial, trial->threads, error);
}

const struct solver gemm_mkl = {
    .pilot_bytes_or_flops = BLAS_PILOT_FLOPS,
    .load = load,
    .prepare = prepare,
    .set_threads = set_threads,
    .run = blas_run,
};
