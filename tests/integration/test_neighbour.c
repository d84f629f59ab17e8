/* Sharing a machine with other people, shown on the stand-in GPU of tests/fakes/cuda/standin.h. */
#include "common/array.h"
#include "tests/support/inspect.h"

#define CARD_A "GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
#define CARD_B "GPU-bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb"
#define ALLOW_BUSY ", \"allow_busy\": true"

static bool holds(const struct daemon *daemon, const char *name) {
    return strstr(format("%s%s", daemon_open_files(daemon), daemon_proc(daemon, "maps")), name);
}

static bool flagged(const cJSON *job, const char *flag) {
    assert_job_done(job);
    return json_lists(json_at(job, "results.0.flags"), flag);
}

static void assert_holds_nothing(const struct daemon *daemon) {
    ck_assert(!holds(daemon, "nvidia") && !holds(daemon, "libcuda"));
    ck_assert_str_eq(daemon_children(daemon), "");
}

START_TEST(reads_and_cpu_jobs_never_touch_the_gpu) {
    struct daemon *daemon = standin_start(.steering = NULL);
    ck_assert_str_eq(json_text(daemon_status(daemon), "devices.0.id"), CARD_A);
    daemon_steer(daemon, "hang_at_start", 1);
    assert_job_done(job_run(daemon, QUICK_JOB));
    for (const char *const *path = STRINGS("catalog", "status", "jobs", "results"); *path; path++)
        http_expect(http_get(daemon, "/v1/%s", *path), 200);
    assert_holds_nothing(daemon);
    ck_assert(!daemon_marked(daemon, "nvidia0") && !daemon_marked(daemon, "hung"));
}
END_TEST

START_TEST(the_gpu_is_kept_between_jobs_and_released_once_idle) {
    struct daemon *daemon = standin_start(.arguments = STRINGS("--idle-release", "600"));
    assert_job_done(job_run(daemon, GPU_JOB("")));
    assert_job_done(job_run(daemon, GPU_JOB("")));
    ck_assert(holds(daemon, "nvidia0") && daemon_starts(daemon) == 1);

    daemon->options.arguments = STRINGS("--idle-release", "0.2");
    daemon_restart(daemon);
    assert_job_done(job_run(daemon, GPU_JOB(", \"sustain\": 0.4")));
    wait_until(daemon_starts(daemon) == 3);
    assert_holds_nothing(daemon);
    ck_assert(json_bool(daemon_status(daemon), "devices.0.present"));
    assert_job_done(job_run(daemon, GPU_JOB("")));
}
END_TEST

START_TEST(a_gpu_in_exclusive_mode_is_released_as_the_job_ends) {
    struct daemon *daemon = standin_start(.steering = STRINGS("exclusive=1"),
                                          .arguments = STRINGS("--idle-release", "600"));
    assert_job_has_results(job_run(daemon, GPU_JOB(", \"rounds\": 3")), 3);
    wait_until(daemon_starts(daemon) == 2);
    assert_holds_nothing(daemon);

    daemon_steer(daemon, "neighbours", 1);
    assert_no_speed(job_run(daemon, GPU_JOB(ALLOW_BUSY)), "skipped", "busy", "to itself");
}
END_TEST

static const struct {
    const char *steering[3], *cause;
} neighbours[] = {
    {{"neighbours=2"}, "2 other processes"},
    {{"hidden_processes=1", "neighbour_bytes=314572800"}, "300 MiB of memory"},
    {{"hidden_processes=1", "utilization=80"}, "80% busy"},
};

START_TEST(a_busy_gpu_is_skipped_unless_the_job_allows_it) {
    struct daemon *daemon = standin_start(.steering = neighbours[_i].steering);
    const cJSON *job = job_run(daemon, GPU_JOB(""));
    assert_no_speed(job, "skipped", "busy", neighbours[_i].cause);
    ck_assert_str_eq(json_text(job, "state"), "failed");
    ck_assert(!daemon_marked(daemon, "nvidia0"));

    job = job_run(daemon, GPU_JOB(ALLOW_BUSY ", \"rounds\": 2"));
    ck_assert(flagged(job, "contended"));
    ck_assert(json_lists(json_at(job, "results.1.flags"), "contended"));
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", neighbours[_i].cause);

    for (const char *const *name = STRINGS("neighbours", "neighbour_bytes", "utilization"); *name;
         name++)
        daemon_steer(daemon, *name, 0);
    wait_until(json_is_null(job = job_run(daemon, GPU_JOB("")), "error"));
    ck_assert(!flagged(job, "contended"));
}
END_TEST

START_TEST(a_neighbour_who_arrives_mid_run_stops_it) {
    struct daemon *daemon = standin_start(.steering = STRINGS(format("hidden_processes=%d", _i)));
    int64_t id = job_submit(daemon, GPU_JOB(", \"sustain\": 600"));
    wait_until(daemon_marked(daemon, "entered"));
    daemon_steer(daemon, "neighbours", 1);
    daemon_steer(daemon, "neighbour_bytes", 400 << 20);
    assert_no_speed(job_wait(daemon, id), "skipped", "busy", "allow_busy");
    ck_assert_double_eq(file_size_bytes(format("%s/nvidia0", daemon->options.directory)), 0);
}
END_TEST

START_TEST(our_own_load_is_not_taken_for_a_neighbour) {
    struct daemon *daemon = standin_start(.steering = STRINGS("hidden_processes=1"));
    int64_t first = job_submit(daemon, GPU_JOB(", \"sustain\": 0.5, \"rounds\": 2"));
    wait_until(daemon_marked(daemon, "entered"));
    daemon_steer(daemon, "utilization", 100);
    ck_assert_str_eq(json_text(job_wait(daemon, first), "results.1.status"), "ok");
    clock_sleep(2.1);
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", "100% busy");
}
END_TEST

START_TEST(a_gpu_with_no_room_for_a_context_is_skipped) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2", "neighbour_bytes=1e9"),
                                          .environment = STRINGS("CUDA_VISIBLE_DEVICES=1,0"));
    assert_no_speed(job_run(daemon, GPU_JOB(ALLOW_BUSY ", \"device\": 1")), "skipped", "no_memory",
                    "cudaErrorMemoryAllocation");
    ck_assert(!daemon_marked(daemon, "nvidia1"));
}
END_TEST

static const char *add_on_gpu(double mebibytes, const char *more) {
    return format(JSON({"workload": "vector_add", "n": %.0f, "variant": "cuda_vector",
                        "max_seconds": 0.5 %s}),
                       mebibytes * (1 << 20) / 12, more);
}

START_TEST(a_display_is_not_busy_and_is_left_room_and_time) {
    /* Beside a context, a desktop and the spare, 60 MiB are free. */
    struct daemon *daemon = standin_start(.steering = STRINGS("display=1", "utilization=25",
                                                              "neighbour_bytes=562036736"));
    assert_no_speed(job_run(daemon, add_on_gpu(6, "")), "skipped", "no_memory", "just now");

    daemon_steer(daemon, "neighbour_bytes", 300 << 20);
    const cJSON *job = job_run(daemon, add_on_gpu(6, ""));
    ck_assert(flagged(job, "display") && !flagged(job, "contended"));
    assert_no_speed(job_run(daemon, JSON({"workload": "gemm", "m": 60000, "n": 256, "k": 256,
                                          "variant": "cuda_tiled", "max_seconds": 600})),
                            "skipped", "too_slow", "drives a display");

    daemon_steer(daemon, "neighbours", 1);
    assert_no_speed(job_run(daemon, GPU_JOB("")), "skipped", "busy", "1 other process");
}
END_TEST

static void assert_ran_on(const cJSON *job, int result, const char *card, int slot) {
    ck_assert_str_eq(json_text(job, "results.%d.status", result), "ok");
    ck_assert_str_eq(json_text(job, "results.%d.device", result), card);
    ck_assert_int_eq(json_integer(job, "results.%d.telemetry.temperature_celsius", result),
                     50 + slot);
}

START_TEST(a_job_on_one_gpu_leaves_the_other_alone) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2", "neighbours=1"));
    assert_ran_on(job_run(daemon, GPU_JOB(", \"device\": 1")), 0, CARD_B, 1);
    assert_job_done(job_run(daemon, JSON({"workload": "transfer", "bytes": 4096, "device": 1,
                                          "direction": "both", "max_seconds": 0.01})));
    ck_assert(holds(daemon, "nvidia1") && !daemon_marked(daemon, "nvidia0"));

    const cJSON *both = job_run(daemon, GPU_JOB(", \"device\": \"all\""));
    assert_no_speed(both, "skipped", "busy", "GPU 0");
    assert_ran_on(both, 1, CARD_B, 1);
    daemon_steer(daemon, "neighbours", 0);
    both = job_run(daemon, GPU_JOB(", \"device\": \"all\""));
    assert_ran_on(both, 0, CARD_A, 0);
    assert_ran_on(both, 1, CARD_B, 1);
}
END_TEST

START_TEST(a_gpu_is_its_uuid_whatever_its_slot_or_index) {
    struct daemon *daemon = standin_start(.steering = STRINGS("cards=2"));
    const char *by_uuid = GPU_JOB(", \"device\": \"" CARD_B "\"");
    int64_t series = json_integer(job_run(daemon, by_uuid), "results.0.series");

    daemon->options.environment = STRINGS("CUDA_VISIBLE_DEVICES=1");
    daemon_restart(daemon);
    const cJSON *job = job_run(daemon, GPU_JOB(""));
    assert_ran_on(job, 0, CARD_B, 1);
    ck_assert_int_eq(json_integer(job, "results.0.series"), series);
    ck_assert(
        !json_bool(json_where(json_at(daemon_status(daemon), "devices"), "id", CARD_A), "present"));

    daemon->options.environment = NULL;
    daemon_steer(daemon, "swapped", 1);
    daemon_restart(daemon);
    job = job_run(daemon, by_uuid);
    assert_ran_on(job, 0, CARD_B, 0);
    ck_assert_int_eq(json_integer(job, "results.0.series"), series);
    ck_assert_int_eq(http_get(daemon, "/v1/results?device=" CARD_B)->status, 200);
    assert_contains(
        json_text(http_expect(http_get(daemon, "/v1/results?device=GPU-bbbbbbbb"), 422), "detail"),
        CARD_B);
}
END_TEST

START_TEST(a_mig_slice_is_its_own_device_with_no_peak) {
    struct daemon *daemon = standin_start(.steering = NULL);
    ck_assert(json_number(job_run(daemon, GPU_JOB("")), "results.0.peak_fraction") > 0);
    daemon_steer(daemon, "mig", 1);
    daemon_restart(daemon);
    const cJSON *job = job_run(daemon, GPU_JOB(""));
    assert_ran_on(job, 0, "MIG-11111111-1111-1111-1111-111111111111", 0);
    ck_assert(json_is_null(job, "results.0.peak_fraction"));
}
END_TEST

/* NVML's 3 is "not supported", and 4 "no permission". */
static const char *const mute_monitors[][2] = {
    {"telemetry_error=3"}, {"telemetry_error=4"}, {"nvml_start_error=4"}, {"no_nvml=1"}};

START_TEST(telemetry_that_cannot_be_read_is_null) {
    const cJSON *job = job_run(standin_start(.steering = mute_monitors[_i]), GPU_JOB(""));
    assert_job_done(job);
    ck_assert(json_is_null(job, "results.0.telemetry.sm_clock_mhz"));
    for (const cJSON *item = json_at(job, "results.0.telemetry")->child; item; item = item->next)
        ck_assert_msg(cJSON_IsNull(item), "%s is %s", item->string, json_print(item));
}
END_TEST

START_TEST(telemetry_is_stored_and_throttling_is_flagged) {
    struct daemon *daemon = standin_start(.steering = STRINGS("throttle_reasons=1"));
    const cJSON *job = job_run(daemon, GPU_JOB(""));
    ck_assert(!flagged(job, "throttled"));
    ck_assert_int_eq(json_integer(job, "results.0.telemetry.sm_clock_mhz"), 1500);
    ck_assert_int_eq(json_integer(job, "results.0.telemetry.pcie_width"), 8);
    ck_assert(json_is_null(job, "results.0.telemetry.power_watts"));
    ck_assert_str_eq(json_text(job, "results.0.environment.driver"), "999.1");

    daemon_steer(daemon, "throttle_reasons", 4);
    job = job_run(daemon, GPU_JOB(""));
    ck_assert(flagged(job, "throttled"));
    ck_assert(json_lists(json_at(job, "results.0.telemetry.throttle_reasons"), "power_cap"));

    daemon_steer(daemon, "sm_clock_mhz", 1985);
    job = job_run(daemon, GPU_JOB(""));
    ck_assert_msg(!flagged(job, "throttled"),
                  "a cap that leaves the clock alone holds nothing back");
    ck_assert(json_lists(json_at(job, "results.0.telemetry.throttle_reasons"), "power_cap"));
}
END_TEST

static const struct {
    const char *option, *memory;
} budgets[] = {{"--max-gpu-memory", "of GPU memory"},
               {"--max-pinned-memory", "of pinned memory"},
               {"--max-host-memory", "of host memory"}};

START_TEST(each_kind_of_memory_has_a_budget) {
    struct daemon *daemon = standin_start(.arguments = STRINGS(budgets[_i].option, "8MiB"));
    assert_refused(daemon, add_on_gpu(9, ""), "no_memory", budgets[_i].memory);
    assert_job_done(job_run(daemon, add_on_gpu(6, "")));
}
END_TEST

START_TEST(an_integrated_gpu_draws_on_the_host_budget) {
    struct daemon *daemon = standin_start(.steering = STRINGS("integrated=1"),
                                          .arguments = STRINGS("--max-host-memory", "8MiB"));
    assert_refused(daemon, add_on_gpu(6, ""), "no_memory", "of host memory");
    assert_job_done(job_run(daemon, add_on_gpu(3, "")));
}
END_TEST

START_TEST(budgets_respect_the_cgroup) {
    struct daemon *daemon = standin_start(.steering = NULL);
    daemon_plant_file(daemon, "proc/self/cgroup", "0::/lab/gpubenchd\n");
    daemon_plant_file(daemon, "sys/fs/cgroup/lab/memory.max", "67108864\n");
    daemon_restart(daemon);
    const char *pageable = ", \"memory\": \"pageable\"";
    assert_refused(daemon, add_on_gpu(50, pageable), "no_memory", "(48 MiB) are available");
    assert_refused(daemon, add_on_gpu(20, ""), "no_memory", "(16 MiB) are available");
    assert_job_done(job_run(daemon, add_on_gpu(20, pageable)));

    daemon_plant_file(daemon, "sys/fs/cgroup/lab/memory.current", "60000000\n");
    assert_no_speed(job_run(daemon, add_on_gpu(20, pageable)), "skipped", "no_memory", "just now");

    daemon->options.arguments = STRINGS("--max-host-memory", "1TiB");
    daemon_restart(daemon);
    assert_refused(daemon, add_on_gpu(70, pageable), "no_memory", "(64 MiB) are available");
}
END_TEST

START_TEST(refused_pinning_is_skipped) {
    struct daemon *daemon = standin_start(.steering = STRINGS("no_pinning=1"));
    const cJSON *job = job_run(daemon, GPU_JOB(", \"memory\": [\"pinned\", \"pageable\"]"));
    assert_no_speed(job, "skipped", "no_memory", "refused to pin");
    assert_job_done(job);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("neighbour");
    if (!suite_has_standin())
        return suite;
    TCase *idle = suite_case(suite, "idle");
    tcase_add_test(idle, reads_and_cpu_jobs_never_touch_the_gpu);
    tcase_add_test(idle, the_gpu_is_kept_between_jobs_and_released_once_idle);
    tcase_add_test(idle, a_gpu_in_exclusive_mode_is_released_as_the_job_ends);
    TCase *busy = suite_case(suite, "busy");
    tcase_add_loop_test(busy, a_busy_gpu_is_skipped_unless_the_job_allows_it, 0,
                        ARRAY_LENGTH(neighbours));
    tcase_add_loop_test(busy, a_neighbour_who_arrives_mid_run_stops_it, 0, 2);
    tcase_add_test(busy, our_own_load_is_not_taken_for_a_neighbour);
    tcase_add_test(busy, a_gpu_with_no_room_for_a_context_is_skipped);
    tcase_add_test(busy, a_display_is_not_busy_and_is_left_room_and_time);
    TCase *devices = suite_case(suite, "devices");
    tcase_add_test(devices, a_job_on_one_gpu_leaves_the_other_alone);
    tcase_add_test(devices, a_gpu_is_its_uuid_whatever_its_slot_or_index);
    tcase_add_test(devices, a_mig_slice_is_its_own_device_with_no_peak);
    tcase_add_loop_test(devices, telemetry_that_cannot_be_read_is_null, 0,
                        ARRAY_LENGTH(mute_monitors));
    tcase_add_test(devices, telemetry_is_stored_and_throttling_is_flagged);
    TCase *memory = suite_case(suite, "memory");
    tcase_add_loop_test(memory, each_kind_of_memory_has_a_budget, 0, ARRAY_LENGTH(budgets));
    tcase_add_test(memory, an_integrated_gpu_draws_on_the_host_budget);
    tcase_add_test(memory, budgets_respect_the_cgroup);
    tcase_add_test(memory, refused_pinning_is_skipped);
    return suite;
}
