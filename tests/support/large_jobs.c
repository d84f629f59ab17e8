#include "tests/support/large_jobs.h"

#include "common/array.h"
#include "tests/support/shell.h"

#include <stdio.h>

const char *large_job_request(const char *key, int count) {
    char *values = NULL;
    size_t size_bytes = 0;
    FILE *out = open_memstream(&values, &size_bytes);
    for (int value = 1; value <= count; value++)
        fprintf(out, "%s%d", value > 1 ? "," : "", value);
    fclose(out);
    return format("{\"workload\":\"gemm\",\"variant\":\"cpu_loop\",\"max_seconds\":0.001,\"n\":2,"
                  "\"%s\":[%s]}",
                  key, (char *)scratch_keep(values));
}

const char *large_job_copy_database(const char *directory) {
    const char *copy_directory = scratch_directory();
    shell_output(NULL, "cp %s/gpubench.db %s", directory, copy_directory);
    return copy_directory;
}

void large_job_pad_result(const struct plan_item *item, struct measurement *measurement) {
    static const char names[][2] = {"a", "b", "c", "d", "e", "f", "g", "h",
                                    "i", "j", "k", "l", "m", "n", "o", "p"};
    (void)item;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        facts_text(&measurement->telemetry, names[i], "%0150d", 0);
}
