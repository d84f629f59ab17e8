/* Runs in this process, on the buffers that are filled and verified. */
#include "kernels/harness/site.h"

#include "common/clock.h"
#include "kernels/harness/pool.h"
#include "kernels/platform/parallel.h"

#include <string.h>

static bool open_host(struct bench *bench, struct error *error) {
    const struct footprint *footprint = &bench->footprint;
    if (!bench_reserve(bench, footprint->working.bytes * footprint->sets, 0, 0, error))
        return false;
    bench_point(&footprint->working, ordinary_pool.block, 0, bench->trial.operands);
    return true;
}

static bool poison_host(struct bench *bench, struct error *error) {
    (void)error;
    const struct layout *layout = &bench->footprint.layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->operands[i].output)
            parallel_memset(bench->host[i], POISON_BYTE, (size_t)layout->operands[i].bytes);
    size_t set_bytes = (size_t)bench->footprint.working.bytes;
    for (size_t done = 1; done < (size_t)bench->footprint.sets; done *= 2)
        memcpy(ordinary_pool.block + done * set_bytes, ordinary_pool.block, done * set_bytes);
    return true;
}

static bool run_host(struct bench *bench, struct batch *batch, struct error *error) {
    bool rotates = bench->footprint.sets > 1;
    double start = clock_seconds();
    for (size_t run = bench->runs; run < bench->runs + batch->count; run++) {
        if (rotates)
            bench_point(&bench->footprint.working, ordinary_pool.block, bench_set(bench, run),
                        bench->trial.operands);
        if (!bench->solver->run(&bench->trial, error))
            return false;
    }
    batch->seconds = batch->host_seconds = (clock_seconds() - start) / (double)batch->count;
    return true;
}

static bool fetch_host(struct bench *bench, struct error *error) {
    (void)error;
    const struct layout *layout = &bench->footprint.layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->operands[i].output && bench->trial.operands[i] != bench->host[i])
            memcpy(bench->host[i], bench->trial.operands[i], (size_t)layout->operands[i].bytes);
    return true;
}

const struct site host_site = {
    .batch_limit = 1 << 20,
    .open = open_host,
    .poison = poison_host,
    .run = run_host,
    .fetch = fetch_host,
};
