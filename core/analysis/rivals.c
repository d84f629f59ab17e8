#include "core/analysis/rivals.h"

#include <math.h>
#include <string.h>

/* What a one-dimensional plan that was cut short may lose. Any other is flagged untuned. */
static const double LIMITED_PLAN_SLOWDOWN = 2;

static bool is_measured_cpu(const struct series *series) {
    return series->status == RESULT_OK && !series_on_gpu(series);
}

static const struct series *faster_cpu(const struct series *best, const struct series *other) {
    bool wins = is_measured_cpu(other) && (!best || other->figures.seconds < best->figures.seconds);
    return wins ? other : best;
}

const struct series *rival_fastest_cpu(const struct series *series) {
    const struct series *best = NULL;
    for (size_t i = 0; i < series->alike_count; i++)
        best = faster_cpu(best, &series->alike[i]);
    if (best)
        return best;
    for (const struct series *other = series->group->champions; other; other = other->next_champion)
        best = faster_cpu(best, other);
    return best;
}

static int differences(const struct series *left, const struct series *right) {
    int count = series_on_gpu(left) && series_on_gpu(right) && !series_same_device(left, right);
    for (size_t i = 0; i < left->table->count; i++)
        if (param_set_has(left->table->settings, i) && left->values[i] && right->values[i])
            count += series_order(left, right, 1U << i) != 0;
    return count;
}

const struct series *rival_named(const struct series *series, const char *variant) {
    const struct series *best = NULL;
    int fewest = 0;
    for (size_t i = 0; i < series->alike_count; i++) {
        const struct series *other = &series->alike[i];
        if (other->status != RESULT_OK || strcmp(other->variant->name, variant) != 0)
            continue;
        int distance = differences(series, other);
        if (!best || distance < fewest ||
            (distance == fewest && other->figures.seconds < best->figures.seconds)) {
            best = other;
            fewest = distance;
        }
    }
    for (const struct series *other = series->group->champions; other && !best;
         other = other->next_champion)
        best = strcmp(other->variant->name, variant) == 0 ? other : NULL;
    return best;
}

static bool has_tuned_peer(const struct series *cpu) {
    for (size_t i = 0; i < cpu->alike_count; i++)
        if (is_measured_cpu(&cpu->alike[i]) && series_is_tuned(&cpu->alike[i]))
            return true;
    return false;
}

/* The factor by which a finished plan might beat `cpu`, the fastest CPU series. */
static double compute_win_threshold(const struct series *cpu) {
    double threshold = 1;
    for (const struct series *other = cpu->alike; other < cpu->alike + cpu->alike_count; other++)
        if (is_measured_cpu(other) && series_is_tuned(other) &&
            series_has_flag(other, FLAG_PLAN_LIMITED))
            threshold = fmax(threshold,
                             LIMITED_PLAN_SLOWDOWN * cpu->figures.seconds / other->figures.seconds);
    return threshold;
}

/* The end-to-end time is the copies plus `repeat` plain launches. Those can be slower than the
 * kernel time, so with several of them their cost is taken from what the copies leave over. */
static double break_even_runs(const struct series *gpu, const struct series *cpu,
                              double win_threshold) {
    const struct figures *figures = &gpu->figures;
    double repeat = fmax(1, cJSON_GetNumberValue(series_value(gpu, "repeat")));
    double copies = figures->upload + figures->download;
    if (repeat == 1 || isnan(copies))
        copies = figures->end_to_end - repeat * figures->seconds;
    copies = fmin(fmax(copies, 0), figures->end_to_end);
    double launches_seconds = figures->end_to_end - copies;
    double saving = (cpu->figures.end_to_end / win_threshold - launches_seconds) / repeat;
    if (saving > 0)
        return fmax(1, ceil(copies / saving));
    return cpu->figures.end_to_end <= launches_seconds ? INFINITY : NAN;
}

struct contest contest_of(const struct series *gpu) {
    const struct series *cpu = gpu->status == RESULT_OK ? rival_fastest_cpu(gpu) : NULL;
    if (!cpu)
        return (struct contest){.gpu = gpu};
    double win_threshold = compute_win_threshold(cpu);
    return (struct contest){.gpu = gpu,
                            .cpu = cpu,
                            .win_threshold = win_threshold,
                            .fair = has_tuned_peer(cpu),
                            .compute = cpu->figures.seconds / gpu->figures.seconds,
                            .end_to_end = cpu->figures.end_to_end / gpu->figures.end_to_end,
                            .break_even_runs = break_even_runs(gpu, cpu, win_threshold)};
}

bool contest_is_undecided(const struct contest *contest) {
    return (contest->compute > 1 && contest->compute <= contest->win_threshold) ||
           (contest->end_to_end > 1 && contest->end_to_end <= contest->win_threshold);
}

bool contest_differs_in_copies_only(const struct contest *lead, const struct contest *other) {
    const struct series *a = lead->gpu, *b = other->gpu;
    const char *memory = cJSON_GetStringValue(series_value(a, "memory"));
    const char *other_memory = cJSON_GetStringValue(series_value(b, "memory"));
    return a->variant == b->variant && lead->cpu == other->cpu && differences(a, b) == 1 &&
           memory && other_memory && strcmp(memory, other_memory) != 0 &&
           fabs(other->compute / lead->compute - 1) < 0.1 && !isnan(other->end_to_end);
}

int contest_order(const struct series *left, const struct series *right) {
    int order = right->variant->library - left->variant->library;
    order = order ? order : right->variant->tuned - left->variant->tuned;
    order = order ? order : model_order(left->figures.end_to_end, right->figures.end_to_end);
    return order ? order : model_order(left->first_result, right->first_result);
}
