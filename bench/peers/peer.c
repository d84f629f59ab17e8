#include "bench/peers/peer.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum {
    MAX_SIZES = 3,
    MAX_ALGORITHMS = 2,
    MIN_SAMPLES = 3,
    MAX_SAMPLES = 1000,
    HUGE_PAGE_BYTES = 2 << 20,
};

static const double BATCH_SECONDS = 1e-3, SEARCH_SECONDS = 0.05, MEASURE_SECONDS = 0.2;
/* Past this run time, a power of two that is this much slower than the best ends the search. */
static const double LONG_RUN_SECONDS = 1e-4, SLOWER_RATIO = 1.5;

struct configuration {
    int algorithm, threads;
    double seconds;
};

void peer_fill_array(float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * drand48() - 1);
}

float *peer_create_array(size_t count) {
    size_t size_bytes = (count * sizeof(float) / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    float *values = aligned_alloc(HUGE_PAGE_BYTES, size_bytes);
    if (!values) {
        perror("aligned_alloc");
        exit(1);
    }
    madvise(values, size_bytes, MADV_HUGEPAGE);
    peer_fill_array(values, count);
    return values;
}

static double read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_batch(size_t run_count) {
    double start = read_clock();
    for (size_t i = 0; i < run_count; i++)
        peer_run();
    return (read_clock() - start) / (double)run_count;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median time of a run, over about `duration_seconds` after a warm-up of a fifth of that. */
static double measure_median(double duration_seconds) {
    double samples[MAX_SAMPLES], start = read_clock();
    size_t run_count = 1, count = 0;
    do
        run_count = (size_t)ceil(BATCH_SECONDS / time_batch(run_count));
    while (read_clock() - start < duration_seconds / 5);
    for (start = read_clock();
         count < MIN_SAMPLES || (count < MAX_SAMPLES && read_clock() - start < duration_seconds);)
        samples[count++] = time_batch(run_count);
    qsort(samples, count, sizeof *samples, compare_doubles);
    return samples[count / 2];
}

static struct configuration search_threads(int algorithm, int max_threads) {
    struct configuration best = {algorithm, .seconds = INFINITY};
    for (int threads = max_threads; threads > 0; threads -= 1 + threads / 32) {
        if (!peer_configure(algorithm, threads))
            continue;
        double seconds = measure_median(SEARCH_SECONDS);
        fprintf(stderr, "algorithm %d, %d threads: %.4g us\n", algorithm, threads, 1e6 * seconds);
        if (seconds < best.seconds)
            best = (struct configuration){algorithm, threads, seconds};
        if (best.seconds > LONG_RUN_SECONDS && seconds > SLOWER_RATIO * best.seconds &&
            (threads & (threads - 1)) == 0)
            break;
    }
    return best;
}

int main(int argc, char **argv) {
    if (argc != 1 + peer_size_count) {
        fprintf(stderr, "%s takes %d sizes\n", argv[0], peer_size_count);
        return 2;
    }
    size_t sizes[MAX_SIZES] = {0};
    for (int i = 1; i < argc; i++)
        sizes[i - 1] = strtoull(argv[i], NULL, 10);
    peer_allocate(sizes);
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    struct configuration best = {.seconds = INFINITY};
    for (int algorithm = 0; algorithm < MAX_ALGORITHMS; algorithm++) {
        struct configuration candidate = search_threads(algorithm, CPU_COUNT(&mask));
        best = candidate.seconds < best.seconds ? candidate : best;
    }
    peer_configure(best.algorithm, best.threads);
    printf("%.6g %d\n", best.seconds, best.threads);
    while (fflush(stdout) == 0 && getchar() != EOF)
        printf("%.6g %d\n", measure_median(MEASURE_SECONDS), best.threads);
    return 0;
}
