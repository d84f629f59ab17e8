#include "kernels/survey.h"

#include "kernels/harness/footprint.h"
#include "kernels/platform/host.h"
#include "kernels/settings.h"
#include "kernels/solver.h"

#include <math.h>
#include <string.h>

void survey_start(struct survey *survey) {
    memset(survey, 0, sizeof *survey);
    survey->host = *host_get();
    survey->budgets = kernels_settings()->budgets;
}

void survey_take_part(struct survey *survey, enum survey_part part) {
    if (part == SURVEY_GPUS) {
        kernels_discover(&survey->gpus);
        if (survey->gpus.count == 0)
            return;
    }
    const struct workload *workload = NULL;
    const struct variant *variant = NULL;
    for (size_t w = 0; (workload = catalog_workload(w)); w++)
        for (size_t v = 0; (variant = catalog_variant(workload, v)); v++)
            if (survey_part_of(variant) == part && variant->solver->load) {
                struct error error = {0};
                bool loaded = variant->solver->load(&error);
                survey->variants[catalog_variant_id(variant)] = loaded ? (struct error){0} : error;
            }
    kernels_end_job();
}

bool survey_offers(const struct survey *survey, const struct variant *variant,
                   struct error *error) {
    const struct error *cause = variant->site == SITE_GPU && survey->gpus.count == 0
                                    ? &survey->gpus.trouble
                                    : &survey->variants[catalog_variant_id(variant)];
    if (cause->code != ERROR_NONE)
        *error = *cause;
    return cause->code == ERROR_NONE;
}

bool survey_fits(const struct survey *survey, const struct problem *problem, const struct gpu *gpu,
                 struct error *error) {
    struct budgets room = survey->budgets;
    if (room.gpu_bytes == 0)
        room.gpu_bytes = INFINITY;
    if (gpu)
        room.gpu_bytes = fmin(room.gpu_bytes, gpu->memory_bytes);
    struct footprint footprint = footprint_of(problem, &survey->host, gpu);
    return footprint_fits(&footprint, problem, &room, "at most", error);
}
