#include "daemon/backoff.h"

#include "common/clock.h"
#include "daemon/log.h"

#include <math.h>

#define FAULTS "gpu_faults_in_a_row"
#define LAST_FAULT "gpu_fault_unix_milliseconds"

static const double LONGEST_SECONDS = 60;

static int64_t counter(struct storage *storage, const char *name) {
    int64_t value = 0;
    struct error error;
    if (!storage_get_counter(storage, name, &value, &error))
        log_line("cannot read %s: %s", name, error.message);
    return value;
}

static void set_counter(struct storage *storage, const char *name, int64_t value) {
    struct error error;
    if (!storage_set_counter(storage, name, value, &error))
        log_line("cannot record %s: %s", name, error.message);
}

void backoff_note_fault(struct storage *storage) {
    set_counter(storage, FAULTS, counter(storage, FAULTS) + 1);
    set_counter(storage, LAST_FAULT, clock_unix_milliseconds());
}

void backoff_note_success(struct storage *storage) {
    if (counter(storage, FAULTS) > 0)
        set_counter(storage, FAULTS, 0);
}

double backoff_seconds(struct storage *storage) {
    int64_t faults = counter(storage, FAULTS);
    if (faults < 2)
        return 0;
    double rested_seconds =
        (double)(clock_unix_milliseconds() - counter(storage, LAST_FAULT)) / 1e3;
    return fmax(0, fmin(exp2((double)faults - 2), LONGEST_SECONDS) - fmax(0, rested_seconds));
}
