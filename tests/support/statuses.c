#include "tests/support/statuses.h"

#include "tests/support/support.h"

static void assert_statuses(const cJSON *job, int count, const char *status) {
    ck_assert_msg(json_length(job, "results") == count, "%d results, not %d: %.1000s",
                  json_length(job, "results"), count, json_print(json_at(job, "error")));
    const cJSON *result = NULL;
    cJSON_ArrayForEach(
        result, json_at(job, "results")) if (strcmp(json_text(result, "status"), status) != 0)
        ck_abort_msg("not %s: %.1500s", status, json_print(result));
}

void assert_all_ok(const cJSON *job, int count) {
    assert_statuses(job, count, "ok");
    ck_assert_str_eq(json_text(job, "state"), "done");
    const cJSON *result = NULL;
    cJSON_ArrayForEach(result, json_at(job, "results")) {
        ck_assert_double_gt(json_number(result, "seconds.median"), 0);
        if (strcmp(json_text(result, "workload"), "launch") != 0)
            ck_assert_double_le(json_number(result, "check.worst"), 1);
        if (!json_is_null(result, "peak_fraction") && json_number(result, "peak_fraction") > 1)
            ck_abort_msg("past the peak: %.1500s", json_print(result));
    }
}

void assert_all_wrong(const cJSON *job, int count) {
    assert_statuses(job, count, "wrong");
    ck_assert_str_eq(json_text(job, "state"), "failed");
    const cJSON *result = NULL;
    cJSON_ArrayForEach(result, json_at(job, "results")) {
        ck_assert_str_eq(json_text(result, "code"), "wrong_result");
        for (const char *const *path = STRINGS("seconds.median", "gflops", "gbps", "peak_fraction",
                                               "phases.end_to_end", "speedup.compute");
             *path; path++)
            ck_assert_msg(!cJSON_IsNumber(json_find(result, "%s", *path)), "it has %s", *path);
    }
}

const char *spoiling_variants(const char *prefix) {
    const char *list = "";
    for (const char *const *name = STRINGS("nothing", "nan", "first", "middle", "last", "late");
         *name; name++)
        list = format("%s%c\"%swrong_%s\"", list, list[0] ? ',' : '[', prefix, *name);
    return format("%s]", list);
}
