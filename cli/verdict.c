#include "cli/verdict.h"

#include "cli/field.h"
#include "cli/output.h"
#include "cli/text.h"
#include "common/array.h"

#include <math.h>
#include <stdio.h>

static const struct state {
    const char *name, *label;
    int exit_status;
} states[] = {
    {"ok", "OK", 0},
    {"unknown", "UNKNOWN", 3},
    {"degraded", "DEGRADED", 1},
    {"failed", "FAILED", 2},
};

static const struct state *state_of(const char *status) {
    for (size_t i = 0; i < ARRAY_LENGTH(states); i++)
        if (text_equal(status, states[i].name))
            return &states[i];
    return &states[1];
}

bool verdict_is_in(const cJSON *answer) {
    return field_is(answer, "status", state_of(field_text(answer, "status"))->name) &&
           cJSON_IsArray(field_at(answer, "gpus"));
}

int verdict_exit_status(const char *status) {
    return state_of(status)->exit_status;
}

int verdict_gravity(const char *status) {
    return (int)(state_of(status) - states);
}

void verdict_print_line(const char *status, const char *reason) {
    output_break();
    output_styled(output_style_of(status), state_of(status)->label);
    output_styled(STYLE_PLAIN, text_format(": %s", reason));
    putchar('\n');
}

const char *verdict_age(const cJSON *gpu) {
    static const struct unit {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "hours"}, {60, "min"}, {1, "s"}};
    double age = field_number(gpu, "age_seconds");
    const struct unit *unit = units;
    while (unit->seconds > 1 && age < 2 * unit->seconds)
        unit++;
    return isnan(age) ? "" : text_format("%.0f %s ago", floor(age / unit->seconds), unit->name);
}

double verdict_lag_seconds(const cJSON *gpu, const cJSON *check) {
    return text_time_seconds(field_text(gpu, "measured.at")) -
           text_time_seconds(field_text(check, "at"));
}

const char *verdict_rate(const cJSON *check, const char *which) {
    double rate = field_number(check, which);
    return output_rate(field_text(check, "rate_kind"), rate, rate);
}

const char *verdict_why_older(const cJSON *gpu, const cJSON *job) {
    if (!job || field_number(gpu, "measured.job") >= field_number(job, "id"))
        return "";
    const char *cause = field_text(job, "error.detail");
    FIELD_EACH(result, job, "results")
        if (!*cause && field_is(result, "device", field_text(gpu, "device")) &&
            !field_is(result, "code", "unavailable") && !field_is(result, "code", "unsupported"))
            cause = field_text(result, "reason");
    return text_join(text_format("job %s gave no new verdict", field_text(job, "id")), ": ", cause);
}
