/* Runs on a GPU. A batch lies between two events, in a graph where the variant allows one, so that
 * neither launching nor the host's pace is in its time. */
#include "kernels/harness/site.h"

#include "common/clock.h"
#include "kernels/backends/cuda/buffers.h"
#include "kernels/backends/cuda/contention.h"
#include "kernels/backends/cuda/gpu.h"
#include "kernels/backends/cuda/pinned_pool.h"
#include "kernels/platform/cuda/monitor.h"

#include <math.h>

static const double CONTENTION_POLL_SECONDS = 0.1;
/* Load with a longer gap in it is not one stretch. */
static const double GAP_SECONDS = 0.05;

/* The one result in progress. */
static struct {
    struct context *context;
    bool entered, inputs_cached;
    struct buffers buffers;
    cudaGraphExec_t graph;
    size_t graph_runs;
    double contention_checked_at, load_began_at;
    unsigned long long throttle_reasons;
} current;

static bool wait_for_gpu(const struct bench *bench, struct error *error) {
    return CUDA(cudaStreamSynchronize, bench->trial.stream);
}

static bool check_contention(struct bench *bench, enum contention_phase phase,
                             struct error *error) {
    struct error evidence;
    enum contention contention =
        contention_check(current.context, phase, &bench->footprint, &evidence);
    current.contention_checked_at = clock_seconds();
    if (contention != CONTENTION_NONE)
        bench->trial.flags |= FLAG_CONTENDED;
    return contention != CONTENTION_BUSY || bench->allow_busy ||
           error_set(error, ERROR_BUSY, "%s; try again later, or set allow_busy", evidence.message);
}

static bool check_contention_after(struct bench *bench, double interval_seconds,
                                   struct error *error) {
    bool is_set_up = !isnan(bench->measurement->phases.first_run);
    return clock_seconds() - current.contention_checked_at < interval_seconds ||
           check_contention(bench, is_set_up ? CONTENTION_SAMPLING : CONTENTION_SETUP, error);
}

/* The GPU is idle during this check. So a sustained load is checked with its telemetry instead,
 * while it runs, and here only if that is overdue. */
static bool poll_contention(struct bench *bench, struct error *error) {
    double factor = bench->trial.problem.sustain > 0 ? 2 : 1;
    return check_contention_after(bench, factor * CONTENTION_POLL_SECONDS, error);
}

static void describe_environment(struct bench *bench) {
    struct facts *environment = bench->trial.environment;
    char driver[32];
    struct error ignored;
    facts_text(environment, "gpu", "%s", bench->trial.gpu->name);
    if (monitor_start(driver, sizeof driver, &ignored) && driver[0])
        facts_text(environment, "driver", "%s", driver);
    facts_text(environment, "cuda", "%d.%d", CUDART_VERSION / 1000, CUDART_VERSION / 10 % 100);
    if (bench->trial.gpu->display)
        bench->trial.flags |= FLAG_DISPLAY;
}

static bool open_gpu(struct bench *bench, struct error *error) {
    struct context *context = current.context = context_of(bench->trial.gpu);
    current.entered = false;
    current.inputs_cached = true;
    current.throttle_reasons = 0;
    current.load_began_at = NAN;
    describe_environment(bench);
    if (!check_contention(bench, CONTENTION_OPENING, error))
        return false;
    bool fresh = !context->stream;
    bool ok = context_enter(context, error);
    current.entered = context->stream != NULL;
    if (!ok && error->code == ERROR_CUDA)
        gpu_state_raise(GPU_BROKEN);
    if (current.entered)
        contention_begin_setup(context, fresh, bench->trial.flags & FLAG_CONTENDED);
    if (!ok)
        return false;
    bench->trial.stream = context->stream;
    return buffers_open(&current.buffers, bench, error);
}

static void drop_graph(void) {
    if (current.graph)
        cudaGraphExecDestroy(current.graph);
    current.graph = NULL;
}

static bool close_gpu(struct bench *bench, bool ok, struct error *error) {
    if (!current.entered)
        return ok;
    ok = context_leave(current.context, error) && ok;
    drop_graph();
    buffers_close(&current.buffers);
    /* A failed result is checked too, so that the code which its libraries loaded is recorded. */
    struct error ignored;
    return check_contention(bench, CONTENTION_CLOSED, ok ? error : &ignored) && ok;
}

void gpu_end_job(void) {
    pinned_pool_end_job();
    context_end_job();
}

static bool send_gpu(struct bench *bench, struct error *error) {
    return buffers_upload(bench, error) && wait_for_gpu(bench, error);
}

static bool poison_gpu(struct bench *bench, struct error *error) {
    return buffers_poison(&current.buffers, bench, error) && wait_for_gpu(bench, error);
}

static bool fetch_gpu(struct bench *bench, struct error *error) {
    return buffers_download(&current.buffers, bench, error) && wait_for_gpu(bench, error);
}

static bool fetch_to_verify(struct bench *bench, struct error *error) {
    current.inputs_cached = true;
    return fetch_gpu(bench, error);
}

static bool compute_gpu_checksum(struct bench *bench, uint64_t *checksum, struct error *error) {
    return buffers_compute_checksum(&current.buffers, bench, checksum, error);
}

static bool launch_runs(struct bench *bench, size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++) {
        if (bench->footprint.sets > 1)
            buffers_select(&current.buffers, bench, bench->runs + i);
        if (!bench->solver->run(&bench->trial, error))
            return false;
    }
    return true;
}

static bool launch_between_events(struct bench *bench, size_t count, unsigned flags,
                                  struct error *error) {
    const struct context *context = current.context;
    return CUDA(cudaEventRecordWithFlags, context->started, context->stream, flags) &&
           launch_runs(bench, count, error) &&
           CUDA(cudaEventRecordWithFlags, context->ended, context->stream, flags);
}

/* Rotating buffers are part of the graph, so then every batch needs its own. Work that cannot be
 * captured is no fault: it is timed by events. */
static void prepare_graph(struct bench *bench, struct batch *batch) {
    if (current.graph && current.graph_runs == batch->count && bench->footprint.sets == 1)
        return;
    drop_graph();
    cudaStream_t stream = bench->trial.stream;
    struct error ignored, *error = &ignored;
    cudaGraph_t graph = NULL;
    bool ok = CUDA(cudaStreamBeginCapture, stream, cudaStreamCaptureModeRelaxed);
    if (ok) {
        ok = launch_between_events(bench, batch->count, cudaEventRecordExternal, error);
        ok = CUDA(cudaStreamEndCapture, stream, &graph) && ok;
    }
    ok = ok && CUDA(cudaGraphInstantiateWithFlags, &current.graph, graph, 0) &&
         CUDA(cudaGraphUpload, current.graph, stream) && wait_for_gpu(bench, error);
    if (graph)
        cudaGraphDestroy(graph);
    current.graph_runs = batch->count;
    if (!ok) {
        drop_graph();
        batch->timing = TIMING_EVENTS;
    }
}

static bool launch_batch(struct bench *bench, const struct batch *batch, struct error *error) {
    if (batch->timing == TIMING_GRAPH)
        return CUDA(cudaGraphLaunch, current.graph, bench->trial.stream);
    if (batch->timing == TIMING_EVENTS)
        return launch_between_events(bench, batch->count, cudaEventRecordDefault, error);
    return launch_runs(bench, batch->count, error);
}

static void read_telemetry(struct bench *bench) {
    double load_seconds =
        bench->trial.problem.sustain > 0 ? clock_seconds() - current.load_began_at : 0;
    if (monitor_read(bench->trial.gpu, load_seconds, &current.throttle_reasons,
                     &bench->measurement->telemetry))
        bench->trial.flags |= FLAG_THROTTLED;
}

static bool monitor_under_load(struct bench *bench, double read_at, struct error *error) {
    clock_sleep(read_at - clock_seconds());
    read_telemetry(bench);
    return bench->trial.problem.sustain == 0 ||
           check_contention_after(bench, CONTENTION_POLL_SECONDS / 2, error);
}

/* Before load of about that length, which `uploads` or not. */
static bool get_ready(struct bench *bench, double seconds, bool uploads, struct error *error) {
    const struct problem *problem = &bench->trial.problem;
    if (!poll_contention(bench, error))
        return false;
    if (uploads && current.inputs_cached) {
        buffers_evict_inputs(bench);
        current.inputs_cached = false;
    }
    if (problem->sustain == 0 && problem->variant->workload->computes)
        context_rest(current.context, seconds);
    return true;
}

static bool run_gpu(struct bench *bench, struct batch *batch, struct error *error) {
    double count = (double)batch->count, expected_seconds = count * batch->expected_seconds;
    if (batch->timing == TIMING_GRAPH)
        prepare_graph(bench, batch);
    if (!get_ready(bench, expected_seconds, !bench->trial.problem.variant->workload->computes,
                   error) ||
        (bench->solver->rewind && !bench->solver->rewind(&bench->trial, error)))
        return false;
    double start = clock_seconds();
    if (start - current.context->load_ended_at > GAP_SECONDS || isnan(current.load_began_at))
        current.load_began_at = start;
    if (!launch_batch(bench, batch, error))
        return false;
    /* The host's clock is the measurement for some, and must not wait on a reading. */
    bool read_now = batch->observe && batch->timing != TIMING_HOST;
    bool ok = !read_now || monitor_under_load(bench, start + expected_seconds / 4, error);
    if (!wait_for_gpu(bench, error) || !ok)
        return false;
    batch->seconds = batch->host_seconds = (clock_seconds() - start) / count;
    context_loaded(current.context, start);
    if (batch->observe && !read_now)
        read_telemetry(bench);
    if (batch->timing == TIMING_HOST)
        return true;
    float milliseconds = 0;
    if (!CUDA(cudaEventElapsedTime, &milliseconds, current.context->started,
              current.context->ended))
        return false;
    batch->seconds = milliseconds / 1e3 / count;
    return true;
}

/* Managed outputs come down when the host reads them. */
static bool download_pass(struct bench *bench, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    if (!fetch_gpu(bench, error))
        return false;
    for (size_t i = 0; bench->footprint.in_place && i < layout->count; i++)
        if (layout->operands[i].output)
            managed_read(&(struct managed){.data = bench->host[i],
                                           .size_bytes = (size_t)layout->operands[i].bytes});
    return true;
}

/* In pieces of about 0.1 s, so that a cancel or a neighbour is seen. */
static bool repeat_runs(struct bench *bench, struct error *error) {
    double run_seconds = bench->measurement->seconds.median;
    size_t left = (size_t)bench->trial.problem.repeat;
    size_t piece = (size_t)fmin(ceil(0.1 / run_seconds), 1 << 15);
    for (; left > piece; left -= piece)
        if (!launch_runs(bench, piece, error) || !poll_contention(bench, error) ||
            !wait_for_gpu(bench, error) ||
            !bench_expect(bench, run_seconds + bench_pass_seconds(bench), error))
            return false;
    return launch_runs(bench, left, error);
}

static bool time_pass(struct bench *bench, enum pass pass, double *seconds, struct error *error) {
    const struct managed *managed = &current.buffers.managed;
    bool in_place = bench->footprint.in_place, whole = pass == PASS_END_TO_END;
    /* Managed inputs go up inside the runs that touch them. */
    *seconds = NAN;
    if (in_place && pass == PASS_UPLOAD)
        return true;
    double load_seconds =
        whole ? bench->measurement->seconds.median * (double)bench->trial.problem.repeat : 0;
    if (!get_ready(bench, load_seconds, pass != PASS_DOWNLOAD, error) ||
        (in_place && whole && !managed_bring_home(managed, error)) ||
        (in_place && !whole && !(launch_runs(bench, 1, error) && wait_for_gpu(bench, error))))
        return false;
    buffers_select(&current.buffers, bench, bench->runs);
    double start = clock_seconds();
    bool ok = pass == PASS_UPLOAD ? send_gpu(bench, error)
              : whole             ? buffers_upload(bench, error) && repeat_runs(bench, error) &&
                            download_pass(bench, error)
                      : download_pass(bench, error);
    *seconds = clock_seconds() - start;
    context_loaded(current.context, clock_seconds() - load_seconds);
    return ok;
}

const struct site gpu_site = {
    .batch_limit = 512,
    .open = open_gpu,
    .send = send_gpu,
    .poison = poison_gpu,
    .run = run_gpu,
    .fetch = fetch_to_verify,
    .compute_checksum = compute_gpu_checksum,
    .time_pass = time_pass,
    .close = close_gpu,
};
