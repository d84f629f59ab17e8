/* What is read from, or derived about, the machine. */
#include "tests/support/support.h"

#include "kernels/platform/host.h"
#include "kernels/platform/peak.h"

#include <math.h>

/* `files` has paths and their contents in turn. */
static const char *create_root(const char *const *files) {
    const char *root = scratch_directory();
    for (; *files; files += 2) {
        const char *path = format("%s/%s", root, files[0]);
        const char *folder = format("%.*s", (int)(strrchr(path, '/') - path), path);
        ck_assert_int_eq(process_run(STRINGS("/bin/mkdir", "-p", folder), NULL).status, 0);
        file_write(path, files[1]);
    }
    return root;
}

static struct cgroup_limits limits_given(const char *const *files) {
    return host_cgroup_limits(create_root(files));
}

#define PROCESSOR(number, siblings, kilohertz)                                                     \
    "sys/devices/system/cpu/cpu" #number "/topology/thread_siblings_list", siblings,               \
        "sys/devices/system/cpu/cpu" #number "/cpufreq/cpuinfo_max_freq", kilohertz

START_TEST(test_count_cores_separates_hyper_threads_and_efficiency_cores) {
    const char *root =
        create_root(STRINGS(PROCESSOR(0, "0-1", "5400000"), PROCESSOR(1, "0-1", "5400000"),
                            PROCESSOR(2, "2-3", "5200000"), PROCESSOR(3, "2-3", "5200000"),
                            PROCESSOR(4, "4", "4200000")));
    struct core_counts all = host_count_cores(root, (size_t[]){0, 1, 2, 3, 4}, 5);
    ck_assert(all.physical == 3 && all.fast_physical == 2 && all.fast_logical == 4);
    struct core_counts masked = host_count_cores(root, (size_t[]){1, 3}, 2);
    ck_assert(masked.physical == 2 && masked.fast_physical == 2 && masked.fast_logical == 2);
    struct core_counts unknown = host_count_cores(scratch_directory(), (size_t[]){0, 1}, 2);
    ck_assert(unknown.physical == 2 && unknown.fast_physical == 2 && unknown.fast_logical == 2);
}
END_TEST

START_TEST(the_tightest_limit_of_a_version_2_cgroup_and_its_parents_holds) {
    struct cgroup_limits limits = limits_given(STRINGS(
        "proc/self/cgroup", "0::/lab/daemon\n", "sys/fs/cgroup/lab/cpu.max", "250000 100000\n",
        "sys/fs/cgroup/lab/memory.max", "max\n", "sys/fs/cgroup/lab/daemon/cpu.max", "max 100000\n",
        "sys/fs/cgroup/lab/daemon/memory.max", "1000000\n",
        "sys/fs/cgroup/lab/daemon/memory.current", "700000\n",
        "sys/fs/cgroup/lab/daemon/memory.stat", "anon 1\ninactive_file 50000\nactive_file 3\n"));
    ck_assert_double_eq(limits.processors, 2.5);
    ck_assert_double_eq(limits.memory_bytes, 1000000);
    ck_assert_double_eq(limits.available_bytes, 350003);
}
END_TEST

START_TEST(a_container_on_version_1_finds_its_limits_at_the_root) {
    struct cgroup_limits limits =
        limits_given(STRINGS("proc/self/cgroup", "4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n",
                             "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n",
                             "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n",
                             "sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"));
    ck_assert_double_eq(limits.processors, 3);
    ck_assert_double_eq(limits.memory_bytes, 4096);
}
END_TEST

START_TEST(no_cgroup_is_no_limit) {
    struct cgroup_limits limits = host_cgroup_limits(scratch_directory());
    ck_assert(isinf(limits.processors) && isinf(limits.memory_bytes));
}
END_TEST

static const struct gpu_ratings a100 = {
    .sm_mhz = 1410, .memory_mhz = 1215, .bus_bits = 5120, .pcie_generation = 4, .pcie_width = 16};

START_TEST(peaks_match_the_data_sheet_of_an_a100) {
    struct gpu gpu = {.capability = 80, .multiprocessors = 108};
    peak_derive(&gpu, &a100);
    const double sheet[UNIT_COUNT] = {NAN,    19500,  9750, 19500, 156000,
                                      312000, 104000, 1555, 31.5,  63};
    for (int unit = UNIT_F32; unit < UNIT_COUNT; unit++)
        ck_assert_double_eq_tol(gpu.peak[unit] / sheet[unit], 1, 0.005);
}
END_TEST

START_TEST(a_slice_has_no_peak_and_a_new_architecture_no_arithmetic_one) {
    struct gpu slice = {.capability = 80, .multiprocessors = 14, .mig = true};
    struct gpu future = {.capability = 200, .multiprocessors = 108};
    peak_derive(&slice, &a100);
    peak_derive(&future, &a100);
    for (int unit = 0; unit < UNIT_COUNT; unit++) {
        ck_assert_double_nan(slice.peak[unit]);
        ck_assert(isnan(future.peak[unit]) == (unit < UNIT_MEMORY));
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("hardware");
    TCase *tcase = suite_case(suite, "limits and peaks");
    tcase_add_test(tcase, the_tightest_limit_of_a_version_2_cgroup_and_its_parents_holds);
    tcase_add_test(tcase, a_container_on_version_1_finds_its_limits_at_the_root);
    tcase_add_test(tcase, no_cgroup_is_no_limit);
    tcase_add_test(tcase, test_count_cores_separates_hyper_threads_and_efficiency_cores);
    tcase_add_test(tcase, peaks_match_the_data_sheet_of_an_a100);
    tcase_add_test(tcase, a_slice_has_no_peak_and_a_new_architecture_no_arithmetic_one);
    return suite;
}
