#include "tests/support/judged.h"

#include "tests/support/inspect.h"
#include "tests/support/planted.h"

#include <math.h>

struct daemon *judged_start(struct judgement judgement) {
    int64_t at = clock_unix_milliseconds() - llround(judgement.age_seconds * 1e3);
    const struct verdict verdict = {.status = judgement.status,
                                    .reason = JUDGED_REASON,
                                    .driver_version = "999.1",
                                    .at = at,
                                    .check_count = 2,
                                    .checks = {{.name = "memory",
                                                .status = HEALTH_OK,
                                                .at = at,
                                                .rate_kind = RATE_BYTES,
                                                .rate = 3000,
                                                .baseline = NAN,
                                                .floor = 2000,
                                                .baseline_runs = 2},
                                               {.name = "f32 GEMM",
                                                .status = judgement.status,
                                                .at = at - llround(judgement.lag_seconds * 1e3),
                                                .rate_kind = RATE_FLOPS,
                                                .rate = judgement.gflops,
                                                .baseline = 50000,
                                                .floor = 30000,
                                                .baseline_runs = 5}}};
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    assert_succeeds(
        verdict_store(storage, "GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa", &verdict, &error));
    storage_close(storage);
    return standin_start(.directory = directory);
}
