#include "kernels/platform/parallel.h"

#include "common/clock.h"
#include "kernels/platform/host.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

enum {
    HELPERS_MAX = 1023,
    /* Waking a thread takes about as long as a simple pass over this many elements. */
    ELEMENTS_PER_THREAD = 1 << 16,
};

/* A spinning thread yields its core after the first of these, and sleeps after the second. */
static const double BUSY_WAIT_SECONDS = 20e-6, SPIN_SECONDS = 1e-3;

/* A loop claims a helper, and so owns it until the loop ends. `start` hands it a range, and
 * `finished` hands that back. No body means stop. */
struct helper {
    _Alignas(128) sem_t start;
    parallel_body *body;
    void *context;
    size_t begin, end;
    bool spins;
    _Alignas(128) sem_t finished;
    _Alignas(128) atomic_bool is_claimed;
    bool is_running;
    struct helper *next; /* in its loop */
    pthread_t thread;
};

static struct helper helpers[HELPERS_MAX];
static _Thread_local bool inside_loop;

static void wait_for_semaphore(sem_t *semaphore, bool spins) {
    for (double start = spins ? clock_seconds() : 0; spins;) {
        if (sem_trywait(semaphore) == 0)
            return;
        double elapsed_seconds = clock_seconds() - start;
        if (elapsed_seconds > BUSY_WAIT_SECONDS)
            sched_yield();
        spins = elapsed_seconds < SPIN_SECONDS;
    }
    while (sem_wait(semaphore) != 0) {
    }
}

static void *run_helper(void *argument) {
    struct helper *helper = argument;
    inside_loop = true;
    host_restore_affinity();
    for (bool spins = false; wait_for_semaphore(&helper->start, spins), helper->body;) {
        helper->body(helper->context, helper->begin, helper->end);
        spins = helper->spins;
        sem_post(&helper->finished);
    }
    return NULL;
}

static bool start_helper(struct helper *helper) {
    sem_init(&helper->start, 0, 0);
    sem_init(&helper->finished, 0, 0);
    helper->is_running = pthread_create(&helper->thread, NULL, run_helper, helper) == 0;
    return helper->is_running;
}

/* Links up to `limit` idle helpers into `list`, and returns their number. */
static size_t claim_helpers(size_t limit, struct helper **list) {
    size_t count = 0;
    for (struct helper *helper = helpers; count < limit && helper < helpers + HELPERS_MAX;
         helper++) {
        if (atomic_load_explicit(&helper->is_claimed, memory_order_relaxed) ||
            atomic_exchange(&helper->is_claimed, true))
            continue;
        if (!helper->is_running && !start_helper(helper)) {
            helper->is_claimed = false;
            break;
        }
        *list = helper;
        list = &helper->next;
        count++;
    }
    *list = NULL;
    return count;
}

static void run_loop(size_t threads, size_t count, parallel_body *body, void *context, bool spins) {
    struct helper *list = NULL;
    size_t limit = threads < count ? threads : count, index = 0;
    if (limit <= 1) {
        body(context, 0, count);
        return;
    }
    size_t helper_count = claim_helpers(limit - 1, &list);
    for (struct helper *helper = list; helper; helper = helper->next, index++) {
        helper->body = body;
        helper->context = context;
        helper->begin = count * index / (helper_count + 1);
        helper->end = count * (index + 1) / (helper_count + 1);
        helper->spins = spins;
        sem_post(&helper->start);
    }
    bool was_inside_loop = inside_loop;
    inside_loop = true;
    body(context, count * helper_count / (helper_count + 1), count);
    inside_loop = was_inside_loop;
    while (list) {
        struct helper *helper = list;
        list = helper->next;
        wait_for_semaphore(&helper->finished, spins);
        atomic_store_explicit(&helper->is_claimed, false, memory_order_release);
    }
}

void parallel_split(size_t threads, size_t count, parallel_body *body, void *context) {
    run_loop(inside_loop ? 1 : threads, count, body, context, false);
}

void parallel_split_spinning(size_t threads, size_t count, parallel_body *body, void *context) {
    run_loop(threads, count, body, context, true);
}

size_t parallel_threads(double elements, size_t available) {
    return (size_t)fmax(1, fmin(elements / ELEMENTS_PER_THREAD, (double)available));
}

void parallel_for(size_t count, size_t item_cost, parallel_body *body, void *context) {
    size_t available = (size_t)host_get()->threads;
    parallel_split(parallel_threads((double)count * (double)item_cost, available), count, body,
                   context);
}

struct bytes {
    char *data;
    int byte;
};

static void set_range(void *context, size_t begin, size_t end) {
    const struct bytes *bytes = context;
    memset(bytes->data + begin, bytes->byte, end - begin);
}

void parallel_memset(void *data, int byte, size_t size_bytes) {
    parallel_split(parallel_threads((double)size_bytes / 16, (size_t)host_get()->threads),
                   size_bytes, set_range, &(struct bytes){data, byte});
}

void parallel_stop(void) {
    for (struct helper *helper = helpers; helper < helpers + HELPERS_MAX; helper++) {
        if (!helper->is_running)
            continue;
        helper->body = NULL;
        sem_post(&helper->start);
        pthread_join(helper->thread, NULL);
        sem_destroy(&helper->start);
        sem_destroy(&helper->finished);
        helper->is_running = false;
    }
}
