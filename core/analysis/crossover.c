#include "core/analysis/crossover.h"

#include <math.h>

/* Takes in the next larger size. */
static void advance(struct outcome *outcome, const struct series *point, bool wins) {
    bool has_won = outcome->kind != OUTCOME_UNKNOWN && outcome->kind != OUTCOME_NEVER;
    if (!wins)
        *outcome = (struct outcome){has_won ? OUTCOME_MIXED : OUTCOME_NEVER, NULL};
    else if (outcome->kind == OUTCOME_UNKNOWN)
        *outcome = (struct outcome){OUTCOME_ALWAYS, point};
    else if (!outcome->from)
        *outcome = (struct outcome){OUTCOME_FROM, point};
}

static const char *reason_against(const struct line *line, size_t compared) {
    size_t measured = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (line->points[i]->status == RESULT_WRONG)
            return "it gave a wrong result";
        if (line->points[i]->status == RESULT_ERROR)
            return "it failed";
        measured += line->points[i]->status == RESULT_OK;
    }
    if (measured < 2)
        return measured ? "it was measured at only one size" : "it was not measured";
    if (compared < 2)
        return compared ? "a tuned CPU variant was measured at only one of its sizes"
                        : "no tuned CPU variant was measured at its sizes";
    return NULL;
}

struct crossover crossover_of(const struct line *line) {
    struct crossover crossover = {.line = line};
    bool has_copies = true;
    for (size_t i = 0; i < line->count; i++) {
        struct contest contest = contest_of(line->points[i]);
        if (!contest.fair)
            continue;
        if (crossover.compared++ == 0)
            crossover.first = contest;
        crossover.last = contest;
        has_copies &= !isnan(contest.end_to_end);
        advance(&crossover.compute, contest.gpu, contest.compute > contest.win_threshold);
        advance(&crossover.end_to_end, contest.gpu, contest.end_to_end > contest.win_threshold);
        crossover.has_undecided_size |= contest_is_undecided(&contest);
    }
    crossover.reason = reason_against(line, crossover.compared);
    if (crossover.reason)
        crossover.compute = (struct outcome){OUTCOME_UNKNOWN, NULL};
    if (crossover.reason || !has_copies)
        crossover.end_to_end = (struct outcome){OUTCOME_UNKNOWN, NULL};
    return crossover;
}

int crossover_order(const void *left, const void *right) {
    const struct crossover *a = left, *b = right;
    const struct series *last_a = a->line->points[a->line->count - 1];
    const struct series *last_b = b->line->points[b->line->count - 1];
    int order = (a->reason != NULL) - (b->reason != NULL);
    order = order ? order : last_b->variant->library - last_a->variant->library;
    order = order ? order : model_order((double)b->compared, (double)a->compared);
    return order ? order : contest_order(last_a, last_b);
}

const char *outcome_name(enum outcome_kind kind) {
    static const char *const names[] = {
        [OUTCOME_UNKNOWN] = "unknown", [OUTCOME_ALWAYS] = "always", [OUTCOME_FROM] = "from",
        [OUTCOME_NEVER] = "never",     [OUTCOME_MIXED] = "mixed",
    };
    return names[kind];
}
