/* The time is not monotonic in the thread count, since a library divides the work differently for
 * each. So the search times every candidate where that is cheap, and fewer as runs get longer or
 * need a plan. It starts at the count that `prepare` chose, and goes down and then up. The best
 * few are timed in further rounds, so that one disturbed interval does not decide. */
#include "kernels/harness/thread_tuning.h"

#include "kernels/harness/sampling.h"
#include "kernels/platform/host.h"

#include <math.h>

enum {
    MAX_CANDIDATES = 64,
    MIN_SAMPLES = 3,
    MAX_SAMPLES = 5,
    ROUND_COUNT = 3,
    FINALIST_COUNT = 3,
};

static const double BATCH_SECONDS = 1e-3, WARM_UP_SECONDS = 2e-3, SAMPLING_SECONDS = 0.02;
/* One thread may be fastest below the first of these. From the second, only powers of two and the
 * topology's counts are timed, and from the third only the topology's. */
static const double SHORT_RUN_SECONDS = 1e-4, MEDIUM_RUN_SECONDS = 2e-3, LONG_RUN_SECONDS = 0.1;
/* Ratios to the best time. Among ties the lowest count wins, since a library that ignores extra
 * threads has really used only that many. */
static const double CONTENDER_RATIO = 1.25, TIE_RATIO = 1.03;

struct candidate {
    int threads;
    bool is_from_topology; /* all, or without hyper-threads or efficiency cores */
    double seconds;        /* the lowest of its rounds' medians; infinite until it is timed */
};

struct search {
    struct bench *bench;
    struct candidate candidates[MAX_CANDIDATES]; /* by ascending `threads` */
    int count, start_index;
    double estimate_seconds;
};

static int get_odd_factor(int number) {
    return number >> __builtin_ctz((unsigned)number);
}

/* Every count up to 16, and then four for each doubling. */
static void list_candidates(struct search *search) {
    const struct trial *trial = &search->bench->trial;
    const struct core_counts *cores = &host_get()->cores;
    int limit = (int)trial->problem.threads;
    for (int threads = 1; threads <= limit && search->count < MAX_CANDIDATES; threads++) {
        bool is_from_topology = threads == limit || threads == cores->physical ||
                                threads == cores->fast_physical || threads == cores->fast_logical;
        if (threads == trial->threads)
            search->start_index = search->count;
        if (threads == trial->threads || is_from_topology || threads <= 16 ||
            get_odd_factor(threads) <= 7)
            search->candidates[search->count++] =
                (struct candidate){threads, is_from_topology, INFINITY};
    }
}

/* The lowest count whose time is within `ratio` of the best. */
static const struct candidate *find_best(const struct search *search, double ratio) {
    double best_seconds = INFINITY;
    for (int i = 0; i < search->count; i++)
        best_seconds = fmin(best_seconds, search->candidates[i].seconds);
    const struct candidate *best = search->candidates;
    while (best->seconds > ratio * best_seconds)
        best++;
    return best;
}

/* Takes one round of samples at the current thread count. A long run needs no warm-up. */
static bool take_samples(const struct search *search, struct candidate *candidate,
                         struct error *error) {
    struct bench *bench = search->bench;
    struct batch batch = sampling_single_run(bench, search->estimate_seconds);
    double samples[MAX_SAMPLES], start_seconds = bench->spent_seconds, elapsed_seconds = 0;
    size_t count = 0;
    while (count < MIN_SAMPLES || (count < MAX_SAMPLES && elapsed_seconds < SAMPLING_SECONDS)) {
        if (!bench_run(bench, &batch, error))
            return false;
        bool is_long = batch.seconds >= LONG_RUN_SECONDS;
        if (is_long || elapsed_seconds >= WARM_UP_SECONDS)
            samples[count++] = batch.seconds;
        if (is_long)
            break;
        elapsed_seconds = bench->spent_seconds - start_seconds;
        batch.count =
            (size_t)fmin(ceil(BATCH_SECONDS / batch.seconds), (double)bench->site->batch_limit);
    }
    candidate->seconds = fmin(candidate->seconds, statistics_of(samples, count).median);
    return true;
}

static bool set_threads(struct bench *bench, int threads, struct error *error) {
    return threads == bench->trial.threads ||
           (bench_expect(bench, bench_get_setup_seconds(bench), error) &&
            bench->solver->set_threads(&bench->trial, threads, error));
}

/* A count that could not be planned in time stays untimed. */
static bool time_candidate(const struct search *search, struct candidate *candidate,
                           struct error *error) {
    if (!set_threads(search->bench, candidate->threads, error))
        return error->code == ERROR_TOO_SLOW;
    return take_samples(search, candidate, error);
}

/* A costly search passes over all but one thread once a power of two is clearly slower. */
static bool search_direction(struct search *search, int step, struct error *error) {
    bool has_passed_best = false;
    for (int i = search->start_index + step; i >= 0 && i < search->count; i += step) {
        struct candidate *candidate = &search->candidates[i];
        double best_seconds = find_best(search, 1)->seconds;
        bool is_costly =
            search->bench->trial.problem.variant->plans || best_seconds >= MEDIUM_RUN_SECONDS;
        bool is_power_of_two = get_odd_factor(candidate->threads) == 1;
        bool is_worth_timing = has_passed_best
                                   ? candidate->threads == 1 && best_seconds < SHORT_RUN_SECONDS
                                   : !is_costly || candidate->is_from_topology ||
                                         (is_power_of_two && best_seconds < LONG_RUN_SECONDS);
        if (!is_worth_timing)
            continue;
        if (!time_candidate(search, candidate, error))
            return false;
        has_passed_best |=
            is_costly && is_power_of_two && candidate->seconds > CONTENDER_RATIO * best_seconds;
    }
    return true;
}

/* The first count to be timed is always one, since it ran on cold caches and new threads. */
static bool is_finalist(const struct search *search, int index) {
    const struct candidate *candidate = &search->candidates[index];
    int faster_count = 0;
    for (int i = 0; i < search->count; i++)
        faster_count += search->candidates[i].seconds < candidate->seconds;
    bool is_contender = candidate->seconds <= CONTENDER_RATIO * find_best(search, 1)->seconds;
    return index == search->start_index || candidate == find_best(search, CONTENDER_RATIO) ||
           (is_contender && faster_count < FINALIST_COUNT);
}

static bool time_finalists(struct search *search, struct error *error) {
    struct candidate *finalists[MAX_CANDIDATES];
    size_t count = 0;
    for (int i = 0; i < search->count; i++)
        if (is_finalist(search, i))
            finalists[count++] = &search->candidates[i];
    if (count == 1 || find_best(search, 1)->seconds >= LONG_RUN_SECONDS)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!time_candidate(search, finalists[i], error))
            return false;
    return true;
}

static bool has_alternative(const struct search *search) {
    for (int i = 0; i < search->count; i++)
        if (i != search->start_index &&
            (search->estimate_seconds < LONG_RUN_SECONDS || search->candidates[i].is_from_topology))
            return true;
    return false;
}

bool thread_tuning_select_count(struct bench *bench, double estimate_seconds, struct error *error) {
    struct search search = {bench, .estimate_seconds = estimate_seconds};
    list_candidates(&search);
    if (!has_alternative(&search))
        return true;
    double spent_seconds = bench->spent_seconds;
    bool ok = take_samples(&search, &search.candidates[search.start_index], error) &&
              search_direction(&search, -1, error) && search_direction(&search, 1, error);
    for (int round = 1; ok && round < ROUND_COUNT; round++)
        ok = time_finalists(&search, error);
    bench->spent_seconds = spent_seconds;
    return ok && set_threads(bench, find_best(&search, TIE_RATIO)->threads, error);
}
