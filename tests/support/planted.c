#include "tests/support/planted.h"

#include "tests/support/made_up.h"

#include <stdlib.h>

struct storage *plant_open(const char *directory) {
    struct error error = {0};
    struct storage *storage = storage_open(format("%s/gpubench.db", directory), -1, &error);
    assert_succeeds(storage != NULL);
    return storage;
}

struct daemon *plant_serve(struct storage *storage, const char *directory) {
    storage_close(storage);
    return daemon_start(&(struct daemon_options){.directory = directory});
}

void plant_failure(struct measurement *measurement, enum error_code code) {
    measurement_failed(measurement, &(struct error){code, "made up"});
}

static void make_up(const struct plan_item *item, plant_decider *decide,
                    struct measurement *measurement) {
    const struct problem *problem = &item->problem;
    plant_failure(measurement, ERROR_BUSY);
    measurement->status = RESULT_OK;
    measurement->seconds.median = 1;
    if (decide)
        decide(item, measurement);
    if (measurement->status != RESULT_OK)
        return;
    struct layout layout = problem->variant->workload->layout(problem);
    double seconds = measurement->samples[0] = measurement->seconds.median;
    measurement->seconds = statistics_of(measurement->samples, 1);
    measurement->phases.end_to_end = problem->variant->site == SITE_GPU ? 2 * seconds : seconds;
    measurement->gflops = layout.flops / seconds / 1e9;
    measurement->gbps = layout.bytes / seconds / 1e9;
    measurement->unit = problem->variant->unit ? problem->variant->unit(problem) : UNIT_NONE;
}

struct planting {
    struct storage *storage;
    int64_t job;
    const struct plan *plan;
    size_t count;
    plant_decider *decide;
};

static bool record_all(void *context, struct error *error) {
    const struct planting *planting = context;
    static struct measurement measurement;
    for (size_t i = 0; i < planting->count && i < planting->plan->count; i++) {
        make_up(&planting->plan->items[i], planting->decide, &measurement);
        if (!record_result(planting->storage, planting->job, planting->plan, i, &measurement,
                           error))
            return false;
    }
    return true;
}

int64_t plant_begin(struct storage *storage, const char *request, size_t count,
                    plant_decider *decide) {
    struct error error = {0};
    struct planting planting = {storage, .plan = plan_of(request, made_up_survey(2)),
                                .count = count, .decide = decide};
    const struct new_job job = {.request = request,
                                .outline = JSON({"note": null, "suite": null, "workloads": []})};
    struct claimed_job claimed;
    assert_succeeds(queue_add(storage, &job, 1, &planting.job, &error));
    assert_succeeds(queue_claim(storage, &claimed, &error));
    free(claimed.request);
    assert_succeeds(storage_write(storage, record_all, &planting, &error));
    return planting.job;
}

int64_t plant_job(struct storage *storage, const char *request, plant_decider *decide) {
    struct error error = {0};
    int64_t id = plant_begin(storage, request, SIZE_MAX, decide);
    assert_succeeds(record_end(storage, id, NULL, &(struct job_outcome){0}, &error));
    return id;
}
