/* What a fleet answered, as one table or as JSON. */
#pragma once

#include "cli/hosts.h"
#include "cli/peers.h"

/* Any text but the status may be NULL. */
struct report_row {
    struct report_row *next;
    const struct host *host;
    const char *device, *model, *what, *status, *age, *time, *rate, *reason;
    int gravity; /* graver rows come first */
    /* The row stands by the worst of these. */
    const struct figure **figures;
    size_t figure_count;
};

/* Starts as {0}, and needs no freeing. */
struct report {
    struct report_row *first, *last;
    size_t count;
    struct peers peers;
};

/* `figures_max` is how many may be added to it. */
void report_add_row(struct report *report, struct report_row row, size_t figures_max);
/* To the last row, whose host and model it takes. */
void report_add_figure(struct report *report, const char *device, const char *what, double speed);

/* Adds a row for each host that gave no answer, and prints it all, outliers first. */
void report_print(struct report *report, const struct hosts *hosts, const char *status);
