/* Series, problems and figures, in words and as JSON. */
#pragma once

#include "core/analysis/rivals.h"

/* Start from {0}. A piece that does not fit is left out whole. */
struct prose {
    size_t length;
    char text[2048];
};

__attribute__((format(printf, 2, 3))) void prose_add(struct prose *prose, const char *format, ...);

/* An array of strings as "a, b and c", or with another last word. */
void prose_add_list(struct prose *prose, const cJSON *words, const char *last_word);

/* "1024", "512 MiB" or "512x512" */
void describe_value(struct prose *prose, const struct series *series, size_t param);

/* "gemm m=n=k=1024 dtype=f32": those of `set` that a reader could not assume. */
void describe_problem(struct prose *prose, const struct series *series, param_set set);

/* "cublas (pinned memory)" */
void describe_variant(struct prose *prose, const struct model *model, const struct series *series);

/* The same where copies play no part: the usual kind of memory goes without saying. */
void describe_kernel(struct prose *prose, const struct model *model, const struct series *series);

/* "38.7 TFLOP/s (55.5 µs, 58% of peak, noisy)" */
void describe_speed(struct prose *prose, const struct series *series);

/* "runs at 38.7 TFLOP/s (55.5 µs), 47 times as fast as openblas for compute alone and 7.9 times
 * with the copies; one run pays for them." */
void describe_contest(struct prose *prose, const struct model *model,
                      const struct contest *contest);

/* " (if replayed as a CUDA graph)", for a kernel too short to hide its launch. */
void describe_graph_caveat(struct prose *prose, const struct series *gpu);

/* "0.60 times as fast; 2 runs per upload pay for them." */
void describe_copies(struct prose *prose, const struct contest *contest);

/* A sentence on why contest_is_undecided() is not a win. */
void describe_undecided_lead(struct prose *prose);

/* A sentence on the problem's fastest variant, where that is not the contest's GPU variant. */
void describe_faster_variant(struct prose *prose, const struct model *model,
                             const struct contest *contest);

/* " Flags: noisy on the CPU baseline; throttled on the GPU.", or nothing if there are none. */
void describe_flags(struct prose *prose, const cJSON *cpu_flags, const cJSON *gpu_flags);

/* A sentence on the baseline that the job named, where that is not `contest->cpu`. */
void describe_named_baseline(struct prose *prose, const struct model *model,
                             const struct contest *contest);

/* The parameters of `set`, as an object. */
void add_params(cJSON *json, const char *key, const struct series *series, param_set set);

/* variant, device, label and memory */
void add_identity(cJSON *json, const struct model *model, const struct series *series);

/* series, result, its median figures, and flags */
void add_figures(cJSON *json, const struct series *series);
