/* One loop: as the compiler builds it for any processor, on one thread (cpu_loop), and with this
 * processor's widest vectors, on several (cpu_threads). */
#include "kernels/workloads/vector_add/vector_add.h"

#include "kernels/platform/parallel.h"

/* The threads' ranges are whole blocks, so that they start on a cache line. */
enum {
    BLOCK_LENGTH = 64
};

#define DEFINE_ADD(name, type)                                                                     \
    __attribute__((always_inline)) static inline void name(                                        \
        const type a[restrict], const type b[restrict], type c[restrict], size_t begin,            \
        size_t end) {                                                                              \
        for (size_t i = begin; i < end; i++)                                                       \
            c[i] = a[i] + b[i];                                                                    \
    }
DEFINE_ADD(add_i32, int32_t)
DEFINE_ADD(add_f32, float)
DEFINE_ADD(add_f64, double)

/* Inlined, so that it is compiled for each caller's instruction set. */
__attribute__((always_inline)) static inline void add_blocks(const struct trial *trial,
                                                             size_t first_block, size_t end_block) {
    size_t begin = first_block * BLOCK_LENGTH, end = end_block * BLOCK_LENGTH;
    if (end > (size_t)trial->problem.n)
        end = (size_t)trial->problem.n;
    void *a = trial->operands[VECTOR_A], *b = trial->operands[VECTOR_B];
    void *c = trial->operands[VECTOR_C];
    if (trial->problem.dtype == DTYPE_I32)
        add_i32(a, b, c, begin, end);
    else if (trial->problem.dtype == DTYPE_F32)
        add_f32(a, b, c, begin, end);
    else
        add_f64(a, b, c, begin, end);
}

static void add_blocks_portable(void *trial, size_t first_block, size_t end_block) {
    add_blocks(trial, first_block, end_block);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void add_blocks_avx2(void *trial, size_t first_block,
                                                            size_t end_block) {
    add_blocks(trial, first_block, end_block);
}

__attribute__((target("avx512f"))) static void add_blocks_avx512(void *trial, size_t first_block,
                                                                 size_t end_block) {
    add_blocks(trial, first_block, end_block);
}
#endif

static parallel_body *select_widest_loop(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return add_blocks_avx512;
    if (__builtin_cpu_supports("avx2"))
        return add_blocks_avx2;
#endif
    return add_blocks_portable;
}

static size_t count_blocks(const struct trial *trial) {
    return ((size_t)trial->problem.n + BLOCK_LENGTH - 1) / BLOCK_LENGTH;
}

static bool run_loop(struct trial *trial, struct error *error) {
    (void)error;
    add_blocks_portable(trial, 0, count_blocks(trial));
    return true;
}

const struct solver vector_add_cpu = {.pilot_bytes_or_flops = VECTOR_PILOT_FLOPS, .run = run_loop};

static bool set_threads(struct trial *trial, int threads, struct error *error) {
    (void)error;
    trial->threads = threads;
    facts_number(trial->environment, "threads", threads);
    return true;
}

static bool run_threads(struct trial *trial, struct error *error) {
    (void)error;
    parallel_split_spinning((size_t)trial->threads, count_blocks(trial), select_widest_loop(),
                            trial);
    return true;
}

const struct solver vector_add_cpu_threads = {
    .pilot_bytes_or_flops = VECTOR_PILOT_FLOPS,
    .set_threads = set_threads,
    .run = run_threads,
};
