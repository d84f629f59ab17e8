/* Compares the devices of one model with each other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How fast one device did one thing. */
struct figure {
    const char *url, *device; /* together, they tell devices apart */
    const char *model, *what;
    double speed; /* in any unit that all figures of `what` share */
    /* Set by peers_compare(): the devices that have such a figure, and this one's speed over their
     * median, which is NaN if they are too few. */
    size_t devices;
    double share;
};

/* Starts as {0}, and needs no freeing. */
struct peers {
    struct figure **figures;
    size_t count, capacity;
};

/* Gives the copy that it keeps. A speed that is not positive is compared with nothing. */
const struct figure *peers_add(struct peers *peers, struct figure figure);

/* A device with several figures for one thing counts once, by their median. */
void peers_compare(struct peers *peers);

/* Over 5% below the median of three or more. `figure` may be NULL. */
bool peers_is_outlier(const struct figure *figure);
