/* A job's request, read, checked and expanded into the list of results that it will have. The
 * same request always gives the same problems in the same order, so the API plans a job to accept
 * it and the worker plans it again to run it. Any thread may call these. */
#pragma once

#include "kernels/survey.h"

#include <cjson/cJSON.h>

enum {
    PLAN_RESULTS_MAX = 20000,
    PLAN_STEPS_MAX = 1000,
    PLAN_ROUNDS_MAX = 1000,
    PLAN_NOTE_BYTES_MAX = 4096,
    PLAN_NESTING_MAX = 8,
};

struct plan_item {
    struct problem problem; /* resolved */
    /* "cpu", a GPU's UUID, or "" for a GPU variant where no GPU is usable. */
    char device[48];
    int round;            /* from 1 */
    int step;             /* from 1 */
    size_t combination;   /* shared by the adjacent items that are given the same problem */
    bool named;           /* its spec named its variant */
    const char *baseline; /* the variant that its speed-up is over, or NULL; static */
};

struct plan {
    const char *note;  /* points into the request; NULL if absent */
    const char *suite; /* the suite's own spelling, or NULL; static */
    bool allow_busy;
    int rounds, steps;
    /* ERROR_NONE, or which GPU the request names that is not here. Its items have no device. */
    struct error missing_gpu;
    size_t count;
    struct plan_item *items;
};

/* Reads a body strictly, as a JSON object with its keys in their canonical spelling and its lists
 * as arrays. `body` need not end in NUL. The caller deletes the result. Fails with ERROR_MALFORMED
 * or ERROR_INVALID. */
cJSON *plan_read_request(const char *body, size_t size_bytes, struct error *error);

/* Its first half, for other bodies: any JSON value, with its keys as they came. */
cJSON *plan_read_json(const char *body, size_t size_bytes, struct error *error);

/* `note` points into `json`, or is NULL if that is. Fails with ERROR_INVALID. */
bool plan_read_note(const cJSON *json, const char **note, struct error *error);

/* Expands a request that plan_read_request() gave, which must outlive the plan. Items whose
 * variant cannot run here stay in, to be reported as skipped. Fails with ERROR_INVALID. */
struct plan *plan_create(const cJSON *request, const struct survey *survey, struct error *error);
void plan_destroy(struct plan *plan);

/* What is checked on submission only: that each GPU named is here (ERROR_INVALID), that something
 * in each spec can run (the code is the cause's own), and that nothing is too large ever to fit
 * (ERROR_NO_MEMORY). Of a suite it asks only that something in it can run and fits. */
bool plan_admit(const struct plan *plan, const struct survey *survey, struct error *error);
