#include "daemon/machine.h"

#include "common/clock.h"
#include "core/results/record.h"
#include "daemon/events.h"
#include "daemon/log.h"
#include "daemon/surveyor.h"
#include "kernels/solver.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a survey, the next waits this many times as long as that one took, and at least 1 s. */
static const double REST_FACTOR = 4;

static struct storage *database;

static pthread_mutex_t latest_lock = PTHREAD_MUTEX_INITIALIZER;
static struct survey latest;

/* Held while surveying. Once the machine is busy, the rest is the worker's without it. */
static pthread_mutex_t surveying_lock = PTHREAD_MUTEX_INITIALIZER;
static bool machine_busy;
static struct surveyor surveyors[SURVEY_PART_COUNT];
static double rest_until[SURVEY_PART_COUNT];

void machine_copy(struct survey *survey) {
    pthread_mutex_lock(&latest_lock);
    *survey = latest;
    pthread_mutex_unlock(&latest_lock);
}

static void set_gpus(const struct gpu_list *gpus) {
    pthread_mutex_lock(&latest_lock);
    bool changed = gpus->count != latest.gpus.count ||
                   strcmp(gpus->trouble.message, latest.gpus.trouble.message) != 0;
    latest.gpus = *gpus;
    pthread_mutex_unlock(&latest_lock);

    if (changed && gpus->count == 0)
        log_line("no usable GPU: %s", gpus->trouble.message);
    for (size_t i = 0; changed && i < gpus->count; i++)
        log_line("GPU %d: %s, %s", gpus->items[i].index, gpus->items[i].name, gpus->items[i].uuid);
    struct error error;
    if (!record_devices(database, gpus, &error))
        log_line("cannot record the GPUs: %s", error.message);
}

void machine_fail_gpus(const char *cause) {
    struct gpu_list gpus = {0};
    error_set(&gpus.trouble, ERROR_GPU_FAILED, "%s", cause);
    set_gpus(&gpus);
}

/* Takes the part's libraries from `found`, or else gives each of them `failure`. */
static void set_libraries(enum survey_part part, const struct survey *found,
                          const struct error *failure) {
    const struct workload *workload = NULL;
    const struct variant *variant = NULL;
    pthread_mutex_lock(&latest_lock);
    for (size_t w = 0; (workload = catalog_workload(w)); w++)
        for (size_t v = 0; (variant = catalog_variant(workload, v)); v++) {
            size_t id = catalog_variant_id(variant);
            if (survey_part_of(variant) == part && variant->solver && variant->solver->load)
                latest.variants[id] = found ? found->variants[id] : *failure;
        }
    pthread_mutex_unlock(&latest_lock);
}

static void report_failure(enum survey_part part, struct error *error) {
    if (part == SURVEY_GPUS) {
        error_set(error, ERROR_GPU_FAILED, "the survey of the GPU driver %s; try nvidia-smi",
                  error->message);
        machine_fail_gpus(error->message);
        return;
    }
    error_set(error, ERROR_LIBRARY, "the survey of the CPU libraries %s; check --mkl and --python",
              error->message);
    log_line("%s", error->message);
    set_libraries(part, NULL, error);
}

static void collect(enum survey_part part, double started_at) {
    static struct survey found;
    struct error error;
    if (surveyor_finish(&surveyors[part], &found, &error)) {
        set_libraries(part, &found, NULL);
        if (part == SURVEY_GPUS)
            set_gpus(&found.gpus);
    } else if (!events_stop_asked()) {
        report_failure(part, &error);
    }
    double now = clock_seconds();
    rest_until[part] = now + fmax(1, REST_FACTOR * (now - started_at));
}

/* Surveys the parts from `first` on that have rested, side by side. */
static void survey_from(enum survey_part first) {
    double now = clock_seconds();
    for (enum survey_part part = first; part < SURVEY_PART_COUNT; part++)
        if (now >= rest_until[part])
            surveyor_start(&surveyors[part], part);
    for (enum survey_part part = first; part < SURVEY_PART_COUNT; part++)
        if (now >= rest_until[part])
            collect(part, now);
}

void machine_look_for_gpus(void) {
    rest_until[SURVEY_GPUS] = 0;
    survey_from(SURVEY_GPUS);
}

void machine_survey_again(void) {
    pthread_mutex_lock(&surveying_lock);
    if (!machine_busy)
        survey_from(SURVEY_HOST);
    pthread_mutex_unlock(&surveying_lock);
}

void machine_set_busy(bool busy) {
    pthread_mutex_lock(&surveying_lock);
    machine_busy = busy;
    pthread_mutex_unlock(&surveying_lock);
}

static bool has_gpus(void) {
    pthread_mutex_lock(&latest_lock);
    bool any = latest.gpus.count > 0;
    pthread_mutex_unlock(&latest_lock);
    return any;
}

/* A driver that once failed to start in a process stays failed there, so while it is in doubt only
 * a child tries it. */
void machine_discover(void) {
    if (!has_gpus())
        survey_from(SURVEY_GPUS);
    if (has_gpus()) {
        struct gpu_list gpus;
        kernels_discover(&gpus);
        set_gpus(&gpus);
    }
}

/* A survey's layout and variant ids hold only within one build. */
static struct saved_survey {
    struct build {
        int64_t device, inode, size, seconds, nanoseconds;
    } build;
    struct survey survey;
} saved_survey;

static struct build this_build(void) {
    struct stat file = {0};
    stat("/proc/self/exe", &file);
    return (struct build){(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                          file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

int machine_save(void) {
    saved_survey.build = this_build();
    machine_copy(&saved_survey.survey);
    int saved = memfd_create("survey", MFD_CLOEXEC);
    if (saved < 0 || write(saved, &saved_survey, sizeof saved_survey) == sizeof saved_survey)
        return saved;
    close(saved);
    return -1;
}

static bool restore(int saved) {
    struct build build = this_build();
    bool same = pread(saved, &saved_survey, sizeof saved_survey, 0) == sizeof saved_survey &&
                memcmp(&saved_survey.build, &build, sizeof build) == 0;
    close(saved);
    if (!same)
        return false;
    latest.gpus = saved_survey.survey.gpus;
    memcpy(latest.variants, saved_survey.survey.variants, sizeof latest.variants);
    return true;
}

void machine_start(struct storage *storage, int saved) {
    database = storage;
    survey_start(&latest);
    if (saved < 0 || !restore(saved))
        survey_from(SURVEY_HOST);
}
