/* Turns specs into the items of a plan's first round. */
#pragma once

#include "core/plan/plan.h"
#include "core/plan/spec.h"

struct expansion {
    struct plan *plan;
    const struct survey *survey;
    size_t capacity;     /* of plan->items */
    size_t combinations; /* numbered so far */
    double candidates;   /* the items considered so far, including those left out */
};

/* Appends the spec's items as the step numbered plan->steps. */
bool expand_spec(struct expansion *expansion, const struct spec *spec, struct error *error);

/* Appends the later rounds. */
bool expand_rounds(struct expansion *expansion, struct error *error);
