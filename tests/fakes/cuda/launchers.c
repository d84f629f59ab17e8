/* In place of the .cu files. The CPU variants do the arithmetic. */
#include "tests/fakes/cuda/standin.h"

#include "kernels/harness/checksum.h"
#include "kernels/workloads/dtype.h"
#include "kernels/workloads/gemm/cuda/ladder.h"
#include "kernels/workloads/gemm/cuda/split.h"
#include "kernels/workloads/gemm/gemm.h"
#include "kernels/workloads/launch/cuda/empty.h"
#include "kernels/workloads/memtest/cuda/pattern.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/transfer/cuda/copy.h"
#include "kernels/workloads/vector_add/cuda/add.h"
#include "kernels/workloads/vector_add/vector_add.h"
#include "tests/fakes/variants/cuda/assertion.h"
#include "tests/fakes/variants/steering.h"

#include <string.h>

static cudaError_t launch(void *stream, struct work work) {
    return steering_on("no_kernel") ? runtime_note(cudaErrorNoKernelImageForDevice)
                                    : stream_add(stream, work);
}

/* At nine tenths of the paced card's peak. */
static struct work moving(size_t bytes, struct work work) {
    work.paced_seconds =
        (double)bytes / (0.9 * 0.5e9 * PACED_BUS_BITS) * (1 + cards_steering("slowdown"));
    return work;
}

static void solve(const struct solver *solver, const struct work *work) {
    steering_mark("entered");
    struct trial trial = {
        .problem = {.m = (int64_t)work->sizes[0],
                    .n = (int64_t)work->sizes[1],
                    .k = (int64_t)work->sizes[2],
                    .dtype = work->kind,
                    .threads = 1},
        .operands = {(void *)work->inputs[0], (void *)work->inputs[1], work->output}};
    solver->run(&trial, &(struct error){0});
}

static void multiply(const struct work *work) {
    static uint64_t run_count;
    solve(&gemm_cpu_loop, work);
    if (cards_steering("rounding_noise") != 0)
        *(unsigned char *)work->output ^= random_bits(0, run_count++) & 1;
}

static struct work product(const struct gemm_arguments *arguments, bool f64) {
    return (struct work){multiply,
                         arguments->c,
                         {arguments->a, arguments->b},
                         {arguments->m, arguments->n, arguments->k},
                         .kind = f64 ? DTYPE_F64 : DTYPE_F32};
}

void gemm_naive_launch(const struct gemm_arguments *arguments, bool f64, void *stream) {
    launch(stream, product(arguments, f64));
}

void gemm_tiled_launch(const struct gemm_arguments *arguments, bool f64, void *stream) {
    launch(stream, product(arguments, f64));
}

void split_pack_launch(const struct split_job *job, void *stream) {
    (void)job;
    launch(stream, (struct work){0});
}

void split_product_launch(const struct split_job *job, unsigned multiprocessors, void *stream) {
    (void)multiprocessors;
    launch(stream, product(&(struct gemm_arguments){job->a, job->b, job->c, job->m, job->n, job->k},
                           false));
}

void split_thin_launch(const struct split_job *job, unsigned multiprocessors, void *stream) {
    split_product_launch(job, multiprocessors, stream);
}

static void add(const struct work *work) {
    if (cards_steering("skipped_kernel") == 0)
        solve(&vector_add_cpu, work);
    if (cards_steering("kernel_fault") != 0)
        cards_ruin(cudaErrorIllegalAddress);
    if (cards_steering("kernel_hang") != 0)
        standin_hang_while("kernel_hang");
    if (cards_steering("wrong_result") != 0)
        memset(work->output, 0x42, dtype_size(work->kind));
}

void add_scalar_launch(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                       void *stream) {
    launch(stream, moving(3 * count * dtype_size(dtype),
                          (struct work){add, c, {a, b}, {0, count}, .kind = (int)dtype}));
}

void add_vector_launch(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                       void *stream) {
    add_scalar_launch(dtype, a, b, c, count, stream);
}

void add_paced_launch(enum dtype dtype, const void *a, const void *b, void *c, size_t count,
                      void *stream) {
    add_scalar_launch(dtype, a, b, c, count, stream);
}

void copy_launch(void *to, const void *from, size_t size_bytes, void *stream) {
    launch(stream, work_copy(to, from, size_bytes));
}

static void add_checksum(const struct work *work) {
    *(unsigned long long *)work->output += checksum_compute(work->inputs[0], work->sizes[0]);
}

void checksum_launch(const void *data, size_t size_bytes, unsigned long long *sum, void *stream) {
    launch(stream, (struct work){add_checksum, sum, {data}, .sizes = {size_bytes}});
}

static void write_pattern(const struct work *work) {
    memset(work->output, work->kind, work->sizes[0] * PATTERN_WORD_BYTES);
    if (cards_steering("flipped_bit") != 0)
        *(unsigned char *)work->output ^= 4;
}

void pattern_write_launch(void *words, size_t count, bool inverted, void *stream) {
    launch(stream,
           moving(count * PATTERN_WORD_BYTES,
                  (struct work){write_pattern, words, .sizes = {count}, inverted ? 0xaa : 0x55}));
}

static void check_pattern(const struct work *work) {
    struct pattern_findings *findings = work->output;
    const unsigned char *bytes = work->inputs[0];
    size_t size_bytes = work->sizes[0] * PATTERN_WORD_BYTES;
    bool intact = bytes[0] == work->kind && memcmp(bytes, bytes + 1, size_bytes - 1) == 0;
    for (size_t at = 0; !intact && at < size_bytes; at++)
        if (bytes[at] != work->kind) {
            findings->bad_bits += __builtin_popcount(bytes[at] ^ work->kind);
            findings->last_bad_word = at / PATTERN_WORD_BYTES;
        }
    findings->passes++;
}

void pattern_check_launch(const void *words, size_t count, bool inverted,
                          struct pattern_findings *findings, void *stream) {
    launch(stream,
           moving(count * PATTERN_WORD_BYTES,
                  (struct work){
                      check_pattern, findings, {words}, {count}, .kind = inverted ? 0xaa : 0x55}));
}

void empty_launch(void *stream) {
    launch(stream, (struct work){0});
}

static void fail_assertion(const struct work *work) {
    (void)work;
    cards_ruin(cudaErrorAssert);
}

void assertion_launch(void *stream) {
    launch(stream, (struct work){.run = fail_assertion});
}

cudaError_t launch_by_name(const char *name, cudaStream_t stream, void **arguments) {
    return launch(stream, strstr(name, "gemm") ? product(arguments[0], strstr(name, "f64"))
                                               : (struct work){0});
}
