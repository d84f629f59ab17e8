/* The runtime's streams, events and graphs. */
#include "tests/fakes/cuda/standin.h"

#include "common/clock.h"
#include "tests/fakes/variants/steering.h"

#include <stdlib.h>

enum {
    GRAPH_STEPS_MAX = 1024
};

struct CUgraph_st {
    size_t count;
    struct work steps[GRAPH_STEPS_MAX];
};

struct CUgraphExec_st {
    struct CUgraph_st graph;
};

struct CUstream_st {
    int slot;
    cudaGraph_t capture;
};

struct CUevent_st {
    double seconds;
};

static _Atomic double paced_seconds;

static void *create(size_t size_bytes) {
    void *object = calloc(1, size_bytes);
    if (!object)
        abort();
    return object;
}

static cudaError_t destroy(void *object) {
    free(object);
    return cudaSuccess;
}

/* A stream serves only the device that it was made on. */
static cudaError_t enter(cudaStream_t stream) {
    int slot = 0;
    cudaError_t status = cards_enter(&slot);
    if (status == cudaSuccess && stream && stream->slot != slot)
        status = cudaErrorInvalidResourceHandle;
    return runtime_note(status);
}

cudaError_t stream_add(cudaStream_t stream, struct work work) {
    cudaError_t status = enter(stream);
    if (status != cudaSuccess || !work.run)
        return status;
    if (!stream->capture) {
        work.run(&work);
        paced_seconds = paced_seconds + work.paced_seconds;
    } else if (stream->capture->count < GRAPH_STEPS_MAX) {
        stream->capture->steps[stream->capture->count++] = work;
    } else {
        abort();
    }
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    (void)flags;
    int slot = 0;
    cudaError_t status = cards_enter(&slot);
    if (status == cudaSuccess) {
        *pStream = create(sizeof **pStream);
        (*pStream)->slot = slot;
    }
    return runtime_note(status);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return destroy(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    standin_hang_while("hang_in_cuda");
    return enter(stream);
}

cudaError_t cudaDeviceSynchronize(void) {
    return cudaStreamSynchronize(NULL);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)event, (void)flags;
    return enter(stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    (void)flags;
    cudaError_t status = enter(NULL);
    if (status == cudaSuccess)
        *event = create(sizeof **event);
    return status;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return destroy(event);
}

static void stamp(const struct work *work) {
    ((cudaEvent_t)work->output)->seconds = steering_on("paced") ? paced_seconds : clock_seconds();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return stream_add(stream, (struct work){stamp, .output = event});
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    (void)flags;
    return cudaEventRecord(event, stream);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    *ms = (float)(1e3 * (end->seconds - start->seconds));
    return enter(NULL);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    (void)mode;
    cudaError_t status = enter(stream);
    if (status == cudaSuccess)
        stream->capture = create(sizeof *stream->capture);
    return status;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    *pGraph = stream->capture;
    stream->capture = NULL;
    return enter(stream);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
    (void)flags;
    *pGraphExec = create(sizeof **pGraphExec);
    (*pGraphExec)->graph = *graph;
    return enter(NULL);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    (void)graphExec;
    return enter(stream);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    cudaError_t status = enter(stream);
    for (size_t i = 0; status == cudaSuccess && i < graphExec->graph.count; i++)
        status = stream_add(stream, graphExec->graph.steps[i]);
    return status;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return destroy(graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return destroy(graphExec);
}
