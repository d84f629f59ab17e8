/* Makes a sound card look ill to the product's own variants. The linker routes gpubenchd-test's
 * uses of three symbols through here, and a test steers them with these files:
 *
 *   f32_delay      clock cycles added to a cuBLAS run in f32
 *   f16_delay      the same, in f16
 *   memory_delay   the same, for cuda_vector
 *   NAME_period    only one run in this many gets that delay
 *   flipped_output 1 flips an exponent bit in the last f32 element that cuda_vector writes
 *   flipped_bit    1 flips a bit under memtest, between a writing and its check */
#include "kernels/solver.h"
#include "kernels/workloads/dtype.h"
#include "kernels/workloads/memtest/cuda/pattern.h"
#include "tests/fakes/faults/cuda/harm.h"
#include "tests/fakes/variants/steering.h"

extern const struct solver real_cublas __asm__("__real_gemm_cublas");
struct solver planted_cublas __asm__("__wrap_gemm_cublas");
extern const struct solver real_add __asm__("__real_vector_add_cuda_vector");
struct solver planted_add __asm__("__wrap_vector_add_cuda_vector");
__typeof__(pattern_check_launch) real_check __asm__("__real_pattern_check_launch");
__typeof__(pattern_check_launch) planted_check __asm__("__wrap_pattern_check_launch");

static void delay(const char *kind, void *stream) {
    static unsigned runs;
    char name[32];
    snprintf(name, sizeof name, "%s_period", kind);
    bool due = runs++ % (unsigned)steering_number(name, 1) == 0;
    snprintf(name, sizeof name, "%s_delay", kind);
    long long cycles = (long long)steering_number(name, 0);
    if (due && cycles > 0)
        delay_launch(cycles, stream);
}

static bool run_cublas(struct trial *trial, struct error *error) {
    bool ok = real_cublas.run(trial, error);
    delay(trial->problem.dtype == DTYPE_F32 ? "f32" : "f16", trial->stream);
    return ok;
}

static bool run_add(struct trial *trial, struct error *error) {
    bool ok = real_add.run(trial, error);
    delay("memory", trial->stream);
    if (steering_on("flipped_output"))
        flip_bit_launch((char *)trial->operands[2] + 4 * trial->problem.n - 1, trial->stream);
    return ok;
}

/* In all else they are the solvers that ship. */
__attribute__((constructor)) static void plant(void) {
    planted_cublas = real_cublas;
    planted_cublas.run = run_cublas;
    planted_add = real_add;
    planted_add.run = run_add;
}

void planted_check(const void *words, size_t count, bool inverted,
                   struct pattern_findings *findings, void *stream) {
    if (inverted && steering_on("flipped_bit"))
        flip_bit_launch((char *)words + count * PATTERN_WORD_BYTES / 3, stream);
    real_check(words, count, inverted, findings, stream);
}
