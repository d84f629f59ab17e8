/* Runs in the Python child, which keeps its own copy of the operands and reports its own clock. */
#include "kernels/harness/site.h"

#include "kernels/backends/python/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool acknowledged(struct error *error) {
    struct child_reply reply;
    return child_reply(&reply, error);
}

static bool note(struct bench *bench, const char *fact, const char *command, struct error *error) {
    struct child_reply reply;
    if (!child_command(error, "%s", command) || !child_reply(&reply, error))
        return false;
    facts_text(bench->trial.environment, fact, "%s", reply.text);
    return true;
}

static bool open_python(struct bench *bench, struct error *error) {
    const struct footprint *footprint = &bench->footprint;
    const struct problem *problem = &bench->trial.problem;
    const char *source = bench->solver->python_source;
    char spans[OPERANDS_MAX * 48] = "";
    for (size_t i = 0; i < footprint->layout.count; i++)
        snprintf(spans + strlen(spans), sizeof spans - strlen(spans), " %.0f %.0f",
                 footprint->working.offsets[i], footprint->layout.operands[i].bytes);
    return bench_reserve(bench, footprint->ordinary.bytes, 0, 0, error) &&
           child_start(problem->variant->threaded ? (int)problem->threads : 0, bench->watch,
                       error) &&
           note(bench, "python", "python", error) &&
           note(bench, "library", problem->variant->library ? "numpy" : "python", error) &&
           child_command(error, "open %zu \"%s\" %.0f %.0f%s", strlen(source),
                         problem->variant->name, footprint->sets, footprint->working.bytes,
                         spans) &&
           child_write(source, strlen(source), error) && acknowledged(error);
}

static bool send_python(struct bench *bench, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    for (size_t i = 0; i < layout->count; i++)
        if (!layout->operands[i].output &&
            !(child_command(error, "write %zu", i) &&
              child_write(bench->host[i], (size_t)layout->operands[i].bytes, error) &&
              acknowledged(error)))
            return false;
    return true;
}

static bool poison_python(struct bench *bench, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->operands[i].output &&
            !(child_command(error, "poison %zu %d", i, POISON_BYTE) && acknowledged(error)))
            return false;
    return child_command(error, "spread") && acknowledged(error);
}

/* The child is told only numbers and the catalog's own names, never a request's text. */
static bool run_python(struct bench *bench, struct batch *batch, struct error *error) {
    struct facts facts;
    problem_facts(&bench->trial.problem, ROLE_PROBLEM, &facts);
    char params[512] = "";
    for (const struct fact *fact = facts.items; fact < facts.items + facts.count; fact++) {
        size_t used = strlen(params), room = sizeof params - used;
        if (fact->type == FACT_NUMBER)
            snprintf(params + used, room, ",\"%s\":%.0f", fact->name, fact->number);
        else
            snprintf(params + used, room, ",\"%s\":\"%s\"", fact->name, fact->text);
    }
    struct child_reply reply;
    if (!child_command(error, "run %zu %zu {%s}", bench->runs, batch->count, params + 1) ||
        !child_reply(&reply, error))
        return false;
    batch->seconds = batch->host_seconds = strtod(reply.text, NULL) / (double)batch->count;
    return true;
}

static bool fetch_python(struct bench *bench, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->operands[i].output &&
            !(child_command(error, "read %zu %zu", bench->runs - 1, i) &&
              child_read(bench->host[i], (size_t)layout->operands[i].bytes, error) &&
              acknowledged(error)))
            return false;
    return true;
}

/* A child that failed, or will not let go of its memory, is not worth keeping. Nor is one whose
 * runs allocated: malloc has learned their sizes, and would spare smaller ones their page faults.
 */
static bool close_python(struct bench *bench, bool ok, struct error *error) {
    struct error ignored;
    bool sound = (ok || error->code == ERROR_TOO_SLOW) && !bench->solver->python_allocates;
    if (!(sound && child_command(&ignored, "close") && acknowledged(&ignored)))
        child_stop();
    return ok;
}

const struct site python_site = {
    .batch_limit = 1 << 14,
    .open = open_python,
    .send = send_python,
    .poison = poison_python,
    .run = run_python,
    .fetch = fetch_python,
    .close = close_python,
};
