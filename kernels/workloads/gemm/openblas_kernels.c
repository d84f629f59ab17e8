#include "kernels/workloads/gemm/openblas_kernels.h"

#include "common/array.h"

#include <stddef.h>
#include <strings.h>

enum instruction_set {
    INSTRUCTION_SET_OTHER,
    INSTRUCTION_SET_AVX,
    INSTRUCTION_SET_AVX2,
    INSTRUCTION_SET_AVX512,
};

/* The kernel sets without AVX-512. A name that is not here is taken to be newer than these. */
static const struct {
    const char *name;
    enum instruction_set instruction_set;
} older_kernels[] = {
    {"Katmai", INSTRUCTION_SET_OTHER},     {"Generic", INSTRUCTION_SET_OTHER},
    {"Prescott", INSTRUCTION_SET_OTHER},   {"Atom", INSTRUCTION_SET_OTHER},
    {"Core2", INSTRUCTION_SET_OTHER},      {"Penryn", INSTRUCTION_SET_OTHER},
    {"Dunnington", INSTRUCTION_SET_OTHER}, {"Nehalem", INSTRUCTION_SET_OTHER},
    {"Opteron", INSTRUCTION_SET_OTHER},    {"Opteron_SSE3", INSTRUCTION_SET_OTHER},
    {"Barcelona", INSTRUCTION_SET_OTHER},  {"Bobcat", INSTRUCTION_SET_OTHER},
    {"Nano", INSTRUCTION_SET_OTHER},       {"Sandybridge", INSTRUCTION_SET_AVX},
    {"Bulldozer", INSTRUCTION_SET_AVX},    {"Piledriver", INSTRUCTION_SET_AVX},
    {"Steamroller", INSTRUCTION_SET_AVX},  {"Excavator", INSTRUCTION_SET_AVX},
    {"Haswell", INSTRUCTION_SET_AVX2},     {"Zen", INSTRUCTION_SET_AVX2},
};

static enum instruction_set get_instruction_set(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return INSTRUCTION_SET_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return INSTRUCTION_SET_AVX2;
    if (__builtin_cpu_supports("avx"))
        return INSTRUCTION_SET_AVX;
#endif
    return INSTRUCTION_SET_OTHER;
}

/* OpenBLAS selects its kernels by the processor's model number, and treats a model newer than
 * itself as a Prescott, at a third of the speed. */
const char *openblas_select_kernel(void) {
#ifdef __x86_64__
    if (get_instruction_set() == INSTRUCTION_SET_AVX2)
        return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
#endif
    return get_instruction_set() == INSTRUCTION_SET_AVX512 ? "SkylakeX" : NULL;
}

bool openblas_is_kernel_tuned(const char *name) {
    for (size_t i = 0; i < ARRAY_LENGTH(older_kernels); i++)
        if (strcasecmp(name, older_kernels[i].name) == 0)
            return older_kernels[i].instruction_set >= get_instruction_set();
    return true;
}
