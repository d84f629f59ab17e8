#include "kernels/workloads/fft/fft.h"

#include "common/clock.h"
#include "kernels/platform/library.h"
#include "kernels/platform/parallel.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

/* These give the first thread count to be planned. They are from a host with 16 Xeon cores. */
static const double MIN_THREADED_POINTS = 8192, POINTS_PER_THREAD = 1024;

typedef void parallel_loop(void *(*run_job)(char *job), char *jobs, size_t job_bytes, int job_count,
                           void *context);

/* FFTW is one library for each precision, alike but for the type behind its data pointers. */
struct precision {
    int (*init_threads)(void);
    void (*plan_with_nthreads)(int threads);
    void (*set_timelimit)(double seconds);
    void (*threads_set_callback)(parallel_loop *loop, void *context); /* from FFTW 3.3.9 */
    void *(*plan_guru64_dft)(int rank, const fftw_iodim64 *sides, int loop_rank,
                             const fftw_iodim64 *loops, void *in, void *out, int sign,
                             unsigned flags);
    void *(*plan_guru64_dft_r2c)(int rank, const fftw_iodim64 *sides, int loop_rank,
                                 const fftw_iodim64 *loops, void *in, void *out, unsigned flags);
    void (*execute_dft)(void *plan, void *in, void *out);
    void (*execute_dft_r2c)(void *plan, void *in, void *out);
    void (*destroy_plan)(void *plan);
    const char *version;
};

static struct precision precisions[2];

#define SYMBOL(prefix, table, member) .name = prefix #member, .pointer = &(table).member

/* The threads library brings the main one with it. */
#define FFTW_LIBRARY(file, prefix, table)                                                          \
    {                                                                                              \
        .title = "FFTW",                                                                           \
        .cure =                                                                                    \
            "install it, with `apt-get install libfftw3-single3 libfftw3-double3` for example",    \
        .files = {file}, .symbols = (const struct symbol[]) {                                      \
            {SYMBOL(prefix, table, init_threads)}, {SYMBOL(prefix, table, plan_with_nthreads)},    \
                {SYMBOL(prefix, table, set_timelimit)},                                            \
                {SYMBOL(prefix, table, threads_set_callback), .optional = true},                   \
                {SYMBOL(prefix, table, plan_guru64_dft)},                                          \
                {SYMBOL(prefix, table, plan_guru64_dft_r2c)},                                      \
                {SYMBOL(prefix, table, execute_dft)}, {SYMBOL(prefix, table, execute_dft_r2c)},    \
                {SYMBOL(prefix, table, destroy_plan)}, {SYMBOL(prefix, table, version)}, {0},      \
        }                                                                                          \
    }

struct planner {
    void *plan;
    double remaining_seconds; /* of plan_seconds */
    double last_plan_seconds; /* what the last measured plan took */
};

static struct library libraries[2] = {
    FFTW_LIBRARY("libfftw3f_threads.so.3", "fftwf_", precisions[0]),
    FFTW_LIBRARY("libfftw3_threads.so.3", "fftw_", precisions[1]),
};

static const struct precision *precision_of(const struct trial *trial) {
    return &precisions[trial->problem.dtype == DTYPE_F64];
}

static bool load(struct error *error) {
    return library_load(&libraries[0], error) && library_load(&libraries[1], error);
}

struct job_list {
    void *(*run_job)(char *job);
    char *jobs;
    size_t job_bytes;
};

static void run_job_range(void *context, size_t begin, size_t end) {
    const struct job_list *list = context;
    for (size_t index = begin; index < end; index++)
        list->run_job(list->jobs + index * list->job_bytes);
}

/* FFTW's own threads sleep between loops. These spin, as those of its OpenMP build do. */
static void run_jobs(void *(*run_job)(char *job), char *jobs, size_t job_bytes, int job_count,
                     void *context) {
    (void)context;
    parallel_split_spinning((size_t)job_count, (size_t)job_count, run_job_range,
                            &(struct job_list){run_job, jobs, job_bytes});
}

static void *create_plan(const struct trial *trial, unsigned flags) {
    struct transform transform = fft_transform(&trial->problem);
    fftw_iodim64 sides[SHAPE_MAX_RANK];
    ptrdiff_t in_stride = 1, out_stride = 1;
    for (int axis = transform.rank - 1; axis >= 0; axis--) {
        sides[axis] = (fftw_iodim64){transform.sides[axis], in_stride, out_stride};
        in_stride *= transform.sides[axis];
        out_stride *= transform.output_sides[axis];
    }
    fftw_iodim64 batch = {trial->problem.batch, in_stride, out_stride};
    void *in = trial->operands[FFT_INPUT], *out = trial->operands[FFT_OUTPUT];
    const struct precision *fftw = precision_of(trial);
    if (trial->problem.kind == FFT_R2C)
        return fftw->plan_guru64_dft_r2c(transform.rank, sides, 1, &batch, in, out, flags);
    return fftw->plan_guru64_dft(transform.rank, sides, 1, &batch, in, out, FFTW_FORWARD, flags);
}

/* Returns NULL if plan_seconds runs out first. FFTW's wisdom keeps every finished plan for the life
 * of the process. It is also the only way to tell one from the estimated plan that FFTW returns at
 * its time limit, which can be at once if that limit was too short before. */
static void *create_measured_plan(const struct trial *trial) {
    const struct precision *fftw = precision_of(trial);
    struct planner *planner = trial->state;
    fftw->set_timelimit(FFTW_NO_TIMELIMIT);
    void *plan = create_plan(trial, FFTW_MEASURE | FFTW_WISDOM_ONLY);
    if (plan || planner->remaining_seconds <= planner->last_plan_seconds)
        return plan;
    double start = clock_seconds();
    fftw->set_timelimit(planner->remaining_seconds);
    fftw->destroy_plan(create_plan(trial, FFTW_MEASURE));
    planner->last_plan_seconds = clock_seconds() - start;
    planner->remaining_seconds -= planner->last_plan_seconds;
    fftw->set_timelimit(FFTW_NO_TIMELIMIT);
    return create_plan(trial, FFTW_MEASURE | FFTW_WISDOM_ONLY);
}

static void use_plan(struct trial *trial, void *plan, int threads) {
    struct planner *planner = trial->state;
    precision_of(trial)->destroy_plan(planner->plan);
    planner->plan = plan;
    trial->threads = threads;
    facts_number(trial->environment, "threads", threads);
}

static bool set_threads(struct trial *trial, int threads, struct error *error) {
    precision_of(trial)->plan_with_nthreads(threads);
    void *plan = trial->flags & FLAG_PLAN_LIMITED ? create_plan(trial, FFTW_ESTIMATE)
                                                  : create_measured_plan(trial);
    if (!plan)
        return error_set(error, ERROR_TOO_SLOW, "plan_seconds allows no plan for %d threads",
                         threads);
    use_plan(trial, plan, threads);
    return true;
}

/* FFTW uses every thread that it is given, even where that costs more than the work. */
static int estimate_threads(const struct problem *problem) {
    double points = (double)fft_transform(problem).points * (double)problem->batch;
    if (points < MIN_THREADED_POINTS)
        return 1;
    return (int)fmin(exp2(floor(log2(points / POINTS_PER_THREAD))), (double)problem->threads);
}

static bool prepare(struct trial *trial, struct error *error) {
    const struct precision *fftw = precision_of(trial);
    facts_text(trial->environment, "library", "%s", fftw->version);
    if (!fftw->init_threads())
        return error_set(error, ERROR_LIBRARY, "FFTW could not start its threads");
    if (fftw->threads_set_callback)
        fftw->threads_set_callback(run_jobs, NULL);
    struct planner *planner = trial->state = calloc(1, sizeof *planner);
    if (!planner)
        return error_out_of_memory(error);
    planner->remaining_seconds = trial->problem.plan_seconds;
    int threads = estimate_threads(&trial->problem);
    fftw->plan_with_nthreads(threads);
    void *plan = create_measured_plan(trial);
    if (!plan) {
        /* In several dimensions, an estimated plan can be ten times too slow. */
        trial->flags |= FLAG_PLAN_LIMITED | (trial->problem.shape.rank > 1 ? FLAG_UNTUNED : 0);
        plan = create_plan(trial, FFTW_ESTIMATE);
    }
    use_plan(trial, plan, threads);
    return plan || error_set(error, ERROR_UNSUPPORTED, "FFTW found no plan for this shape");
}

static bool run(struct trial *trial, struct error *error) {
    (void)error;
    const struct precision *fftw = precision_of(trial);
    const struct planner *planner = trial->state;
    (trial->problem.kind == FFT_R2C ? fftw->execute_dft_r2c : fftw->execute_dft)(
        planner->plan, trial->operands[FFT_INPUT], trial->operands[FFT_OUTPUT]);
    return true;
}

static void release(struct trial *trial) {
    struct planner *planner = trial->state;
    if (planner)
        precision_of(trial)->destroy_plan(planner->plan);
    free(planner);
}

const struct solver fft_fftw = {
    .load = load,
    .prepare = prepare,
    .set_threads = set_threads,
    .run = run,
    .release = release,
};
