#include "cli/peers.h"

#include "cli/text.h"
#include "common/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double OUTLIER_SHARE = 0.95;

enum {
    DEVICES_MIN = 3,
};

const struct figure *peers_add(struct peers *peers, struct figure figure) {
    struct figure *kept = text_keep(malloc(sizeof *kept));
    *kept = figure;
    kept->share = NAN;
    if (!(figure.speed > 0 && isfinite(figure.speed)))
        return kept;
    if (peers->count == peers->capacity) {
        peers->capacity = 2 * peers->capacity + 64;
        struct figure **more = text_keep(calloc(peers->capacity, sizeof(struct figure *)));
        for (size_t i = 0; i < peers->count; i++)
            more[i] = peers->figures[i];
        peers->figures = more;
    }
    peers->figures[peers->count++] = kept;
    return kept;
}

static int order_groups(const struct figure *left, const struct figure *right) {
    int order = strcmp(left->model, right->model);
    return order ? order : strcmp(left->what, right->what);
}

static int order_devices(const struct figure *left, const struct figure *right) {
    int order = strcmp(left->url, right->url);
    return order ? order : strcmp(left->device, right->device);
}

static int order_figures(const void *left, const void *right) {
    const struct figure *first = *(struct figure *const *)left;
    const struct figure *second = *(struct figure *const *)right;
    int order = order_groups(first, second);
    return order ? order : order_devices(first, second);
}

static size_t run_length(struct figure *const *figures, size_t count,
                         int (*order)(const struct figure *, const struct figure *)) {
    size_t length = 1;
    while (length < count && order(figures[0], figures[length]) == 0)
        length++;
    return length;
}

static void compare_group(struct figure *const *group, size_t count) {
    double *repeats = text_keep(calloc(2 * count, sizeof *repeats)), *speeds = repeats + count;
    size_t devices = 0;
    for (size_t start = 0, length = 0; start < count; start += length, devices++) {
        length = run_length(group + start, count - start, order_devices);
        for (size_t i = 0; i < length; i++)
            repeats[i] = group[start + i]->speed;
        speeds[devices] = statistics_of(repeats, length).median;
        for (size_t i = 0; i < length; i++)
            group[start + i]->speed = speeds[devices];
    }
    double median = devices >= DEVICES_MIN ? statistics_of(speeds, devices).median : NAN;
    for (size_t i = 0; i < count; i++) {
        group[i]->devices = devices;
        group[i]->share = group[i]->speed / median;
    }
}

void peers_compare(struct peers *peers) {
    if (peers->count > 0)
        qsort(peers->figures, peers->count, sizeof(struct figure *), order_figures);
    for (size_t start = 0, length = 0; start < peers->count; start += length) {
        length = run_length(peers->figures + start, peers->count - start, order_groups);
        compare_group(peers->figures + start, length);
    }
}

bool peers_is_outlier(const struct figure *figure) {
    return figure && figure->share < OUTLIER_SHARE;
}
