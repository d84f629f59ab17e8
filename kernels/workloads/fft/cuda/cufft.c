#include "kernels/workloads/fft/fft.h"

#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/library.h"

#include <cufft.h>

static struct {
    LIBRARY_FUNCTION(cufftCreate);
    LIBRARY_FUNCTION(cufftDestroy);
    LIBRARY_FUNCTION(cufftMakePlanMany64);
    LIBRARY_FUNCTION(cufftSetStream);
    LIBRARY_FUNCTION(cufftGetVersion);
    LIBRARY_FUNCTION(cufftExecC2C);
    LIBRARY_FUNCTION(cufftExecR2C);
    LIBRARY_FUNCTION(cufftExecZ2Z);
    LIBRARY_FUNCTION(cufftExecD2Z);
} cufft;

static struct library library = {
    .title = "cuFFT",
    .cure = CUDA_LIBRARY_CURE,
    .files = {"libcufft.so." LIBRARY_TEXT(CUFFT_VER_MAJOR)},
    .folders = CUDA_LIBRARY_FOLDERS,
    .symbols =
        (const struct symbol[]){
            {LIBRARY_SYMBOL(cufft, cufftCreate)},
            {LIBRARY_SYMBOL(cufft, cufftDestroy)},
            {LIBRARY_SYMBOL(cufft, cufftMakePlanMany64)},
            {LIBRARY_SYMBOL(cufft, cufftSetStream)},
            {LIBRARY_SYMBOL(cufft, cufftGetVersion)},
            {LIBRARY_SYMBOL(cufft, cufftExecC2C)},
            {LIBRARY_SYMBOL(cufft, cufftExecR2C)},
            {LIBRARY_SYMBOL(cufft, cufftExecZ2Z)},
            {LIBRARY_SYMBOL(cufft, cufftExecD2Z)},
            {0},
        },
};

/* A trial's state points here while it has a plan. */
static cufftHandle plan;

static bool cufft_ok(cufftResult result, const char *call, struct error *error) {
    switch (result) {
    case CUFFT_SUCCESS:
        return true;
    case CUFFT_ALLOC_FAILED:
        return error_set(error, ERROR_NO_MEMORY, "%s found no GPU memory for its work area", call);
    case CUFFT_INVALID_SIZE:
    case CUFFT_NOT_SUPPORTED:
        return error_set(error, ERROR_UNSUPPORTED, "cuFFT does not take this shape on this card");
    default:
        return error_set(error, ERROR_LIBRARY, "%s failed with cufftResult %d", call, (int)result);
    }
}

static cufftType type_of(const struct problem *problem) {
    if (problem->dtype == DTYPE_F64)
        return problem->kind == FFT_R2C ? CUFFT_D2Z : CUFFT_Z2Z;
    return problem->kind == FFT_R2C ? CUFFT_R2C : CUFFT_C2C;
}

static bool load(struct error *error) {
    return library_load(&library, error);
}

static bool prepare(struct trial *trial, struct error *error) {
    int version = 0;
    cufft.cufftGetVersion(&version);
    facts_text(trial->environment, "library", "cuFFT %d.%d.%d", version / 1000, version / 100 % 10,
               version % 100);
    if (!cufft_ok(cufft.cufftCreate(&plan), "cufftCreate", error))
        return false;
    trial->state = &plan;
    struct transform transform = fft_transform(&trial->problem);
    long long sides[SHAPE_MAX_RANK];
    for (int axis = 0; axis < transform.rank; axis++)
        sides[axis] = transform.sides[axis];
    size_t work_bytes = 0;
    return cufft_ok(cufft.cufftMakePlanMany64(plan, transform.rank, sides, NULL, 1, 0, NULL, 1, 0,
                                              type_of(&trial->problem), trial->problem.batch,
                                              &work_bytes),
                    "cufftMakePlanMany64", error) &&
           cufft_ok(cufft.cufftSetStream(plan, trial->stream), "cufftSetStream", error);
}

static bool run(struct trial *trial, struct error *error) {
    void *in = trial->operands[FFT_INPUT], *out = trial->operands[FFT_OUTPUT];
    cufftType type = type_of(&trial->problem);
    cufftResult result = type == CUFFT_C2C   ? cufft.cufftExecC2C(plan, in, out, CUFFT_FORWARD)
                         : type == CUFFT_Z2Z ? cufft.cufftExecZ2Z(plan, in, out, CUFFT_FORWARD)
                         : type == CUFFT_R2C ? cufft.cufftExecR2C(plan, in, out)
                                             : cufft.cufftExecD2Z(plan, in, out);
    return cufft_ok(result, "cufftExec", error);
}

static void release(struct trial *trial) {
    if (trial->state)
        cufft.cufftDestroy(plan);
}

const struct solver fft_cufft = {
    .timing = TIMING_GRAPH,
    .load = load,
    .prepare = prepare,
    .run = run,
    .release = release,
};
