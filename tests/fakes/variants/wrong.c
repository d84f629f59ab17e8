#include "tests/fakes/variants/wrong.h"

#include "common/array.h"
#include "kernels/harness/site.h"
#include "kernels/workloads/fft/fft.h"
#include "kernels/workloads/gemm/gemm.h"
#include "kernels/workloads/transfer/transfer.h"
#include "kernels/workloads/vector_add/vector_add.h"
#include "kernels/workloads/workloads.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum spoil {
    SPOIL_NOTHING,
    SPOIL_NAN,
    SPOIL_FIRST,
    SPOIL_MIDDLE,
    SPOIL_LAST,
    SPOIL_LATE,
    SPOIL_COUNT,
};

static const char *const spoil_names[] = {"nothing", "nan", "first", "middle", "last", "late"};

static const struct {
    const struct workload *workload;
    const char *name;
} victims[] = {
    {&gemm_workload, "openblas"},
    {&gemm_workload, "cublas"},
    {&fft_workload, "fftw"},
    {&fft_workload, "cufft"},
    {&vector_add_workload, "cpu_loop"},
    {&vector_add_workload, "cuda_vector"},
    {&transfer_workload, "pinned"},
};

static struct spoiler {
    struct variant variant; /* first, so that a problem's variant leads back here */
    struct solver solver;
    const struct solver *inner;
    enum spoil spoil;
    char name[32];
} spoilers[ARRAY_LENGTH(victims) * SPOIL_COUNT];

static size_t runs;

static bool copy(const struct trial *trial, void *to, const void *from, size_t size_bytes,
                 struct error *error) {
    (void)trial, (void)error;
#ifdef HAVE_CUDA
    if (trial->gpu)
        return copy_with_gpu(trial, to, from, size_bytes, error);
#endif
    memcpy(to, from, size_bytes);
    return true;
}

static size_t spoiled_index(enum spoil spoil, size_t count) {
    return spoil == SPOIL_FIRST ? 0 : spoil == SPOIL_LAST ? count - 1 : count / 2;
}

static bool spoil_byte(const struct trial *trial, enum spoil spoil, char *output, size_t count,
                       struct error *error) {
    unsigned char byte = 0;
    char *at = output + spoiled_index(spoil, count);
    if (!copy(trial, &byte, at, 1, error))
        return false;
    byte = spoil == SPOIL_NAN ? POISON_BYTE : byte ^ 1;
    return copy(trial, at, &byte, 1, error);
}

/* The RMS is taken over at most the first 4096 numbers of the row. */
static bool spoil_number(const struct trial *trial, enum spoil spoil, char *output, size_t bytes,
                         struct error *error) {
    static double raw[4096], values[ARRAY_LENGTH(raw)];
    const struct problem *problem = &trial->problem;
    const struct workload *workload = problem->variant->workload;
    enum dtype dtype = workload == &gemm_workload ? gemm_output_dtype(problem) : problem->dtype;
    size_t size = dtype_size(dtype), index = spoiled_index(spoil, bytes / size);
    size_t row_length = workload == &gemm_workload ? (size_t)problem->n : bytes / size;
    size_t length = row_length < ARRAY_LENGTH(raw) ? row_length : ARRAY_LENGTH(raw);
    if (!copy(trial, raw, output + index / row_length * row_length * size, length * size, error))
        return false;
    dtype_load(dtype, raw, 0, length, values);
    double squares = 0;
    for (size_t i = 0; i < length; i++)
        squares += values[i] * values[i];
    if (!copy(trial, raw, output + index * size, size, error))
        return false;
    dtype_load(dtype, raw, 0, 1, values);
    /* A complex element has two numbers. */
    values[0] -= sqrt(squares / (double)length * (workload == &fft_workload ? 2 : 1)) / 10;
    dtype_store(dtype, raw, 0, 1, values);
    if (spoil == SPOIL_NAN)
        memset(raw, POISON_BYTE, size);
    return copy(trial, output + index * size, raw, size, error);
}

static const struct spoiler *spoiler_of(const struct trial *trial) {
    return (const struct spoiler *)trial->problem.variant;
}

static bool prepare(struct trial *trial, struct error *error) {
    const struct solver *inner = spoiler_of(trial)->inner;
    runs = 0;
    return !inner->prepare || inner->prepare(trial, error);
}

static bool run(struct trial *trial, struct error *error) {
    const struct spoiler *spoiler = spoiler_of(trial);
    if (spoiler->spoil == SPOIL_NOTHING)
        return true;
    if (!spoiler->inner->run(trial, error))
        return false;
    if (spoiler->spoil == SPOIL_LATE && runs++ == 0)
        return true;
    const struct workload *workload = spoiler->variant.workload;
    struct layout layout = workload->layout(&trial->problem);
    size_t last = layout.count - 1;
    return (workload == &transfer_workload ? spoil_byte : spoil_number)(
        trial, spoiler->spoil, trial->operands[last], (size_t)layout.operands[last].bytes, error);
}

static void build_spoiler(struct spoiler *spoiler, const struct variant *victim, enum spoil spoil) {
    *spoiler = (struct spoiler){.variant = *victim, .inner = victim->solver, .spoil = spoil};
    snprintf(spoiler->name, sizeof spoiler->name, "%swrong_%s",
             victim->site == SITE_GPU ? "cuda_" : "", spoil_names[spoil]);
    spoiler->variant.name = spoiler->name;
    spoiler->variant.only_when_named = true;
    if (!victim->solver)
        return;
    spoiler->solver = (struct solver){.load = victim->solver->load,
                                      .prepare = prepare,
                                      .run = run,
                                      .release = victim->solver->release};
    spoiler->variant.solver = &spoiler->solver;
}

__attribute__((constructor)) static void build_spoilers(void) {
    for (size_t i = 0; i < ARRAY_LENGTH(spoilers); i++) {
        const struct variant *victim = victims[i / SPOIL_COUNT].workload->variants;
        while (strcmp(victim->name, victims[i / SPOIL_COUNT].name) != 0)
            victim++;
        build_spoiler(&spoilers[i], victim, i % SPOIL_COUNT);
    }
}

static const struct variant others[] = {
    {&gemm_workload, "cuda_tf32_as_f32", "cuBLAS in TF32, whatever was asked for", SITE_GPU,
     .only_when_named = true, .solver = CUDA_SOLVER(tf32_as_f32_solver)},
    {&gemm_workload, "cuda_assert", "A kernel that fails an assertion", SITE_GPU,
     .only_when_named = true, .solver = CUDA_SOLVER(assert_solver)},
};

const struct variant *wrong_variant(size_t index) {
    if (index < ARRAY_LENGTH(spoilers))
        return &spoilers[index].variant;
    index -= ARRAY_LENGTH(spoilers);
    return index < ARRAY_LENGTH(others) ? &others[index] : NULL;
}
