#include "kernels/workloads/tally.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

void tally_merge(struct tally *total, const struct tally *part) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    total->residual_squares += part->residual_squares;
    total->reference_squares += part->reference_squares;
    if (part->worst > total->worst) {
        total->worst = part->worst;
        total->row = part->row;
        total->column = part->column;
    }
    pthread_mutex_unlock(&lock);
}

void tally_finish(const struct tally *tally, struct check *check, const char *format, ...) {
    check->worst = tally->worst;
    check->error =
        tally->residual_squares == 0 ? 0 : sqrt(tally->residual_squares / tally->reference_squares);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->where, sizeof check->where, format, arguments);
    va_end(arguments);
}
